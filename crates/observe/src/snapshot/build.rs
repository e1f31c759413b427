//! Lists a snapshot's folders, and decides what each entry is. No content is read here.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::FileType;
use unclobber_model::keeping::Gap;

use super::listing::{Listing, evident_standing, file_type, still_holds};
use super::stamp::Stamped;
use super::{Candidate, Entries, Entry, FileState, Folder, Kind, Scope, Snapshot, Treatment};
use crate::{Repo, Standing, Status, disposable, regenerable};

/// How many entries are looked at in all.
pub const MAX_ENTRIES: usize = 1_000_000;

pub struct Builder<'a> {
    pub old: &'a Snapshot,
    pub scope: Scope<'a>,
    /// `None` too where git failed.
    pub repo: Option<&'a Repo>,
    /// Of the stale folders, read before git was asked.
    pub listings: HashMap<&'a Path, Option<Listing>>,
    pub status: Option<Status>,
    /// git was asked only about touched paths, and all else stands as it did.
    pub is_partial: bool,
    /// The folders that `old` leaves out, if it is a part. They stay as they are.
    pub left_out: &'a HashSet<PathBuf>,
}

/// A folder that is to be entered.
#[derive(Clone, Default)]
struct Next {
    path: PathBuf,
    is_ignored: bool,
}

/// The entries looked at so far. Each folder at the top has an allowance of its own for what git
/// does not track, so that one large dataset crowds nothing else out.
#[derive(Default)]
struct Tally {
    total: usize,
    untracked: HashMap<OsString, usize>,
}

fn top_of(path: &Path) -> &OsStr {
    path.iter().next().unwrap_or_default()
}

impl Snapshot {
    /// Marks the folders that were not entered after all.
    fn leave_out(&mut self, mut folders: Vec<(PathBuf, Kind)>) {
        folders.sort_unstable_by(|(a, _), (b, _)| a.parent().cmp(&b.parent()));
        for siblings in folders.chunk_by(|(a, _), (b, _)| a.parent() == b.parent()) {
            let Some(parent) = siblings[0].0.parent().and_then(|parent| self.position(parent))
            else {
                continue;
            };
            let mut entries: Vec<_> = self.folders[parent].entries.iter().collect();
            for (path, kind) in siblings {
                if let Ok(at) =
                    entries.binary_search_by(|entry| Some(entry.name()).cmp(&path.file_name()))
                {
                    entries[at].kind = *kind;
                }
            }
            self.folders[parent].entries = Entries::new(&entries);
        }
    }
}

