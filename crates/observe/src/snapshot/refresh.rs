//! Brings a snapshot up to date, reading as little as it can.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use unclobber_model::keeping::LARGE_FILE_BYTES;

use super::build::{Builder, MAX_ENTRIES};
use super::compare::{Difference, compare};
use super::index_notes::IndexNotes;
use super::keep::Backlog;
use super::listing::{Listing, Touched, touched_in};
use super::{
    Candidate, Effort, Folder, GitState, GitUse, KeptRepository, Kind, Scope, Snapshot, Totals,
    Treatment, parallel, stamp,
};
use crate::{Blob, GitError, Repo, Standing, Status, disposable};

/// Past this many changed paths, a status of everything is the faster question.
const MAX_PATHSPECS: usize = 100;
/// Fewer folders than this are checked sooner than threads are started.
const FOLDERS_PER_THREAD: usize = 32;

#[derive(Default)]
pub struct Refreshed {
    pub snapshot: Snapshot,
    pub difference: Difference,
}

/// What has happened may reach beyond the part that was loaded. Nothing has been copied yet.
#[derive(Debug)]
pub struct NeedsWhole;

/// The present snapshot and how it differs from `old`, which is whole, or `None` if all is as it
/// was. The default snapshot is where a first one starts.
pub fn refresh(old: &Snapshot, scope: Scope) -> Option<Refreshed> {
    refresh_where(old, &|_| true, scope).expect("the snapshot is whole")
}

/// The same for the part that was loaded for `changed`: the only folders, from the root, in which
/// anything may have happened.
pub fn refresh_part(
    old: &Snapshot,
    changed: &HashSet<PathBuf>,
    scope: Scope,
) -> Result<Option<Refreshed>, NeedsWhole> {
    let unsettled = &old.totals.unsettled;
    refresh_where(old, &|folder| changed.contains(folder) || unsettled.contains(folder), scope)
}

