//! Brings a snapshot up to date, reading as little as it can.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::build::Builder;
use super::compare::{Difference, compare};
use super::keep::Backlog;
use super::listing::{Listing, touched_paths};
use super::{Effort, Folder, GitState, GitUse, KeptRepository, Scope, Snapshot, stamp};
use crate::{GitError, Repo, Status};

/// Past this many changed paths, a status of everything is the faster question.
const MAX_PATHSPECS: usize = 100;
/// Fewer folders than this are checked sooner than threads are started.
const FOLDERS_PER_THREAD: usize = 32;

pub struct Refreshed {
    pub snapshot: Snapshot,
    pub difference: Difference,
}

/// The present snapshot and how it differs from `old`, or `None` if all is as it was. The default
/// snapshot is where a first one starts.
pub fn refresh(old: &Snapshot, scope: Scope) -> Option<Refreshed> {
    let root = stamp::open_folder(scope.root).ok();
    let is_stale = |folder: &&Folder| {
        let may_differ =
            scope.changed_folders.is_none_or(|changed| changed.contains(&*folder.path));
        root.as_ref().is_none_or(|root| may_differ && !stamp::is_current(folder, root))
    };
    let stale: Vec<&Folder> = match old.folders.len() < 2 * FOLDERS_PER_THREAD {
        true => old.folders.iter().filter(is_stale).collect(),
        false => old.folders.par_iter().with_min_len(FOLDERS_PER_THREAD).filter(is_stale).collect(),
    };
    let (generation, selection) = (scope.keeper.generation(), scope.selection.id());
    let is_git_current = old.git.as_ref().is_none_or(GitState::is_current);
    let is_same_selection = selection == old.selection;
    let rebuilds = match root {
        Some(_) => old.is_empty() || !stale.is_empty() || !is_git_current || !is_same_selection,
        None => !old.is_empty(),
    };
    let rechecks = scope.effort != Effort::Changes || generation != old.keeper_generation;
    let is_repository_current = old.repository.as_ref().is_none_or(KeptRepository::is_current);
    if !rebuilds && (old.is_empty() || (!rechecks && is_repository_current && !old.has_backlog())) {
        return None;
    }

    let repo = Repo::at(scope.root).filter(|_| scope.selection.git() != GitUse::Never);
    let mut snapshot = match rebuilds {
        true => rebuild(old, &stale, repo.as_ref(), is_git_current && is_same_selection, scope),
        false => old.clone(),
    };
    (snapshot.keeper_generation, snapshot.selection) = (generation, selection);
    // What people write comes first, then the history, and large files last.
    let mut backlog = Backlog::of(&snapshot, old, rechecks, scope);
    backlog.copy_small_files();
    let known = old.repository.as_ref();
    let is_as_kept = is_git_current && is_repository_current;
    snapshot.repository = repo.map(|repo| {
        KeptRepository::of(&repo, known.filter(|_| is_as_kept), known, rechecks, scope)
    });
    backlog.copy_large_files();
    let has_news = backlog.apply(&mut snapshot) || snapshot.repository != old.repository;
    (rebuilds || has_news || generation != old.keeper_generation)
        .then(|| Refreshed { difference: compare(old, &snapshot, scope), snapshot })
}

/// With `is_comparable`, nothing but the stale folders' entries can stand differently than before.
fn rebuild(
    old: &Snapshot,
    stale: &[&Folder],
    repo: Option<&Repo>,
    is_comparable: bool,
    scope: Scope,
) -> Snapshot {
    let listings: HashMap<&Path, Option<Listing>> = stale
        .par_iter()
        .with_min_len(4)
        .map(|folder| (&*folder.path, Listing::read(&scope.root.join(&folder.path))))
        .collect();
    let touched = stale.iter().flat_map(|folder| touched_paths(folder, &listings[&*folder.path]));
    let touched: Vec<PathBuf> =
        touched.take(if repo.is_some() { MAX_PATHSPECS + 1 } else { 0 }).collect();
    let is_partial = !old.is_empty()
        && is_comparable
        && repo.is_some() == old.git.is_some()
        && touched.len() <= MAX_PATHSPECS
        && !touched.iter().any(|path| path.ends_with(".gitignore"));

    let ask = |repo: &Repo| -> Result<_, GitError> {
        let is_there = |path: &PathBuf| scope.root.join(path).symlink_metadata().is_ok();
        let asked: Vec<_> = touched.iter().filter(|path| is_there(path)).cloned().collect();
        if is_partial && asked.is_empty() {
            return Ok((old.git.clone(), None));
        }
        let repo = match scope.selection.git() {
            GitUse::Full => repo.clone(),
            _ => repo.clone().without_filters()?,
        };
        match is_partial {
            true => Ok((old.git.clone(), Some(Status::of(&repo, asked)?))),
            false => {
                GitState::read(&repo, scope.now).map(|(git, status)| (Some(git), Some(status)))
            }
        }
    };
    let ((git, status), git_failure) = match repo.map(ask) {
        Some(Err(error)) => (Default::default(), Some(error.to_string())),
        answer => (answer.and_then(Result::ok).unwrap_or_default(), None),
    };
    let is_partial = is_partial && git_failure.is_none();
    let repo = repo.filter(|_| git.is_some());
    let folders = Builder { old, scope, repo, listings, status, is_partial }.build();
    Snapshot { git, git_failure, folders, ..Snapshot::default() }
}
