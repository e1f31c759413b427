//! Losses that were declared deliberate, and the denials that can be answered so.

use std::path::{Path, PathBuf};
use std::time::Duration;

use unclobber_base::{Digest, StoredPath};

use crate::{Result, Store, disk, key};

/// Long enough to retry a call, too short to be forgotten about.
const LIFETIME: Duration = Duration::from_secs(60 * 60);

impl Store {
    fn confirmation(&self, path: &Path, content: Digest) -> PathBuf {
        self.dir.join("confirmed").join(key(path.join(content.to_string())))
    }

    /// Lets a file lose this very content, and no other.
    pub fn confirm(&self, path: &Path, content: Digest) -> Result<()> {
        disk::touch(&self.confirmation(path, content))?;
        disk::touch(&self.dir.join("confirmed"))
    }

    /// Spares reading a large file to learn that it is not confirmed.
    pub fn has_confirmations(&self) -> bool {
        disk::age(&self.dir.join("confirmed")).is_some_and(|age| age < LIFETIME)
    }

    pub fn is_confirmed(&self, path: &Path, content: Digest) -> bool {
        disk::age(&self.confirmation(path, content)).is_some_and(|age| age < LIFETIME)
    }

    /// The log keeps only the first paths of a denial, so all of them are kept here.
    pub fn save_block(&self, id: &str, paths: &[StoredPath]) -> Result<()> {
        disk::pack(&self.dir.join("blocks").join(key(id)), &paths)
    }

    pub fn block_paths(&self, id: &str) -> Result<Option<Vec<StoredPath>>> {
        disk::unpack(&self.dir.join("blocks").join(key(id)))
    }
}
