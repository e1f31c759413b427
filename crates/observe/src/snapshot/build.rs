//! Brings a snapshot up to date, reading as little as it can.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use rustix::fs::FileType;

use super::compare::{Difference, compare};
use super::listing::{Listing, file_type, is_resized, still_holds, touched_paths};
use super::stamp::{self, Stamped};
use super::{Entries, Entry, FileState, Folder, GitState, Kind, Scope, Snapshot};
use crate::{Repo, Standing, Status, disposable};

/// How many entries are looked at in a folder without git, in one with, and in ignored folders.
const MAX_PLAIN_ENTRIES: usize = 50_000;
const MAX_GIT_ENTRIES: usize = 1_000_000;
const MAX_IGNORED_ENTRIES: usize = 2_000;
const MAX_IGNORED_FILE_BYTES: u64 = 1 << 20;
/// What is probably output has an allowance of its own, so that it crowds nothing else out.
const MAX_OUTPUT_ENTRIES: usize = 500;
const MAX_OUTPUT_FILE_BYTES: u64 = 128 << 10;
/// How much is read in one refresh.
const MAX_READ_BYTES: u64 = 512 << 20;
/// Past this many changed paths, a status of everything is the faster question.
const MAX_PATHSPECS: usize = 100;

pub struct Refreshed {
    pub snapshot: Snapshot,
    pub difference: Difference,
}

/// The present snapshot and how it differs from `old`, or `None` if every stamp is as it was.
/// The default snapshot is where a first one starts.
pub fn refresh(old: &Snapshot, scope: Scope) -> Option<Refreshed> {
    let root = stamp::open_folder(scope.root).ok();
    let is_current = |folder| root.as_ref().is_some_and(|root| stamp::is_current(folder, root));
    let stale: Vec<&Folder> =
        old.folders.par_iter().with_min_len(32).filter(|folder| !is_current(folder)).collect();
    let generation = scope.keeper.map_or(0, |keeper| keeper.generation());
    let has_copies = generation == old.keeper_generation
        && scope.keeper.filter(|_| scope.checks_copies).is_none_or(|keeper| old.is_kept_by(keeper));
    let is_git_current = old.git.as_ref().is_none_or(GitState::is_current);
    let is_first = old.folders.is_empty();
    if stale.is_empty() && is_git_current && has_copies && is_first == root.is_none() {
        return None;
    }

    let listings: HashMap<&Path, Option<Listing>> = stale
        .par_iter()
        .map(|folder| (&*folder.path, Listing::read(&scope.root.join(&folder.path))))
        .collect();
    let touched: Vec<PathBuf> =
        stale.iter().flat_map(|folder| touched_paths(folder, &listings[&*folder.path])).collect();
    // A repository in the user's home folder tracks a few dotfiles, and its status would list all else.
    let repo = Repo::at(scope.root).filter(|_| !scope.is_user_home);
    let is_partial = !is_first
        && is_git_current
        && has_copies
        && repo.is_some() == old.git.is_some()
        && (repo.is_none()
            || (touched.len() <= MAX_PATHSPECS
                && !touched.iter().any(|path| path.ends_with(".gitignore"))));

    let partial = |repo: &Repo| {
        let asked: Vec<_> = touched
            .iter()
            .filter(|path| scope.root.join(path).symlink_metadata().is_ok())
            .cloned()
            .collect();
        (!asked.is_empty())
            .then(|| Status::of(repo, asked))
            .transpose()
            .ok()
            .map(|status| (old.git.clone(), status))
    };
    let whole = |repo: &Repo| {
        GitState::read(repo, scope.now).ok().map(|(git, status)| (Some(git), Some(status)))
    };
    // Where git fails, the folder is still watched, as one without git.
    let asked = repo.as_ref().and_then(|repo| if is_partial { partial(repo) } else { whole(repo) });
    let is_partial = is_partial && asked.is_some() == repo.is_some();
    let (git, status) = asked.unwrap_or_default();

    let builder = Builder {
        old,
        scope,
        listings,
        status,
        is_partial,
        has_git: git.is_some(),
        bytes_read: AtomicU64::new(0),
    };
    let snapshot = Snapshot { git, folders: builder.build(), keeper_generation: generation };
    Some(Refreshed { difference: compare(old, &snapshot, scope.root), snapshot })
}

struct Builder<'a> {
    old: &'a Snapshot,
    scope: Scope<'a>,
    /// Of the stale folders, read before git was asked.
    listings: HashMap<&'a Path, Option<Listing>>,
    status: Option<Status>,
    /// git was asked only about touched paths, and all else stands as it did.
    is_partial: bool,
    has_git: bool,
    bytes_read: AtomicU64,
}

