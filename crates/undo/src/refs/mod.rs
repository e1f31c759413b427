//! Takes back what happened to a repository: branches, tags, HEAD, stashes and the index.

mod apply;
mod created;
mod reversal;
mod state;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use unclobber_journal::history::Operation;
use unclobber_model::{RefMove, Target};
use unclobber_observe::Repo;

pub use apply::{apply, check_unlocked};
use created::is_created;
pub use created::spare_repositories;
use reversal::Reversal;
use state::State;
pub use words::describe;

use crate::plan::{Expected, Goal};
use crate::{OnConflict, Plan, Result, Subject, disk};

/// What git keeps in its folder during a merge, a rebase or the like.
const UNFINISHED_FILES: [&str; 11] = [
    "MERGE_HEAD",
    "MERGE_MSG",
    "MERGE_MODE",
    "MERGE_RR",
    "AUTO_MERGE",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "REBASE_HEAD",
    "sequencer",
    "rebase-merge",
    "rebase-apply",
];

/// Adds to a plan the moves that reverse those of these operations, which come oldest first. Returns
/// goals for the files in git's own folder that go with them.
pub fn reverse(
    operations: &[Operation],
    on_conflict: OnConflict,
    plan: &mut Plan,
) -> Result<Vec<Goal>> {
    let moves: &[_] = &Vec::from_iter(operations.iter().flat_map(|operation| &operation.refs));
    let (mut worktrees, mut passing) = (BTreeMap::new(), BTreeMap::new());
    for root in moves.iter().map(|moved| &*moved.repository).collect::<BTreeSet<_>>() {
        // git can say nothing of a repository until it is repaired.
        let is_repaired = plan.repositories.iter().any(|it| it.is_repair() && it.is_of(root));
        match Repo::at(root).filter(|_| !is_repaired) {
            Some(repo) => drop(worktrees.insert(root, (repo.common_dir(), repo))),
            // It came and went. If it was a linked worktree, the branches that it moved are still there.
            None if is_created(root, moves) => {
                plan.repositories.retain(|it| !it.is_of(root));
                passing.extend(created::common_dir_of(root, operations).map(|its| (root, its)));
            }
            None if plan.repositories.iter().any(|it| it.is_of(root)) => {
                if moves.iter().any(|moved| *moved.repository == *root && moved.new.is_some()) {
                    let why =
                        "returns as it was when it was lost, with the commits made until then";
                    plan.left.insert(Subject::Path(root.join(".git")), why.into());
                }
            }
            None => {
                let why = "is no repository any more, so its branches cannot return";
                plan.missing.insert(Subject::Path(root.into()), why.into());
            }
        }
    }
    let (mut goals, mut planned) = (Vec::new(), BTreeSet::new());
    for (root, (common_dir, repo)) in &worktrees {
        let is_relative =
            |other: &Path| worktrees.get(other).is_some_and(|(its, _)| its == common_dir);
        let applies = |moved: &&RefMove| {
            *moved.repository == **root
                || (is_shared(moved)
                    && (is_relative(&moved.repository)
                        || passing.get(&*moved.repository) == Some(&&**common_dir)))
        };
        let moves: Vec<_> = moves.iter().copied().filter(applies).collect();
        let mut reversal = Reversal::new(repo, on_conflict, plan)?;
        moves.iter().rev().for_each(|moved| reversal.take_out(moved));
        reversal.leave_what_was_pushed()?;
        reversal.leave_what_is_gone()?;
        let is_created = is_created(root, &moves);
        if worktrees.keys().filter(|other| is_relative(other)).count() == 1 {
            reversal.spare_checked_out_branches(&moves);
        }
        let Reversal { now, wanted, .. } = reversal;
        let mut changes = now.moves_to(&wanted, root);
        if is_created {
            changes.retain(|moved| is_shared(moved) && repo.git_dir != *common_dir);
            goals.extend(removal_of([root.join(".git"), repo.git_dir.clone()])?);
        } else {
            goals.extend(unfinished_goals(repo, &now, &wanted, plan)?);
        }
        // Every worktree of a repository arrives at the same shared moves, and the first makes them.
        let is_first = planned.insert(common_dir);
        for mut moved in changes.into_iter().filter(|moved| is_first || !is_shared(moved)) {
            if is_shared(&moved) && is_created {
                moved.repository = repo.main_checkout().into();
            }
            plan.refs.push(moved);
        }
    }
    Ok(goals)
}

/// Those of an interrupted plan's moves that are still to be made.
pub fn pending(moves: &[RefMove]) -> Result<Vec<RefMove>> {
    let mut pending = Vec::new();
    for moves in moves.chunk_by(|a, b| a.repository == b.repository) {
        let Some(repo) = Repo::at(&moves[0].repository) else { continue };
        let now = State::read(&repo)?;
        let is_unmoved = |moved: &RefMove| now.named.get(&moved.name) == moved.old.as_ref();
        // Until HEAD has moved, it may be on a branch that has gone back or been deleted.
        let is_head_pending = moves.iter().any(|it| it.name == RefMove::HEAD && is_unmoved(it));
        let is_pending = |moved: &&RefMove| match (&moved.old, &moved.new) {
            (Some(Target::Index(old)), Some(Target::Index(new))) => {
                is_head_pending || [&old.commit, &new.commit].contains(&&now.commit())
            }
            _ => moved.name == RefMove::STASH || is_unmoved(moved),
        };
        pending.extend(moves.iter().filter(is_pending).cloned());
    }
    Ok(pending)
}

fn is_shared(moved: &RefMove) -> bool {
    moved.name.starts_with("refs/")
}

fn removal_of(tops: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Goal>> {
    let mut paths = BTreeSet::new();
    for top in tops {
        paths.extend(disk::tree(&top)?);
    }
    Ok(paths.into_iter().map(|path| Goal::new(path, None, Expected::Anything)).collect())
}

/// Ends a merge or rebase that the agent left unfinished, and reopens a merge that it finished.
fn unfinished_goals(
    repo: &Repo,
    now: &State,
    wanted: &State,
    plan: &mut Plan,
) -> Result<Vec<Goal>> {
    let is_unfinished =
        |state: &State| RefMove::UNFINISHED.iter().any(|name| state.named.contains_key(*name));
    if is_unfinished(now) && !is_unfinished(wanted) {
        return removal_of(UNFINISHED_FILES.map(|name| repo.git_dir.join(name)));
    }
    let mut goals = Vec::new();
    for name in RefMove::UNFINISHED.into_iter().filter(|name| !now.named.contains_key(*name)) {
        match wanted.named.get(name).and_then(Target::object) {
            Some(_) if name.starts_with("rebase") => {
                let subject = Subject::Ref { repository: repo.root.clone(), name: name.into() };
                plan.missing.insert(
                    subject,
                    "cannot be resumed, though its files and commits return".into(),
                );
            }
            Some(id) => {
                let version = plan.contents.add(0o100_644, format!("{id}\n").into_bytes());
                let goal = Goal::new(repo.git_dir.join(name), Some(version), Expected::Nothing);
                goals.push(Goal { is_merged: true, ..goal });
            }
            None => {}
        }
    }
    Ok(goals)
}
