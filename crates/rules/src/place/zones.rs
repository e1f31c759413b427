//! `zone` and `locked`: paths that the user has fenced off.

use std::path::Path;

use unclobber_base::quote;
use unclobber_config::{Level, PathList, Rule};
use unclobber_model::{FileKind, Manner};

use crate::examined::Examined;
use crate::{Finding, Place};

const LISTS: [PathList; 3] = [PathList::ReadOnly, PathList::Locked, PathList::Ask];

pub fn judge(file: &Examined) -> Option<Finding> {
    let (transition, facts) = (file.transition, file.facts);
    let config = facts.config(file.path);
    // Where git runs says nothing about which files it changes; those are measured. And a breach
    // of a zone must be possible to undo.
    let is_exempt = || {
        matches!(transition.manner, Manner::Git | Manner::Undo)
            || matches!(facts.place(file.path), Place::Temp | Place::Scratch)
    };
    // After a call, a change elsewhere may as well be the user's.
    if let Some(places) = facts.step_writes().filter(|_| !file.case.is_measured())
        && !places.iter().any(|place| file.path.starts_with(place))
        && transition.manner != Manner::Touch
        && !is_exempt()
    {
        let problem = format!(
            "{} is not among the files that this job's step writes.",
            quote::shown(file.path)
        );
        let advice = "Leave it as it is, and say so.";
        return Finding::new(Rule::Zone, &config, file.path, problem, advice);
    }
    if !LISTS.iter().any(|list| config.has_any(*list)) || is_exempt() {
        return None;
    }
    let is_folder = transition.manner == Manner::Fill
        || transition.before.as_ref().is_some_and(|old| old.kind == FileKind::Folder);
    let inside = (is_folder && transition.is_removal()).then(|| facts.files_in(file.path));
    let inside = inside.into_iter().flatten().filter_map(|path| judge_path(&path, false, file));
    let findings = judge_path(file.path, is_folder, file).into_iter().chain(inside);
    findings.min_by_key(|finding| std::cmp::Reverse(finding.level))
}

fn judge_path(path: &Path, is_folder: bool, file: &Examined) -> Option<Finding> {
    let config = file.facts.config(path);
    let holds_lock = file.transition.locks.iter().any(|lock| path.starts_with(lock));
    let mut lists = LISTS.into_iter().filter(|list| !(*list == PathList::Locked && holds_lock));
    lists.find_map(|list| {
        let (pattern, origin) = config.listed(list, path, is_folder)?;
        let (rule, state, advice) = wording(list, path, file);
        let (name, pattern) = (quote::shown(path), quote::printable(pattern));
        let problem = format!("{name} {state} ({pattern} in {}, from {origin}).", list.key());
        let finding = Finding::new(rule, &config, path, problem, advice)?.set_by(origin);
        let strictest = if list == PathList::Ask { Level::Ask } else { Level::Deny };
        Some(Finding { level: finding.level.min(strictest), ..finding })
    })
}

/// The rule behind a list, what it says of a path, and its advice.
fn wording(list: PathList, path: &Path, file: &Examined) -> (Rule, &'static str, String) {
    match list {
        PathList::ReadOnly => {
            (Rule::Zone, "is read-only", "Leave it as it is, and put the result elsewhere.".into())
        }
        PathList::Locked => {
            let state = file.case.tense(
                "is shared between sessions, and this write is not inside its lock",
                "is shared between sessions, and was written outside its lock",
            );
            let command = format!("unclobber lock {} -- COMMAND", quote::path(path));
            (
                Rule::Locked,
                state,
                format!("Read and write it in one command inside its lock: `{command}`."),
            )
        }
        _ => (
            Rule::Zone,
            "needs the user's approval",
            "If nobody approves, leave it and say so.".into(),
        ),
    }
}
