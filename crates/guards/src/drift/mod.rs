//! `guard-repo-drift`: measures what really changed.
//!
//! Before a call it copies what could be lost and notes the time. Afterwards it compares each
//! watched folder with its snapshot, works out whose each change is, and puts ours to the rules.

mod baseline;
mod blame;
mod call;
mod claims;
mod losses;
mod mismatch;
mod strays;
mod tracker;
mod verdict;
mod watch;
mod watch_list;

use std::time::Duration;

use unclobber_config::Rule;
use unclobber_effects::Prediction;
use unclobber_protocol::{Answer, Event, Payload};
use unclobber_rules::{Facts, Finding};

use tracker::Tracker;
pub use verdict::Measurement;
pub use watch::Watch;

use crate::{Guard, GuardError, Situation};

pub struct DriftGuard;

impl Guard for DriftGuard {
    const NAME: &'static str = "guard-repo-drift";
    const MAIN_EVENT: Event = Event::PostToolUse;
    const DEADLINE: Duration = Duration::from_secs(100);

    fn answer(situation: &Situation, payload: &Payload) -> Result<Answer, GuardError> {
        let is_check =
            matches!(payload.event(), Event::PostToolUse | Event::PostToolUseFailure | Event::Stop);
        let by_hand = is_check.then(|| baseline::taken_by_hand(situation)).flatten();
        let situation = by_hand.as_ref().unwrap_or(situation);
        match payload.event() {
            Event::SessionStart => Tracker::open_or_create(situation)?.start_session(),
            Event::PreToolUse => before_call(situation, payload),
            Event::PostToolUse | Event::PostToolUseFailure => after_call(situation, payload),
            Event::PostToolBatch => after_turn(situation, payload),
            Event::Stop => at_stop(situation, payload),
            Event::Other => Ok(Answer::pass()),
        }
    }
}

/// A call that cannot be predicted is measured all the same.
fn predict(situation: &Situation, payload: &Payload) -> Prediction {
    situation.predict(payload).unwrap_or_else(|_| Prediction::opaque())
}

fn before_call(situation: &Situation, payload: &Payload) -> Result<Answer, GuardError> {
    let prediction = predict(situation, payload);
    if prediction.is_read_only() && baseline::is_whole(situation) {
        return Ok(Answer::pass());
    }
    Tracker::open_or_create(situation)?.before_call(payload, &prediction)
}

fn after_call(situation: &Situation, payload: &Payload) -> Result<Answer, GuardError> {
    let was_announced = situation.session.has_call(call::id(payload));
    let is_read_only = || {
        payload.tool() != "EnterWorktree"
            && !was_announced
            && predict(situation, payload).is_read_only()
    };
    if baseline::is_whole(situation) && is_read_only() {
        return Ok(Answer::pass());
    }
    let measurement = match Tracker::open(situation)? {
        Some(tracker) => tracker.after_call(payload)?,
        None => Measurement::of(no_baseline(situation, "this session")),
    };
    Ok(measurement.answer(situation, payload))
}

/// A call that was announced and never finished was refused, and must not stay open.
fn after_turn(situation: &Situation, payload: &Payload) -> Result<Answer, GuardError> {
    let ids = payload.tool_calls.iter().filter_map(|call| call.tool_use_id.as_deref());
    let unfinished: Vec<_> = ids.filter(|id| situation.session.has_call(id)).collect();
    if !unfinished.is_empty()
        && let Some(tracker) = Tracker::open(situation)?
    {
        tracker.abandon(&unfinished)?;
    }
    Ok(Answer::pass())
}

fn at_stop(situation: &Situation, payload: &Payload) -> Result<Answer, GuardError> {
    const TOLD: &str = "told-no-baseline";
    let measurement = match Tracker::open(situation)? {
        Some(tracker) => tracker.at_stop(payload)?,
        None if situation.session.has_flag(TOLD) => return Ok(Answer::pass()),
        None => {
            let _ = situation.session.set_flag(TOLD, true);
            Measurement::of(no_baseline(situation, "this session"))
        }
    };
    Ok(measurement.answer(situation, payload))
}

fn no_baseline(situation: &Situation, of: &str) -> Option<Finding> {
    let problem = format!(
        "The baseline of {of} is missing or unreadable, so changes may have gone unnoticed."
    );
    let advice = "A new one is taken before the next call. Tell the user; if this repeats, run `unclobber doctor`.";
    Finding::new(
        Rule::NoBaseline,
        &situation.config(&situation.home),
        &situation.home,
        problem,
        advice,
    )
}
