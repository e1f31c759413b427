//! A folder's entries, kept in memory as they are stored.
//!
//! Unpacking and repacking every entry of a large repository would cost as much as a third of
//! checking them. So they are decoded in passing, by whichever thread looks at the folder.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};
use unclobber_model::keeping::Gap;

use super::FileState;
use super::stamp::UNSURE;
use crate::{Standing, regenerable};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Entry<'a> {
    #[serde(with = "serde_bytes")]
    pub name: &'a [u8],
    #[serde(with = "postcard::fixint::le")]
    pub stamp: u64,
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    File(FileState),
    Folder {
        mode: u32,
    },
    /// It has a snapshot of its own.
    Repository,
    /// Build output and the like, listed only so that it does not look new each time.
    Skipped,
    /// A folder that is not entered, although something in it could be missed.
    Uncovered(Gap),
}

impl<'a> Entry<'a> {
    pub fn name(&self) -> &'a OsStr {
        OsStr::from_bytes(self.name)
    }

    pub fn file(&self) -> Option<FileState> {
        match self.kind {
            Kind::File(file) => Some(file),
            _ => None,
        }
    }

    pub fn gap(&self) -> Option<Gap> {
        match self.kind {
            Kind::Uncovered(gap) => Some(gap),
            _ => self.file()?.gap,
        }
    }

    /// Whether a copy is due, and has not been tried yet or was left for later.
    pub fn is_pending(&self) -> bool {
        self.file().is_some_and(|file| match file.gap {
            Some(gap) => gap == Gap::Pending,
            None => !file.is_copied && file.standing != Standing::Committed,
        })
    }

    /// Whether it is a folder that is not entered, and whose name people use too.
    pub fn may_hide_work(&self) -> bool {
        self.kind == Kind::Skipped && regenerable::is_shared_name(self.name)
    }

    /// One of which git stores only a part does not count, since it has a copy or needs one.
    fn is_committed_file(&self) -> bool {
        self.file().is_some_and(|it| {
            it.standing == Standing::Committed && !it.is_copied && it.gap.is_none()
        })
    }
}

/// Sorted by name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entries {
    #[serde(with = "serde_bytes")]
    packed: Vec<u8>,
    count: usize,
    are_all_committed: bool,
    has_unsure: bool,
    has_pending: bool,
}

impl Entries {
    pub fn new(entries: &[Entry]) -> Self {
        let add = |packed, entry| postcard::to_extend(entry, packed).expect("a vector has room");
        let is_unsure =
            |entry: &Entry| matches!(entry.kind, Kind::File(_)) && entry.stamp == UNSURE;
        Self {
            packed: entries.iter().fold(Vec::new(), add),
            count: entries.len(),
            are_all_committed: entries.iter().all(Entry::is_committed_file),
            has_unsure: entries.iter().any(is_unsure),
            has_pending: entries.iter().any(Entry::is_pending),
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether a file may have changed although its entry has not.
    pub fn has_unsure(&self) -> bool {
        self.has_unsure
    }

    pub fn has_pending(&self) -> bool {
        self.has_pending
    }

    pub fn iter(&self) -> impl Iterator<Item = Entry<'_>> {
        unpack(&self.packed)
    }

    /// All but the committed files.
    pub fn notable(&self) -> impl Iterator<Item = Entry<'_>> {
        let packed = if self.are_all_committed { &[][..] } else { &self.packed };
        unpack(packed).filter(|entry| !entry.is_committed_file())
    }

    pub fn by_name(&self) -> ByName<'_> {
        ByName(self.iter().collect())
    }
}

fn unpack(mut packed: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    std::iter::from_fn(move || {
        let entry;
        (entry, packed) = postcard::take_from_bytes(packed).ok()?;
        Some(entry)
    })
}

#[derive(Default)]
pub struct ByName<'a>(Vec<Entry<'a>>);

impl<'a> ByName<'a> {
    pub fn get(&self, name: &[u8]) -> Option<&Entry<'a>> {
        self.0.binary_search_by(|entry| entry.name.cmp(name)).ok().map(|at| &self.0[at])
    }
}
