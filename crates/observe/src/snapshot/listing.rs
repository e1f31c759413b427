//! What is in a folder now, beside what a snapshot says of it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Dir, FileType};
use smallvec::SmallVec;

use super::stamp::{self, Stamped};
use super::{Entry, Folder, Kind};
use crate::Standing;

pub struct Listing {
    pub folder: Stamped,
    /// Sorted by name.
    pub entries: Vec<(SmallVec<[u8; 24]>, Stamped)>,
}

impl Listing {
    pub fn read(path: &Path) -> Option<Self> {
        let opened = stamp::open_folder(path).ok()?;
        let folder = Stamped::new(&rustix::fs::fstat(&opened).ok()?);
        let mut entries = Vec::new();
        for entry in Dir::read_from(&opened).ok()?.map_while(Result::ok) {
            let name = entry.file_name();
            if !matches!(name.to_bytes(), b"." | b"..")
                && let Ok(stat) = rustix::fs::statat(&opened, name, AtFlags::SYMLINK_NOFOLLOW)
            {
                entries.push((SmallVec::from_slice(name.to_bytes()), Stamped::new(&stat)));
            }
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Some(Self { folder, entries })
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> + Clone {
        self.entries.iter().map(|(name, _)| &**name)
    }
}

pub fn file_type(stamped: &Stamped) -> FileType {
    FileType::from_raw_mode(stamped.mode as rustix::fs::RawMode)
}

/// Whether what was decided about an entry still holds without asking git.
pub fn still_holds(known: &Entry, now: &Stamped) -> bool {
    let is_folder = file_type(now) == FileType::Directory;
    match known.kind {
        Kind::File(_) => known.stamp == now.stamp(),
        Kind::Folder { .. } | Kind::Repository | Kind::Uncovered(_) => is_folder,
        Kind::Skipped => known.stamp == u64::from(is_folder),
    }
}

/// A committed file of another size has changed. git would say so too, without reading it.
pub fn is_resized(known: &Entry, now: &Stamped) -> bool {
    let Kind::File(file) = known.kind else { return false };
    file.standing == Standing::Committed
        && file.size != now.size
        && file.mode == now.mode
        && known.name != b".gitignore"
}

/// The entries of a stale folder that are new or gone, or of which git must be asked.
pub fn touched_paths(folder: &Folder, listing: &Option<Listing>) -> Vec<PathBuf> {
    let Some(listing) = listing.as_ref().filter(|_| !folder.is_ignored) else { return Vec::new() };
    let known = folder.entries.by_name();
    let changed = listing.entries.iter().filter(|(name, now)| {
        known.get(name).is_none_or(|known| !still_holds(known, now) && !is_resized(known, now))
    });
    let is_gone =
        |gone: &&[u8]| listing.entries.binary_search_by(|(name, _)| (**name).cmp(gone)).is_err();
    let gone = folder.entries.iter().map(|entry| entry.name).filter(is_gone);
    let names = changed.map(|(name, _)| &**name).chain(gone);
    names.map(|name| folder.path.join(OsStr::from_bytes(name))).collect()
}
