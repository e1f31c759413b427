//! What unclobber remembers. It all lives in one folder that only its owner can read:
//!
//! ```text
//! audit.jsonl      the log, and audit.1.jsonl … once rotated
//! history/         the journal: an operation for every call that changed anything
//! copies/          contents, each named by its digest
//! grants.json      what the user allowed
//! accepted/        contents of projects' configuration files that the user accepted
//! approvals.json   the orders that the user approved
//! confirmed/       contents that may be lost
//! blocks/          the paths of recent denials, for `confirm ID`
//! sessions/ live/ seeds/ copiers/ told/ locks/ brokers/ heartbeat/ writers/ watcher/    working state, rebuilt when missing
//! ```
//!
//! Any process may be killed at any point: a file is replaced all at once or grows by whole lines.

mod acceptances;
pub mod approvals;
pub mod audit;
pub mod broker;
mod clock;
pub mod confirmations;
pub mod copier;
pub mod copies;
mod disk;
pub mod grants;
pub mod heartbeat;
pub mod history;
mod ledger;
pub mod lock;
pub mod mask;
mod ownership;
pub mod presence;
mod session;
mod snapshots;
mod sweep;
pub mod table;
mod told;
pub mod when;
pub mod writers;

use std::io;
use std::path::{Path, PathBuf};

use unclobber_base::{Env, quote};

pub use clock::{Clock, SECOND};
pub use ledger::Ledger;
pub use ownership::{Authorship, OwnedFile, Ownership, Visit};
pub use session::SessionStore;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{}: {cause}", quote::shown(path))]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is damaged, or was written by a newer unclobber", quote::shown(.0))]
    Damaged(PathBuf),
    /// Only working state can be. What users store opens in every later release.
    #[error("{} was written by an earlier unclobber", quote::shown(.0))]
    Outdated(PathBuf),
    /// What was read could not be passed on.
    #[error(transparent)]
    Output(io::Error),
}

impl StoreError {
    /// Whether this process may not write the state, as in a host's sandbox.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if unclobber_base::file::is_refusal(cause))
    }
}

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Opening it touches nothing; folders are made when something is first written.
#[derive(Debug, Clone)]
pub struct Store {
    dir: PathBuf,
}

impl Store {
    pub fn new(env: &Env) -> Self {
        Self { dir: env.state_dir.clone() }
    }

    fn copies_dir(&self) -> PathBuf {
        self.dir.join("copies")
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }
}

/// A fresh name for a log entry or an operation.
pub fn new_id() -> String {
    // The generator seeds itself from the time, which parallel hooks can share.
    let mixed =
        fastrand::u64(..) ^ u64::from(std::process::id()).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    format!("{:010x}", mixed >> 24)
}

pub fn is_id(text: &str) -> bool {
    text.len() == 10 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A file name that stands for any text. Ids and paths from outside are never used as names.
fn key(text: impl AsRef<std::ffi::OsStr>) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(text.as_ref().as_encoded_bytes()))
}

trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> AtPath<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| StoreError::Io { path: path.to_owned(), cause: cause.into() })
    }
}

#[cfg(test)]
fn scratch_store() -> (tempfile::TempDir, Store) {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::new(&Env::under(dir.path()));
    (dir, store)
}
