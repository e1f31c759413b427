//! What a snapshot takes in, and where its copies go.

use std::path::Path;
use std::time::Instant;

use unclobber_base::Digest;
use unclobber_model::keeping::{CopyRequest, Gap, Priority, Stored, StoredRepository};

/// Where copies go.
pub trait Keeper: Sync {
    fn keep(&self, request: &CopyRequest, is_link: bool) -> Result<Stored, Gap>;
    /// For a file that a call names, which comes before all others.
    fn keep_now(&self, path: &Path, size: u64, is_link: bool) -> Result<Stored, Gap>;
    fn keep_repository(&self, request: &CopyRequest) -> Result<StoredRepository, Gap>;
    fn has(&self, digest: Digest, size: u64) -> bool;
    /// Changes whenever a copy may have gone.
    fn generation(&self) -> u64;
    /// Hears of an env file that git has, and of which no copy is made.
    fn note_committed_env_file(&self, _path: &Path) {}
    /// The stamp is given if the file had it all the while it was read.
    fn note_origin(&self, path: &Path, content: Stored, stamp: Option<u64>);
    /// The copy that any process has made of a file with this stamp.
    fn find_by_stamp(&self, stamp: u64) -> Option<Stored>;
    /// The content that was last copied from a large file.
    fn latest_of(&self, path: &Path) -> Option<Stored>;
}

/// Which part of a folder is watched, and which part of that is kept.
pub trait Selection: Sync {
    /// Changes whenever the answers below may.
    fn id(&self) -> u64;
    /// Committed files and what a tool makes again are not asked about.
    fn treatment(&self, candidate: Candidate) -> Treatment;
    fn git(&self) -> GitUse;
    /// Whether a repository inside gets a snapshot of its own, or is a folder like any other.
    fn nests_repositories(&self) -> bool;
    /// How many entries that git does not track are looked at below each folder at the top.
    fn max_entries(&self) -> usize;
}

#[derive(Debug, Clone, Copy)]
pub struct Candidate<'a> {
    /// Absolute.
    pub path: &'a Path,
    pub is_folder: bool,
    pub size: u64,
    pub is_ignored: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    /// A file is copied, and a folder entered.
    Keep,
    /// A file is watched and never read. A folder is not entered, and counts as uncovered.
    Without(Gap),
    Skip,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GitUse {
    Never,
    /// git runs none of the programs that the repository's settings name.
    WithoutFilters,
    Full,
}

/// Which copies are attempted besides those of files that have changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// None. What was left for later is only looked up, since another process is copying it.
    Changes,
    /// Those that failed or have vanished. A power cut can leave one empty.
    Recheck,
    /// Those too that were left for later.
    Everything,
}

/// What to look at, and how closely.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub root: &'a Path,
    pub selection: &'a dyn Selection,
    pub keeper: &'a dyn Keeper,
    pub priority: Priority,
    pub effort: Effort,
    /// Copies that are not made by then are left for later.
    pub deadline: Option<Instant>,
    /// The file system's time before the look began.
    pub now: i64,
}
