//! Which project an operation belongs to, and where that project is now.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unclobber_base::StoredPath;

use crate::{disk, key};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    /// Stays the same when the folder is renamed, or moved within its disk.
    pub id: String,
    pub root: StoredPath,
}

impl Project {
    pub fn at(root: &Path) -> Self {
        // A call may have deleted the very folder.
        Self { id: identity(root).unwrap_or_else(|| short_key(root)), root: root.into() }
    }

    /// Where the folder is now: where it was, around the working folder, or beside where it was.
    pub(super) fn locate(&self) -> Option<PathBuf> {
        let is_it = |folder: &PathBuf| identity(folder).is_some_and(|id| id == self.id);
        let recorded = self.root.to_path_buf();
        if is_it(&recorded) {
            return Some(recorded);
        }
        let here = std::env::current_dir().unwrap_or_default();
        let siblings = self.root.parent().into_iter().flat_map(disk::list);
        here.ancestors().map(Path::to_owned).chain(siblings).find(is_it)
    }
}

/// A folder's inode number, with its time of birth since the number is reused after a deletion.
/// The device is left out where possible: its number can change at each boot.
fn identity(folder: &Path) -> Option<String> {
    let metadata = folder.symlink_metadata().ok().filter(|found| found.is_dir())?;
    let born =
        metadata.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    let distinction = born.map_or(metadata.dev().into(), |born| born.as_nanos());
    Some(short_key(format!("{} {distinction}", metadata.ino())))
}

fn short_key(text: impl AsRef<std::ffi::OsStr>) -> String {
    key(text)[..16].to_owned()
}