impl Builder<'_> {
    /// Goes level by level, so that a limit cuts off the deepest folders.
    pub fn build(&self) -> Vec<Folder> {
        let (mut folders, mut level) = (Vec::new(), vec![Next::default()]);
        let (mut tally, mut left_out) = (Tally::default(), Vec::new());
        while !level.is_empty() {
            let mut below = Vec::new();
            for batch in level.chunks(64) {
                let enter = |next: &Next| match self.has_room(&tally, next) {
                    true => self.folder(next),
                    false => Err(Kind::Uncovered(Gap::TooMany)),
                };
                let built = super::parallel::map(batch, 16, enter);
                for (folder, next) in built.into_iter().zip(batch) {
                    match folder {
                        Ok(folder) => {
                            self.count(&mut tally, &folder);
                            below.extend(self.folders_in(&folder));
                            folders.push(folder);
                        }
                        Err(kind) => left_out.push((next.path.clone(), kind)),
                    }
                }
            }
            level = below;
        }
        folders.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        let mut snapshot = Snapshot { folders, ..Snapshot::default() };
        snapshot.leave_out(left_out);
        snapshot.folders
    }

    fn has_room(&self, tally: &Tally, next: &Next) -> bool {
        let untracked = || tally.untracked.get(top_of(&next.path)).copied().unwrap_or(0);
        let is_tracked = self.repo.is_some() && !next.is_ignored;
        tally.total < MAX_ENTRIES
            && (is_tracked || untracked() < self.scope.selection.max_entries())
    }

    fn count(&self, tally: &mut Tally, folder: &Folder) {
        let count = folder.entries.count() + 1;
        tally.total += count;
        if folder.is_ignored || self.repo.is_none() {
            *tally.untracked.entry(top_of(&folder.path).to_owned()).or_default() += count;
        }
    }

    fn folders_in(&self, folder: &Folder) -> impl Iterator<Item = Next> {
        let inner =
            folder.entries.notable().filter(|entry| matches!(entry.kind, Kind::Folder { .. }));
        let paths = inner.map(|entry| folder.path.join(entry.name()));
        paths
            .filter(|path| !self.left_out.contains(path))
            .map(|path| Next { is_ignored: self.is_ignored_folder(&path, folder.is_ignored), path })
    }

    fn is_ignored_folder(&self, path: &Path, is_in_ignored: bool) -> bool {
        let known =
            self.old.folder(path).filter(|_| self.is_partial).map(|folder| folder.is_ignored);
        known.unwrap_or_else(|| {
            is_in_ignored || self.status.as_ref().is_some_and(|status| status.ignores_folder(path))
        })
    }

    /// The folder, or what it counts as in its parent if it is not entered.
    fn folder(&self, Next { path, is_ignored }: &Next) -> Result<Folder, Kind> {
        const UNREADABLE: Kind = Kind::Uncovered(Gap::Unreadable);
        let known = self.old.folder(path);
        let fresh;
        let listing = match (self.listings.get(path.as_path()), known) {
            (None, Some(known)) if self.is_partial => return Ok(known.clone()),
            (Some(listing), _) => listing.as_ref().ok_or(UNREADABLE)?,
            (None, _) => {
                fresh = Listing::read(&self.scope.root.join(path)).ok_or(UNREADABLE)?;
                &fresh
            }
        };
        // The folder around this one is not listed again for a `git init` here.
        if known.is_some()
            && path.parent().is_some()
            && listing.names().any(|name| name == b".git")
            && self.is_nested_repository(&self.scope.root.join(path))
        {
            return Err(Kind::Repository);
        }
        let is_marked = regenerable::is_marked(listing.names(), known.is_some());
        if is_marked && path.parent().is_some() && self.is_untracked(path, *is_ignored) {
            return Err(Kind::Skipped);
        }
        let known = known.map(|folder| folder.entries.by_name()).unwrap_or_default();
        let entries = super::parallel::map(&listing.entries, 256, |(name, stamped)| {
            let inside = path.join(OsStr::from_bytes(name));
            let kind = self.kind(&inside, stamped, known.get(name), *is_ignored, listing);
            let stamp = match kind {
                Kind::File(_) => stamped.settled(self.scope.now),
                _ => u64::from(file_type(stamped) == FileType::Directory),
            };
            Entry { name, stamp, kind }
        });
        let mut listed = entries.iter().zip(&listing.entries);
        Ok(Folder {
            has_hard_links: listed
                .any(|(entry, (_, it))| it.has_other_names && entry.file().is_some()),
            path: path.as_path().into(),
            stamp: listing.folder.settled(self.scope.now),
            mode: listing.folder.mode,
            is_ignored: *is_ignored,
            entries: Entries::new(&entries),
        })
    }

    fn is_nested_repository(&self, folder: &Path) -> bool {
        self.scope.selection.nests_repositories() && Repo::at(folder).is_some()
    }

    fn is_untracked(&self, folder: &Path, is_ignored: bool) -> bool {
        is_ignored || self.repo.is_none_or(|repo| matches!(repo.tracks_files_in(folder), Ok(false)))
    }

    fn kind(
        &self,
        path: &Path,
        stamped: &Stamped,
        known: Option<&Entry>,
        is_in_ignored: bool,
        siblings: &Listing,
    ) -> Kind {
        let unchanged = known.filter(|known| still_holds(known, stamped));
        match (file_type(stamped), unchanged.map(|known| known.kind)) {
            (_, Some(kind @ (Kind::File(_) | Kind::Skipped | Kind::Uncovered(Gap::TooMany))))
                if self.is_partial =>
            {
                kind
            }
            (FileType::Directory, _) => self.folder_kind(path, stamped, is_in_ignored, siblings),
            (FileType::RegularFile | FileType::Symlink, _) => {
                let size = self.old.git.as_ref().and_then(|git| git.notes.size(path));
                let evident = known
                    .filter(|_| self.is_partial)
                    .and_then(|known| evident_standing(known, stamped, size));
                let standing = match (evident, &self.status) {
                    // In a linked worktree or a submodule this is a file, of which git says nothing.
                    _ if is_in_ignored || path.ends_with(".git") => Standing::Ignored,
                    (Some(standing), _) => standing,
                    (None, Some(status)) => status.standing(path),
                    (None, None) => Standing::Untracked,
                };
                self.file_kind(path, stamped, standing, unchanged.and_then(Entry::file))
            }
            _ => Kind::Skipped,
        }
    }

    fn folder_kind(
        &self,
        path: &Path,
        stamped: &Stamped,
        is_in_ignored: bool,
        siblings: &Listing,
    ) -> Kind {
        let absolute = self.scope.root.join(path);
        let is_ignored = self.is_ignored_folder(path, is_in_ignored);
        let name = path.file_name().unwrap_or_default().as_bytes();
        let is_output = || {
            // One that held work stays in view, or the loss of its last such file would go unseen.
            let has_work = || {
                self.old.folder(path).is_some_and(|known| known.is_ignored)
                    || disposable::holds_work(&absolute)
            };
            (regenerable::is_made_by(name, is_ignored, siblings.names())
                || regenerable::holds_python_packages(&absolute))
                && self.is_untracked(path, is_ignored)
                && !(regenerable::is_shared_name(name) && has_work())
        };
        let candidate = Candidate { path: &absolute, is_folder: true, size: 0, is_ignored };
        match self.scope.selection.treatment(candidate) {
            Treatment::Skip => Kind::Skipped,
            _ if name == b".git" || is_output() => Kind::Skipped,
            Treatment::Without(gap) => Kind::Uncovered(gap),
            Treatment::Keep if self.is_nested_repository(&absolute) => Kind::Repository,
            Treatment::Keep => Kind::Folder { mode: stamped.mode },
        }
    }

    fn file_kind(
        &self,
        path: &Path,
        stamped: &Stamped,
        standing: Standing,
        unchanged: Option<FileState>,
    ) -> Kind {
        let fresh = FileState::new(stamped.mode, stamped.size, standing);
        if standing == Standing::Committed {
            if unclobber_base::path::is_env_file(path) {
                self.scope.keeper.note_committed_env_file(&self.scope.root.join(path));
            }
            let is_stripped = self.status.as_ref().is_some_and(|status| status.is_stripped(path));
            return Kind::File(match unchanged {
                Some(known) if is_stripped && known.is_copied => FileState { standing, ..known },
                _ if is_stripped => FileState { gap: Some(Gap::Pending), ..fresh },
                _ => FileState { digest: unchanged.and_then(|known| known.digest), ..fresh },
            });
        }
        let (path, is_ignored) = (&self.scope.root.join(path), standing == Standing::Ignored);
        let candidate = Candidate { path, is_folder: false, size: stamped.size, is_ignored };
        match self.scope.selection.treatment(candidate) {
            Treatment::Skip => Kind::Skipped,
            Treatment::Without(gap) => Kind::File(FileState { gap: Some(gap), ..fresh }),
            Treatment::Keep => {
                let known = unchanged.filter(|known| known.gap.is_none_or(Gap::may_close));
                Kind::File(FileState { standing, ..known.unwrap_or(fresh) })
            }
        }
    }
}
