//! `append-only`: an existing line of a record changes or goes, whoever wrote it.

use std::path::Path;

use unclobber_base::quote;
use unclobber_config::{PathList, Rule};
use unclobber_model::{Standing, Survivor};

use super::rewrite::Rewrite;
use super::{Destroyed, discard};
use crate::examined::{Case, Examined};
use crate::finding::ask_to_allow;
use crate::lines::{hash, trim_common_lines};
use crate::{Facts, Finding, Place};

pub(super) fn is_record(path: &Path, facts: &dyn Facts) -> bool {
    facts.config(path).listed(PathList::AppendOnly, path, false).is_some()
}

pub fn judge(rewrite: &Rewrite) -> Option<Finding> {
    let Examined { path, facts, .. } = *rewrite.file;
    // An append to a last line that has no ending lengthens that line.
    if !is_record(path, facts) || rewrite.after.starts_with(rewrite.before) {
        return None;
    }
    let (skipped, before, after) = trim_common_lines(rewrite.before, rewrite.after);
    let mut remaining = after.lines().filter_map(hash);
    let is_gone = |line| hash(line).is_some_and(|old| !remaining.any(|new| new == old));
    let first = skipped + before.lines().position(is_gone)? + 1;
    let happens = rewrite.tense("changes or goes", "changed or went");
    finding(path, &format!("line {first} {happens}"), facts)
}

/// A record may be renamed, but a vault's trash is emptied sooner or later.
pub fn judge_trashed(file: &Examined) -> Option<Finding> {
    let Some(Survivor::MovedTo(place)) = &file.transition.survivor else { return None };
    let happens = file.case.tense("this deletes it", "this deleted it");
    place.iter().any(|part| part == ".trash").then(|| finding(file.path, happens, file.facts))?
}

pub fn judge_destroyed(destroyed: &[Destroyed], case: &Case) -> Vec<Finding> {
    let records = destroyed.iter().filter(|it| is_record(&it.file.path, case.facts));
    let (mut gone, mut uncommitted): (Vec<Destroyed>, Vec<_>) = records.partition(|it| {
        !it.is_revert
            && (!case.is_measured() || it.file.old_standing() == Some(Standing::Committed))
    });
    // A stash loses nothing, not even of a record.
    uncommitted.retain(|it| !it.is_revert || it.file.survivor.is_none());
    if case.is_measured() {
        discard::drop_recoverable(&mut uncommitted, case);
    }
    gone.extend(uncommitted);
    let happens = |it: &Destroyed| match it.is_revert {
        true => case.tense("its uncommitted lines go", "its uncommitted lines went"),
        false => case.tense("this deletes it", "this deleted it"),
    };
    gone.iter().filter_map(|it| finding(&it.file.path, happens(it), case.facts)).collect()
}

pub fn finding(path: &Path, what: &str, facts: &dyn Facts) -> Option<Finding> {
    let config = facts.config(path);
    let (pattern, origin) = config.listed(PathList::AppendOnly, path, false)?;
    if facts.place(path) == Place::Temp || facts.is_allowed(path) {
        return None;
    }
    let problem = format!(
        "{} is an append-only record ({} in {origin}), and {what}.",
        quote::shown(path),
        quote::printable(pattern)
    );
    let advice = format!(
        "Add to its end instead, a correction too: pipe the new lines to `unclobber append {}`. If an old line really must change, {}.",
        quote::path(path),
        ask_to_allow(path, facts)
    );
    Finding::new(Rule::AppendOnly, &config, path, problem, advice)
        .map(|finding| finding.set_by(origin))
}
