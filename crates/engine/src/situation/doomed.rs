//! Which files a call's effects would destroy, right now.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use unclobber_config::{Level, Rule};
use unclobber_observe::survey::{self, survey};
use unclobber_observe::{GitError, Repo, disposable};
use unclobber_predict::{Change, Effect};
use unclobber_rules::{Doomed, Facts, Place, Worth};

use super::Situation;
use super::git_losses::GitSequence;

/// Nobody edits a larger file by hand once a script has made it.
const LARGER_THAN_TYPED: u64 = 1 << 20;
const STASH_PREFIX: &str = "dropped-stash-";

/// Stands for a stash wherever a path is needed. A restore writes its patch there.
pub(super) fn stash_path(repo: &Repo, id: &str) -> PathBuf {
    repo.root.join(format!("{STASH_PREFIX}{id}.patch"))
}

pub(crate) fn stash_of(path: &Path) -> Option<(Repo, &str)> {
    let id = path.file_name()?.to_str()?.strip_prefix(STASH_PREFIX)?.strip_suffix(".patch")?;
    Some((Repo::at(path.parent()?).filter(|_| !path.exists())?, id))
}

/// A step of the call, as far as it decides where a file's content ends up.
pub(super) enum Step<'a> {
    Copy { from: &'a Path, to: &'a Path },
    Move { from: &'a Path, to: &'a Path },
    Delete(PathBuf),
    Revert(PathBuf),
}

pub fn find(effects: &[Effect], situation: &Situation) -> Result<Vec<Doomed>, GitError> {
    // What `outside` is about to deny is not worth a walk that could take seconds.
    let is_judged = |path: &Path| match situation.place(path) {
        Place::Home | Place::Writable => true,
        Place::Outside => {
            situation.config(&situation.home).level(Rule::Outside).0 < Level::Deny
                || Repo::around(path).is_some()
        }
        Place::Temp | Place::Scratch => false,
    };
    let (mut git, mut steps) = (GitSequence::default(), Vec::new());
    for Effect { path, change, .. } in effects {
        match change {
            Change::Copy { from } => steps.push(Step::Copy { from, to: path }),
            Change::Move { from } => steps.push(Step::Move { from, to: path }),
            Change::Delete => steps.push(Step::Delete(path.clone())),
            Change::Git(action) if is_judged(path) => {
                steps.extend(git.apply(path, action, situation)?)
            }
            _ => {}
        }
    }
    let mut doomed = std::mem::take(&mut git.dropped_stashes);
    let deleted = steps.iter().filter(|step| matches!(step, Step::Delete(_))).count();
    let is_rearranged =
        steps.iter().any(|step| matches!(step, Step::Copy { .. } | Step::Move { .. }));
    let mut endangered = endangered(&steps);
    endangered.retain(|path| is_judged(path) && path.symlink_metadata().is_ok());

    let saved = if endangered.is_empty() { Default::default() } else { git.saved()? };
    let reverts: HashSet<&Path> = steps
        .iter()
        .filter_map(|step| match step {
            Step::Revert(path) => Some(path.as_path()),
            _ => None,
        })
        .collect();
    let mut by_repository: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for path in endangered {
        by_repository
            .entry(path.parent().and_then(Repo::around).map(|repo| repo.root))
            .or_default()
            .push(path);
    }
    for paths in by_repository.into_values() {
        let top = situation
            .project_of(&paths[0])
            .unwrap_or_else(|| paths[0].parent().unwrap_or(&paths[0]).to_owned());
        let found = survey(&paths, &top)?;
        if !found.is_complete {
            doomed.push(Doomed::new(paths[0].clone(), 0, Worth::Uncounted));
        }
        // A grant for a folder covers deleting that folder, but not all that is ever done in it.
        let is_allowed = |file: &Path| {
            let named = paths.iter().find(|named| file.starts_with(named));
            named.is_some_and(|named| {
                file.ancestors()
                    .any(|folder| folder.starts_with(named) && situation.is_allowed(folder))
            })
        };
        let has_grants = !situation.grants().is_empty();
        for file in found.files {
            if (is_rearranged && survives(&file.path, &steps))
                || (has_grants && is_allowed(&file.path))
            {
                continue;
            }
            // Snapshots cover only so much of such a folder, so the session may have no claim.
            let is_own_output = || {
                !file.is_in_reach_of_git
                    && file.path.strip_prefix(&top).is_ok_and(disposable::is_probably_output)
                    && file.size > LARGER_THAN_TYPED
                    && situation.was_created_by_a_call(&file.path)
            };
            let worth = match file.worth {
                survey::Worth::History(repository) => Worth::History(repository),
                survey::Worth::Unique if !saved.contains(&file.path) && !is_own_output() => {
                    Worth::Unique
                }
                _ => Worth::Replaceable,
            };
            let is_revert = reverts.contains(file.path.as_path());
            if !is_revert || worth != Worth::Replaceable {
                let index_survives = git.is_unused();
                let is_single = deleted == 1 && git.is_unused() && paths == [file.path.as_path()];
                doomed.push(Doomed {
                    is_single,
                    is_revert,
                    index_survives,
                    can_be_stashed: file.is_in_reach_of_git
                        && file.path.starts_with(&situation.home),
                    ..Doomed::new(file.path, file.size, worth)
                });
            }
        }
    }
    Ok(doomed)
}

/// The paths whose present content some step may destroy, without any that lies inside another.
fn endangered(steps: &[Step]) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = Vec::new();
    for step in steps.iter().rev() {
        match step {
            Step::Delete(path) | Step::Revert(path) => paths.push(path.clone()),
            Step::Move { from, to }
                if paths.iter().any(|gone| to.starts_with(gone) || gone.starts_with(to)) =>
            {
                paths.push(from.into())
            }
            Step::Move { .. } | Step::Copy { .. } => {}
        }
    }
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}

/// Follows one file's content through the steps, and tells whether it is anywhere at the end.
fn survives(file: &Path, steps: &[Step]) -> bool {
    let mut places = vec![file.to_owned()];
    for step in steps {
        match step {
            Step::Delete(gone) | Step::Revert(gone) => {
                places.retain(|place| !place.starts_with(gone))
            }
            Step::Copy { from, to } | Step::Move { from, to } => {
                let arrivals: Vec<_> = places
                    .iter()
                    .filter_map(|place| {
                        Some(
                            to.components()
                                .chain(place.strip_prefix(from).ok()?.components())
                                .collect::<PathBuf>(),
                        )
                    })
                    .collect();
                let is_move = matches!(step, Step::Move { .. });
                places.retain(|place| place != to && !(is_move && place.starts_with(from)));
                places.extend(arrivals.into_iter().take(8));
            }
        }
    }
    !places.is_empty()
}

/// Every path that the git commands among these effects revert or delete.
pub(crate) fn destroyed_by_git(effects: &[Effect], situation: &Situation) -> Vec<PathBuf> {
    let mut git = GitSequence::default();
    let actions = effects.iter().filter_map(|effect| match &effect.change {
        Change::Git(action) => git.apply(&effect.path, action, situation).ok(),
        _ => None,
    });
    let paths = actions.flatten().filter_map(|step| match step {
        Step::Delete(path) | Step::Revert(path) => Some(path),
        Step::Copy { .. } | Step::Move { .. } => None,
    });
    paths.collect()
}
