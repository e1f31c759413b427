//! How much the copies take, and which new ones there is room for.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use unclobber_model::keeping::{CopyRequest, Gap, LARGE_FILE_BYTES, Priority};

use super::Copies;
use crate::{AtPath, Result, disk};

/// However high the limit, this much of the disk stays free, or a twentieth of a small one.
const RESERVE_BYTES: u64 = 1 << 30;

/// The default admits no new copy, and serves for reading.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub file_bytes: u64,
    pub total_bytes: u64,
    /// The total is also held to a tenth of the free space, as when the user has set none.
    pub follows_free_space: bool,
    pub days: u64,
}

/// The running total, so that no call has to measure the folder.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub(super) struct Usage {
    pub bytes: u64,
    pub after_last_sweep: u64,
    pub generation: u64,
}

impl Usage {
    fn read(file: &File) -> Option<Self> {
        let mut stored = [[0; 8]; 3];
        file.read_exact_at(stored.as_flattened_mut(), 0).ok()?;
        let [bytes, after_last_sweep, generation] = stored.map(u64::from_le_bytes);
        (bytes.max(after_last_sweep) < 1 << 50).then_some(Self {
            bytes,
            after_last_sweep,
            generation,
        })
    }
}

/// The copies that were refused for lack of room, described by the lightest of them.
#[derive(Debug, Clone)]
pub(super) struct Shortfall {
    pub path: PathBuf,
    pub weight: u64,
    pub is_heavy: bool,
    /// How full the store may be for it.
    pub ceiling: u64,
    /// Of all of them.
    pub bytes: u64,
}

pub(super) struct Budget {
    path: PathBuf,
    pub limits: Limits,
    usage: OnceLock<Usage>,
    cap: OnceLock<u64>,
    added: AtomicU64,
    flushed: AtomicU64,
    shortfall: Mutex<Option<Shortfall>>,
}

/// A small file still takes a block.
pub(super) fn space_for(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(4096)
}

impl Budget {
    pub fn new(dir: &Path, limits: Limits) -> Self {
        let (usage, cap, added, flushed, shortfall) = Default::default();
        Self { path: dir.join("v1/usage"), limits, usage, cap, added, flushed, shortfall }
    }

    fn usage(&self) -> Usage {
        // A host's sandbox may let a command only read the state.
        let read = || Usage::read(&File::open(&self.path).ok()?);
        *self.usage.get_or_init(|| self.update(|_| {}).ok().or_else(read).unwrap_or_default())
    }

    /// The most that the copies may take on this disk.
    pub fn cap(&self) -> u64 {
        *self.cap.get_or_init(|| {
            let used = self.usage().bytes;
            let disk = self.path.ancestors().find_map(|path| rustix::fs::statvfs(path).ok());
            // Some file systems report no size at all.
            let Some(disk) = disk.filter(|disk| disk.f_blocks > 0) else {
                return self.limits.total_bytes;
            };
            let available = used.saturating_add(disk.f_bavail.saturating_mul(disk.f_frsize));
            let reserve = RESERVE_BYTES.min(disk.f_blocks.saturating_mul(disk.f_frsize) / 20);
            let share = if self.limits.follows_free_space { available / 10 } else { available };
            self.limits.total_bytes.min(share).min(available.saturating_sub(reserve))
        })
    }

    pub fn percent(&self, percent: u64) -> u64 {
        self.cap() / 100 * percent
    }

    pub fn check_size(&self, size: u64) -> Result<(), Gap> {
        if size > self.limits.file_bytes { Err(Gap::TooLarge) } else { Ok(()) }
    }

    /// Whether this is the weight of a dataset, and not of a few files.
    pub fn is_bulk(&self, weight: u64) -> bool {
        weight > self.percent(5).max(LARGE_FILE_BYTES)
    }

    /// Large files and datasets leave part of the store to what people write.
    fn ceiling(&self, size: u64, request: &CopyRequest) -> u64 {
        match request.priority {
            _ if size <= LARGE_FILE_BYTES && !self.is_bulk(request.weight) => self.cap(),
            Priority::Urgent => self.cap(),
            Priority::Normal => self.percent(75),
            Priority::Low => self.percent(40),
        }
    }

