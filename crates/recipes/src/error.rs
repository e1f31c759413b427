//! Why a step could not do its work.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use unclobber_base::quote;
use unclobber_hosts::headless::DEFAULT;
use unclobber_jobs::registry::RegistryError;
use unclobber_jobs::{FileError, KeepError};
use unclobber_observe::GitError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Registry(#[from] RegistryError),
    #[error(transparent)]
    Keep(#[from] KeepError),
    #[error("cannot run {agent}: {0}", agent = DEFAULT.name())]
    NoModel(io::Error),
    #[error("{} failed ({status}): {said}", DEFAULT.name())]
    Model { status: ExitStatus, said: String },
    #[error("did not write {}", quote::shown(.0))]
    NotWritten(PathBuf),
    #[error("{} holds no {what}", quote::shown(folder))]
    EmptySource { folder: PathBuf, what: &'static str },
    #[error("cannot read the history of {}: {cause}", quote::shown(repository))]
    History { repository: PathBuf, cause: GitError },
    #[error("{} is in no git repository of its own, so it has no backup", quote::shown(.0))]
    NoRepository(PathBuf),
    #[error("nothing was committed, since {0}")]
    Unsettled(&'static str),
    #[error(
        "Merge by hand: {upstream} does not merge ({cause}). The backup is in the remote's branch {backup}"
    )]
    Diverged { upstream: String, cause: GitError, backup: String },
}

/// A folder that could not be walked.
pub(crate) fn unlisted(error: walkdir::Error, start: &Path) -> FileError {
    let path = error.path().unwrap_or(start).to_owned();
    let cause = error.into_io_error().unwrap_or_else(|| io::Error::other("links lead in a circle"));
    FileError::new("read", &path, cause)
}
