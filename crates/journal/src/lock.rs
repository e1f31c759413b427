//! Locks that make writers of one file take turns. The system frees one when its holder dies.
//!
//! A command in a host's sandbox can lock a file that it may only read, but cannot create one. Where
//! a path has no lock file yet, it locks the state folder instead, which whoever creates a lock file
//! must lock too.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use unclobber_base::{StoredPath, env, file, quote};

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

const MOMENT: Duration = Duration::from_millis(200);

/// The token of a lock on the state folder.
const FOLDER_TOKEN: &str = "folder";

/// The lock on the state folder, which a process that holds it must not wait for.
static FOLDER: Mutex<Weak<File>> = Mutex::new(Weak::new());

/// Held until it is dropped.
#[derive(Debug)]
pub struct Lock {
    /// `None` inside a command that runs under this lock already.
    file: Option<Arc<File>>,
    token: String,
}

impl Lock {
    /// The value of [`HELD_VAR`] for a command that runs inside this lock.
    pub fn held_var(&self) -> String {
        format!("{} {}", env::var(HELD_VAR).unwrap_or_default(), self.token)
    }
}

impl Drop for Lock {
    /// A sandboxed holder leaves no note of its own, and must not be taken for the last one.
    fn drop(&mut self) {
        let _ = self.file.as_ref().map(|file| file.set_len(0));
    }
}

/// The value of [`HELD_VAR`] inside locks that a sandboxed command holds. It cannot write a token
/// into a lock file, so the file's name stands for one.
pub fn held_read_only(paths: &[StoredPath]) -> String {
    paths.iter().map(|path| key(&**path)).collect::<Vec<_>>().join(" ")
}

fn is_held_for_us(token: &str) -> bool {
    env::var(HELD_VAR).is_some_and(|held| held.split(' ').any(|held| held == token))
}

fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// A lock, or who has it.
type Attempt = Result<Result<Lock, String>, StoreError>;

const UNKNOWN_HOLDER: &str = "another process";

impl Store {
    /// Whether anyone has ever taken turns at this resolved path.
    pub fn has_been_locked(&self, path: &Path) -> bool {
        self.dir.join("locks").join(key(path)).exists()
    }

    /// Locks a resolved path, which need not exist. `purpose` is shown to those who wait, and
    /// `on_wait` is told the holder once the wait becomes noticeable.
    pub fn lock(
        &self,
        path: &Path,
        purpose: &str,
        wait: Duration,
        on_wait: impl FnOnce(&str),
    ) -> Result<Lock, LockError> {
        let (started, mut on_wait) = (Instant::now(), Some(on_wait));
        loop {
            let holder = match self.attempt(path, purpose)? {
                Ok(lock) => return Ok(lock),
                Err(holder) => holder,
            };
            let waited = started.elapsed();
            // The folder is locked for a moment whenever anyone creates a lock file.
            if waited >= wait && (self.lock_path(path).exists() || waited >= MOMENT) {
                return Err(LockError::Busy { path: path.to_owned(), holder, waited });
            }
            if let Some(tell) = on_wait.take_if(|_| waited > MOMENT) {
                tell(&holder);
            }
            std::thread::sleep(
                (waited / 8).clamp(Duration::from_millis(1), Duration::from_millis(25)),
            );
        }
    }

    /// Creates a path's lock file if it can, so that a sandboxed command holds up nobody else.
    pub fn prepare_lock(&self, path: &Path) {
        if !self.lock_path(path).exists() {
            let _ = self.create_lock_file(path);
        }
    }

    fn lock_path(&self, path: &Path) -> PathBuf {
        self.dir.join("locks").join(key(path))
    }

    fn attempt(&self, path: &Path, purpose: &str) -> Attempt {
        let lock_path = self.lock_path(path);
        if !lock_path.exists()
            && let Some(instead) = self.create_lock_file(path)?
        {
            return Ok(instead);
        }
        let (file, is_writable) = match disk::open(&lock_path) {
            Err(error) if error.is_refusal() => (File::open(&lock_path).at(&lock_path)?, false),
            opened => (opened?, true),
        };
        if !try_lock(&file).at(&lock_path)? {
            let note = std::fs::read_to_string(&lock_path).unwrap_or_default();
            let (token, holder) = note.split_once(' ').unwrap_or(("-", UNKNOWN_HOLDER));
            let ours = [token.to_owned(), key(path)].into_iter().find(|it| is_held_for_us(it));
            let lock = ours.map(|token| Lock { file: None, token });
            return Ok(lock.ok_or_else(|| quote::printable(holder).into_owned()));
        }
        let token = if is_writable { crate::new_id() } else { key(path) };
        let session = unclobber_hosts::surrounding_session()
            .map(|id| format!(", session {id}"))
            .unwrap_or_default();
        let note = format!("{token} {purpose} (process {}{session})", std::process::id());
        // The note is a courtesy: the lock holds without it.
        let _ = file.set_len(0).and_then(|()| file.write_all_at(note.as_bytes(), 0));
        Ok(Ok(Lock { file: Some(Arc::new(file)), token }))
    }

    /// Returns `None` once the file is there, and otherwise how locking the folder instead went.
    fn create_lock_file(&self, path: &Path) -> Result<Option<Result<Lock, String>>, StoreError> {
        let instead = |file| Some(Ok(Lock { file, token: FOLDER_TOKEN.into() }));
        let mut held = FOLDER.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(folder) = held.upgrade() {
            return Ok(instead(Some(folder)));
        }
        let open = || file::create_private_dir(&self.dir).and_then(|()| File::open(&self.dir));
        let folder = Arc::new(open().at(&self.dir)?);
        if !try_lock(&folder).at(&self.dir)? {
            let is_ours = is_held_for_us(FOLDER_TOKEN) || is_held_for_us(&key(path));
            return Ok(if is_ours { instead(None) } else { Some(Err(UNKNOWN_HOLDER.into())) });
        }
        let lock_path = self.lock_path(path);
        match disk::open(&lock_path) {
            Err(_) if lock_path.exists() => Ok(None),
            Err(error) if error.is_refusal() => {
                *held = Arc::downgrade(&folder);
                Ok(instead(Some(folder)))
            }
            created => created.map(|_| None),
        }
    }
}