    /// Whether `bytes` more would fit, for a file of this size.
    pub fn has_room(&self, bytes: u64, size: u64, request: &CopyRequest) -> bool {
        let used = self.usage().bytes + self.added.load(Relaxed);
        used.saturating_add(bytes) <= self.ceiling(size, request)
    }

    /// Refuses a copy that would not fit before any of it is written.
    pub fn expect(&self, bytes: u64, size: u64, request: &CopyRequest) -> Result<(), Gap> {
        if self.has_room(bytes, size, request) {
            return Ok(());
        }
        let (ceiling, weight) = (self.ceiling(size, request), request.weight.max(size));
        // No sweep could help a file that is larger than all the room there is.
        if bytes <= ceiling {
            let mut shortfall = self.shortfall.lock().unwrap_or_else(PoisonError::into_inner);
            let (path, is_heavy) = (request.path.to_owned(), ceiling < self.cap());
            let refused = Shortfall { path, weight, is_heavy, ceiling, bytes };
            *shortfall = Some(match shortfall.take() {
                Some(old) if old.weight <= weight => Shortfall { bytes: old.bytes + bytes, ..old },
                Some(old) => Shortfall { bytes: old.bytes + bytes, ..refused },
                None => refused,
            });
        }
        Err(Gap::NoRoom)
    }

    /// Counts `bytes` that are about to be written, for a file of this size.
    pub fn take(&self, bytes: u64, size: u64, request: &CopyRequest) -> Result<(), Gap> {
        let space = space_for(bytes);
        let (used, ceiling) = (self.usage().bytes, self.ceiling(size, request));
        let fits = |added| Some(added + space).filter(|added| used + added <= ceiling);
        match self.added.fetch_update(Relaxed, Relaxed, fits) {
            Ok(_) => Ok(()),
            Err(_) => self.expect(space, size, request),
        }
    }

    pub fn shortfall(&self) -> Option<Shortfall> {
        self.shortfall.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn flush(&self) -> Result<()> {
        let added = self.added.load(Relaxed);
        match added.saturating_sub(self.flushed.fetch_max(added, Relaxed)) {
            0 => Ok(()),
            new => self.update(|usage| usage.bytes += new).map(drop),
        }
    }

    pub fn update(&self, change: impl FnOnce(&mut Usage)) -> Result<Usage> {
        let file = disk::open_locked(&self.path)?;
        let stored = Usage::read(&file);
        let mut usage =
            stored.unwrap_or_else(|| Usage { generation: fastrand::u64(..), ..Usage::default() });
        change(&mut usage);
        if Some(usage) != stored {
            let words =
                [usage.bytes, usage.after_last_sweep, usage.generation].map(u64::to_le_bytes);
            file.write_all_at(words.as_flattened(), 0).at(&self.path)?;
        }
        Ok(usage)
    }
}

impl Copies {
    pub fn limits(&self) -> Limits {
        self.budget.limits
    }

    /// The most that the copies may take, given the limits and the disk's free space.
    pub fn cap(&self) -> u64 {
        self.budget.cap()
    }

    /// How full the store may be for a file of this size to be admitted.
    pub fn ceiling(&self, size: u64, request: &CopyRequest) -> u64 {
        self.budget.ceiling(size, request)
    }

    pub fn used(&self) -> u64 {
        self.budget.usage().bytes + self.budget.added.load(Relaxed)
    }

    /// Changes whenever a copy may have gone, so that whoever relies on copies looks again.
    pub fn generation(&self) -> u64 {
        self.budget.usage().generation
    }

    /// Whether a copy was refused that a sweep might make room for.
    pub fn is_short_of_room(&self) -> bool {
        self.budget.shortfall().is_some()
    }

    /// Whether the copies are close to their limit, and have grown enough for a sweep to help.
    pub fn is_crowded(&self) -> bool {
        let (used, swept) = (self.used(), self.budget.usage().after_last_sweep);
        used > self.budget.percent(70) && used > swept + self.budget.percent(5)
    }
}
