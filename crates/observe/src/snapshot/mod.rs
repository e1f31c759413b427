//! A folder at one moment: a stamp for every file, and the identity of every content that git
//! does not have.
//!
//! Checking stamps takes a fraction of `git status`, and git is asked only about what has changed.
//! Status alone would not do in any case: it stays the same when a dirty file changes again.

mod build;
mod compare;
mod compare_refs;
mod entries;
mod git_state;
mod listing;
mod stamp;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unclobber_base::{Digest, StoredPath, file};

pub use build::{Refreshed, refresh};
pub use compare::{Difference, FileChange, RepoChange};
pub use compare_refs::RefChange;
use entries::{Entries, Entry, Kind};
use git_state::GitState;
pub use git_state::Refs;

use crate::Standing;

/// Where copies go.
pub trait Keeper: Sync {
    /// Returns whether the content is now kept.
    fn keep(&self, digest: Digest, bytes: &[u8]) -> bool;
    fn has(&self, digest: Digest, size: u64) -> bool;
    /// Changes whenever a copy may have gone.
    fn generation(&self) -> u64;
    fn max_file_bytes(&self) -> u64;
}

/// What to look at, and how closely.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub root: &'a Path,
    /// With a keeper, contents are copied and small ignored files count too.
    pub keeper: Option<&'a dyn Keeper>,
    /// Makes sure of each copy. A power cut can leave one empty.
    pub checks_copies: bool,
    /// Folders that are never entered.
    pub skip: &'a [PathBuf],
    /// The root is the user's home folder, whose dot-folders hold credentials and caches.
    pub is_user_home: bool,
    /// The file system's time before the look began.
    pub now: i64,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Snapshot {
    git: Option<GitState>,
    /// Sorted by path.
    folders: Vec<Folder>,
    keeper_generation: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Folder {
    /// From the root.
    path: StoredPath,
    stamp: u64,
    is_ignored: bool,
    entries: Entries,
}

/// A file, a link, or a folder that came or went.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileState {
    pub mode: u32,
    pub size: u64,
    pub standing: Standing,
    /// Missing for a committed file that was never read, and for one that is too large.
    pub digest: Option<Digest>,
    pub is_copied: bool,
    /// A compiled program that git does not track, which is not worth a copy.
    pub is_program: bool,
}

const MAX_HASHED_BYTES: u64 = 64 << 20;
const FILE_TYPE: u32 = 0o170_000;

impl FileState {
    pub fn new(mode: u32, size: u64, standing: Standing) -> Self {
        Self { mode, size, standing, digest: None, is_copied: false, is_program: false }
    }

    /// One file as it is now, copied if there is a keeper. `None` where there is no file or link.
    pub fn read(path: &Path, standing: Standing, keeper: Option<&dyn Keeper>) -> Option<Self> {
        let metadata =
            path.symlink_metadata().ok().filter(|found| found.is_file() || found.is_symlink())?;
        let mut state = Self::new(metadata.mode(), metadata.len(), standing);
        state.identify(path, keeper);
        Some(state)
    }

    /// Reads the content, unless it is too large, to learn its digest and to copy it.
    fn identify(&mut self, path: &Path, keeper: Option<&dyn Keeper>) {
        match keeper.filter(|keeper| self.size <= keeper.max_file_bytes() && !self.is_program) {
            Some(keeper) => {
                let Ok(bytes) = file::read_entry(path) else { return };
                let digest = Digest::of(&bytes);
                (self.digest, self.size) = (Some(digest), bytes.len() as u64);
                self.is_copied = keeper.keep(digest, &bytes);
            }
            None if self.size <= MAX_HASHED_BYTES => {
                self.digest = self.digest.or_else(|| Digest::of_entry(path).ok())
            }
            None => {}
        }
    }

    pub fn is_regular(&self) -> bool {
        self.mode & FILE_TYPE == 0o100_000
    }

    pub fn is_folder(&self) -> bool {
        self.mode & FILE_TYPE == 0o040_000
    }
}

impl Snapshot {
    fn position(&self, folder: &Path) -> Option<usize> {
        self.folders.binary_search_by(|known| known.path.as_os_str().cmp(folder.as_os_str())).ok()
    }

    fn folder(&self, path: &Path) -> Option<&Folder> {
        self.position(path).map(|at| &self.folders[at])
    }

    /// All but the committed files, each with its folder.
    fn notable(&self) -> impl Iterator<Item = (&Path, Entry<'_>)> {
        self.folders
            .iter()
            .flat_map(|folder| folder.entries.notable().map(|entry| (&*folder.path, entry)))
    }

    fn paths_where(&self, wanted: impl Fn(&Kind) -> bool) -> Vec<PathBuf> {
        self.notable()
            .filter(|(_, entry)| wanted(&entry.kind))
            .map(|(folder, entry)| folder.join(entry.name()))
            .collect()
    }

    /// The commit that committed files are in, and the folder that holds it.
    pub fn commit(&self) -> Option<(&str, &Path)> {
        let git = self.git.as_ref()?;
        Some((git.commit.as_deref()?, &git.common_dir))
    }

    /// Repositories inside this folder, from its root.
    pub fn repositories(&self) -> Vec<PathBuf> {
        self.paths_where(|kind| *kind == Kind::Repository)
    }

    /// The folders that were not entered and the files that only a copy could bring back but that
    /// have none, from the root. Ignored files are left out.
    pub fn uncovered(&self) -> Vec<PathBuf> {
        self.paths_where(|kind| match kind {
            Kind::File(file) => {
                !file.is_copied && !file.is_program && file.standing != Standing::Ignored
            }
            kind => *kind == Kind::Uncovered,
        })
    }

    /// The contents that git does not have.
    pub fn uncommitted(&self) -> impl Iterator<Item = Digest> {
        self.notable().filter_map(|(_, entry)| match entry.kind {
            Kind::File(file) => file.digest,
            _ => None,
        })
    }

    fn is_kept_by(&self, keeper: &dyn Keeper) -> bool {
        self.notable().all(|(_, entry)| match entry.kind {
            Kind::File(FileState { is_copied: true, digest: Some(digest), size, .. }) => {
                keeper.has(digest, size)
            }
            _ => true,
        })
    }

    /// Whether there was no folder to look at.
    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    /// What is known about a file, if neither it nor the repository has changed since.
    pub fn unchanged_file(&self, root: &Path, file: &Path) -> Option<FileState> {
        let relative = file.strip_prefix(root).ok()?;
        let mut entries = self.folder(relative.parent()?)?.entries.iter();
        let entry = entries.find(|entry| Some(entry.name()) == relative.file_name())?;
        let Kind::File(state) = entry.kind else { return None };
        (stamp::of_path(file) == entry.stamp && self.git.as_ref().is_none_or(GitState::is_current))
            .then_some(state)
    }
}
