//! Putting versions back: every path is checked, what is there is saved, and only then is anything
//! written.

mod apply;
mod databases;
mod steps;
mod upstreams;

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use unclobber_base::Digest;
use unclobber_engine::keeping::RepositoryPlan;
use unclobber_journal::history::{After, Operation, PathChange, Version};
use unclobber_model::RefMove;

use crate::{Contents, Found};

pub struct Plan<'a> {
    pub contents: Contents<'a>,
    /// A folder comes before what it holds.
    pub steps: BTreeMap<PathBuf, Step>,
    /// Each from where the ref is now to where it is to go.
    pub refs: Vec<RefMove>,
    /// Git folders that get back what they lost. No history is taken from one.
    pub repositories: Vec<RepositoryPlan>,
    /// What stops the whole plan, each with the reason.
    pub conflicts: BTreeMap<Subject, String>,
    /// What cannot be brought back.
    pub missing: BTreeMap<Subject, String>,
    /// What is left as it is on purpose.
    pub left: BTreeMap<Subject, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Path(PathBuf),
    Ref { repository: PathBuf, name: String },
}

pub struct Step {
    pub found: Option<Found>,
    pub wanted: Wanted,
}

pub enum Wanted {
    Nothing,
    /// Without a mode where no operation has it.
    Folder(Option<u32>),
    /// A file or a link.
    Content(Version, Source),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// A copy or a commit.
    Saved,
    /// git never stored the form that the worktree had, such as mixed line endings.
    Normalized,
    /// It has later changes in it, and is not stored yet.
    Merged,
    /// The content is in place, and only the mode changes.
    InPlace,
    /// It is renamed from this path, and so needs no copy however large it is.
    Moved(PathBuf),
}

/// One path, and what it should hold.
#[derive(Clone)]
pub(crate) struct Goal {
    pub path: PathBuf,
    /// `None` removes what is there.
    pub version: Option<Version>,
    pub expected: Expected,
    pub is_merged: bool,
}

/// What may be replaced without `--force`.
#[derive(Clone, Copy)]
pub(crate) enum Expected {
    Nothing,
    Content(Digest),
    UnchangedSince(Timestamp),
    Anything,
}

impl Goal {
    pub fn new(path: impl Into<PathBuf>, version: Option<Version>, expected: Expected) -> Self {
        Self { path: path.into(), version, expected, is_merged: false }
    }
}

impl Expected {
    /// What an operation says was left at a path.
    pub fn after(file: &PathChange, operation: &Operation) -> Self {
        match (&file.after, file.after.digest()) {
            (After::Absent, _) => Self::Nothing,
            (_, Some(digest)) => Self::Content(digest),
            (_, None) => Self::UnchangedSince(operation.time),
        }
    }

    pub fn admits(self, found: &Found) -> bool {
        match self {
            Self::Nothing => false,
            Self::Content(digest) => found.digest == Some(digest),
            Self::UnchangedSince(time) => i128::from(found.changed_at) <= time.as_nanosecond(),
            Self::Anything => true,
        }
    }
}

impl Plan<'_> {
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.refs.is_empty() && self.repositories.is_empty()
    }
}

impl Wanted {
    pub fn version(&self) -> Option<Version> {
        match self {
            Self::Nothing => None,
            Self::Folder(mode) => Some(Version::folder(mode.unwrap_or(0o755))),
            Self::Content(version, _) => Some(version.clone()),
        }
    }
}

impl Step {
    fn is_done(&self) -> bool {
        match (&self.wanted, &self.found) {
            (Wanted::Nothing, None) => true,
            (Wanted::Folder(mode), Some(found)) => {
                found.is_folder() && mode.is_none_or(|mode| mode == found.mode)
            }
            // A link's permissions mean nothing, and cannot be set everywhere.
            (Wanted::Content(version, Source::InPlace), Some(found)) => {
                version.is_link() || found.mode == version.mode
            }
            _ => false,
        }
    }

    fn removes_folder(&self) -> bool {
        self.finds_folder() && !matches!(self.wanted, Wanted::Folder(_))
    }

    pub fn finds_folder(&self) -> bool {
        self.found.is_some_and(|found| found.is_folder())
    }
}
