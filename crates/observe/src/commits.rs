//! Questions about what became of commits.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::Repo;
use crate::git::{GitError, as_path, fields, run};

/// More than this many are not told apart.
const MAX_LISTED: &str = "--max-count=1000";

#[derive(PartialEq, Eq, Hash)]
struct Commit {
    id: String,
    tree: String,
    /// The time of writing, the author and the subject, which an amend or a rebase keeps.
    authorship: String,
}

impl Repo {
    fn authored(&self, range: &[&str]) -> Result<Vec<Commit>, GitError> {
        let options = ["rev-list", "--ignore-missing", "--format=%T%n%at %ae %s", MAX_LISTED];
        let output = run(self.query().args(options).args(range).arg("--"))?;
        let output = String::from_utf8_lossy(&output);
        let lines: Vec<_> = output.lines().collect();
        let commit = |[header, tree, authorship]: &[&str; 3]| Commit {
            id: header.trim_start_matches("commit ").into(),
            tree: (*tree).into(),
            authorship: (*authorship).into(),
        };
        Ok(lines.as_chunks().0.iter().map(commit).collect())
    }

    /// How many of the commits under both `tips` and `earlier_tips` are on no ref now, and have not
    /// been rewritten into one that is.
    pub fn abandoned(&self, tips: &[&str], earlier_tips: &[&str]) -> Result<usize, GitError> {
        let refs = ["HEAD", "--branches", "--tags", "--remotes"];
        let unreachable = |tips| self.authored(&[tips, &["--not"][..], &refs].concat());
        let mut commits = unreachable(tips)?;
        if commits.is_empty() {
            return Ok(0);
        }
        let earlier: HashSet<_> = unreachable(earlier_tips)?.into_iter().collect();
        commits.retain(|commit| earlier.contains(commit));
        let local = ["HEAD", "--branches", "--not"];
        let mut rewritten = self.authored(&[&local[..], tips].concat())?;
        // A squash ends in the very same files.
        let mut left =
            commits.iter().filter(|commit| earlier_tips.contains(&&*commit.id)).peekable();
        if left.peek().is_some() && left.all(|tip| rewritten.iter().any(|new| new.tree == tip.tree))
        {
            return Ok(0);
        }
        // An amend may change the subject, so a commit with the same one is matched first.
        for fields in [3, 2] {
            let key = |it: &Commit| it.authorship.splitn(3, ' ').take(fields).collect::<String>();
            commits.retain(|old| {
                let twin = rewritten.iter().position(|new| key(new) == key(old));
                twin.map(|at| rewritten.swap_remove(at)).is_none()
            });
        }
        Ok(commits.len())
    }

    /// The files that differ between two commits.
    pub fn files_between(&self, old: &str, new: &str) -> Result<Vec<PathBuf>, GitError> {
        let options = ["diff-tree", "-r", "-z", "--name-only", "--no-renames"];
        let output = run(self.query().args(options).args([old, new, "--"]))?;
        Ok(fields(&output).map(|path| self.root.join(as_path(path))).collect())
    }
}
