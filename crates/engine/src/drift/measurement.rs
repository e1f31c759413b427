//! What a comparison found, and how it is said.

use unclobber_config::{Level, Rule};
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::{Store, new_id};
use unclobber_model::{Answer, Decision, Event, Phase};
use unclobber_rules::{Facts, Finding};

use super::DriftGuard;
use super::blame::Blame;
use crate::{Guard, Situation, report};

/// What a comparison found, by who is to be told.
#[derive(Debug, Default)]
pub struct Measurement {
    /// The model, the user and the log.
    pub told: Vec<Finding>,
    /// The user and the log.
    pub doubtful: Vec<Finding>,
    /// The log alone.
    pub noted: Vec<Finding>,
    /// What `unclobber restore` takes, where something can be brought back.
    pub restore_id: Option<String>,
}

impl Measurement {
    pub(super) fn of(finding: Option<Finding>) -> Self {
        let mut measurement = Self::default();
        finding.into_iter().for_each(|finding| measurement.add(Blame::Ours, finding));
        measurement
    }

    pub(super) fn add(&mut self, blame: Blame, finding: Finding) {
        match blame {
            Blame::Ours if finding.level > Level::Warn => self.told.push(finding),
            Blame::Ours | Blame::Doubtful => self.doubtful.push(finding),
            _ => self.noted.push(finding),
        }
    }

    /// The command that brings back what was lost, as a sentence.
    pub fn way_back(&self) -> String {
        self.restore_id
            .as_ref()
            .map(|id| format!("`unclobber restore {id}` brings it back."))
            .unwrap_or_default()
    }

    /// Logs each group under an entry made from `template`, and returns the first entry's id.
    pub fn log(&self, store: &Store, template: impl Fn(Kind) -> Entry) -> String {
        let first = self.restore_id.clone().unwrap_or_else(new_id);
        let groups =
            [(Kind::Notice, &self.told), (Kind::Warn, &self.doubtful), (Kind::Note, &self.noted)];
        for (at, (kind, findings)) in
            groups.into_iter().filter(|(_, findings)| !findings.is_empty()).enumerate()
        {
            let entry = template(kind);
            report::log(
                store,
                if at == 0 { Entry { id: first.clone(), ..entry } } else { entry },
                findings,
            );
        }
        first
    }

    pub(super) fn answer(mut self, situation: &Situation, event: &Event) -> Answer {
        // A Stop that was sent back once is never sent back again.
        if matches!(event, Event::TurnEnd { is_repeated: true, .. }) {
            self.doubtful.splice(..0, self.told.drain(..));
        }
        let id = self.log(&situation.store, |kind| {
            report::entry(kind, DriftGuard::NAME, &situation.caller, event.call())
        });
        let more = match self.told.len() + self.doubtful.len() {
            0 | 1 => String::new(),
            all => format!("And {} more. ", all - 1),
        };
        let message = |verb, finding: &Finding| {
            let is_said = self.restore_id.as_ref().is_some_and(|id| finding.problem.contains(id));
            let way_back = if is_said { String::new() } else { self.way_back() + " " };
            let ending = format!("{more}{}(unclobber log {id})", way_back.trim_start());
            report::message(verb, finding, &ending)
        };
        match (self.told.first(), self.doubtful.first()) {
            (Some(first), _) => Answer {
                decision: Decision::Block,
                reason: self.reason(&id, event.phase()),
                message: message("noticed", first),
            },
            (None, Some(first)) if first.level == Level::Warn => {
                Answer::tell_user(message("warns", first))
            }
            (None, Some(first)) => {
                Answer::tell_user(message("saw a change that may not be this session's", first))
            }
            (None, None) => Answer::pass(),
        }
    }

    fn reason(&self, id: &str, phase: Phase) -> String {
        let when =
            if phase == Phase::TurnEnd { "this session's calls ran" } else { "this call ran" };
        let opening = if self.told.iter().all(|finding| finding.rule == Rule::NoBaseline.name()) {
            format!("unclobber could not check what changed while {when} ({id}).")
        } else {
            format!("unclobber found what changed while {when} ({id}). Nothing was reverted.")
        };
        let mut steps = vec![self.way_back()];
        for finding in &self.told {
            if !steps.contains(&finding.advice) && steps.len() <= 3 {
                steps.push(finding.advice.clone());
            }
        }
        format!("{opening}\n{}{}", report::problems(&self.told), steps.join("\n").trim())
    }
}

pub fn no_baseline(situation: &Situation, of: &str) -> Option<Finding> {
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
