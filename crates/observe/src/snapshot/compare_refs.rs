//! What changed in a repository between two snapshots, and when.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use unclobber_base::quote;
use unclobber_model::{Index, RefMove, Target};

use super::Snapshot;
use super::compare::{RepoChange, time_of};
use super::git_state::{GitState, Refs};
use super::stamp::Stamped;
use crate::RUN_BRANCHES;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RefChange {
    pub moved: RefMove,
    pub time: i64,
}

/// A name with its old and its new target.
type Move = (String, Option<Target>, Option<Target>);

/// A branch that another worktree stays on is left to that worktree, where it was most likely moved.
pub fn ref_changes(old: &Snapshot, new: &Snapshot, root: &Path) -> Vec<RefChange> {
    // A snapshot also lacks a repository's state where git failed, which moves no ref.
    let has_repository = |snapshot: &Snapshot| {
        let top = snapshot.folder(Path::new(""));
        top.is_some_and(|top| top.entries.iter().any(|entry| entry.name == b".git"))
    };
    let state = match (&old.git, &new.git) {
        (Some(_), Some(state)) => state,
        (None, Some(state)) if !has_repository(old) => state,
        (Some(state), None) if !has_repository(new) => state,
        _ => return Vec::new(),
    };
    let change = |(name, old, new): Move| RefChange {
        time: time_of_ref(state, &name),
        moved: RefMove { repository: root.into(), name, old, new },
    };
    let is_this_worktrees = |(name, ..): &Move| match old.git.as_ref().zip(new.git.as_ref()) {
        Some((old, new)) => {
            !(old.refs.elsewhere.contains(name) && new.refs.elsewhere.contains(name))
        }
        // The refs of a repository do not come and go with one of its linked worktrees.
        None => {
            state.git_dir == state.common_dir || [RefMove::HEAD, RefMove::INDEX].contains(&&**name)
        }
    };
    moves(old.git.as_ref(), new.git.as_ref())
        .into_iter()
        .filter(is_this_worktrees)
        .map(change)
        .collect()
}

fn moves(old: Option<&GitState>, new: Option<&GitState>) -> Vec<Move> {
    let none = Refs::default();
    let [before, after] = [old, new].map(|state| state.map_or(&none, |state| &state.refs));
    let head = |state: Option<&GitState>| state.and_then(GitState::head);
    let mut moves = vec![(RefMove::HEAD.to_owned(), head(old), head(new))];
    for name in before.named.keys().chain(after.named.keys()).collect::<BTreeSet<_>>() {
        let [from, to] = [before, after].map(|refs| refs.named.get(name));
        if from != to {
            let [from, to] = [from, to].map(|id| id.cloned().map(Target::Object));
            moves.push((name.clone(), from, to));
        }
    }
    let stashes = RefMove::of_stashes(Path::new(""), &before.stashes, &after.stashes);
    moves.extend(stashes.into_iter().map(|moved| (moved.name, moved.old, moved.new)));
    if let Some((old, new)) = old.zip(new) {
        let [from, to] = [differing(&old.index, &new.index), differing(&new.index, &old.index)];
        moves.push((RefMove::INDEX.to_owned(), Some(Target::Index(from)), Some(Target::Index(to))));
    } else if let Some(new) = new.filter(|new| !new.index.staged.is_empty()) {
        // An undo must tell what a new repository began with from what is staged in it later.
        let [from, to] = [Index::default(), new.index.clone()].map(Target::Index);
        moves.push((RefMove::INDEX.to_owned(), Some(from), Some(to)));
    }
    moves.retain(|(_, from, to)| from != to);
    moves
}

/// On one commit, the paths that are staged alike on both sides say nothing about the change.
fn differing(index: &Index, other: &Index) -> Index {
    let is_shared =
        |entry| index.commit == other.commit && other.staged.binary_search(entry).is_ok();
    let staged = index.staged.iter().filter(|entry| entry.stage > 0 || !is_shared(*entry));
    Index { commit: index.commit.clone(), staged: staged.cloned().collect() }
}

fn time_of_ref(state: &GitState, name: &str) -> i64 {
    let folder = if name.starts_with("refs/") { &state.common_dir } else { &state.git_dir };
    let changed_at = |name: &str| Stamped::of(&folder.join(name)).map_or(0, |file| file.changed_at);
    let elsewhere = match name {
        RefMove::HEAD => changed_at("reftable"),
        // A soft reset changes what counts as staged, and leaves the index's file alone.
        RefMove::INDEX => {
            let branch = time_of_ref(state, &format!("refs/heads/{}", state.branch));
            branch.max(time_of_ref(state, RefMove::HEAD))
        }
        RefMove::STASH if folder.join(name).exists() => changed_at("logs/refs/stash"),
        _ if folder.join(name).exists() => 0,
        _ => changed_at("packed-refs").max(changed_at("reftable")),
    };
    time_of(&folder.join(name)).max(elsewhere)
}

/// The changes in words, for a repository that the session should have left alone.
pub fn repository_changes(old: &GitState, new: &GitState) -> Vec<RepoChange> {
    let change = |what, is_shared, time| RepoChange { what, is_shared, is_removal: false, time };
    let checked_out = format!("refs/heads/{}", new.branch);
    let describe = |(name, from, to): Move| {
        let what = match (&*name, from, to) {
            (RefMove::HEAD, ..) => format!("HEAD moved to {}", new.branch),
            (RefMove::INDEX, ..) if old.commit == new.commit => "what is staged changed".into(),
            (RefMove::STASH, None, _) => "a stash was created".into(),
            (RefMove::STASH, ..) => "a stash was deleted".into(),
            (name, ..) if !name.starts_with("refs/") => return None,
            (name, from, to) => {
                let subject = name.replace("refs/heads/", "branch ").replace("refs/tags/", "tag ");
                match (from, to) {
                    (None, _) => format!("{subject} was created"),
                    (_, None) => format!("{subject} was deleted"),
                    _ => format!("{subject} moved to another commit"),
                }
            }
        };
        let is_shared = name.starts_with("refs/") && name != checked_out;
        Some(change(quote::printable(&what).into_owned(), is_shared, time_of_ref(new, &name)))
    };
    // A run makes its branch before it starts and clears it up afterwards, when no session of its
    // own accounts for that. Deleting the branch that a finished run has left is someone's doing.
    let is_a_runs = |(name, _, to): &Move| {
        name.strip_prefix("refs/heads/").is_some_and(|name| name.starts_with(RUN_BRANCHES))
            && (to.is_some() || old.refs.elsewhere.contains(name))
    };
    let moves = moves(Some(old), Some(new)).into_iter().filter(|moved| !is_a_runs(moved));
    let mut changes: Vec<_> = moves.filter_map(describe).collect();
    if old.settings != new.settings {
        let time = time_of(&new.common_dir.join("config"));
        changes.push(change("its git settings changed".into(), true, time));
    }
    changes
}
