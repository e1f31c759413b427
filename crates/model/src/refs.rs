//! Changes to a repository.

use serde::{Deserialize, Serialize};
use unclobber_base::StoredPath;

/// A ref that was created, moved or deleted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RefMove {
    /// The top of the worktree in which the move was seen.
    pub repository: StoredPath,
    /// Such as `HEAD` or `refs/heads/main`.
    pub name: String,
    /// Object ids. `None` where the ref did not exist.
    pub old: Option<String>,
    pub new: Option<String>,
}
