//! Folds a call's effects into what each file holds at the end. `echo a > f; echo b >> f` is one
//! replacement, and is judged as one.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use unclobber_predict::{Change, Disk, Effect, FileKind};

/// How many entries are looked at under a folder that is copied over another, or guarded by a zone.
pub(crate) const MAX_WALKED: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum How {
    /// Written anew, whatever it held.
    Whole,
    /// Written anew, and only the start is known.
    Restart,
    /// Another file that existed before the call takes its place.
    Displaced,
    Edit,
    /// Only grows.
    Append,
    /// Changed by means unknown, and compared afterwards.
    Measured,
}

#[derive(Debug, Clone)]
enum Source<'a> {
    Unknown,
    Bytes(Cow<'a, [u8]>),
    /// What this file holds before the call, and then these bytes.
    File(PathBuf, Vec<u8>),
}

#[derive(Debug, Clone)]
pub struct Write<'a> {
    pub how: How,
    source: Source<'a>,
}

impl Write<'_> {
    /// The whole content at the end of the call, where it can be known.
    pub fn after(&self, disk: &dyn Disk) -> Option<Cow<'_, [u8]>> {
        match &self.source {
            Source::Unknown => None,
            Source::Bytes(bytes) => Some(Cow::Borrowed(bytes)),
            Source::File(path, added) => {
                let start = disk.read(path).ok()?.or((self.how == How::Append).then(Vec::new))?;
                Some(Cow::Owned([&start[..], added].concat()))
            }
        }
    }
}

#[derive(Debug, Default)]
pub struct Net<'a> {
    /// The files that are written and still there at the end.
    pub writes: BTreeMap<PathBuf, Write<'a>>,
    /// Paths whose content was renamed away, so that what is written there later replaces nothing.
    vacated: Vec<PathBuf>,
}

impl<'a> Net<'a> {
    pub fn of(effects: &'a [Effect], disk: &dyn Disk) -> Self {
        let mut net = Self::default();
        effects.iter().for_each(|effect| net.apply(effect, disk));
        net
    }

    /// Whether a write to this path goes over what is on disk before the call.
    pub fn overwrites(&self, path: &Path) -> bool {
        !self.vacated.iter().any(|vacated| path.starts_with(vacated))
    }

    fn apply(&mut self, effect: &'a Effect, disk: &dyn Disk) {
        let known = |content: &'a Option<Vec<u8>>| {
            content.as_deref().map_or(Source::Unknown, |bytes| Source::Bytes(bytes.into()))
        };
        let path = &effect.path;
        let write = match &effect.change {
            Change::Replace(content) => Write { how: How::Whole, source: known(content) },
            Change::Restart(start) => {
                Write { how: How::Restart, source: Source::Bytes(start.into()) }
            }
            Change::Edit(content) => {
                let earlier = self
                    .writes
                    .get(path)
                    .map(|earlier| earlier.how)
                    .filter(|how| *how != How::Append);
                Write { how: earlier.unwrap_or(How::Edit), source: known(content) }
            }
            Change::Append(added) => {
                let untouched =
                    || Write { how: How::Append, source: Source::File(path.clone(), Vec::new()) };
                let mut write = self.writes.remove(path).unwrap_or_else(untouched);
                match (&mut write.source, added) {
                    (Source::Bytes(bytes), Some(added)) => bytes.to_mut().extend(added),
                    (Source::File(_, bytes), Some(added)) => bytes.extend(added),
                    (source, _) => *source = Source::Unknown,
                }
                write
            }
            Change::Copy { from } => return self.copy(from, path, disk),
            Change::Move { from } => {
                self.copy(from, path, disk);
                self.remove(from);
                return self.vacated.push(from.clone());
            }
            Change::Delete => return self.remove(path),
            Change::Touch | Change::Fill | Change::Mend | Change::Undo | Change::Git(_) => return,
        };
        self.writes.insert(path.clone(), write);
    }

    fn remove(&mut self, path: &Path) {
        let inside = self
            .writes
            .range(path.to_owned()..)
            .map(|(inside, _)| inside)
            .take_while(|inside| inside.starts_with(path));
        inside
            .cloned()
            .collect::<Vec<_>>()
            .iter()
            .for_each(|inside| drop(self.writes.remove(inside)));
    }

    fn copy(&mut self, from: &Path, to: &Path, disk: &dyn Disk) {
        let on_disk =
            |from: PathBuf| Write { how: How::Displaced, source: Source::File(from, Vec::new()) };
        if let Some(earlier) = self.writes.get(from) {
            let write = Write { how: How::Whole, source: earlier.source.clone() };
            self.writes.insert(to.to_owned(), write);
        } else if disk.kind(from) != Some(FileKind::Folder) {
            self.writes.insert(to.to_owned(), on_disk(from.to_owned()));
        } else if disk.kind(to) == Some(FileKind::Folder) {
            for file in files_under(from, disk) {
                let twin = to.join(file.strip_prefix(from).unwrap_or(&file));
                self.writes.insert(twin, on_disk(file));
            }
        }
    }
}

/// The files under a folder, nearest first and up to a limit.
pub(crate) fn files_under(folder: &Path, disk: &dyn Disk) -> Vec<PathBuf> {
    let (mut files, mut room) = (Vec::new(), MAX_WALKED);
    let mut folders = std::collections::VecDeque::from([folder.to_owned()]);
    while let Some(folder) = folders.pop_front().filter(|_| room > 0) {
        for (name, kind) in disk.list(&folder, room) {
            room -= 1;
            match kind {
                FileKind::Folder if name == ".git" || name == "node_modules" => {}
                FileKind::Folder => folders.push_back(folder.join(name)),
                _ => files.push(folder.join(name)),
            }
        }
    }
    files
}
