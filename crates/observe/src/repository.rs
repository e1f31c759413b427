//! Finding repositories and their worktrees without starting git.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use unclobber_base::{file, path::resolve};

/// Starts the name of each branch that unclobber makes for a run.
pub const RUN_BRANCHES: &str = "unclobber/";

/// One worktree of a repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repo {
    pub root: PathBuf,
    /// This worktree's own HEAD and index.
    pub git_dir: PathBuf,
    /// The content filters that git is kept from running.
    pub(crate) disabled_filters: Vec<String>,
}

/// The path that a one-line file of git's holds, relative to `base`.
fn pointer(file: &Path, prefix: &[u8], base: &Path) -> Option<PathBuf> {
    let line = file::read(file).ok()?;
    Some(resolve(&base.join(OsStr::from_bytes(line.strip_prefix(prefix)?.trim_ascii()))))
}

impl Repo {
    /// The worktree whose top is exactly this resolved folder.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_dir = if fs::metadata(&dot_git).ok()?.is_dir() {
            dot_git
        } else {
            pointer(&dot_git, b"gitdir:", root)?
        };
        git_dir.join("HEAD").exists().then(|| Self {
            root: root.to_owned(),
            git_dir,
            disabled_filters: Vec::new(),
        })
    }

    /// The nearest worktree that holds this resolved path, which need not exist.
    pub fn around(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// Where the objects and refs are, which all worktrees share.
    pub fn common_dir(&self) -> PathBuf {
        pointer(&self.git_dir.join("commondir"), b"", &self.git_dir)
            .unwrap_or_else(|| self.git_dir.clone())
    }

    /// The repository's first worktree, or where a bare one keeps its worktrees.
    pub fn main_checkout(&self) -> PathBuf {
        match self.common_dir() {
            common if common == self.git_dir => self.root.clone(),
            common if common.ends_with(".git") => common.parent().unwrap_or(&common).to_owned(),
            bare => bare,
        }
    }

    /// Whether this is the place of a linked worktree's own HEAD and index, even if they are gone.
    pub fn is_linked_git_dir(git_dir: &Path) -> bool {
        !git_dir.ends_with(".git") && git_dir.parent().is_some_and(|it| it.ends_with("worktrees"))
    }

    pub fn linked_worktrees(&self) -> Vec<PathBuf> {
        let entries =
            fs::read_dir(self.common_dir().join("worktrees")).into_iter().flatten().flatten();
        let dot_gits =
            entries.filter_map(|entry| pointer(&entry.path().join("gitdir"), b"", &entry.path()));
        dot_gits.filter_map(|dot_git| Some(dot_git.parent()?.to_owned())).collect()
    }

    /// A path below the top, as git spells it.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }
}
