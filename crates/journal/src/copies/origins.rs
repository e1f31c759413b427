//! Which file each content was read from.
//!
//! By this a hook learns of the copies that another process has made, a sweep knows whose versions
//! fill the store, and `forget` finds versions that no call replaced.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use unclobber_base::{Digest, StoredPath};
use unclobber_model::keeping::{LARGE_FILE_BYTES, Stored};

use super::{Copies, LISTS, WHOLE};
use crate::{AtPath, Result, disk};

/// How many origins go into one line.
const BATCH: usize = 512;
/// A smaller file is read in a moment, repeats and all.
const MIN_COMPACTED_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Origin {
    pub path: StoredPath,
    pub digest: Digest,
    size: u64,
    /// What `stat` said of the file, if it stayed the same while it was read.
    stamp: Option<u64>,
}

pub(super) struct Origins {
    path: PathBuf,
    unwritten: Mutex<Vec<Origin>>,
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    by_stamp: HashMap<u64, Stored>,
    /// Of large files only.
    latest: HashMap<StoredPath, Stored>,
}

impl Origins {
    pub fn new(dir: &Path) -> Self {
        let (unwritten, index) = Default::default();
        Self { path: dir.join("v2/origins.jsonl"), unwritten, index }
    }

    pub fn flush(&self) -> Result<()> {
        let mut unwritten = self.unwritten.lock().unwrap_or_else(PoisonError::into_inner);
        let batch = std::mem::take(&mut *unwritten);
        if batch.is_empty() {
            return Ok(());
        }
        let magnitude = || {
            let size = self.path.metadata().map_or(0, |file| file.len());
            (size / MIN_COMPACTED_BYTES).checked_ilog2()
        };
        let before = magnitude();
        disk::append_line(&self.path, &batch, |_| false)?;
        // Every session notes each file that it looks at, so repeats go whenever the size doubles.
        if magnitude() > before { self.retain(|_| true) } else { Ok(()) }
    }

    /// Oldest first. A line that does not parse is passed over.
    pub fn for_each(&self, mut visit: impl FnMut(Origin)) -> Result<()> {
        disk::for_each_line(&self.path, |line| {
            let batch: Vec<Origin> = serde_json::from_slice(line).unwrap_or_default();
            batch.into_iter().for_each(&mut visit);
        })
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            // Without the origins, files are only read once more.
            let _ = self.for_each(|Origin { path, digest, size, stamp }| {
                let content = Stored { digest, size };
                index.by_stamp.extend(stamp.map(|stamp| (stamp, content)));
                index.latest.extend((size > LARGE_FILE_BYTES).then_some((path, content)));
            });
            index
        })
    }

    /// Drops repeats, and the origins of contents that are gone.
    pub fn retain(&self, is_kept: impl Fn(Digest) -> bool) -> Result<()> {
        let _no_appends = disk::open_locked(&self.path)?;
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        self.for_each(|origin| all.push(origin))?;
        let count = all.len();
        all.reverse();
        all.retain(|origin| {
            is_kept(origin.digest) && seen.insert((origin.digest, origin.path.clone()))
        });
        all.reverse();
        if all.len() == count {
            return Ok(());
        }
        let mut lines = Vec::new();
        for batch in all.chunks(BATCH) {
            serde_json::to_writer(&mut lines, batch).at(&self.path)?;
            lines.push(b'\n');
        }
        disk::write(&self.path, &[&lines])
    }
}

impl Copies {
    /// Notes that a file had this content, and this stamp if that is certain.
    pub fn note_origin(&self, path: &Path, content: Stored, stamp: Option<u64>) {
        let mut unwritten = self.origins.unwritten.lock().unwrap_or_else(PoisonError::into_inner);
        self.note_env_file(path);
        let Stored { digest, size } = content;
        unwritten.push(Origin { path: path.into(), digest, size, stamp });
        if unwritten.len() >= BATCH || size > LARGE_FILE_BYTES {
            drop(unwritten);
            self.flush();
        }
    }

    /// If this is an env file, its values are masked from now on.
    pub fn note_env_file(&self, path: &Path) {
        // The next change of the file tries again.
        let _ = self.env_files.note(&self.dir, path);
    }

    /// The copy that any process has made of a file with this stamp.
    pub fn find_by_stamp(&self, stamp: u64) -> Option<Stored> {
        let found = self.origins.index().by_stamp.get(&stamp).copied();
        found.filter(|found| self.has(found.digest, found.size))
    }

    /// The contents that were copied from the chosen files, as far as that can be read.
    pub(crate) fn versions_of(&self, is_chosen: impl Fn(&Path) -> bool) -> HashSet<Digest> {
        let mut versions = HashSet::new();
        let _ =
            self.origins.for_each(|it| versions.extend(is_chosen(&it.path).then_some(it.digest)));
        versions
    }

    /// The copies that there are of one file, each with when it was last known to be a file's content.
    pub fn of_file(&self, path: &Path) -> Result<Vec<(Stored, SystemTime)>> {
        let mut found = HashMap::new();
        self.origins.for_each(|Origin { path: origin, digest, size, .. }| {
            found.extend((*origin == *path).then_some((digest, Stored { digest, size })));
        })?;
        let dated = |content: Stored| {
            let stored = [WHOLE, LISTS].map(|folder| self.path(folder, content.digest));
            Some((content, stored.iter().find_map(|it| it.metadata().ok()?.modified().ok())?))
        };
        Ok(found.into_values().filter_map(dated).collect())
    }

    /// The content that was last copied from a large file.
    pub fn latest_of(&self, path: &Path) -> Option<Stored> {
        self.origins.index().latest.get(path).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_do_not_pile_up_between_sweeps() {
        let dir = tempfile::tempdir().unwrap();
        let origins = Origins::new(dir.path());
        let origin = |name: &str| Origin {
            path: Path::new(&name.repeat(1000)).into(),
            digest: Digest::of(b"a"),
            size: 1,
            stamp: None,
        };
        for name in std::iter::once("once").chain(["again"; 500]) {
            origins.unwritten.lock().unwrap().push(origin(name));
            origins.flush().unwrap();
        }
        assert!(origins.path.metadata().unwrap().len() < MIN_COMPACTED_BYTES);
        let mut paths = HashSet::new();
        origins.for_each(|origin| _ = paths.insert(origin.path)).unwrap();
        assert_eq!(paths, [origin("once").path, origin("again").path].into());
    }
}
