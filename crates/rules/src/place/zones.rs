//! `zone` and `locked`: paths that the user has fenced off.

use std::path::Path;

use unclobber_base::quote;
use unclobber_config::{Level, PathList, Rule};
use unclobber_predict::{Change, FileKind};

use super::Target;
use crate::net::files_under;
use crate::{Facts, Finding, Place};

const LISTS: [PathList; 3] = [PathList::ReadOnly, PathList::Locked, PathList::Ask];

pub fn judge(target: &Target, facts: &dyn Facts) -> Option<Finding> {
    let config = facts.config(target.path);
    // Where git runs says nothing about which files it changes; those are measured. And a breach
    // of a zone must be possible to undo.
    let is_exempt = || {
        matches!(target.effect.change, Change::Git(_) | Change::Undo)
            || matches!(facts.place(target.path), Place::Temp | Place::Scratch)
    };
    if !LISTS.iter().any(|list| config.has_any(*list)) || is_exempt() {
        return None;
    }
    let disk = facts.context().disk;
    let kind = disk.kind(target.path);
    let is_folder = kind == Some(FileKind::Folder) || target.effect.change == Change::Fill;
    let inside = || {
        if is_folder && target.is_removed { files_under(target.path, disk) } else { Vec::new() }
    };
    let inside = inside().into_iter().filter_map(|file| judge_path(&file, false, target, facts));
    let findings = judge_path(target.path, is_folder, target, facts).into_iter().chain(inside);
    findings.min_by_key(|finding| std::cmp::Reverse(finding.level))
}

fn judge_path(path: &Path, is_folder: bool, target: &Target, facts: &dyn Facts) -> Option<Finding> {
    let config = facts.config(path);
    let holds_lock = target.effect.locks.iter().any(|lock| path.starts_with(lock));
    LISTS.into_iter().filter(|list| !(*list == PathList::Locked && holds_lock)).find_map(|list| {
        let (pattern, origin) = config.listed(list, path, is_folder)?;
        let (rule, state, advice) = match list {
            PathList::ReadOnly => (Rule::Zone, "is read-only", "Leave it as it is, and put the result elsewhere.".to_owned()),
            PathList::Locked => {
                let advice = format!("Read and write it in one command inside its lock: `unclobber lock {} -- COMMAND`.", quote::path(path));
                (Rule::Locked, "is shared between sessions, and this write is not inside its lock", advice)
            }
            _ => (Rule::Zone, "needs the user's approval", "If nobody approves, leave it and say so.".to_owned()),
        };
        let problem = format!("{} {state} ({} in {}, from {origin}).", quote::shown(path), quote::printable(pattern), list.key());
        let finding = Finding::new(rule, &config, path, problem, advice)?.set_by(origin);
        let level = if list == PathList::Ask { finding.level.min(Level::Ask) } else { finding.level };
        Some(Finding { level, ..finding })
    })
}
