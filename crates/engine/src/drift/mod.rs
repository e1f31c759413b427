//! `guard-repo-drift`: measures what really changed.
//!
//! Before a call it copies what could be lost and notes the time. Afterwards it compares each
//! watched folder with its snapshot, works out whose each change is, and puts ours to the rules.

mod baseline;
mod blame;
mod call;
mod changed;
mod claims;
mod events;
mod gits_part;
mod input;
mod losses;
mod measurement;
mod mismatch;
mod record;
mod scan;
mod strays;
mod tracker;
mod verdict;
mod watch;
mod watch_list;
mod windows;

use std::time::Duration;

use unclobber_hosts::{Answer, Event, Payload};

pub use measurement::Measurement;
pub use watch::Watch;

use crate::{Guard, GuardError, Situation};

pub struct DriftGuard;

impl Guard for DriftGuard {
    const NAME: &'static str = "guard-repo-drift";
    const MAIN_EVENT: Event = Event::PostToolUse;
    const DEADLINE: Duration = Duration::from_secs(100);

    fn answer(situation: &Situation, payload: &Payload) -> Result<Answer, GuardError> {
        let check = match payload.event() {
            Event::SessionStart => return events::start_session(situation),
            Event::PreToolUse => return events::before_call(situation, payload),
            Event::PostToolBatch => return events::after_turn(situation, payload),
            Event::Other => return Ok(Answer::pass()),
            Event::PostToolUse | Event::PostToolUseFailure => events::after_call,
            Event::Stop => events::at_stop,
        };
        check(baseline::taken_by_hand(situation).as_ref().unwrap_or(situation), payload)
    }
}
