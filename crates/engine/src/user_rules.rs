//! The user's rules that need more than a pattern: those that run a `check` command, and those that
//! speak after a call. One guard runs each, and once, since a command may have effects of its own.

use std::process::Command;
use std::time::{Duration, Instant};

use unclobber_base::{process, quote};
use unclobber_config::When;
use unclobber_journal::audit::Kind;
use unclobber_journal::mask;
use unclobber_model::{Answer, Call};
use unclobber_rules::{Facts, Finding, matching_user_rules};

use crate::{DriftGuard, Guard, Situation, report};

/// For all the checks of one call together, and well within a guard's deadline.
const TIME_LIMIT: Duration = Duration::from_secs(10);
const SHOWN_LINES: usize = 10;

/// The rules whose check fails before a call.
pub fn failed_checks(situation: &Situation, call: &Call) -> Vec<Finding> {
    firing(situation, call, When::Before)
}

/// What the rules have to say to the agent after a successful call.
pub fn reminders(situation: &Situation, call: &Call) -> Answer {
    let findings = firing(situation, call, When::After);
    if findings.is_empty() {
        return Answer::pass();
    }
    let entry = report::entry(Kind::Note, DriftGuard::NAME, &situation.caller, Some(call));
    report::log(&situation.store, entry, &findings);
    Answer::tell_model(format!("unclobber: {}", report::problems(&findings).trim_end()))
}

fn firing(situation: &Situation, call: &Call, when: When) -> Vec<Finding> {
    let (config, started) = (situation.config(&situation.project), Instant::now());
    let mut findings = Vec::new();
    for matched in matching_user_rules(call, &config, when) {
        match &matched.rule.check {
            Some(script) => {
                let limit = TIME_LIMIT.saturating_sub(started.elapsed());
                let failure = check(script, &matched.argument, limit, situation).err();
                findings.extend(failure.map(|said| matched.finding(Some(&said))));
            }
            None if when == When::After => findings.push(matched.finding(None)),
            // It is judged with the built-in rules.
            None => {}
        }
    }
    findings
}

/// A check that cannot give an answer has failed. The argument is never part of its command line.
fn check(
    script: &str,
    argument: &str,
    limit: Duration,
    situation: &Situation,
) -> Result<(), String> {
    let mut command = Command::new("bash");
    command.args(["-o", "pipefail", "-c", script]).current_dir(&situation.project);
    let finished = process::finish(&mut command, argument, limit)
        .map_err(|error| format!("Its check could not be run: {error}."))?;
    match finished.status {
        Some(status) if status.success() => Ok(()),
        Some(status) => {
            let said = finished.stdout.lines().chain(finished.stderr.lines()).take(SHOWN_LINES);
            let lines = said.map(|line| format!("\n> {:.300}", quote::printable(line)));
            Err(mask::credentials(&format!(
                "Its check failed ({status}).{}",
                lines.collect::<String>()
            )))
        }
        None => Err(format!("Its check gave no answer within {} seconds.", TIME_LIMIT.as_secs())),
    }
}
