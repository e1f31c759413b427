//! Stamps: what `stat` says, boiled down to a number that changes when the file does.

use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{AtFlags, Mode, OFlags, Stat};
use unclobber_base::sys;

use super::{Folder, Kind};

/// Matches no file. It marks one that changed in the very tick in which it was looked at, and so
/// could change again without its times showing it.
pub const UNSURE: u64 = 0;
pub const ABSENT: u64 = 1;

#[derive(Debug, Clone, Copy)]
pub struct Stamped {
    stamp: u64,
    pub mode: u32,
    pub size: u64,
    pub changed_at: i64,
    pub has_other_names: bool,
}

impl Stamped {
    #[allow(clippy::unnecessary_cast, reason = "the types of these fields differ between systems")]
    pub fn new(stat: &Stat) -> Self {
        let nanoseconds =
            |seconds: i64, rest: i64| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
        let changed_at = nanoseconds(stat.st_ctime as i64, stat.st_ctime_nsec as i64);
        let modified_at = nanoseconds(stat.st_mtime as i64, stat.st_mtime_nsec as i64);
        let (mode, size) = (stat.st_mode as u32, stat.st_size as u64);
        let parts = [changed_at as u64, modified_at as u64, size, stat.st_ino as u64, mode.into()]
            .map(u64::to_le_bytes);
        let stamp = xxhash_rust::xxh3::xxh3_64(parts.as_flattened()) | 2;
        Self { stamp, mode, size, changed_at, has_other_names: stat.st_nlink > 1 }
    }

    pub fn of(path: &Path) -> Option<Self> {
        rustix::fs::lstat(path).ok().as_ref().map(Self::new)
    }

    pub fn stamp(&self) -> u64 {
        self.stamp
    }

    /// The stamp to remember from a look that began at `now`.
    pub fn settled(&self, now: i64) -> u64 {
        // Some file systems count whole seconds, or two at a time.
        let tick = if self.changed_at % 1_000_000_000 == 0 { 2_000_000_000 } else { 0 };
        if self.changed_at.saturating_add(tick) >= now { UNSURE } else { self.stamp }
    }
}

pub fn of_path(path: &Path) -> u64 {
    Stamped::of(path).map_or(ABSENT, |stamped| stamped.stamp)
}

pub fn settled_of_path(path: &Path, now: i64) -> u64 {
    Stamped::of(path).map_or(ABSENT, |stamped| stamped.settled(now))
}

pub fn open_folder(path: &Path) -> rustix::io::Result<OwnedFd> {
    rustix::fs::open(
        path,
        OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC,
        Mode::empty(),
    )
}

/// The hot loop: whether a folder and the files in it are as they were.
pub fn is_current(folder: &Folder, root: &OwnedFd) -> bool {
    let path = if folder.path.as_os_str().is_empty() { Path::new(".") } else { &folder.path };
    let flags = sys::LOOKUP_ACCESS | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let Ok(opened) = rustix::fs::openat(root, path, flags, Mode::empty()) else { return false };
    let is = |stat: rustix::io::Result<Stat>, stamp| {
        stat.is_ok_and(|stat| Stamped::new(&stat).stamp == stamp)
    };
    let mut files = folder.entries.iter().filter(|entry| matches!(entry.kind, Kind::File(_)));
    is(rustix::fs::fstat(&opened), folder.stamp)
        && files.all(|entry| {
            is(rustix::fs::statat(&opened, entry.name, AtFlags::SYMLINK_NOFOLLOW), entry.stamp)
        })
}
