//! The rules about where a session may write.

mod git_rm;
mod outside;
mod self_protection;
mod user_rules;
mod zones;

use std::path::Path;

use unclobber_predict::{Change, Effect, GitAction, Request};

pub use self_protection::judge_settings;
pub use user_rules::judge as judge_arguments;

use crate::{Facts, Finding};

/// One path that an effect changes.
struct Target<'a> {
    path: &'a Path,
    effect: &'a Effect,
    /// What is there goes, with all that is under it.
    is_removed: bool,
}

fn targets(effect: &Effect) -> impl Iterator<Item = Target<'_>> {
    let own = Target { path: &effect.path, effect, is_removed: effect.change == Change::Delete };
    let other = match &effect.change {
        Change::Move { from } => Some(Target { path: from, effect, is_removed: true }),
        _ => None,
    };
    std::iter::once(own).chain(other)
}

/// Zones, locks and `self` for a file that has really changed, from `before` to `after`.
pub fn judge_measured(
    effect: &Effect,
    before: Option<&[u8]>,
    after: Option<&[u8]>,
    facts: &dyn Facts,
) -> Vec<Finding> {
    let target = Target { path: &effect.path, effect, is_removed: false };
    let on_self = self_protection::judge_measured(
        &target,
        before.unwrap_or_default(),
        after.unwrap_or_default(),
        facts,
    );
    on_self.into_iter().chain(zones::judge(&target, facts)).collect()
}

pub fn judge(effects: &[Effect], requests: &[Request], facts: &dyn Facts) -> Vec<Finding> {
    let mut findings: Vec<_> = requests
        .iter()
        .filter_map(|request| self_protection::judge_request(request, facts))
        .collect();
    let mut new_worktrees = Vec::new();
    let mut strays = Vec::new();
    for target in effects.iter().flat_map(targets) {
        let on_self = self_protection::judge(&target, effects, facts);
        // The user is asked about the guards' own files, though these lie outside.
        let is_ours = on_self.as_ref().is_some_and(|finding| finding.paths[0] == target.path);
        findings.extend(on_self.into_iter().chain(zones::judge(&target, facts)));
        if !is_ours
            && !new_worktrees.iter().any(|worktree| target.path.starts_with(worktree))
            && outside::is_stray(&target, facts)
        {
            strays.push(target.path);
        } else if let Change::Git(GitAction::AddWorktree { path }) = &target.effect.change {
            new_worktrees.push(path);
        }
    }
    findings.extend(effects.iter().flat_map(|effect| git_rm::judge(effect, facts)));
    findings.extend(outside::judge(&strays, facts));
    findings.dedup();
    findings
}
