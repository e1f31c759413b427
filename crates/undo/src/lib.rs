//! Reads the journal's operations as differences, and takes them back.
//!
//! [`Plan::undo`] and [`Plan::restore`] only read. [`Plan::apply`] saves what it replaces, records
//! that as an operation, and then writes, so that every undo can itself be undone.
//!
//! This is the one crate that links libgit2, for merges and patches. No guard depends on it.

mod changes;
mod contents;
mod disk;
mod merge;
mod patch;
mod plan;
mod refs;
mod restore;
mod reversal;
mod undo;

use std::io;
use std::path::{Path, PathBuf};

use unclobber_base::quote;
use unclobber_engine::keeping::{NoContent, NotKept};
use unclobber_journal::StoreError;
use unclobber_journal::lock::LockError;
use unclobber_observe::GitError;

pub use changes::{FileDiff, Kind, Lines, net_changes, removes_text};
pub use contents::Contents;
pub use disk::Found;
pub use plan::{Plan, Source, Step, Subject, Wanted};
pub use refs::describe as describe_ref_move;
pub use undo::OnConflict;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", quote::shown(path))]
    Io { path: PathBuf, cause: io::Error },
    #[error("cannot write in {}: {cause}", quote::shown(folder))]
    ReadOnly { folder: PathBuf, cause: io::Error },
    #[error("{} is not a file; move it away first", quote::shown(.0))]
    NotAFile(PathBuf),
    #[error("{} is being changed by another program", quote::shown(.0))]
    Busy(PathBuf),
    #[error("{0}. Move it away, and run this again")]
    NotKept(#[from] NotKept),
    #[error("{}: {cause}", quote::shown(path))]
    NoContent { path: PathBuf, cause: NoContent },
    #[error("{}: {cause}", quote::shown(repository))]
    Git { repository: PathBuf, cause: GitError },
    #[error("{}: {}", quote::shown(path), cause.message())]
    Settings { path: PathBuf, cause: git2::Error },
    #[error("cannot compare contents: {0}")]
    Diff(#[from] git2::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Lock(#[from] LockError),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Names the path that an error is about.
trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}

impl<T> At<T> for Result<T, NoContent> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::NoContent { path: path.to_owned(), cause })
    }
}

impl<T> At<T> for Result<T, GitError> {
    fn at(self, repository: &Path) -> Result<T> {
        self.map_err(|cause| Error::Git { repository: repository.to_owned(), cause })
    }
}
