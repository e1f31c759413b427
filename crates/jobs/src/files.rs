//! Operations on files, whose errors say enough to mend them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use unclobber_base::{file, quote};

#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", quote::shown(path))]
pub struct FileError {
    action: &'static str,
    path: PathBuf,
    pub(crate) cause: io::Error,
}

impl FileError {
    pub fn new(action: &'static str, path: &Path, cause: io::Error) -> Self {
        Self { action, path: path.to_owned(), cause }
    }
}

pub trait Doing<T> {
    /// Says what was tried, as in "cannot `action` `path`".
    fn doing(self, action: &'static str, path: &Path) -> Result<T, FileError>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T, FileError> {
        self.map_err(|cause| FileError::new(action, path, cause))
    }
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>, FileError> {
    file::if_present(file::read(path)).doing("read", path)
}

pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    file::replace(path, bytes).doing("write", path)
}

/// A file that is not there is no error.
pub fn remove(path: &Path) -> Result<(), FileError> {
    file::if_present(fs::remove_file(path)).map(drop).doing("remove", path)
}

/// The paths in a folder, and none if there is no such folder.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let entries = file::if_present(fs::read_dir(folder)).doing("read", folder)?;
    entries.into_iter().flatten().map(|entry| Ok(entry.doing("read", folder)?.path())).collect()
}

/// Reads a file of the state folder.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, FileError> {
    let parsed = read(path)?.map(|bytes| serde_json::from_slice(&bytes)).transpose();
    let advise =
        |error| format!("it is damaged or of another version ({error}); remove it to start afresh");
    parsed.map_err(|error| io::Error::other(advise(error))).doing("read", path)
}

/// Writes a file of the state folder.
pub fn save(path: &Path, value: &impl Serialize) -> Result<(), FileError> {
    let write = || {
        path.parent().map_or(Ok(()), file::create_private_dir)?;
        file::replace(path, &serde_json::to_vec_pretty(value)?)
    };
    write().doing("write", path)
}
