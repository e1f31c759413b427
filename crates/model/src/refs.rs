//! Changes to a repository.

use std::path::Path;

use serde::{Deserialize, Serialize};
use unclobber_base::StoredPath;

/// A ref that was created, moved or deleted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RefMove {
    /// The top of the worktree in which the move was seen.
    pub repository: StoredPath,
    /// A full name such as `refs/heads/main`, or one of the constants below.
    pub name: String,
    /// `None` where the ref did not exist.
    pub old: Option<Target>,
    pub new: Option<Target>,
}

impl RefMove {
    /// It has no old target where the repository was created, and no new one where it was deleted.
    pub const HEAD: &str = "HEAD";
    /// Each stash entry that came or went is a move of its own, from or to nothing.
    pub const STASH: &str = "refs/stash";
    pub const INDEX: &str = "index";
    /// The files in git's folder that exist while a merge, a rebase or the like is unfinished.
    pub const UNFINISHED: [&str; 5] = [
        "MERGE_HEAD",
        "CHERRY_PICK_HEAD",
        "REVERT_HEAD",
        "rebase-merge/orig-head",
        "rebase-apply/orig-head",
    ];

    pub fn is_branch_or_head(&self) -> bool {
        self.name == Self::HEAD || self.name.starts_with("refs/heads/")
    }

    /// The moves between two lists of stash ids, each oldest first. Entries go from the top down and
    /// come from the bottom up, so that the heights hold whichever way the moves are played.
    pub fn of_stashes(repository: &Path, old: &[String], new: &[String]) -> Vec<Self> {
        let only_in = |these: &[String], those: &[String]| -> Vec<_> {
            let missing = these.iter().enumerate().filter(|(_, id)| !those.contains(id));
            missing.map(|(height, id)| Some(Target::Stash { id: id.clone(), height })).collect()
        };
        let dropped = only_in(old, new).into_iter().rev().map(|entry| (entry, None));
        let added = only_in(new, old).into_iter().map(|entry| (None, entry));
        let moved =
            |(old, new)| Self { repository: repository.into(), name: Self::STASH.into(), old, new };
        dropped.chain(added).map(moved).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// An object id.
    Object(String),
    /// The full name of the branch that HEAD is on.
    Branch(String),
    /// A stash entry, with the number of older entries under it.
    Stash {
        id: String,
        height: usize,
    },
    Index(Index),
}

impl Target {
    pub fn object(&self) -> Option<&str> {
        match self {
            Self::Object(id) | Self::Stash { id, .. } => Some(id),
            Self::Branch(_) | Self::Index(_) => None,
        }
    }
}

/// git's index, as its difference from a commit. A tree's id would be shorter, but making the tree
/// would write to the repository.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Index {
    /// `None` before the first commit.
    pub commit: Option<String>,
    /// Sorted.
    pub staged: Vec<IndexEntry>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct IndexEntry {
    /// From the top of the worktree.
    pub path: StoredPath,
    /// 0, or 1 to 3 for the sides of a conflict.
    pub stage: u8,
    /// 0 where the index lacks the path.
    pub mode: u32,
    pub id: String,
}
