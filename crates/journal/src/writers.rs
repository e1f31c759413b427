//! Which session holds each checkout, under `boundary.one_writer`. A hold is never given back: it
//! counts for as long as its session is live.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Result, Store, StoreError, disk, key};

#[derive(Debug, Serialize, Deserialize)]
pub struct Writer {
    pub session: String,
    pub host: String,
    pub since: Timestamp,
}

impl Store {
    fn writer_path(&self, checkout: &Path) -> PathBuf {
        self.dir.join("writers").join(key(checkout))
    }

    pub fn writer(&self, checkout: &Path) -> Result<Option<Writer>> {
        match disk::unpack::<Writer>(&self.writer_path(checkout)) {
            // The next session to write takes its place.
            Err(StoreError::Damaged(_) | StoreError::Outdated(_)) => Ok(None),
            writer => Ok(writer?.filter(|writer| self.session(&writer.session).is_live())),
        }
    }

    /// Says whether the session holds the checkout now. Of several that try at once, one does.
    pub fn take_checkout(&self, checkout: &Path, session: &str, host: &str) -> Result<bool> {
        let _only_writer = disk::open_locked(&self.dir.join("locks/writers"))?;
        if let Some(writer) = self.writer(checkout)? {
            return Ok(writer.session == session);
        }
        let writer = Writer { session: session.into(), host: host.into(), since: Timestamp::now() };
        disk::pack(&self.writer_path(checkout), &writer).map(|()| true)
    }
}
