//! What the drift guard does on each of the host's events.

use std::path::PathBuf;

use unclobber_journal::audit::Kind;
use unclobber_model::{Action, Answer, Call as ToolCall, CallResult, Event, Outcome};
use unclobber_predict::Prediction;
use unclobber_rules::listed;

use super::call::Call;
use super::input;
use super::measurement::{Measurement, no_baseline};
use super::scan::Checked;
use super::tracker::Tracker;
use super::verdict::{self, Evidence};
use super::{DriftGuard, baseline, mismatch};
use crate::{Guard, GuardError, Situation, permits, report};

type Answered = Result<Answer, GuardError>;

pub fn start_session(situation: &Situation) -> Answered {
    let mut tracker = Tracker::open_or_create(situation)?;
    let is_first = tracker.baseline.trees.is_empty();
    let uncovered = tracker.take_baseline();
    let too_much = (is_first && !uncovered.is_empty())
        .then(|| format!("no copies are kept of {}: too large or too many", listed(&uncovered, 5)));
    let problem = tracker.failed_copy().or(too_much);
    tracker.save()?;
    Ok(warn(situation, problem, &uncovered))
}

pub fn before_call(situation: &Situation, payload: &ToolCall) -> Answered {
    let prediction = predict(situation, payload);
    if prediction.is_read_only() && baseline::is_whole(situation) {
        return Ok(Answer::pass());
    }
    let mut tracker = Tracker::open_or_create(situation)?;
    // With all state gone, only the transcript shows that there should have been a baseline.
    tracker.baseline.is_replacement |=
        tracker.baseline.trees.is_empty() && situation.host.has_made_calls(&situation.caller);
    if prediction.is_read_only() {
        tracker.prepare(false);
    } else {
        tracker.make_room();
        // One agent's writing calls never overlap, so one that is still open did not run.
        let agent = situation.caller.agent.as_deref().unwrap_or_default();
        tracker.abandon(|window| window.agent == agent);
        tracker.prepare(!input::is_file_tool(payload));
        tracker.save_snapshots()?;
        let call = Call::foresee(payload, &prediction, situation, &tracker.archive);
        situation.session.save_call(payload.id.as_str(), &call)?;
        tracker.open_window(payload, &call);
    }
    let problem = tracker.failed_copy();
    tracker.save()?;
    Ok(warn(situation, problem, &[]))
}

pub fn after_call(
    situation: &Situation,
    event: &Event,
    payload: &ToolCall,
    outcome: &Outcome,
) -> Answered {
    let id = payload.id.as_str();
    let announced: Option<Call> = situation.session.call(id);
    let call = match announced {
        Some(call) => call,
        None => {
            let prediction = predict(situation, payload);
            if prediction.is_read_only()
                && payload.action != Action::EnterWorktree
                && baseline::is_whole(situation)
            {
                return Ok(Answer::pass());
            }
            Call::in_hindsight(payload, &prediction)
        }
    };
    let Some(mut tracker) = Tracker::open(situation)? else {
        return Ok(Measurement::of(no_baseline(situation, "this session")).answer(situation, event));
    };
    tracker.close_window(payload, outcome, &call);
    // From here on the call is known to have run, even if this process is killed. A full disk must
    // not cost the call its check, and is reported when the state is saved.
    let _ = situation.session.save_presence(&tracker.presence);
    situation.session.remove_call(id);
    let granted = grant(situation, payload, outcome, &call)?;

    mismatch::wait_for_writer(payload, outcome, &call);
    let targets = call.changed_targets(situation, &tracker.archive, tracker.now);
    let checked = if call.is_precise { Checked::default() } else { tracker.check_likeliest() };
    let evidence = Evidence {
        payload: Some(payload),
        outcome: outcome.clone(),
        call: &call,
        targets,
        checked,
    };
    let answer = verdict::reach(&mut tracker, &evidence).answer(situation, event);
    conclude(&mut tracker, if answer == Answer::pass() { granted } else { answer })
}

/// A call that was announced and never finished was refused, and must not stay open.
pub fn after_turn(situation: &Situation, results: &[CallResult]) -> Answered {
    let ids = results.iter().map(|result| result.call.id.as_str()).filter(|id| !id.is_empty());
    let unfinished: Vec<_> = ids.filter(|id| situation.session.has_call(id)).collect();
    if !unfinished.is_empty()
        && let Some(mut tracker) = Tracker::open(situation)?
    {
        tracker.abandon(|window| unfinished.contains(&window.call.as_str()));
        unfinished.iter().for_each(|id| situation.session.remove_call(id));
        situation.session.save_presence(&tracker.presence)?;
    }
    Ok(Answer::pass())
}

pub fn at_stop(situation: &Situation, event: &Event) -> Answered {
    const TOLD: &str = "told-no-baseline";
    let Some(mut tracker) = Tracker::open(situation)? else {
        if situation.session.has_flag(TOLD) {
            return Ok(Answer::pass());
        }
        let _ = situation.session.set_flag(TOLD);
        return Ok(Measurement::of(no_baseline(situation, "this session")).answer(situation, event));
    };
    let ran_until = tracker.close_turn();
    let checked = tracker.check_all(|tree| tree.checked_at < ran_until);
    let answer = verdict::reach(&mut tracker, &Evidence::without_call(checked, &Call::default()))
        .answer(situation, event);
    if matches!(event, Event::TurnEnd { is_idle: true, .. }) {
        tracker.end_background_tasks();
    }
    let answer = conclude(&mut tracker, answer);
    tracker.make_room();
    answer
}

/// Saves the snapshots last. Should that fail, the same changes are found again by the next check.
fn conclude(tracker: &mut Tracker, answer: Answer) -> Answered {
    match tracker.save() {
        Err(error) if answer.message.is_empty() => Err(error),
        _ => Ok(answer),
    }
}

/// A call that cannot be predicted is measured all the same.
fn predict(situation: &Situation, payload: &ToolCall) -> Prediction {
    situation.predict(payload).unwrap_or_else(|_| Prediction::opaque())
}

/// A call that was asked about and then ran is the proof that the user approved it.
fn grant(situation: &Situation, payload: &ToolCall, outcome: &Outcome, call: &Call) -> Answered {
    let Some((path, always)) = call.asks_to_allow.as_ref().filter(|_| !outcome.has_failed) else {
        return Ok(Answer::pass());
    };
    let entry = report::entry(Kind::Allow, DriftGuard::NAME, &situation.caller, Some(payload));
    let granted =
        permits::allow(&situation.store, &situation.env, &situation.home, path, *always, entry)?;
    let said = format!("unclobber: the user approved, so {granted}.");
    Ok(Answer { reason: said.clone(), ..Answer::tell_user(said) })
}

fn warn(situation: &Situation, problem: Option<String>, paths: &[PathBuf]) -> Answer {
    let Some(problem) = problem else { return Answer::pass() };
    let mut entry =
        report::entry(Kind::Warn, DriftGuard::NAME, &situation.caller, None).with_paths(paths);
    (entry.session, entry.rule, entry.reason) =
        (situation.session_id.clone(), "copies".into(), problem.clone());
    let _ = situation.store.log(&entry);
    Answer::tell_user(format!("unclobber: {problem}."))
}
