//! One entry of the journal.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unclobber_base::path::is_within;
use unclobber_base::{Digest, StoredPath};
use unclobber_model::RefMove;
use unclobber_model::keeping::REPOSITORY_MODE;

use super::{Project, Prompt};
use crate::{Authorship, new_id};

/// Format 1 had no project, prompt, creations or refs, and only a digest for what a call left.
pub const FORMAT: u32 = 2;
const OWN_COMMAND: &str = "unclobber ";

/// All that one call, or one of unclobber's commands, changed.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    pub v: u32,
    pub id: String,
    pub time: Timestamp,
    /// Someone was told this id, so its copies are not evicted to make room.
    pub pinned: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<Project>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// Empty for a command that a person ran.
    pub session: String,
    /// The subagent, if it was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<Prompt>,
    /// The host's id for the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// A tool's name, or one of unclobber's commands.
    pub tool: String,
    /// Masked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    pub files: Vec<PathChange>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refs: Vec<RefMove>,
    /// The ids of the operations that it takes back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reverts: Vec<String>,
    /// It takes them back only at and below these paths, if there are any.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub limited_to: BTreeSet<StoredPath>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PathChange {
    pub path: StoredPath,
    /// `None` where there was nothing.
    pub before: Option<Version>,
    pub after: After,
    /// Where the new content was until this call moved it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<StoredPath>,
    /// Whether `restore ID` brings it back. A call's other changes are only history.
    #[serde(default, skip_serializing_if = "is_false")]
    pub lost: bool,
    /// It may have been someone else's doing.
    #[serde(default, skip_serializing_if = "is_false")]
    pub doubtful: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authorship: Option<Authorship>,
    /// Build output or installed packages, of which only the top is followed.
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_output: bool,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

/// What stood at the path afterwards.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum After {
    Absent,
    Version(Version),
    /// A file or link of which only the digest is known.
    Content(Digest),
    Unknown,
}

/// A file, a link or a folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// As `stat` gives it: the kind of file and its permissions.
    pub mode: u32,
    pub size: u64,
    /// Names the copy, if one was kept. A link's content is its target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// Where git has the content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<Committed>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Committed {
    /// The folder that all the repository's worktrees share.
    pub git_dir: StoredPath,
    pub id: String,
    /// From the top of the worktree.
    pub path: StoredPath,
}

impl Operation {
    /// An operation of this moment under a fresh id, for the caller to fill in.
    pub fn now() -> Self {
        Self { v: FORMAT, id: new_id(), time: Timestamp::now(), ..Self::default() }
    }

    /// A pinned operation of one of unclobber's own commands.
    pub fn of_command(name: &str, files: Vec<PathChange>) -> Self {
        Self {
            pinned: true,
            session: unclobber_hosts::surrounding_session().unwrap_or_default(),
            tool: format!("{OWN_COMMAND}{name}"),
            files,
            ..Self::now()
        }
    }

    /// Which of unclobber's own commands it was, if it was one.
    pub fn own_command(&self) -> Option<&str> {
        self.tool.strip_prefix(OWN_COMMAND)
    }

    /// Its prompt's id. An operation that has no prompt is a step of the timeline by itself.
    pub fn step_id(&self) -> &str {
        self.prompt.as_ref().map_or(&self.id, |prompt| &prompt.id)
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.refs.is_empty()
    }

    /// Whether anything in it is surely its session's doing.
    pub fn is_certain(&self) -> bool {
        !self.refs.is_empty() || self.files.iter().any(|file| !file.doubtful)
    }

    /// Whether a change is among those that these resolved paths ask for. With no paths that is
    /// every change, but for the doubtful ones outside the project: other programs write to the
    /// user's settings and repositories all day.
    pub fn is_asked_for(&self, file: &PathChange, paths: &BTreeSet<PathBuf>) -> bool {
        let is_inside = || self.project.as_ref().is_some_and(|it| file.path.starts_with(&it.root));
        if paths.is_empty() { !file.doubtful || is_inside() } else { is_within(&file.path, paths) }
    }

