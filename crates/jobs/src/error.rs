//! A failed operation on a file, with enough said to mend it.

use std::io;
use std::path::{Path, PathBuf};

use unclobber_base::quote;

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