impl Snapshot {
    /// Marks the folders that were not entered, each given with whether it is ignored.
    fn leave_out(&mut self, mut folders: Vec<(PathBuf, bool)>) {
        folders.sort_unstable_by(|(a, _), (b, _)| a.parent().cmp(&b.parent()));
        for siblings in folders.chunk_by(|(a, _), (b, _)| a.parent() == b.parent()) {
            let Some(parent) = siblings[0].0.parent().and_then(|parent| self.position(parent))
            else {
                continue;
            };
            let mut entries: Vec<_> = self.folders[parent].entries.iter().collect();
            for (path, is_ignored) in siblings {
                if let Ok(at) =
                    entries.binary_search_by(|entry| Some(entry.name()).cmp(&path.file_name()))
                {
                    entries[at].kind = if *is_ignored { Kind::Skipped } else { Kind::Uncovered };
                }
            }
            self.folders[parent].entries = Entries::new(&entries);
        }
    }
}

impl Builder<'_> {
    /// Goes level by level, so that a limit cuts off the deepest folders.
    fn build(&self) -> Vec<Folder> {
        let most = if self.has_git { MAX_GIT_ENTRIES } else { MAX_PLAIN_ENTRIES };
        let mut room = [most, MAX_IGNORED_ENTRIES, MAX_OUTPUT_ENTRIES];
        let allowance = |path: &Path, is_ignored: bool| {
            usize::from(is_ignored)
                + usize::from(is_ignored && disposable::is_probably_output(path))
        };
        let (mut folders, mut level) = (Vec::new(), vec![(PathBuf::new(), false)]);
        let mut left_out = Vec::new();
        while !level.is_empty() {
            let mut next = Vec::new();
            for batch in level.chunks(64) {
                let (fit, rest): (Vec<_>, Vec<_>) = batch
                    .iter()
                    .partition(|(path, is_ignored)| room[allowance(path, *is_ignored)] > 0);
                left_out.extend(rest.into_iter().cloned());
                let built: Vec<_> = fit
                    .par_iter()
                    .with_min_len(4)
                    .map(|(path, is_ignored)| self.folder(path, *is_ignored))
                    .collect();
                for (folder, wanted) in built.into_iter().zip(fit) {
                    let Some(folder) = folder else {
                        left_out.push(wanted.clone());
                        continue;
                    };
                    let room = &mut room[allowance(&folder.path, folder.is_ignored)];
                    *room = room.saturating_sub(folder.entries.count() + 1);
                    let inner = folder
                        .entries
                        .notable()
                        .filter(|entry| matches!(entry.kind, Kind::Folder { .. }));
                    let inner = inner.map(|entry| folder.path.join(entry.name()));
                    next.extend(
                        inner
                            .map(|path| (self.is_ignored_folder(&path, folder.is_ignored), path))
                            .map(|(is_ignored, path)| (path, is_ignored)),
                    );
                    folders.push(folder);
                }
            }
            level = next;
        }
        folders.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        let mut snapshot = Snapshot { folders, ..Snapshot::default() };
        snapshot.leave_out(left_out);
        snapshot.folders
    }

    fn is_ignored_folder(&self, path: &Path, is_in_ignored: bool) -> bool {
        let known =
            self.old.folder(path).filter(|_| self.is_partial).map(|folder| folder.is_ignored);
        known.unwrap_or_else(|| {
            is_in_ignored || self.status.as_ref().is_some_and(|status| status.ignores_folder(path))
        })
    }

    fn folder(&self, path: &Path, is_ignored: bool) -> Option<Folder> {
        let known = self.old.folder(path);
        let fresh;
        let listing = match (self.listings.get(path), known) {
            (None, Some(known)) if self.is_partial => return Some(known.clone()),
            (Some(listing), _) => listing.as_ref()?,
            (None, _) => {
                fresh = Listing::read(&self.scope.root.join(path))?;
                &fresh
            }
        };
        let is_root = path.as_os_str().is_empty();
        let known = known.map(|folder| folder.entries.by_name()).unwrap_or_default();
        let entries = listing.entries.par_iter().with_min_len(256).map(|(name, stamped)| {
            let (file, known) = (path.join(OsStr::from_bytes(name)), known.get(name));
            let kind = self.kind(&file, stamped, known, is_ignored, is_root);
            let stamp = match kind {
                Kind::File(_) => stamped.settled(self.scope.now),
                _ => u64::from(file_type(stamped) == FileType::Directory),
            };
            Entry { name, stamp, kind }
        });
        Some(Folder {
            path: path.into(),
            stamp: listing.folder.settled(self.scope.now),
            is_ignored,
            entries: Entries::new(&entries.collect::<Vec<_>>()),
        })
    }

    fn kind(
        &self,
        path: &Path,
        stamped: &Stamped,
        known: Option<&Entry>,
        is_in_ignored: bool,
        is_in_root: bool,
    ) -> Kind {
        let unchanged = known.filter(|known| still_holds(known, stamped)).map(|known| known.kind);
        match (file_type(stamped), unchanged) {
            _ if path.ends_with(".git") => Kind::Skipped,
            (_, Some(kind @ (Kind::File(_) | Kind::Skipped | Kind::Uncovered)))
                if self.is_partial =>
            {
                kind
            }
            (FileType::Directory, _) => self.folder_kind(path, stamped, is_in_ignored, is_in_root),
            _ if self.is_partial && known.is_some_and(|known| is_resized(known, stamped)) => {
                let mut state = FileState::new(stamped.mode, stamped.size, Standing::Changed);
                self.identify(path, &mut state);
                Kind::File(state)
            }
            (FileType::RegularFile | FileType::Symlink, _) => {
                self.file_kind(path, stamped, unchanged, is_in_ignored, is_in_root)
            }
            _ => Kind::Skipped,
        }
    }

    fn folder_kind(
        &self,
        path: &Path,
        stamped: &Stamped,
        is_in_ignored: bool,
        is_in_root: bool,
    ) -> Kind {
        let absolute = self.scope.root.join(path);
        let is_ignored = self.is_ignored_folder(path, is_in_ignored);
        let name = path.file_name().unwrap_or_default().as_bytes();
        let is_private = self.scope.is_user_home
            && (name.starts_with(b".") || (is_in_root && name == b"Library"));
        let is_unwatched = is_ignored && self.scope.keeper.is_none();
        if is_private
            || is_unwatched
            || self.scope.skip.contains(&absolute)
            || disposable::is_output_folder(self.scope.root, path, is_ignored)
        {
            Kind::Skipped
        } else if Repo::at(&absolute).is_some() {
            Kind::Repository
        } else {
            Kind::Folder { mode: stamped.mode }
        }
    }

    fn file_kind(
        &self,
        path: &Path,
        stamped: &Stamped,
        unchanged: Option<Kind>,
        is_in_ignored: bool,
        is_in_root: bool,
    ) -> Kind {
        let standing = match &self.status {
            _ if is_in_ignored => Standing::Ignored,
            Some(status) => status.standing(path),
            None => Standing::Untracked,
        };
        let is_ignored = standing == Standing::Ignored;
        let is_tracked = !is_ignored && standing != Standing::Untracked;
        // Shell histories and the host's own settings change all the time, and hold credentials.
        let is_private =
            self.scope.is_user_home && is_in_root && path.as_os_str().as_bytes().starts_with(b".");
        if is_private
            || (is_ignored && self.scope.keeper.is_none())
            || (!is_tracked && disposable::has_output_name(path, is_ignored))
        {
            return Kind::Skipped;
        }
        let mut state = FileState::new(stamped.mode, stamped.size, standing);
        if let Some(Kind::File(known)) = unchanged {
            state.digest = known.digest;
            state.is_copied = known.is_copied
                && known
                    .digest
                    .zip(self.scope.keeper)
                    .is_some_and(|(digest, keeper)| keeper.has(digest, known.size));
        }
        let is_identified =
            state.digest.is_some() && (state.is_copied || self.scope.keeper.is_none());
        if standing != Standing::Committed && !is_identified {
            self.identify(path, &mut state);
        }
        Kind::File(state)
    }

    fn identify(&self, path: &Path, state: &mut FileState) {
        let is_output = disposable::is_probably_output(path);
        let largest_ignored =
            if is_output { MAX_OUTPUT_FILE_BYTES } else { MAX_IGNORED_FILE_BYTES };
        let path = &self.scope.root.join(path);
        let is_executable = state.is_regular() && state.mode & 0o100 != 0;
        state.is_program =
            is_executable && state.standing != Standing::Changed && disposable::is_program(path);
        let is_too_large = state.standing == Standing::Ignored && state.size > largest_ignored;
        // Small files are what people write, so large ones may take only half of the allowance.
        let allowance = if state.size > 1 << 20 { MAX_READ_BYTES / 2 } else { MAX_READ_BYTES };
        let fits = |read: u64| Some(read + state.size).filter(|total| *total <= allowance);
        if !is_too_large
            && !state.is_program
            && self.bytes_read.fetch_update(Relaxed, Relaxed, fits).is_ok()
        {
            state.identify(path, self.scope.keeper);
        }
    }
}
