//! `append-only`: an existing line of a record changes or goes, whoever wrote it.

use std::path::Path;

use unclobber_base::quote;
use unclobber_config::{PathList, Rule};
use unclobber_predict::{Change, Effect, GitAction};

use super::Compared;
use crate::finding::ask_to_allow;
use crate::lines::{hash, trim_common_lines};
use crate::{Facts, Finding, Place};

pub fn is_record(path: &Path, facts: &dyn Facts) -> bool {
    facts.config(path).listed(PathList::AppendOnly, path, false).is_some()
}

pub fn judge(file: &Compared, facts: &dyn Facts) -> Option<Finding> {
    // An append to a last line that has no ending lengthens that line.
    if !is_record(file.rewrite.path, facts) || file.after.starts_with(file.before) {
        return None;
    }
    let (skipped, before, after) = trim_common_lines(file.before, file.after);
    let mut remaining = after.lines().filter_map(hash);
    let is_gone = |line| hash(line).is_some_and(|old| !remaining.any(|new| new == old));
    let first = skipped + before.lines().position(is_gone)? + 1;
    finding(file.rewrite.path, &format!("line {first} changes or goes"), facts)
}

/// Whatever replaces a record, its lines go.
pub fn judge_overwrite(path: &Path, facts: &dyn Facts) -> Option<Finding> {
    (is_record(path, facts) && has_lines(path, facts))
        .then(|| finding(path, "this writes over it", facts))?
}

/// A record may be renamed, but a vault's trash is emptied sooner or later.
pub fn judge_trashed(effect: &Effect, facts: &dyn Facts) -> Option<Finding> {
    let Change::Move { from } = &effect.change else { return None };
    effect
        .path
        .iter()
        .any(|part| part == ".trash")
        .then(|| finding(from, "this deletes it", facts))?
}

/// `git rm` without `-f` destroys nothing that git lacks, so its files are not among the doomed.
pub fn judge_git_rm(effect: &Effect, facts: &dyn Facts) -> Option<Finding> {
    let Change::Git(GitAction::Remove { pathspecs, force: false }) = &effect.change else {
        return None;
    };
    let files = facts.tracked(&effect.path, pathspecs);
    let mut records = files.iter().filter(|path| is_record(path, facts) && has_lines(path, facts));
    records.find_map(|path| finding(path, "this deletes it", facts))
}

fn has_lines(path: &Path, facts: &dyn Facts) -> bool {
    let content = facts.context().disk.read(path);
    content.is_ok_and(|content| content.is_some_and(|content| !content.is_empty()))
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
        ask_to_allow(path)
    );
    Finding::new(Rule::AppendOnly, &config, path, problem, advice)
        .map(|finding| finding.set_by(origin))
}
