//! What a run did, from our own comparison and from the hooks that ran under it.

use std::fmt;

use serde::Serialize;
use unclobber_base::text;
use unclobber_config::Rule;
use unclobber_engine::{GuardError, Measurement};
use unclobber_journal::Store;
use unclobber_journal::audit::{Entry, Kind};

use super::{COMMAND_NAME, Run};
use crate::Ending;

#[derive(Debug)]
pub struct Report {
    pub id: String,
    pub ending: Ending,
    /// Drift, loss, and what could not be checked.
    pub findings: Vec<Finding>,
    pub warnings: Vec<Finding>,
    pub blocked: Vec<Blocked>,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub rule: String,
    pub text: String,
    pub paths: Vec<String>,
    /// What `unclobber restore` takes.
    pub restore: Option<String>,
}

/// A call that a guard denied or asked about. With nobody there, the host refuses the latter too.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Blocked(Entry);

impl Report {
    pub(super) fn new(id: &str, ending: Ending) -> Self {
        let (findings, warnings, blocked) = Default::default();
        Self { id: id.to_owned(), ending, findings, warnings, blocked }
    }

    /// Also logs it. The rules' advice is left out: it is for a model in mid-session.
    pub(super) fn add_comparison(
        &mut self,
        compared: Result<Measurement, GuardError>,
        run: &Run,
        store: &Store,
    ) {
        let measurement = match compared {
            Ok(measurement) => measurement,
            Err(error) => return self.add_blind_spot(format!("cannot compare: {error}")),
        };
        measurement.log(store, |kind| run.entry(kind, ""));
        let convert = |found: &unclobber_rules::Finding| Finding {
            rule: found.rule.name().into(),
            text: found.problem.clone(),
            paths: found.paths.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
            restore: measurement.restore_id().cloned().filter(|_| found.rule == Rule::Loss),
        };
        self.findings.extend(measurement.told.iter().map(convert));
        self.warnings.extend(measurement.doubtful.iter().map(convert));
        self.warnings.extend(measurement.typed.iter().map(convert));
    }

    /// The comparison leaves to the hooks what their sessions did in the project, since they knew
    /// what each call had read and confirmed.
    pub(super) fn add_what_hooks_said(&mut self, entries: &[Entry]) {
        let has_drift = self.findings.iter().any(Finding::is_drift);
        for entry in entries.iter().filter(|entry| entry.guard != COMMAND_NAME) {
            match entry.decision {
                Kind::Deny | Kind::Ask => self.blocked.push(Blocked(entry.clone())),
                Kind::Warn => self.warnings.push(Finding::of(entry)),
                Kind::Notice => {
                    let finding = Finding::of(entry);
                    let is_undone = entries.iter().any(|later| {
                        later.decision == Kind::Restore && later.answers.as_ref() == Some(&entry.id)
                    });
                    // The model was told of a mismatch, and mostly mends it with its next call.
                    if is_undone || finding.rule == Rule::Mismatch.name() {
                        self.warnings.push(Finding { restore: None, ..finding });
                    } else if !(has_drift && finding.is_drift()) {
                        self.findings.push(finding);
                    }
                }
                _ => {}
            }
        }
    }

    /// Missing evidence is a finding, never an all-clear.
    pub(super) fn add_blind_spot(&mut self, text: String) {
        let rule = Rule::NoBaseline.name().into();
        self.findings.push(Finding { rule, text, paths: Vec::new(), restore: None });
    }

    pub fn summary(&self) -> String {
        format!("the command {}; {}", self.ending, self.tally())
    }

    pub(super) fn tally(&self) -> String {
        let found = match self.findings.len() {
            0 => "no drift or loss".to_owned(),
            count => text::count(count, "finding"),
        };
        let blocked = text::count(self.blocked.len(), "call");
        format!("{found}; {blocked} blocked")
    }
}

impl Finding {
    /// An entry may hold several findings, and then goes by the gravest.
    fn of(entry: &Entry) -> Self {
        let has = |rule: &&str| entry.rule == *rule || entry.also.iter().any(|also| also == rule);
        let by_gravity = [Rule::Loss, Rule::NoBaseline, Rule::Drift].map(Rule::name);
        let rule = by_gravity.into_iter().find(has).unwrap_or(&entry.rule);
        let text = entry.reason.strip_prefix(&format!("[{rule}] ")).unwrap_or(&entry.reason);
        Self {
            rule: rule.to_owned(),
            text: text.replace('\n', " "),
            paths: entry.paths.clone(),
            restore: (rule == Rule::Loss.name()).then(|| entry.id.clone()),
        }
    }

    pub(crate) fn is_drift(&self) -> bool {
        self.rule == Rule::Drift.name()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "[{}] {}", self.rule, self.text)?;
        match &self.restore {
            Some(id) => write!(out, " `unclobber restore {id}` brings it back."),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Blocked {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Entry { decision, rule, tool, id, paths, command, .. } = &self.0;
        let verb = if *decision == Kind::Ask { "needed approval" } else { "blocked" };
        let target = paths.first().or(command.as_ref()).map_or("", String::as_str);
        write!(out, "{verb}: [{rule}] {tool} {target} (`unclobber log {id}`)")
    }
}