fn refresh_where(
    old: &Snapshot,
    may_differ: &(dyn Fn(&Path) -> bool + Sync),
    scope: Scope,
) -> Result<Option<Refreshed>, NeedsWhole> {
    let root = stamp::open_folder(scope.root).ok();
    let is_stale = |folder: &Folder| {
        root.as_ref()
            .is_none_or(|root| may_differ(&folder.path) && !stamp::is_current(folder, root))
    };
    let stale = parallel::map(&old.folders, FOLDERS_PER_THREAD, |it| is_stale(it).then_some(it));
    let stale: Vec<&Folder> = stale.into_iter().flatten().collect();
    let (generation, selection) = (scope.keeper.generation(), scope.selection.id());
    let is_git_current = old.git.as_ref().is_none_or(GitState::is_current);
    let is_same_selection = selection == old.selection && !has_work_among_output(old, scope);
    let rebuilds = match root {
        Some(_) => old.is_empty() || !stale.is_empty() || !is_git_current || !is_same_selection,
        None => !old.is_empty(),
    };
    let rechecks = scope.effort != Effort::Changes || generation != old.keeper_generation;
    let is_repository_current = old.repository.as_ref().is_none_or(KeptRepository::is_current);
    let is_comparable = is_git_current && is_same_selection;
    if old.is_part && (rechecks || !is_comparable || root.is_none() || old.is_empty()) {
        return Err(NeedsWhole);
    }
    if !rebuilds && (old.is_empty() || (!rechecks && is_repository_current && !old.has_backlog())) {
        return Ok(None);
    }

    let repo = Repo::at(scope.root).filter(|_| scope.selection.git() != GitUse::Never);
    let mut snapshot = match rebuilds {
        true => rebuild(old, &stale, repo.as_ref(), is_comparable, scope)?,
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
    snapshot.totals = Totals::after(old, &snapshot);
    Ok((rebuilds || has_news || generation != old.keeper_generation)
        .then(|| Refreshed { difference: compare(old, &snapshot, scope), snapshot }))
}

/// Nothing shows when work is put into a folder of output, since that is not listed.
fn has_work_among_output(snapshot: &Snapshot, scope: Scope) -> bool {
    snapshot.notable().filter(|(_, entry)| entry.may_hide_work()).any(|(folder, entry)| {
        let path = &scope.root.join(folder).join(entry.name());
        let candidate = Candidate { path, is_folder: true, size: 0, is_ignored: true };
        scope.selection.treatment(candidate) == Treatment::Keep && disposable::holds_work(path)
    })
}

/// With `is_comparable`, nothing but the stale folders' entries can stand differently than before.
fn rebuild(
    old: &Snapshot,
    stale: &[&Folder],
    repo: Option<&Repo>,
    is_comparable: bool,
    scope: Scope,
) -> Result<Snapshot, NeedsWhole> {
    let list = |folder: &&Folder| Listing::read(&scope.root.join(&folder.path));
    let paths = stale.iter().map(|folder| &*folder.path);
    let listings: HashMap<&Path, Option<Listing>> =
        paths.zip(parallel::map(stale, 4, list)).collect();
    let mut notes = old.git.as_ref().map(|git| git.notes.clone()).unwrap_or_default();
    let mut touched = Vec::new();
    for folder in stale.iter().filter(|folder| repo.is_some() && !folder.is_ignored) {
        if let Some(listing) = &listings[&*folder.path]
            && touched.len() <= MAX_PATHSPECS
        {
            touched.extend(touched_in(folder, listing, &mut notes));
        }
    }
    let is_partial = !old.is_empty()
        && is_comparable
        && repo.is_some() == old.git.is_some()
        && touched.len() <= MAX_PATHSPECS
        && !touched.iter().any(|it| it.path.ends_with(".gitignore"));
    if old.is_part && !is_partial {
        return Err(NeedsWhole);
    }

    let ask = |repo: &Repo| -> Result<_, GitError> {
        if is_partial {
            let commit = old.git.as_ref().and_then(|git| git.commit.as_deref());
            let status = ask_about(&touched, &mut notes, repo, commit, scope)?;
            return Ok((old.git.clone().map(|git| GitState { notes, ..git }), status));
        }
        let (git, status) = GitState::read(&for_questions(repo, scope)?, scope.now)?;
        Ok((Some(git), Some(status)))
    };
    let ((git, status), git_failure) = match repo.map(ask) {
        Some(Err(_)) if old.is_part => return Err(NeedsWhole),
        Some(Err(error)) => (Default::default(), Some(error.to_string())),
        answer => (answer.and_then(Result::ok).unwrap_or_default(), None),
    };
    let is_partial = is_partial && git_failure.is_none();
    let repo = repo.filter(|_| git.is_some());
    let left_out = &if old.is_part { old.left_out() } else { HashSet::new() };
    let folders = Builder { old, scope, repo, listings, status, is_partial, left_out }.build();
    let new = Snapshot { git, git_failure, folders, is_part: old.is_part, ..Snapshot::default() };
    // The limits on entries are applied by counting all folders.
    let is_near_a_limit = |totals: &Totals| {
        totals.entries >= MAX_ENTRIES / 2 || totals.untracked >= scope.selection.max_entries()
    };
    let reaches_further = old.is_part
        && (new.left_out() != *left_out
            || new.has_changed_hard_links(old)
            || is_near_a_limit(&Totals::after(old, &new)));
    if reaches_further { Err(NeedsWhole) } else { Ok(new) }
}

fn for_questions(repo: &Repo, scope: Scope) -> Result<Repo, GitError> {
    match scope.selection.git() {
        GitUse::Full => Ok(repo.clone()),
        _ => repo.clone().without_filters(),
    }
}

/// These paths and all that is below them, unless that is much.
fn with_contents(paths: &[PathBuf], root: &Path) -> Option<Vec<PathBuf>> {
    let (mut all, mut done) = (paths.to_vec(), 0);
    while let Some(path) = all.get(done).cloned() {
        let listing = Listing::read(&root.join(&path));
        let names = listing.iter().flat_map(Listing::names);
        all.extend(names.map(|name| path.join(OsStr::from_bytes(name))));
        if all.len() > MAX_PATHSPECS {
            return None;
        }
        done += 1;
    }
    Some(all)
}

/// The status of the touched paths that are still there, if any are.
fn ask_about(
    touched: &[Touched],
    notes: &mut IndexNotes,
    repo: &Repo,
    commit: Option<&str>,
    scope: Scope,
) -> Result<Option<Status>, GitError> {
    let standing = |touched: &Touched| match touched.known {
        Some(Kind::File(file)) => Some(file.standing),
        _ => None,
    };
    for gone in touched.iter().filter(|it| it.is_gone) {
        if !matches!(standing(gone), Some(Standing::Untracked | Standing::Ignored)) {
            notes.note_maybe_missing(&gone.path);
        }
    }
    let asked: Vec<_> = touched.iter().filter(|it| !it.is_gone).collect();
    let paths: Vec<_> = asked.iter().map(|it| it.path.clone()).collect();
    if asked.is_empty() {
        return Ok(None);
    }
    if asked.iter().all(|it| it.known.is_none() && !notes.may_track(&it.path))
        && let Some(all) = with_contents(&paths, scope.root)
    {
        return Status::of_untracked(repo, all).map(Some);
    }
    if let Some(files) = commit.and_then(|id| compare_with_commit(&asked, notes, repo, id)) {
        return Ok(Some(Status::of_known(repo, files)));
    }
    let status = Status::of(&for_questions(repo, scope)?, paths)?;
    status.differing().for_each(|path| notes.note_maybe_missing(&path));
    // A file that is changed a second time is likely to be changed again.
    let is_worked_on =
        |it: &&Touched| standing(it) == Some(Standing::Changed) && notes.size(&it.path).is_none();
    if asked.iter().any(is_worked_on) {
        status.indexed_sizes().iter().for_each(|(path, size)| notes.note_size(path, *size));
    }
    Ok(Some(status))
}

/// Whether each of these files has changed, where all have the size that the index has and git stores
/// them as they are. Then their bytes in the commit tell, and the index need not be read.
fn compare_with_commit(
    asked: &[&Touched],
    notes: &mut IndexNotes,
    repo: &Repo,
    commit: &str,
) -> Option<Vec<(PathBuf, bool)>> {
    let candidate = |touched: &&Touched| {
        let Some(Kind::File(old)) = touched.known else { return None };
        let size = match old.standing {
            Standing::Committed => old.size,
            Standing::Changed => notes.size(&touched.path)?,
            _ => return None,
        };
        let now = repo.root.join(&touched.path).symlink_metadata().ok()?;
        (now.is_file() && now.mode() == old.mode && now.len() == size && size <= LARGE_FILE_BYTES)
            .then_some((old.standing, size))
    };
    let candidates: Vec<_> = asked.iter().map(candidate).collect::<Option<_>>()?;
    let paths: Vec<_> = asked.iter().map(|touched| touched.path.clone()).collect();
    let blobs = repo.files_at(commit, &paths).ok()?;
    let compare = |((path, (standing, size)), blob): ((PathBuf, _), Option<Blob>)| {
        let blob = blob.filter(|blob| blob.size() == size)?;
        let has_changed = !blob.is_at(&repo.root.join(&path));
        notes.note_size(&path, size);
        // A file that is back to the commit's content may still have a change staged.
        (has_changed || standing == Standing::Committed).then_some((path, has_changed))
    };
    paths.into_iter().zip(candidates).zip(blobs).map(compare).collect()
}
