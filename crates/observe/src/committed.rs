//! Gives a committed file back as it was on disk.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use unclobber_base::file::MAX_TEXT_BYTES;

use crate::git::{self, GitError, run};
use crate::queries::object_name;

/// A committed file, by the folder that holds its commit.
pub struct CommittedFile<'a> {
    pub git_dir: &'a Path,
    pub commit: &'a str,
    pub path: &'a Path,
    /// What it had on disk. git may have changed its line endings, or stored a pointer in its place,
    /// and the size tells which form the worktree had.
    pub size: u64,
}

impl CommittedFile<'_> {
    fn cat_file(&self, form: &str) -> Command {
        // Filters are chosen by the attributes in the worktree.
        let worktree = self.git_dir.parent().filter(|_| self.git_dir.ends_with(".git"));
        let mut git = git::query(worktree.unwrap_or(self.git_dir));
        git.arg("--git-dir").arg(self.git_dir);
        git.args(["cat-file", form]).arg(object_name(self.commit, self.path));
        git
    }

    /// Only a small file is held in memory. If a large one fails, `out` has a part of it.
    pub fn write_to(&self, out: &mut dyn Write) -> Result<(), GitError> {
        let failed = |error: io::Error| GitError::Failed(error.to_string());
        if self.size <= MAX_TEXT_BYTES {
            return out.write_all(&self.read_small()?).map_err(failed);
        }
        let stored = run(&mut self.cat_file("-s"))?;
        let is_as_stored = stored.trim_ascii() == self.size.to_string().as_bytes();
        let mut git = self.cat_file(if is_as_stored { "blob" } else { "--filters" });
        let mut child =
            git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let copied = child.stdout.take().map(|mut content| io::copy(&mut content, out));
        let status = child.wait()?;
        match copied.transpose().map_err(failed)? {
            Some(length) if status.success() && (length == self.size || !is_as_stored) => Ok(()),
            _ => Err(GitError::Failed(format!("it cannot check out {}", self.path.display()))),
        }
    }

    fn read_small(&self) -> Result<Vec<u8>, GitError> {
        let stored = run(&mut self.cat_file("blob"))?;
        if stored.len() as u64 == self.size {
            return Ok(stored);
        }
        let with_crlf = stored.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
        if with_crlf.len() as u64 == self.size {
            return Ok(with_crlf);
        }
        Ok(run(&mut self.cat_file("--filters")).unwrap_or(stored))
    }
}
