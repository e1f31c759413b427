//! Sorts what was observed by blame, puts it to the rules, and says the result once.

use std::collections::HashSet;

use unclobber_config::Level;
use unclobber_protocol::{Answer, Decision, Event, Payload};
use unclobber_repo::snapshot::FileChange;
use unclobber_rules::Finding;
use unclobber_store::audit::{Entry, Kind};
use unclobber_store::{SECOND, Store, new_id};

use super::baseline::Observed;
use super::blame::{Blame, Timeline};
use super::call::Call;
use super::losses::{self, Changed};
use super::tracker::Tracker;
use super::{DriftGuard, claims, mismatch, strays};
use crate::{Guard, GuardError, Situation, report};

/// For this long after someone was seen working in a folder, a change there may be theirs.
pub const BUSY_FOR: i64 = 30 * 60 * SECOND;

pub struct Evidence<'a> {
    pub payload: Option<&'a Payload>,
    pub call: &'a Call,
    pub text: &'a str,
    /// Changes to the files that the call named.
    pub targets: Vec<FileChange>,
    pub observed: Vec<Observed>,
}

impl<'a> Evidence<'a> {
    pub fn without_call(observed: Vec<Observed>, call: &'a Call) -> Self {
        Self { payload: None, call, text: "", targets: Vec::new(), observed }
    }
}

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
    pub(super) granted: Option<String>,
}

pub fn reach(tracker: &mut Tracker, evidence: Evidence) -> Result<Measurement, GuardError> {
    let Tracker { situation, archive, baseline, presence, others, now, .. } = tracker;
    let timeline =
        Timeline { ours: presence, others, text: evidence.text, since: baseline.taken_at };
    let (kept, outside): (Vec<_>, Vec<_>) =
        evidence.observed.iter().partition(|observed| observed.is_kept);
    let mut measurement = Measurement::default();
    strays::judge(
        &outside,
        &timeline,
        evidence.call,
        &mut baseline.trees,
        situation,
        *now,
        &mut measurement,
    );

    let mut changed = Vec::new();
    let names = presence
        .windows
        .last()
        .filter(|_| evidence.payload.is_some())
        .map_or(&[][..], |window| &window.names);
    let is_mcp = evidence.payload.is_some_and(|payload| payload.tool().starts_with("mcp__"));
    for observed in &kept {
        let Some(tree) = baseline.trees.iter_mut().find(|tree| tree.root == observed.root) else {
            continue;
        };
        let blamed: Vec<_> = observed
            .difference
            .files
            .iter()
            .map(|change| (change, timeline.blame(&observed.root, &change.path, change.time, true)))
            .collect();
        let persons = blamed
            .iter()
            .filter(|(_, blame)| *blame == Blame::Nobody)
            .map(|(change, _)| change.time);
        tree.busy_at = persons.fold(tree.busy_at, i64::max);
        // Someone types in a vault while sessions work elsewhere, and most calls never go near it.
        let is_visited = is_mcp
            || names.contains(&observed.root)
            || presence.homes.iter().any(|home| observed.root.starts_with(home));
        let most = if is_visited || *now - tree.busy_at > BUSY_FOR {
            Blame::Ours
        } else {
            Blame::Doubtful
        };
        let is_written = losses::is_written_here(observed);
        let ours = blamed.into_iter().filter(|(_, blame)| *blame > Blame::Nobody);
        changed.extend(ours.map(|(change, blame)| {
            let blame =
                if evidence.call.predicts(&change.path) { Blame::Ours } else { blame.min(most) };
            Changed { change, blame, observed: Some(observed), is_written }
        }));
        measurement.told.extend(losses::deleted_repository(
            observed,
            &timeline,
            evidence.call,
            situation,
        ));
    }
    let in_snapshots: HashSet<_> = changed.iter().map(|file| &file.change.path).collect();
    let alone: Vec<_> =
        evidence.targets.iter().filter(|change| !in_snapshots.contains(&change.path)).collect();
    changed.extend(alone.into_iter().map(|change| Changed {
        change,
        blame: Blame::Ours,
        observed: None,
        is_written: true,
    }));

    let mut judged = losses::judge(&changed, evidence.call, situation, archive);
    if let Some(payload) = evidence.payload {
        let mismatched = mismatch::of_expected(payload, evidence.call, situation, archive);
        judged
            .findings
            .retain(|(_, finding)| !mismatched.iter().any(|other| other.paths == finding.paths));
        judged.findings.extend(mismatched.into_iter().map(|finding| (Blame::Ours, finding)));
    }
    measurement.restore_id =
        losses::record(&changed, &judged, evidence.payload, situation, archive)?;
    for (blame, finding) in judged.findings {
        measurement.add(blame, finding);
    }
    claims::update(&changed, &judged.moves, &evidence, situation)?;
    Ok(measurement)
}

impl Measurement {
    pub(super) fn of(finding: Option<Finding>) -> Self {
        Self { told: finding.into_iter().collect(), ..Self::default() }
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

    pub(super) fn answer(mut self, situation: &Situation, payload: &Payload) -> Answer {
        // A Stop that was sent back once is never sent back again.
        let (told, quiet) = std::mem::take(&mut self.told)
            .into_iter()
            .partition(|finding| finding.level > Level::Warn && !payload.stop_hook_active);
        self.told = told;
        self.doubtful.splice(..0, Vec::into_iter(quiet));
        let id =
            self.log(&situation.store, |kind| report::entry(kind, DriftGuard::NAME, Some(payload)));
        let ending = format!("{} (unclobber log {id})", self.way_back()).trim_start().to_owned();
        let Some(first) = self.told.first() else {
            let doubt = self.doubtful.first().map(|first| {
                report::message("saw a change that may not be this session's", first, &ending)
            });
            return Answer::tell_user(
                doubt
                    .or(self.granted.map(|grant| format!("unclobber: {grant}.")))
                    .unwrap_or_default(),
            );
        };
        let when = if payload.event() == Event::Stop {
            "this session's calls ran"
        } else {
            "this call ran"
        };
        let opening = if self.told.iter().all(|finding| finding.rule == "no-baseline") {
            format!("unclobber could not check what changed while {when} ({id}).")
        } else {
            format!("unclobber found what changed while {when} ({id}). Nothing was reverted.")
        };
        let mut advice: Vec<&str> = Vec::new();
        for finding in &self.told {
            if !advice.contains(&finding.advice.as_str()) && advice.len() < 3 {
                advice.push(&finding.advice);
            }
        }
        let reason = format!(
            "{opening}\n{}{}",
            report::problems(&self.told),
            format!("{} {}", self.way_back(), advice.join("\n")).trim()
        );
        Answer {
            decision: Decision::Block,
            reason,
            message: report::message("noticed", first, &ending),
        }
    }
}
