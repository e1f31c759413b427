//! `zone`, `locked` and `self` for the files that `git rm` deletes, which only git can list.

use unclobber_predict::{Change, Effect, GitAction};

use super::{Target, self_protection, zones};
use crate::{Facts, Finding};

/// One finding for each rule and level, since a folder may hold thousands of files.
pub fn judge(effect: &Effect, facts: &dyn Facts) -> Vec<Finding> {
    let Change::Git(GitAction::Remove { pathspecs, .. }) = &effect.change else {
        return Vec::new();
    };
    let mut findings: Vec<Finding> = Vec::new();
    for path in facts.tracked(&effect.path, pathspecs) {
        let delete = Effect { path, change: Change::Delete, locks: effect.locks.clone() };
        // For a file that only matters where it holds settings, and it costs system calls.
        let is_removed = delete.path.extension().is_some_and(|extension| extension == "json");
        let target = Target { path: &delete.path, effect: &delete, is_removed };
        let on_self = self_protection::judge(&target, &[], facts);
        for found in on_self.into_iter().chain(zones::judge(&target, facts)) {
            if !findings.iter().any(|it| (it.rule, it.level) == (found.rule, found.level)) {
                findings.push(found);
            }
        }
    }
    findings
}
