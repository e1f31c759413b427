//! A folder at one moment: a stamp for every file, and the identity of every content that git
//! does not have.
//!
//! Checking stamps takes a fraction of `git status`, and git is asked only about what has changed.
//! Status alone would not do in any case: it stays the same when a dirty file changes again.

mod build;
mod compare;
mod compare_refs;
mod compare_skipped;
mod entries;
mod git_state;
mod index_notes;
mod keep;
mod kept_repository;
mod listing;
mod parallel;
mod part;
mod refresh;
mod scope;
mod stamp;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unclobber_base::{Digest, StoredPath, sys};
use unclobber_model::keeping::{Gap, Stored};

pub use compare::{Difference, FileChange, RepoChange};
pub use compare_refs::RefChange;
use entries::{Entries, Entry, Kind};
use git_state::GitState;
pub use git_state::Refs;
use kept_repository::KeptRepository;
use part::Totals;
pub use refresh::{NeedsWhole, Refreshed, refresh, refresh_part};
pub use scope::{Candidate, Effort, GitUse, Keeper, Scope, Selection, Treatment};
pub use stamp::of_path as stamp_of;

use crate::Standing;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Snapshot {
    git: Option<GitState>,
    /// Why git said nothing of a repository. Its files then count as untracked, and are copied.
    git_failure: Option<String>,
    repository: Option<KeptRepository>,
    /// Sorted by path.
    #[serde(skip)]
    folders: Vec<Folder>,
    /// Not all of the folders were loaded.
    #[serde(skip)]
    is_part: bool,
    totals: Totals,
    keeper_generation: u64,
    selection: u64,
}

/// What a snapshot covers.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub entries: usize,
    pub committed: usize,
    pub copied: usize,
    pub copied_bytes: u64,
    pub has_repository: bool,
    pub gaps: BTreeMap<Gap, Uncovered>,
    pub git_failure: Option<String>,
}

/// The files and folders that have no copy for one reason.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Uncovered {
    pub count: usize,
    /// The first few.
    pub paths: Vec<StoredPath>,
}

impl Coverage {
    const MAX_NAMED: usize = 20;

    pub fn of_gap(gap: Gap, path: &Path) -> Self {
        let mut coverage = Self::default();
        coverage.add_gap(gap, || path.to_owned());
        coverage
    }

