//! Locks that make writers of one file take turns. The system frees one when its holder dies.

use std::fs::{File, TryLockError};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use unclobber_base::{env, quote};

use crate::{AtPath, Store, StoreError, disk, key};

/// Tells a command which locks are held on its behalf, so that it does not wait for itself.
pub const HELD_VAR: &str = "UNCLOBBER_LOCKS";

#[derive(Debug, thiserror::Error)]
pub enum LockError {
    #[error("{} is still locked by {holder} after {:.0?}", quote::shown(path), waited)]
    Busy { path: PathBuf, holder: String, waited: Duration },
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Held until it is dropped.
#[derive(Debug)]
pub struct Lock {
    /// `None` inside a command that runs under this lock already.
    _file: Option<File>,
    token: String,
}

impl Lock {
    /// The value of [`HELD_VAR`] for a command that runs inside this lock.
    pub fn held_var(&self) -> String {
        format!("{} {}", env::var(HELD_VAR).unwrap_or_default(), self.token)
    }
}

impl Store {
    /// Locks a resolved path, which need not exist. `purpose` is shown to those who wait, and
    /// `on_wait` is told the holder once the wait becomes noticeable.
    pub fn lock(
        &self,
        path: &Path,
        purpose: &str,
        wait: Duration,
        on_wait: impl FnOnce(&str),
    ) -> Result<Lock, LockError> {
        let lock_path = self.dir.join("locks").join(key(path));
        let file = disk::open(&lock_path)?;
        let (started, mut on_wait) = (Instant::now(), Some(on_wait));
        while let Err(error) = file.try_lock() {
            if let TryLockError::Error(error) = error {
                return Ok(Err(error).at(&lock_path)?);
            }
            let note = std::fs::read_to_string(&lock_path).unwrap_or_default();
            let (token, holder) = note.split_once(' ').unwrap_or(("-", "another process"));
            if env::var(HELD_VAR).is_some_and(|held| held.split(' ').any(|held| held == token)) {
                return Ok(Lock { _file: None, token: token.to_owned() });
            }
            let (holder, waited) = (quote::printable(holder), started.elapsed());
            if waited >= wait {
                return Err(LockError::Busy {
                    path: path.to_owned(),
                    holder: holder.into_owned(),
                    waited,
                });
            }
            if let Some(tell) = on_wait.take_if(|_| waited > Duration::from_millis(200)) {
                tell(&holder);
            }
            std::thread::sleep(
                (waited / 8).clamp(Duration::from_millis(1), Duration::from_millis(25)),
            );
        }
        let token = crate::new_id();
        let session = unclobber_hosts::surrounding_session()
            .map(|id| format!(", session {id}"))
            .unwrap_or_default();
        let note = format!("{token} {purpose} (process {}{session})", std::process::id());
        // The note is a courtesy: the lock holds without it.
        let _ = file.set_len(0).and_then(|()| file.write_all_at(note.as_bytes(), 0));
        Ok(Lock { _file: Some(file), token })
    }
}
