//! Saving versions of files, and reading them back.

use std::path::Path;
use std::sync::OnceLock;

use unclobber_base::{Digest, quote};
use unclobber_config::Config;
use unclobber_journal::copies::{Copies, Limits, NotCopied};
use unclobber_journal::history::{Committed, Version};
use unclobber_journal::{Store, StoreError};
use unclobber_observe::snapshot::{FileState, Keeper};
use unclobber_observe::{GitError, Standing, committed_content};

#[derive(Debug, thiserror::Error)]
pub enum NoContent {
    #[error("no copy of it was kept, or the copy has expired")]
    NoCopy,
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Git(#[from] GitError),
}

#[derive(Debug, thiserror::Error)]
#[error("cannot keep a copy of {}: {cause}", quote::shown(path))]
pub struct NotKept {
    pub path: std::path::PathBuf,
    pub cause: String,
}

/// The copies, within the user's limits.
pub struct Archive {
    pub copies: Copies,
    /// Why the first copy that should have been made was not.
    failure: OnceLock<NotCopied>,
}

impl Archive {
    pub fn open(store: &Store, config: &Config) -> Self {
        let set = config.copies();
        let limits = Limits {
            file_bytes: u64::from(set.max_file_mb) << 20,
            total_bytes: u64::from(set.max_total_mb) << 20,
            days: set.keep_days.into(),
        };
        Self { copies: store.copies(limits), failure: OnceLock::new() }
    }

    pub fn failure(&self) -> Option<&NotCopied> {
        self.failure.get()
    }

    /// Copies the file or link at a path. `None` where there is neither.
    pub fn save(&self, path: &Path) -> Result<Option<Version>, NotKept> {
        let Some(state) = FileState::read(path, Standing::Untracked, Some(self)) else {
            return Ok(None);
        };
        if state.is_copied {
            return Ok(Some(version(&state, None)));
        }
        let cause = match self.failure() {
            _ if state.size > self.max_file_bytes() => NotCopied::TooLarge.to_string(),
            Some(failure) => failure.to_string(),
            None => "it cannot be read".to_owned(),
        };
        Err(NotKept { path: path.to_owned(), cause })
    }

    /// A version's bytes, from its copy or else from git.
    pub fn content(&self, version: &Version) -> Result<Vec<u8>, NoContent> {
        match (version.digest.map(|digest| self.copies.get(digest)), &version.commit) {
            (Some(Ok(Some(bytes))), _) => Ok(bytes),
            (_, Some(at)) => Ok(committed_content(&at.git_dir, &at.id, &at.path, version.size)?),
            (Some(Err(error)), None) => Err(error.into()),
            _ if version.size == 0 => Ok(Vec::new()),
            _ => Err(NoContent::NoCopy),
        }
    }
}

pub fn version(state: &FileState, commit: Option<Committed>) -> Version {
    Version { mode: state.mode, size: state.size, digest: state.digest, commit }
}

impl Keeper for Archive {
    fn keep(&self, digest: Digest, bytes: &[u8]) -> bool {
        self.copies.put_as(digest, bytes).map_err(|failure| self.failure.set(failure)).is_ok()
    }

    fn has(&self, digest: Digest, size: u64) -> bool {
        self.copies.has(digest, size)
    }

    fn generation(&self) -> u64 {
        self.copies.generation()
    }

    fn max_file_bytes(&self) -> u64 {
        self.copies.limits().file_bytes
    }
}
