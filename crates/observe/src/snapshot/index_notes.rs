//! What is known of a repository's index without reading it. Reading a large one takes git longer
//! than all else that a call's hooks do.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use unclobber_base::path::nfc;
use unclobber_base::{PathMap, StoredPath};

/// With more notes than this of one kind, git is asked.
const MAX_NOTES: usize = 500;

/// They hold for as long as the index stays the same.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct IndexNotes {
    /// Takes in every tracked path that the snapshot has no entry for, in a form that is the same
    /// for all the spellings that a disk may take for one.
    maybe_missing: BTreeSet<StoredPath>,
    /// The sizes that the index has for some of the changed files.
    sizes: PathMap<u64>,
}

fn folded(path: &Path) -> StoredPath {
    StoredPath(nfc(&path.to_string_lossy()).to_lowercase().into())
}

impl IndexNotes {
    pub fn note_maybe_missing(&mut self, path: &Path) {
        self.maybe_missing.insert(folded(path));
        if self.maybe_missing.len() > MAX_NOTES {
            // Every path lies below the empty one.
            self.maybe_missing = [StoredPath::default()].into();
        }
    }

    /// Whether the index may hold something at or below a path that is new on the disk.
    pub fn may_track(&self, new: &Path) -> bool {
        let new = folded(new);
        self.maybe_missing.iter().any(|known| known.starts_with(&new) || new.starts_with(known))
    }

    pub fn note_size(&mut self, path: &Path, size: u64) {
        if self.sizes.len() < MAX_NOTES {
            self.sizes.insert(path, size);
        }
    }

    pub fn size(&self, path: &Path) -> Option<u64> {
        self.sizes.get(path).copied()
    }
}
