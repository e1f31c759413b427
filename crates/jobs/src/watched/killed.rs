//! The comparison that a killed run could not make.

use unclobber_base::{Env, quote};
use unclobber_config::Rule;
use unclobber_journal::Store;
use unclobber_journal::audit::{Entry, Kind};

use super::{Finding, Report, Ticket, entries_of};
use crate::Ending;

pub struct Killed {
    /// Says which run it was.
    pub headline: String,
    /// Its findings are from the time in which the command was alive.
    pub report: Report,
}

impl Killed {
    /// Compares with the baseline that the run left, and writes history and the log.
    pub fn check(env: &Env, ticket: Ticket) -> Self {
        let (store, run, watch) = (Store::new(env), &ticket.run, ticket.run.watch(env));
        let mut report = Report::new(&run.id, Ending::Signalled(libc::SIGKILL));
        report.add_comparison(watch.check_killed(ticket.last_alive()), run, &store);
        for doubtful in report.warnings.iter_mut().filter(|warning| warning.restore.is_some()) {
            doubtful.text += " This may be someone's later edit.";
        }
        let entries = entries_of(&store, &run.id).unwrap_or_default();
        // Baselines and confirmations expire, which is no sign of damage.
        let is_blind = |finding: &Finding| finding.rule == Rule::NoBaseline.name();
        let is_harmless =
            |finding: &mut Finding| is_blind(finding) || was_confirmed(finding, &entries);
        report.warnings.extend(report.findings.extract_if(.., is_harmless));
        report.add_what_hooks_said(&entries);

        let verdict = if report.findings.is_empty() && report.warnings.iter().any(is_blind) {
            "was killed, and could not be checked".to_owned()
        } else {
            format!("was killed, and has now been checked: {}", report.tally())
        };
        // The caller reports it too, and a log that cannot be written stops the next run.
        let _ = store.log(&run.entry(Kind::Run, &verdict));
        let headline = format!("`{}` in {} {verdict}", run.label, quote::shown(&run.folder));
        ticket.hand_in(&watch);
        Self { headline, report }
    }
}

fn was_confirmed(finding: &Finding, entries: &[Entry]) -> bool {
    let confirmations = || entries.iter().filter(|entry| entry.decision == Kind::Confirm);
    let is_named = |path| confirmations().any(|entry| entry.paths.contains(path));
    finding.rule == Rule::Loss.name() && finding.paths.iter().all(is_named)
}
