//! The bytes of many versions, read with few git processes.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use unclobber_base::{Digest, Hasher};
use unclobber_engine::keeping::{Archive, NoContent};
use unclobber_journal::StoreError;
use unclobber_journal::history::{Committed, Version};
use unclobber_observe::{Blob, Repo};

/// How much of what has been read stays in memory for its next use.
const HELD_BYTES: u64 = 32 << 20;
const MAX_HELD_FILE_BYTES: u64 = 8 << 20;
const BATCH_FILES: usize = 1024;
const MAX_BATCHED_BYTES: u64 = 256 << 10;

pub type Bytes = Arc<Vec<u8>>;

pub struct Contents<'a> {
    pub(crate) archive: &'a Archive,
    /// What git gave back for a committed file. It differs from the file's own digest where git
    /// never stored the form that the worktree had, such as mixed line endings.
    digests: HashMap<Committed, Digest>,
    in_git: HashMap<Digest, Committed>,
    held: Mutex<HashMap<Digest, Bytes>>,
    held_bytes: AtomicU64,
}

impl<'a> Contents<'a> {
    /// Asks git at once for those of these versions that only git has.
    pub fn new<'v>(archive: &'a Archive, versions: impl IntoIterator<Item = &'v Version>) -> Self {
        let (digests, in_git, held, held_bytes) = Default::default();
        let mut contents = Self { archive, digests, in_git, held, held_bytes };
        let (mut by_commit, mut seen) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for version in versions {
            let has_copy = || version.digest.is_some_and(|it| archive.copies.has(it, version.size));
            if let Some(at) = version.commit.as_ref().filter(|at| !has_copy() && seen.insert(*at)) {
                by_commit.entry((&at.git_dir, &at.id)).or_default().push((version, at));
            }
        }
        let batches: Vec<_> = by_commit.values().flat_map(|all| all.chunks(BATCH_FILES)).collect();
        let fetched: Vec<_> =
            batches.par_iter().flat_map_iter(|batch| contents.fetch(batch)).collect();
        for (at, digest) in fetched {
            contents.in_git.insert(digest, at.clone());
            contents.digests.insert(at, digest);
        }
        contents
    }

    /// What cannot be read here is tried again, and reported, by whoever needs its bytes.
    fn fetch(&self, batch: &[(&Version, &Committed)]) -> Vec<(Committed, Digest)> {
        let small = batch.iter().filter(|(version, _)| version.size <= MAX_BATCHED_BYTES);
        let names: Vec<&Path> = small.map(|(_, at)| &*at.path).collect();
        let ask = |at: &Committed| Repo::at(at.git_dir.parent()?)?.files_at(&at.id, &names).ok();
        let answers = batch.first().and_then(|(_, at)| ask(at)).unwrap_or_default();
        let mut stored: HashMap<_, _> = names.iter().copied().zip(answers).collect();
        let fetch = |(version, at): &(&Version, &Committed)| {
            if version.size > MAX_HELD_FILE_BYTES {
                return Some(((*at).clone(), self.measure(version).ok()?.0));
            }
            let blob = stored.remove(&*at.path).flatten().and_then(Blob::into_bytes);
            let as_on_disk = blob.filter(|bytes| bytes.len() as u64 == version.size);
            let bytes = as_on_disk.or_else(|| self.archive.content(version).ok())?;
            let digest = Digest::of(&bytes);
            self.hold(digest, bytes);
            Some(((*at).clone(), digest))
        };
        batch.iter().filter_map(fetch).collect()
    }

    fn hold(&self, digest: Digest, bytes: Vec<u8>) -> Bytes {
        let (size, bytes) = (bytes.len() as u64, Arc::new(bytes));
        let fits = |held: u64| Some(held + size).filter(|held| *held <= HELD_BYTES);
        if self.held_bytes.fetch_update(Relaxed, Relaxed, fits).is_ok() {
            self.with_held(|held| held.insert(digest, bytes.clone()));
        }
        bytes
    }

    fn with_held<T>(&self, act: impl FnOnce(&mut HashMap<Digest, Bytes>) -> T) -> T {
        act(&mut self.held.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Adds a content that is stored nowhere yet, such as the result of a merge.
    pub(crate) fn add(&self, mode: u32, bytes: Vec<u8>) -> Version {
        let (digest, size) = (Digest::of(&bytes), bytes.len() as u64);
        self.with_held(|held| held.insert(digest, Arc::new(bytes)));
        Version { mode, size, digest: Some(digest), commit: None }
    }

    /// The version with its digest, which the journal lacks for a committed file.
    pub(crate) fn identified(&self, version: &Version) -> Version {
        Version {
            digest: version.digest.or_else(|| self.digest_in_git(version)),
            ..version.clone()
        }
    }

    fn digest_in_git(&self, version: &Version) -> Option<Digest> {
        self.digests.get(version.commit.as_ref()?).copied()
    }

    /// Where git has been seen to hold this very content.
    pub(crate) fn commit_with(&self, digest: Digest) -> Option<&Committed> {
        self.in_git.get(&digest)
    }

    fn held(&self, version: &Version) -> Option<Bytes> {
        let digest = self.digest_in_git(version).or(version.digest)?;
        self.with_held(|held| held.get(&digest).cloned())
    }

    pub fn read(&self, version: &Version) -> Result<Bytes, NoContent> {
        if let Some(bytes) = self.held(version) {
            return Ok(bytes);
        }
        let bytes = self.archive.content(version)?;
        Ok(match self.digest_in_git(version).or(version.digest) {
            Some(digest) => self.hold(digest, bytes),
            None => Arc::new(bytes),
        })
    }

    /// Makes sure that a version can be read, and returns it as it will come back.
    pub(crate) fn verify(&self, version: &Version) -> Result<Version, NoContent> {
        let known = self.digest_in_git(version).or(version.digest);
        let (digest, size) = match version.size > MAX_HELD_FILE_BYTES {
            true => self.measure(version)?,
            false => {
                let bytes = self.read(version)?;
                (known.unwrap_or_else(|| Digest::of(&bytes)), bytes.len() as u64)
            }
        };
        Ok(Version { digest: Some(digest), size, ..version.clone() })
    }

    pub(crate) fn starts_with(&self, version: &Version, start: &[u8]) -> bool {
        let mut found = vec![0; start.len()];
        // The writing fails once the buffer is full, which is all that is needed.
        let _ = self.write(version, &mut found.as_mut_slice());
        found == start
    }

    /// The digest and size of a large version, which is never in memory as a whole.
    fn measure(&self, version: &Version) -> Result<(Digest, u64), NoContent> {
        let mut hasher = Hasher::default();
        self.write(version, &mut hasher)?;
        Ok((hasher.finish(), hasher.size()))
    }

    pub(crate) fn write(&self, version: &Version, out: &mut dyn Write) -> Result<(), NoContent> {
        match self.held(version) {
            Some(bytes) => Ok(out.write_all(&bytes).map_err(StoreError::Output)?),
            None => self.archive.write_content(version, out),
        }
    }
}
