//! Losses that were declared deliberate, and the denials that can be answered so.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use unclobber_base::{Digest, StoredPath};

use crate::history::LAST;
use crate::{Result, Store, disk, key};

/// Long enough to retry a call, too short to be forgotten about.
const LIFETIME: Duration = Duration::from_secs(60 * 60);

/// A denied call, as far as `unclobber confirm` needs it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Block {
    /// The log keeps only the first of these.
    pub paths: Vec<StoredPath>,
    pub writes: Vec<DeniedWrite>,
    pub host: String,
    pub session: Option<String>,
    pub launch_dir: StoredPath,
    /// The host would have put a question to the user.
    pub could_ask: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct DeniedWrite {
    pub path: StoredPath,
    /// What the file held when the call was denied.
    pub replaces: Option<Digest>,
    #[serde(with = "serde_bytes")]
    pub content: Vec<u8>,
    /// The agent wrote all of the content, and not just an edit.
    pub is_whole: bool,
}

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

    pub fn save_block(&self, id: &str, block: &Block) -> Result<()> {
        disk::pack(&self.dir.join("blocks").join(key(id)), block)?;
        let mut sessions = [block.session.as_deref(), None].into_iter();
        sessions.try_for_each(|session| disk::pack(&self.latest_block(session), &id))
    }

    fn latest_block(&self, session: Option<&str>) -> PathBuf {
        self.dir.join("blocks").join(key(format!("{LAST} {}", session.unwrap_or_default())))
    }

    /// The id that `last` stands for: of a session's latest denial, or else of anyone's. Any other
    /// text stands for itself.
    pub fn block_id(&self, typed: &str, session: Option<&str>) -> String {
        let latest = || disk::unpack(&self.latest_block(session)).ok()?;
        (typed == LAST).then(latest).flatten().unwrap_or_else(|| typed.to_owned())
    }

    /// `None` for an id that is unknown or has expired.
    pub fn block(&self, id: &str) -> Option<Block> {
        disk::unpack(&self.dir.join("blocks").join(key(id))).ok()?
    }
}
