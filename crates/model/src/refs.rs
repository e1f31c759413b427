//! Changes to a repository.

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
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// An object id.
    Object(String),
    /// The full name of the branch that HEAD is on.
    Branch(String),
    Index(Index),
}

impl Target {
    pub fn object(&self) -> Option<&str> {
        match self {
            Self::Object(id) => Some(id),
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