    fn add_gap(&mut self, gap: Gap, path: impl FnOnce() -> PathBuf) {
        let uncovered = self.gaps.entry(gap).or_default();
        uncovered.count += 1;
        if uncovered.paths.len() < Self::MAX_NAMED {
            uncovered.paths.push(path().into());
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Folder {
    /// From the root.
    #[serde(skip)]
    path: StoredPath,
    stamp: u64,
    mode: u32,
    is_ignored: bool,
    /// A file in it has other names, and can change without an event here.
    has_hard_links: bool,
    entries: Entries,
}

/// A file, a link, or a folder that came or went.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileState {
    pub mode: u32,
    pub size: u64,
    pub standing: Standing,
    /// Missing for a committed file that was never read, and for most that have no copy.
    pub digest: Option<Digest>,
    pub is_copied: bool,
    /// Why it has no copy, if it should have one.
    pub gap: Option<Gap>,
    /// A compiled program that git does not track. It is kept, but nobody misses it.
    pub is_program: bool,
}

/// A larger file is read only to be copied.
const MAX_HASHED_BYTES: u64 = 64 << 20;
const FILE_TYPE: u32 = 0o170_000;

impl FileState {
    pub fn new(mode: u32, size: u64, standing: Standing) -> Self {
        Self { mode, size, standing, digest: None, is_copied: false, gap: None, is_program: false }
    }

    /// One file as it is now, copied if there is a keeper. `None` where there is no file or link.
    pub fn read(path: &Path, standing: Standing, keeper: Option<&dyn Keeper>) -> Option<Self> {
        let metadata =
            path.symlink_metadata().ok().filter(|found| found.is_file() || found.is_symlink())?;
        let mut state = Self::new(metadata.mode(), metadata.len(), standing);
        if sys::is_evicted(path, &metadata) {
            return Some(Self { gap: Some(Gap::InCloud), ..state });
        }
        if let Some(keeper) = keeper {
            let copy = keeper.keep_now(path, state.size, !state.is_regular());
            copy.iter().for_each(|content| keeper.note_origin(path, *content, None));
            state.settle(copy);
        }
        if state.digest.is_none() && state.size <= MAX_HASHED_BYTES {
            state.digest = Digest::of_entry(path).ok();
        }
        Some(state)
    }

    fn settle(&mut self, copy: Result<Stored, Gap>) {
        (self.is_copied, self.gap) = (copy.is_ok(), copy.err());
        if let Ok(content) = copy {
            (self.digest, self.size) = (Some(content.digest), content.size);
        }
    }

    /// Its copy, if one was made.
    pub fn stored(&self) -> Option<Stored> {
        self.digest.filter(|_| self.is_copied).map(|digest| Stored { digest, size: self.size })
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

    fn entry(&self, root: &Path, path: &Path) -> Option<Entry<'_>> {
        let relative = path.strip_prefix(root).ok()?;
        let mut entries = self.folder(relative.parent()?)?.entries.iter();
        entries.find(|entry| Some(entry.name()) == relative.file_name())
    }

    /// All but the committed files, each with its folder.
    fn notable(&self) -> impl Iterator<Item = (&Path, Entry<'_>)> {
        self.folders
            .iter()
            .flat_map(|folder| folder.entries.notable().map(|entry| (&*folder.path, entry)))
    }

    /// The commit that committed files are in, and the folder that holds it.
    pub fn commit(&self) -> Option<(&str, &Path)> {
        let git = self.git.as_ref()?;
        Some((git.commit.as_deref()?, &git.common_dir))
    }

    /// Repositories inside this folder, from its root.
    pub fn repositories(&self) -> Vec<PathBuf> {
        let repositories = self.notable().filter(|(_, entry)| entry.kind == Kind::Repository);
        repositories.map(|(folder, entry)| folder.join(entry.name())).collect()
    }

    /// Of a part, the counts of entries and of gaps are still those of the whole.
    pub fn coverage(&self, root: &Path) -> Coverage {
        let mut coverage =
            Coverage { git_failure: self.git_failure.clone(), ..Coverage::default() };
        coverage.has_repository = self.repository.as_ref().is_some_and(|kept| kept.state.is_copied);
        coverage.entries = self.totals.entries;
        coverage.committed = self.folders.iter().map(|folder| folder.entries.count()).sum();
        for (folder, entry) in self.notable() {
            coverage.committed = coverage.committed.saturating_sub(1);
            match entry.kind {
                Kind::File(FileState { gap: Some(gap), .. }) | Kind::Uncovered(gap) => {
                    coverage.add_gap(gap, || root.join(folder).join(entry.name()));
                }
                Kind::File(file) => {
                    coverage.copied += 1;
                    coverage.copied_bytes += file.size;
                }
                _ => {}
            }
        }
        for (gap, uncovered) in &mut coverage.gaps {
            uncovered.count = self.totals.gaps.get(gap).copied().unwrap_or(uncovered.count);
        }
        if let Some(KeptRepository { git_dir, state, left_out, .. }) = &self.repository {
            let gaps = left_out.iter().map(|path| (Gap::GitFolderFull, path));
            for (gap, path) in gaps.chain(state.gap.map(|gap| (gap, git_dir))) {
                coverage.add_gap(gap, || path.to_path_buf());
            }
        }
        coverage
    }

    /// The contents that git does not have, and the state of the repository itself.
    pub fn uncommitted(&self) -> impl Iterator<Item = Digest> {
        let files = self.notable().filter_map(|(_, entry)| entry.file()?.digest);
        files.chain(self.repository.as_ref().and_then(|kept| kept.state.digest))
    }

    /// The git folder of which a copy is kept.
    pub fn kept_git_dir(&self) -> Option<&Path> {
        self.repository.as_ref().map(|kept| &*kept.git_dir)
    }

    /// Whether copies were left for later.
    fn has_backlog(&self) -> bool {
        self.folders.iter().any(|folder| folder.entries.has_pending())
            || self.repository.as_ref().is_some_and(|kept| kept.state.gap == Some(Gap::Pending))
    }

    /// Whether there was no folder to look at.
    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    /// What is known about a file, if neither it nor the repository has changed since.
    pub fn unchanged_file(&self, root: &Path, file: &Path) -> Option<FileState> {
        let entry = self.entry(root, file)?;
        let state = entry.file()?;
        (stamp::of_path(file) == entry.stamp && self.git.as_ref().is_none_or(GitState::is_current))
            .then_some(state)
    }
}
