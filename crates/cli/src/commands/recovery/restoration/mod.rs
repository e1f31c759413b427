//! Putting saved versions back: every path is checked, what is there is saved, and only then is
//! anything written.

mod apply;
mod entry;
mod plan;
mod report;

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use unclobber_base::Digest;
use unclobber_journal::history::{After, Operation, PathChange, Version};

use super::State;
use entry::Found;
pub use entry::kind;

/// One path, and what it should hold.
pub struct Goal {
    pub path: PathBuf,
    /// `None` removes what is there.
    pub version: Option<Version>,
    pub expected: Expected,
}

/// What may be replaced without `--force`.
#[derive(Clone, Copy)]
pub enum Expected {
    Nothing,
    Content(Digest),
    UnchangedSince(Timestamp),
    Anything,
}

impl Expected {
    /// What a record says was left at a path.
    pub fn after(file: &PathChange, record: &Operation) -> Self {
        match (&file.after, file.after.digest()) {
            (After::Absent, _) => Self::Nothing,
            (_, Some(digest)) => Self::Content(digest),
            (_, None) => Self::UnchangedSince(record.time),
        }
    }

    fn admits(self, found: &Found) -> bool {
        match self {
            Self::Nothing => false,
            Self::Content(digest) => found.digest == Some(digest),
            Self::UnchangedSince(time) => i128::from(found.changed_at) <= time.as_nanosecond(),
            Self::Anything => true,
        }
    }
}

enum Wanted {
    Nothing,
    /// Without a mode where no record has it.
    Folder(Option<u32>),
    /// A file or a link.
    Content(Content),
}

struct Content {
    version: Version,
    digest: Digest,
    /// git never stored the form that the worktree had, such as mixed line endings.
    is_normalized: bool,
    /// Held from the check to the write, as far as memory allows.
    bytes: Option<Vec<u8>>,
}

struct Step {
    found: Option<Found>,
    wanted: Wanted,
}

pub struct Restoration<'a> {
    state: &'a State,
    /// The record that the versions come from.
    source: &'a Operation,
    /// A folder comes before what it holds.
    steps: BTreeMap<PathBuf, Step>,
    /// Paths that stop the whole restoration, each with the reason.
    conflicts: BTreeMap<PathBuf, &'static str>,
    /// Paths that are left out, each with the reason.
    missing: BTreeMap<PathBuf, String>,
}

impl Step {
    fn is_done(&self) -> bool {
        match (&self.wanted, &self.found) {
            (Wanted::Nothing, None) => true,
            (Wanted::Folder(_), Some(found)) => found.is_folder(),
            (Wanted::Content(content), Some(found)) => {
                let mode = content.version.mode;
                // A link's permissions mean nothing, and cannot be set everywhere.
                let is_link = kind(mode).is_symlink() && kind(found.mode).is_symlink();
                found.digest == Some(content.digest) && (is_link || found.mode == mode)
            }
            _ => false,
        }
    }

    fn finds_folder(&self) -> bool {
        self.found.is_some_and(|found| found.is_folder())
    }
}

impl Content {
    fn read(&self, state: &State) -> anyhow::Result<std::borrow::Cow<'_, [u8]>> {
        Ok(match &self.bytes {
            Some(bytes) => bytes.into(),
            None => state.archive.content(&self.version)?.into(),
        })
    }
}
