//! What a comparison found, and how it is said.

use std::path::PathBuf;

use unclobber_config::{Level, Rule};
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::{Store, new_id};
use unclobber_model::{Answer, Decision, Event, Phase};
use unclobber_rules::{Facts, Finding, listed};

use super::DriftGuard;
use super::blame::Blame;
use crate::{Guard, Situation, report};

/// What a comparison found, by who is to be told.
#[derive(Debug, Default)]
pub struct Measurement {
    /// The model, the user and the log.
    pub told: Vec<Finding>,
    /// The user and the log, since it may be someone else's doing or is only a warning.
    pub doubtful: Vec<Finding>,
    /// The user and the log, though nothing is wrong.
    pub receipts: Vec<Finding>,
    /// The user and the log, with no way back offered, since a person may have typed it.
    pub typed: Vec<Finding>,
    /// The log alone.
    pub noted: Vec<Finding>,
    /// For the model and the user, and no objection.
    pub remarks: Vec<String>,
    /// The operations that bring back what the findings name, the latest last.
    pub restore_ids: Vec<String>,
    /// The lost files that will not come back.
    pub unkept: Vec<PathBuf>,
}

impl Measurement {
    pub(super) fn of(finding: Option<Finding>) -> Self {
        let mut measurement = Self::default();
        finding.into_iter().for_each(|finding| measurement.add(Blame::Ours, finding));
        measurement
    }

    pub(super) fn add(&mut self, blame: Blame, finding: Finding) {
        match blame {
            Blame::Ours | Blame::Doubtful if finding.rule == Rule::Receipt => {
                self.receipts.push(finding)
            }
            Blame::Ours if finding.level > Level::Warn => self.told.push(finding),
            Blame::Ours | Blame::Doubtful => self.doubtful.push(finding),
            _ => self.noted.push(finding),
        }
    }

    pub(super) fn absorb(&mut self, later: Self) {
        self.told.extend(later.told);
        self.doubtful.extend(later.doubtful);
        self.receipts.extend(later.receipts);
        self.typed.extend(later.typed);
        self.noted.extend(later.noted);
        self.remarks.extend(later.remarks);
        self.restore_ids.extend(later.restore_ids);
        self.unkept.extend(later.unkept);
    }

    /// What `unclobber restore` takes first, where something can be brought back.
    pub fn restore_id(&self) -> Option<&String> {
        self.restore_ids.last()
    }

    /// The commands that bring back what was lost, and what they cannot, in sentences.
    pub fn way_back(&self) -> String {
        self.way_back_by("restore")
    }

    fn way_back_by(&self, verb: &str) -> String {
        let commands: Vec<_> =
            self.restore_ids.iter().rev().map(|id| format!("`unclobber {verb} {id}`")).collect();
        let (commands, unkept) = (commands.join(" and then "), listed(&self.unkept, 5));
        match (commands.is_empty(), unkept.is_empty()) {
            (true, true) => String::new(),
            (true, false) => format!("No copy was kept of {unkept}."),
            (false, true) => format!("{commands} brings it back."),
            (false, false) => {
                format!("No copy was kept of {unkept}. {commands} brings back the rest.")
            }
        }
    }

    /// Logs each group under an entry made from `template`, and returns the first entry's id.
    pub fn log(&self, store: &Store, template: impl Fn(Kind) -> Entry) -> String {
        let first = self.restore_id().cloned().unwrap_or_else(new_id);
        let for_user = [&self.doubtful[..], &self.receipts, &self.typed].concat();
        let groups =
            [(Kind::Notice, &self.told), (Kind::Warn, &for_user), (Kind::Note, &self.noted)];
        for (at, (kind, findings)) in groups.iter().filter(|group| !group.1.is_empty()).enumerate()
        {
            let entry = template(*kind);
            report::log(
                store,
                if at == 0 { Entry { id: first.clone(), ..entry } } else { entry },
                findings,
            );
        }
        first
    }

    pub(super) fn answer(mut self, situation: &Situation, event: &Event) -> Answer {
        // A turn that was sent back once is never sent back again.
        if matches!(event, Event::TurnEnd { is_repeated: true, .. }) {
            self.doubtful.splice(..0, self.told.drain(..));
        }
        let entry = |kind| report::entry(kind, DriftGuard::NAME, &situation.caller, event.call());
        let id = self.log(&situation.store, entry);
        let more = match self.told.len() + self.doubtful.len() + self.receipts.len() {
            0 | 1 => String::new(),
            all => format!("And {} more.", all - 1),
        };
        let message = |verb, finding| {
            report::message(
                verb,
                finding,
                &[&more, &self.way_back(), &format!("(unclobber log {id})")],
            )
        };
        let answer = match (self.told.first(), self.doubtful.first()) {
            (Some(first), _) => Answer {
                decision: Decision::Block,
                reason: self.reason(&id, event.phase()),
                message: match situation.caller.sees_reasons {
                    true => String::new(),
                    false => message("noticed", first),
                },
            },
            (None, Some(first)) if first.level == Level::Warn => {
                Answer::tell_user(message("warns", first))
            }
            (None, Some(first)) => {
                Answer::tell_user(message("saw a change that may not be this session's", first))
            }
            (None, None) if self.receipts.is_empty() => Answer::pass(),
            (None, None) => {
                let said: Vec<_> =
                    self.receipts.iter().take(3).map(|it| it.problem.as_str()).collect();
                let line = format!("unclobber: {} {}", said.join(" "), self.way_back_by("undo"));
                Answer::tell_user(line.trim_end().into())
            }
        };
        let answer =
            self.remarks.iter().fold(answer, |answer, remark| answer.and(report::remark(remark)));
        report::within(situation, answer)
    }

    fn reason(&self, id: &str, phase: Phase) -> String {
        let when = match phase {
            Phase::TurnEnd => "this session's calls ran",
            Phase::BeforeCall => "an earlier call ran",
            _ => "this call ran",
        };
        let opening = if self.told.iter().all(|finding| finding.rule == Rule::NoBaseline) {
            format!("unclobber could not check what changed while {when} ({id}).")
        } else {
            format!("unclobber found what changed while {when} ({id}). Nothing was reverted.")
        };
        let mut steps = vec![self.way_back()];
        if self.restore_ids.is_empty() && !self.unkept.is_empty() {
            steps.push("Tell the user at once.".into());
        }
        // Advice to undo a loss is no use where nothing can be brought back.
        let advised = self.told.iter().filter(|it| {
            it.rule != Rule::Loss || it.paths.iter().any(|path| !self.unkept.contains(path))
        });
        for finding in advised {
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
        &situation.config(&situation.project),
        &situation.project,
        problem,
        advice,
    )
}