    /// With only the changes that are asked for. Paths do not ask for refs.
    pub fn limited(mut self, paths: &BTreeSet<PathBuf>) -> Self {
        let mut files = std::mem::take(&mut self.files);
        files.retain(|file| self.is_asked_for(file, paths));
        self.refs.retain(|_| paths.is_empty());
        Self { files, ..self }
    }

    /// What `restore` brings back: the files that were lost, or else all that were replaced.
    pub fn restorable(&self) -> impl Iterator<Item = &PathChange> {
        let any_lost = self.files.iter().any(|file| file.lost);
        self.files.iter().filter(move |file| {
            if any_lost {
                file.lost
            } else {
                file.before.is_some()
                    && !file.is_output
                    && self.is_asked_for(file, &BTreeSet::new())
            }
        })
    }

    /// Rewrites the paths inside the project for the place where its folder is now.
    pub(super) fn relocate(&mut self, root: &Path) {
        let Some(project) = self.project.as_mut().filter(|project| *project.root != *root) else {
            return;
        };
        let old_root = std::mem::replace(&mut project.root, root.into());
        let relocate = |path: &mut StoredPath| {
            if let Ok(inside) = path.strip_prefix(&old_root) {
                *path = StoredPath(root.iter().chain(inside).collect());
            }
        };
        self.refs.iter_mut().for_each(|moved| relocate(&mut moved.repository));
        let mut limits = Vec::from_iter(std::mem::take(&mut self.limited_to));
        limits.iter_mut().for_each(relocate);
        self.limited_to.extend(limits);
        for file in &mut self.files {
            relocate(&mut file.path);
            file.from.iter_mut().for_each(relocate);
            let after = match &mut file.after {
                After::Version(version) => Some(version),
                _ => None,
            };
            let versions = file.before.iter_mut().chain(after);
            versions
                .filter_map(|version| version.commit.as_mut())
                .for_each(|commit| relocate(&mut commit.git_dir));
        }
    }
}

impl PathChange {
    pub fn new(path: &Path, before: Option<Version>, after: After) -> Self {
        Self {
            path: path.into(),
            before,
            after,
            from: None,
            lost: false,
            doubtful: false,
            authorship: None,
            is_output: false,
        }
    }

    /// A change that `restore` takes back.
    pub fn lost(path: &Path, before: Option<Version>, after: After) -> Self {
        Self { lost: true, ..Self::new(path, before, after) }
    }

    /// Whether it is of a git folder as a whole.
    pub fn is_of_a_repository(&self) -> bool {
        self.versions().any(|version| version.mode == REPOSITORY_MODE)
    }

    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        self.before.iter().chain(self.after.version())
    }
}

impl After {
    pub fn version(&self) -> Option<&Version> {
        match self {
            Self::Version(version) => Some(version),
            Self::Absent | Self::Content(_) | Self::Unknown => None,
        }
    }

    pub fn digest(&self) -> Option<Digest> {
        match self {
            Self::Version(version) => version.digest,
            Self::Content(digest) => Some(*digest),
            Self::Absent | Self::Unknown => None,
        }
    }
}

impl From<Option<Version>> for After {
    fn from(version: Option<Version>) -> Self {
        version.map_or(Self::Absent, Self::Version)
    }
}

impl Version {
    const KIND: u32 = 0o170_000;

    pub fn folder(permissions: u32) -> Self {
        Self { mode: permissions | 0o040_000, size: 0, digest: None, commit: None }
    }

    /// Whether both are files, or both links, that are known to hold the same.
    pub fn has_content_of(&self, other: &Self) -> bool {
        self.digest.is_some()
            && self.digest == other.digest
            && self.mode & Self::KIND == other.mode & Self::KIND
    }

    pub fn is_file(&self) -> bool {
        self.mode & Self::KIND == 0o100_000
    }

    pub fn is_folder(&self) -> bool {
        self.mode & Self::KIND == 0o040_000
    }

    pub fn is_link(&self) -> bool {
        self.mode & Self::KIND == 0o120_000
    }
}
