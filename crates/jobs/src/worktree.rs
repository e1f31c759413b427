//! A fresh worktree for one run, whose branch is left for the user to merge.

use std::path::{Path, PathBuf};

use unclobber_base::{Env, file, quote};
use unclobber_observe::{GitError, RUN_BRANCHES, Repo, run};

use crate::files::{Doing, FileError};
use crate::today;

#[derive(Debug, thiserror::Error)]
pub enum WorktreeError {
    #[error("{} is not in a git repository, so it can have no worktree", quote::shown(.0))]
    NoRepository(PathBuf),
    #[error("cannot make a worktree from the last commit: {0}")]
    Git(#[from] GitError),
    #[error(transparent)]
    File(#[from] FileError),
}

pub struct Worktree {
    pub root: PathBuf,
    /// The counterpart of the folder that the run was started in.
    pub folder: PathBuf,
    pub branch: String,
    pub origin: Repo,
    /// The commit that the branch began at.
    pub start: Vec<u8>,
}

/// Where a run's work is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Work {
    None,
    OnBranch,
    InWorktree,
}

impl Worktree {
    /// Checks out HEAD on a new branch. The worktree holds work, so it goes among the user's data:
    /// temp folders are emptied, and the guards let nothing write to their own state.
    pub fn create(env: &Env, folder: &Path) -> Result<Self, WorktreeError> {
        let origin =
            Repo::around(folder).ok_or_else(|| WorktreeError::NoRepository(folder.to_owned()))?;
        let name = format!("{}-{}", today(), unclobber_journal::new_id());
        // A parent of its own, or parallel runs would be each other's watched siblings.
        let parent = env.worktrees_dir().join(&name);
        let root = parent.join(origin.root.file_name().unwrap_or("repository".as_ref()));
        let branch = format!("{RUN_BRANCHES}{name}");
        let start = run(origin.git().args(["rev-parse", "--verify", "HEAD^{commit}"]))?;
        file::create_private_dir(&parent).doing("create", &parent)?;
        run(origin.git().args(["worktree", "add", "-q", "-b", &branch]).arg(&root).arg("HEAD"))?;
        let folder = root.join(origin.relative(folder)).components().collect::<PathBuf>();
        std::fs::create_dir_all(&folder).doing("create", &folder)?;
        Ok(Self { root, folder, branch, origin, start })
    }

    /// Removes the worktree and the branch, as far as they hold no work.
    pub fn clear_up(&self) -> Work {
        if !self.remove_if_committed() {
            return Work::InWorktree;
        }
        let git = |args: &[&str]| run(self.origin.git().args(args));
        let is_empty =
            git(&["rev-parse", "--verify", &self.branch]).is_ok_and(|tip| tip == self.start);
        if is_empty && git(&["branch", "-D", &self.branch]).is_ok() {
            Work::None
        } else {
            Work::OnBranch
        }
    }

    /// Removes the worktree, though not its branch, if the branch holds all that is in it.
    fn remove_if_committed(&self) -> bool {
        let Some(repo) = Repo::at(&self.root) else { return false };
        let ask = |args: &[&str]| run(repo.git().args(args)).ok();
        let is_on_branch = ask(&["branch", "--show-current"])
            .is_some_and(|current| current.trim_ascii() == self.branch.as_bytes());
        // git itself would remove ignored files, which may be the very output of the run.
        let is_clean = ask(&["status", "--porcelain", "--ignored", "--untracked-files=normal"])
            .is_some_and(|changes| changes.is_empty());
        let remove = || run(self.origin.git().args(["worktree", "remove"]).arg(&self.root)).is_ok();
        let is_removed = is_on_branch && is_clean && remove();
        if is_removed {
            let _ = self.root.parent().map(std::fs::remove_dir);
        }
        is_removed
    }
}
