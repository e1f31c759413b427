//! What is in a folder now, beside what a snapshot says of it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Dir, FileType};
use smallvec::SmallVec;

use super::index_notes::IndexNotes;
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

/// The standing of a file that has changed, where git need not be asked. The index and the ignore
/// rules must be as they were.
pub fn evident_standing(
    known: &Entry,
    now: &Stamped,
    indexed_size: Option<u64>,
) -> Option<Standing> {
    let file = known.file().filter(|file| file.mode == now.mode && known.name != b".gitignore")?;
    // git, too, calls a file of another size changed without reading it.
    let is_resized = match file.standing {
        Standing::Untracked | Standing::Ignored => return Some(file.standing),
        Standing::Committed => file.size != now.size,
        Standing::Changed => indexed_size.is_some_and(|size| size != now.size),
        Standing::Conflicted => false,
    };
    is_resized.then_some(Standing::Changed)
}

/// An entry that is new or gone, or of which git must be asked.
pub struct Touched {
    /// From the root.
    pub path: PathBuf,
    /// What it was, unless it is new.
    pub known: Option<Kind>,
    pub is_gone: bool,
}

/// The touched entries of a stale folder. What the others tell of the index is noted.
pub fn touched_in(folder: &Folder, listing: &Listing, notes: &mut IndexNotes) -> Vec<Touched> {
    let path = |name: &[u8]| folder.path.join(OsStr::from_bytes(name));
    let (known, mut touched) = (folder.entries.by_name(), Vec::new());
    for (name, now) in &listing.entries {
        let known = known.get(name);
        if known.is_some_and(|known| still_holds(known, now)) {
            continue;
        }
        let path = path(name);
        match known.filter(|known| evident_standing(known, now, notes.size(&path)).is_some()) {
            Some(known) => {
                let committed = known.file().filter(|file| file.standing == Standing::Committed);
                committed.into_iter().for_each(|file| notes.note_size(&path, file.size));
            }
            None => touched.push(Touched { path, known: known.map(|it| it.kind), is_gone: false }),
        }
    }
    let is_gone = |gone: &Entry| {
        listing.entries.binary_search_by(|(name, _)| (**name).cmp(gone.name)).is_err()
    };
    let gone = folder.entries.iter().filter(is_gone);
    touched.extend(gone.map(|it| Touched {
        path: path(it.name),
        known: Some(it.kind),
        is_gone: true,
    }));
    touched
}
