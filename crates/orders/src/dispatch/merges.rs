//! Finds a run's commits on the user's own branches. Worktrees share their branches, so an agent can
//! move one without touching anything outside its worktree, and the comparison sees no drift.

use unclobber_observe::{GitError, Repo, run};

/// The local branches from before a run.
pub(super) struct Branches(Vec<String>);

impl Branches {
    /// All but the one that this worktree is on.
    pub fn beside(worktree: &Repo) -> Result<Self, GitError> {
        let format = "--format=%(if)%(HEAD)%(then)%(else)%(refname:lstrip=2)%(end)";
        lines(worktree, &["for-each-ref", format, "refs/heads"]).map(Self)
    }

    /// Those that now hold a commit which was made in the worktree.
    pub fn holding_work_of(&self, worktree: &Repo) -> Result<Vec<String>, GitError> {
        let made = ["reflog", "--grep-reflog=^commit", "--format=--contains=%H"];
        let conditions = lines(worktree, &made)?;
        if conditions.is_empty() {
            return Ok(Vec::new());
        }
        let mut query = vec!["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"];
        query.extend(conditions.iter().map(String::as_str));
        let mut holding = lines(worktree, &query)?;
        holding.retain(|branch| self.0.contains(branch));
        Ok(holding)
    }
}

fn lines(repo: &Repo, args: &[&str]) -> Result<Vec<String>, GitError> {
    let output = run(repo.git().args(["-c", "log.showSignature=false"]).args(args))?;
    Ok(String::from_utf8_lossy(&output).split_whitespace().map(String::from).collect())
}
