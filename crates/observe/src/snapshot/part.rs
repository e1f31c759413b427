//! Snapshots as they are stored, a head and a row for each folder, and parts of them.
//!
//! A part holds the folders that may have changed and those above them. It is refreshed like a
//! whole snapshot, so a look costs what has changed rather than what exists.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unclobber_base::StoredPath;
use unclobber_model::keeping::Gap;

use super::stamp::UNSURE;
use super::{Folder, Kind, Snapshot};
use crate::Standing;

/// Of the files that git does not have, so many are watched one by one.
const MAX_WATCHED_FILES: usize = 256;
const HAS_ROOM: &str = "a vector has room";

/// What a part needs to know of the whole.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Totals {
    pub entries: usize,
    /// The entries and folders that count against the limit on what git does not track.
    pub untracked: usize,
    pub gaps: BTreeMap<Gap, usize>,
    /// The folders that need a look even if no event has named them.
    pub unsettled: BTreeSet<StoredPath>,
}

impl Totals {
    /// These totals, once the folders of `new` have replaced those of `old`.
    pub fn after(old: &Snapshot, new: &Snapshot) -> Self {
        let mut totals = if old.is_part { old.totals.clone() } else { Self::default() };
        for folder in old.folders.iter().filter(|_| old.is_part) {
            totals.count(folder, old, usize::saturating_sub);
            totals.unsettled.remove(&folder.path);
        }
        for folder in &new.folders {
            totals.count(folder, new, usize::saturating_add);
            totals.unsettled.extend((!folder.is_settled()).then(|| folder.path.clone()));
        }
        totals
    }

    fn count(&mut self, folder: &Folder, snapshot: &Snapshot, apply: fn(usize, usize) -> usize) {
        self.entries = apply(self.entries, folder.entries.count());
        if folder.is_ignored || snapshot.git.is_none() {
            self.untracked = apply(self.untracked, folder.entries.count() + 1);
        }
        for gap in folder.entries.notable().filter_map(|entry| entry.gap()) {
            let count = self.gaps.entry(gap).or_default();
            *count = apply(*count, 1);
        }
    }
}

impl Folder {
    fn is_settled(&self) -> bool {
        self.stamp != UNSURE
            && !self.has_hard_links
            && !self.entries.has_unsure()
            && !self.entries.has_pending()
    }

    fn key(&self) -> Vec<u8> {
        self.path.as_os_str().as_bytes().to_vec()
    }

    fn row(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect(HAS_ROOM)
    }
}

impl Snapshot {
    /// All of it but the folders.
    pub fn head(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect(HAS_ROOM)
    }

    /// Each folder with its key, sorted by key.
    pub fn rows(&self) -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
        self.folders.iter().map(|folder| (folder.key(), folder.row()))
    }

    /// The rows that are not as in `old`, with `None` for those that are gone.
    pub fn rows_since(&self, old: &Self) -> impl Iterator<Item = (Vec<u8>, Option<Vec<u8>>)> {
        let gone = old.folders.iter().filter(|folder| self.folder(&folder.path).is_none());
        let changed = self.folders_since(old).map(|folder| (folder.key(), Some(folder.row())));
        changed.chain(gone.map(|folder| (folder.key(), None)))
    }

    fn folders_since(&self, old: &Self) -> impl Iterator<Item = &Folder> {
        self.folders.iter().filter(|folder| old.folder(&folder.path) != Some(folder))
    }

    /// A snapshot that is still without folders.
    pub fn from_head(head: &[u8], is_part: bool) -> Option<Self> {
        Some(Self { is_part, ..postcard::from_bytes(head).ok()? })
    }

    /// Rows must be added in the order of their keys. Returns whether this one could be read.
    pub fn add_row(&mut self, key: &[u8], row: &[u8]) -> bool {
        let Ok(folder) = postcard::from_bytes(row) else { return false };
        self.folders.push(Folder { path: Path::new(OsStr::from_bytes(key)).into(), ..folder });
        true
    }

    /// The keys of the rows that a part needs, if only these folders may have changed. They are sorted.
    pub fn keys_for<'a>(&self, changed: impl Iterator<Item = &'a Path>) -> Vec<Vec<u8>> {
        let key = |path: &Path| path.as_os_str().as_bytes().to_vec();
        let mut keys = BTreeSet::from([Vec::new()]);
        keys.extend(changed.flat_map(Path::ancestors).map(key));
        keys.extend(self.totals.unsettled.iter().flat_map(|path| path.ancestors()).map(key));
        keys.into_iter().collect()
    }

    /// The folders that this part's folders hold, and that it leaves out.
    pub(super) fn left_out(&self) -> HashSet<PathBuf> {
        let inner = self.notable().filter(|(_, entry)| matches!(entry.kind, Kind::Folder { .. }));
        let inner = inner.map(|(folder, entry)| folder.join(entry.name()));
        inner.filter(|path| self.folder(path).is_none()).collect()
    }

    /// A file with several names may have changed under one that no event has named.
    pub(super) fn has_changed_hard_links(&self, old: &Self) -> bool {
        self.folders_since(old).any(|folder| folder.has_hard_links)
    }

    /// The keeper's generation and the selection's id, if this snapshot stays current for as long
    /// as they stay the same and nothing happens at its watched paths.
    pub fn conditions(&self) -> Option<(u64, u64)> {
        let is_settled = self.totals.unsettled.is_empty()
            && !self.is_empty()
            && !self.has_backlog()
            && self.git_stamps().all(|(_, stamp)| *stamp != UNSURE);
        is_settled.then_some((self.keeper_generation, self.selection))
    }

    fn git_stamps(&self) -> impl Iterator<Item = &(StoredPath, u64)> {
        let of_state = self.git.iter().flat_map(|git| &git.stamps);
        of_state.chain(self.repository.iter().flat_map(|kept| &kept.stamps))
    }

    /// Where an event comes whenever one of this snapshot's stamps changes, but for the folders
    /// that are as in `old`.
    pub fn watched_paths(&self, old: &Self, root: &Path) -> Vec<StoredPath> {
        let absolute = |path: &Path| match path.as_os_str().is_empty() {
            true => root.to_owned(),
            false => root.join(path),
        };
        let (mut paths, mut files) = (BTreeSet::new(), Vec::new());
        for folder in self.folders_since(old) {
            paths.insert(absolute(&folder.path));
            for entry in folder.entries.notable() {
                paths.extend(
                    entry.may_hide_work().then(|| absolute(&folder.path).join(entry.name())),
                );
                let Some(file) = entry.file().filter(|file| file.is_regular()) else { continue };
                files.push((file.standing == Standing::Ignored, &folder.path, entry.name()));
            }
        }
        // A folder's watch hears nothing of a hard link that is made elsewhere, but a file's does.
        files.sort_by_key(|(is_ignored, ..)| *is_ignored);
        let files = files.into_iter().take(MAX_WATCHED_FILES);
        paths.extend(files.map(|(_, folder, name)| absolute(folder).join(name)));

        let of_state = self.git.iter().flat_map(|git| [&*git.git_dir, &*git.common_dir]);
        let git_dirs: Vec<&Path> = of_state.chain(self.kept_git_dir()).collect();
        let is_gits = |path: &&Path| git_dirs.iter().any(|git_dir| path.starts_with(git_dir));
        for (path, _) in self.git_stamps() {
            let folders = path.ancestors().skip(usize::from(!path.is_dir()));
            paths.extend(folders.take_while(is_gits).map(Path::to_owned));
        }
        paths.into_iter().map(Into::into).collect()
    }
}
