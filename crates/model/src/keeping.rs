//! What a snapshot asks of the store of copies, and why a file may go without one.

use std::path::Path;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use unclobber_base::{Digest, StoredPath};

/// The mode of a version that is a repository's git folder. git marks a nested one the same way.
pub const REPOSITORY_MODE: u32 = 0o160_000;

/// A file larger than this was hardly typed by hand.
pub const LARGE_FILE_BYTES: u64 = 1 << 20;

/// A content that is in the store.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stored {
    pub digest: Digest,
    pub size: u64,
}

/// The copy of a git folder.
#[derive(Debug, Clone)]
pub struct StoredRepository {
    pub content: Stored,
    /// The files that it had no room for.
    pub left_out: Vec<StoredPath>,
}

/// A file, link or git folder to be copied.
#[derive(Debug, Clone, Copy)]
pub struct CopyRequest<'a> {
    pub path: &'a Path,
    /// What the path held before, with which the new content may share most of its bytes.
    pub previous: Option<Stored>,
    /// The space for this file together with those like it, such as the rest of its dataset.
    pub weight: u64,
    pub priority: Priority,
    /// When to give up and leave it for later.
    pub deadline: Option<Instant>,
}

impl<'a> CopyRequest<'a> {
    /// For a file that is about to be replaced, however long its copy takes.
    pub fn urgent(path: &'a Path) -> Self {
        Self { path, previous: None, weight: 0, priority: Priority::Urgent, deadline: None }
    }

    pub fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// Decides how much of the store large files and datasets may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// Where the session is not expected to work.
    Low,
    Normal,
    Urgent,
}

/// Why something has no copy.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error,
)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    #[error("the copy could not be written")]
    Failed,
    #[error("no room within copies.max_total_mb or on the disk")]
    NoRoom,
    #[error("larger than copies.max_file_mb")]
    TooLarge,
    #[error("past the 32 MiB that are kept of a git folder besides its objects")]
    GitFolderFull,
    #[error("cannot be read")]
    Unreadable,
    #[error("too many files to look at before each call")]
    TooMany,
    #[error("too slow to look at")]
    Slow,
    #[error("a database that changed during every attempt to copy it")]
    Changing,
    #[error("only in the cloud, and reading it would download it")]
    InCloud,
    #[error("a media library")]
    Media,
    #[error("not copied yet")]
    Pending,
    #[error("credentials and private files, which are watched and never copied")]
    Withheld,
    #[error("listed in paths.scratch")]
    Scratch,
}

impl Gap {
    /// Whether another attempt might succeed although the file is as it was.
    pub fn may_close(self) -> bool {
        !matches!(self, Self::Withheld | Self::Scratch)
    }
}
