//! Contents that git could not give back, each stored once under its digest.
//!
//! ```text
//! copies/v1/ab/cd…          a small content, or a clone of a large one, as it is
//! copies/v2/lists/ab/cd…    which chunks make up a large content
//! copies/v2/chunks/ab/cd…   a chunk, compressed
//! copies/v2/origins.jsonl   which file each content was read from
//! copies/repositories/      links to the objects of repositories
//! ```

mod budget;
mod chunks;
mod eviction;
mod inventory;
mod origins;
mod repositories;

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use unclobber_base::{Digest, Hasher, file};
use unclobber_model::keeping::{CopyRequest, Gap, Stored};

use budget::Budget;
pub use budget::Limits;
pub use eviction::{InUse, Removal, Removed};
use origins::Origins;
pub use repositories::{GitFile, GitFolder};

use crate::{AtPath, Result, Store, StoreError, disk};

/// A larger content is cloned or cut into chunks.
const MAX_WHOLE_BYTES: u64 = 128 << 10;

#[derive(Debug, thiserror::Error)]
pub enum NotCopied {
    #[error(transparent)]
    Gap(#[from] Gap),
    #[error(transparent)]
    Failed(#[from] StoreError),
}

impl NotCopied {
    pub fn gap(&self) -> Gap {
        match self {
            Self::Gap(gap) => *gap,
            Self::Failed(_) => Gap::Failed,
        }
    }
}

fn unreadable(_: io::Error) -> Gap {
    Gap::Unreadable
}

pub struct Copies {
    dir: PathBuf,
    budget: Budget,
    origins: Origins,
    env_files: crate::mask::env_files::List,
}

impl Store {
    pub fn copies(&self, limits: Limits) -> Copies {
        let dir = self.copies_dir();
        let (budget, origins) = (Budget::new(&dir, limits), Origins::new(&dir));
        Copies { budget, origins, env_files: Default::default(), dir }
    }
}

/// The folders in which files are named by a digest.
const WHOLE: &str = "v1";
const LISTS: &str = "v2/lists";
const CHUNKS: &str = "v2/chunks";

impl Copies {
    fn path(&self, folder: &str, digest: Digest) -> PathBuf {
        let name = digest.to_string();
        self.dir.join(folder).join(&name[..2]).join(&name[2..])
    }

    /// Whether there is a copy. Only [`Self::verify`] reads it.
    pub fn has(&self, digest: Digest, size: u64) -> bool {
        fs::metadata(self.path(WHOLE, digest)).is_ok_and(|stored| stored.len() == size)
            || self.has_list(digest, size)
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Digest, NotCopied> {
        let digest = Digest::of(bytes);
        self.put_as(digest, bytes).map(|()| digest)
    }

    /// For a caller that has the digest already.
    pub fn put_as(&self, digest: Digest, bytes: &[u8]) -> Result<(), NotCopied> {
        self.put_bytes(digest, bytes, &CopyRequest::urgent(Path::new("")))
    }

    fn put_bytes(
        &self,
        digest: Digest,
        bytes: &[u8],
        request: &CopyRequest,
    ) -> Result<(), NotCopied> {
        let size = bytes.len() as u64;
        if self.has(digest, size) {
            self.renew(digest);
            return Ok(());
        }
        self.budget.check_size(size)?;
        if size > MAX_WHOLE_BYTES {
            return self.put_chunked(&mut io::Cursor::new(bytes), size, request).map(drop);
        }
        self.budget.take(size, size, request)?;
        Ok(disk::write(&self.path(WHOLE, digest), &[bytes])?)
    }

    /// Copies a file of any size in bounded memory, or a link's target.
    pub fn keep(&self, request: &CopyRequest, is_link: bool) -> Result<Stored, NotCopied> {
        let mut bytes = Vec::new();
        if is_link {
            bytes = file::read_entry(request.path).map_err(unreadable)?;
        } else {
            let (mut source, metadata) = file::open_regular(request.path).map_err(unreadable)?;
            if metadata.len() > MAX_WHOLE_BYTES {
                return self.keep_large(&mut source, &metadata, request);
            }
            bytes.reserve_exact(metadata.len() as usize);
            source.take(metadata.len()).read_to_end(&mut bytes).map_err(unreadable)?;
        }
        let digest = Digest::of(&bytes);
        self.put_bytes(digest, &bytes, request)?;
        Ok(Stored { digest, size: bytes.len() as u64 })
    }

    fn keep_large(
        &self,
        source: &mut File,
        metadata: &fs::Metadata,
        request: &CopyRequest,
    ) -> Result<Stored, NotCopied> {
        let (size, previous) = (metadata.len(), request.previous);
        self.budget.check_size(size)?;
        // A clone counts in full, since nothing tells how much it still shares. So a file that
        // changes is cut into chunks, where each version counts for what is new in it.
        if previous.is_none()
            && self.budget.has_room(size, size, request)
            && let Some(stored) = self.keep_clone(source, request)?
        {
            return Ok(stored);
        }
        let occupied = size.min(metadata.blocks().saturating_mul(512));
        let chunked = previous.filter(|old| self.has_list(old.digest, old.size));
        let growth = occupied.saturating_sub(chunked.map_or(0, |old| old.size));
        self.budget.expect(growth, size, request)?;
        self.put_chunked(source, size, request)
    }

    /// `None` where the file system cannot clone this file into the store.
    fn keep_clone(
        &self,
        source: &File,
        request: &CopyRequest,
    ) -> Result<Option<Stored>, NotCopied> {
        let staged = Staged(disk::staging_name(&self.dir.join(WHOLE).join("00/clone")));
        let clone = || reflink_copy::reflink_file_to_path(source, &staged.0);
        if disk::in_folder(&staged.0, clone).is_err() {
            return Ok(None);
        }
        fs::set_permissions(&staged.0, Permissions::from_mode(0o600)).at(&staged.0)?;
        let mut hasher = Hasher::default();
        let mut clone = File::open(&staged.0).at(&staged.0)?;
        let size = chunks::hash_into(&mut hasher, &mut clone, request)?;
        let digest = hasher.finish();
        if !self.has(digest, size) {
            self.budget.take(size, size, request)?;
            let path = self.path(WHOLE, digest);
            disk::in_folder(&path, || fs::rename(&staged.0, &path))?;
        }
        self.renew(digest);
        Ok(Some(Stored { digest, size }))
    }

    /// The content, if it is there and whole.
    pub fn get(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        Ok(self.write_to(digest, &mut bytes)?.then_some(bytes))
    }

    /// The same, if it is small enough for a hook to hold.
    pub fn get_small(&self, digest: Digest) -> Option<Vec<u8>> {
        let size = match fs::metadata(self.path(WHOLE, digest)) {
            Ok(whole) => whole.len(),
            Err(_) => self.chunks_of(digest).ok()??.iter().map(|it| it.size).sum(),
        };
        (size <= file::MAX_TEXT_BYTES).then(|| self.get(digest).ok()?)?
    }

    /// Streams a content, and returns whether there is one. Damage may show only at the end.
    pub fn write_to(&self, digest: Digest, out: &mut dyn Write) -> Result<bool> {
        let (path, mut hasher) = (self.path(WHOLE, digest), Hasher::default());
        let mut write = |bytes: &[u8]| {
            hasher.update(bytes);
            out.write_all(bytes).map_err(StoreError::Output)
        };
        if let Some((mut whole, metadata)) =
            file::if_present(file::open_regular(&path)).at(&path)?
        {
            let mut block = vec![0; metadata.len().clamp(1, 1 << 18) as usize];
            while let read @ 1.. = whole.read(&mut block).at(&path)? {
                write(&block[..read])?;
            }
            return if hasher.finish() == digest {
                Ok(true)
            } else {
                Err(StoreError::Damaged(path))
            };
        }
        let Some(chunks) = self.chunks_of(digest)? else { return Ok(false) };
        chunks.iter().try_for_each(|chunk| write(&self.read_chunk(*chunk)?))?;
        match hasher.finish() == digest {
            true => Ok(true),
            false => Err(StoreError::Damaged(self.path(LISTS, digest))),
        }
    }

    /// Reads a copy to see that it is whole. A damaged one is removed, so that it is made again
    /// from any file that still has the content.
    pub fn verify(&self, digest: Digest) -> bool {
        let error = match self.write_to(digest, &mut io::sink()) {
            Ok(is_there) => return is_there,
            Err(error) => error,
        };
        if let StoreError::Damaged(damaged) = error {
            let chunks = self.chunks_of(digest).ok().flatten().unwrap_or_default();
            let broken = chunks.iter().filter(|chunk| self.read_chunk(**chunk).is_err());
            let broken = broken.map(|chunk| self.path(CHUNKS, chunk.digest));
            for path in broken.chain([damaged, self.path(LISTS, digest)]) {
                // One that cannot be removed fails its next check too.
                let _ = fs::remove_file(path);
            }
            let _ = self.budget.update(|usage| usage.generation = fastrand::u64(..));
        }
        false
    }

    /// Waits until these copies are on the disk, where a power cut leaves them whole.
    pub fn sync(&self, digests: impl IntoIterator<Item = Digest>) -> Result<()> {
        let mut paths = std::collections::BTreeSet::new();
        for digest in digests {
            let chunks = self.all_chunks_of(digest)?.into_iter();
            let own = [self.path(WHOLE, digest), self.path(LISTS, digest)];
            for path in chunks.map(|chunk| self.path(CHUNKS, chunk)).chain(own) {
                let within = path.ancestors().take_while(|folder| folder.starts_with(&self.dir));
                paths.extend(within.map(Path::to_owned));
            }
        }
        paths.par_iter().try_for_each(|path| {
            file::if_present(File::open(path).and_then(|file| file.sync_all())).map(drop).at(path)
        })
    }

    /// Counts a copy's age from now: it has just stopped being a file's present content.
    pub fn renew(&self, digest: Digest) {
        let _ = disk::set_time_to_now(&self.path(WHOLE, digest))
            .or_else(|_| disk::set_time_to_now(&self.path(LISTS, digest)));
    }

    /// Tells other processes what has been added.
    pub fn flush(&self) {
        // The next sweep measures afresh, and a file whose origin is not on record is read again.
        let _ = self.budget.flush();
        let _ = self.origins.flush();
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        self.flush();
    }
}

/// A file that is removed unless it has been moved into place.
struct Staged(PathBuf);

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
