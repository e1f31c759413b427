//! Contents that git could not give back, each stored once under its digest.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use unclobber_base::Digest;

use crate::{Result, Store, StoreError, disk};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub file_bytes: u64,
    pub total_bytes: u64,
    pub days: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum NotCopied {
    #[error("it is larger than copies.max_file_mb")]
    TooLarge,
    #[error("the copies would outgrow copies.max_total_mb")]
    NoRoom,
    #[error(transparent)]
    Failed(#[from] StoreError),
}

/// The running total, so that no call has to measure the folder.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Usage {
    pub bytes: u64,
    pub after_last_sweep: u64,
    pub generation: u64,
}

pub struct Copies {
    pub(crate) dir: PathBuf,
    pub(crate) limits: Limits,
    usage: OnceLock<Usage>,
    added: AtomicU64,
}

impl Store {
    pub fn copies(&self, limits: Limits) -> Copies {
        Copies {
            dir: self.dir.join("copies/v1"),
            limits,
            usage: OnceLock::new(),
            added: AtomicU64::new(0),
        }
    }
}

/// A small file still takes a block.
pub(crate) fn space_for(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(4096)
}

impl Copies {
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Changes whenever a copy may have gone, so that whoever relies on copies looks again.
    pub fn generation(&self) -> u64 {
        self.usage().generation
    }

    pub(crate) fn path(&self, digest: Digest) -> PathBuf {
        let name = digest.to_string();
        self.dir.join(&name[..2]).join(&name[2..])
    }

    pub fn has(&self, digest: Digest, size: u64) -> bool {
        fs::metadata(self.path(digest)).is_ok_and(|stored| stored.len() == size)
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Digest, NotCopied> {
        let digest = Digest::of(bytes);
        self.put_as(digest, bytes).map(|()| digest)
    }

    /// For a caller that has the digest already.
    pub fn put_as(&self, digest: Digest, bytes: &[u8]) -> Result<(), NotCopied> {
        let (path, size) = (self.path(digest), bytes.len() as u64);
        if self.has(digest, size) {
            return Ok(disk::touch(&path)?);
        }
        if size > self.limits.file_bytes {
            return Err(NotCopied::TooLarge);
        }
        let space = space_for(size);
        let fits = |added| {
            Some(added + space)
                .filter(|added| self.usage().bytes + added <= self.limits.total_bytes)
        };
        self.added.fetch_update(Relaxed, Relaxed, fits).map_err(|_| NotCopied::NoRoom)?;
        Ok(disk::write(&path, &[bytes])?)
    }

    /// The content, if it is there and whole.
    pub fn get(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        let path = self.path(digest);
        match disk::read(&path)? {
            Some(bytes) if Digest::of(&bytes) != digest => Err(StoreError::Damaged(path)),
            bytes => Ok(bytes),
        }
    }

    /// Counts a copy's age from now: it has just stopped being a file's present content.
    pub fn renew(&self, digest: Digest) {
        if self.path(digest).exists() {
            let _ = disk::touch(&self.path(digest));
        }
    }

    pub(crate) fn usage(&self) -> Usage {
        *self.usage.get_or_init(|| update_usage(&self.dir, |_| {}).unwrap_or_default())
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        let added = *self.added.get_mut();
        if added > 0 {
            // The next sweep measures afresh, so a total that is missed here heals.
            let _ = update_usage(&self.dir, |usage| usage.bytes += added);
        }
    }
}

pub(crate) fn update_usage(dir: &Path, change: impl FnOnce(&mut Usage)) -> Result<Usage> {
    let path = dir.join("usage");
    let file = disk::open_locked(&path)?;
    let mut stored = [[0; 8]; 3];
    let is_whole = file.read_exact_at(stored.as_flattened_mut(), 0).is_ok();
    let [bytes, after_last_sweep, generation] = stored.map(u64::from_le_bytes);
    let mut usage = match is_whole && bytes < 1 << 50 {
        true => Usage { bytes, after_last_sweep, generation },
        false => Usage { generation: fastrand::u64(..), ..Usage::default() },
    };
    change(&mut usage);
    let changed = [usage.bytes, usage.after_last_sweep, usage.generation].map(u64::to_le_bytes);
    if changed != stored {
        crate::AtPath::at(file.write_all_at(changed.as_flattened(), 0), &path)?;
    }
    Ok(usage)
}
