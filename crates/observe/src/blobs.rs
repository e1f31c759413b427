//! Reads committed files one at a time, through one git process for all of them.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use crate::{GitError, Repo};

pub struct Blobs {
    git: Child,
    answers: BufReader<ChildStdout>,
}

impl Repo {
    pub fn blobs(&self) -> Result<Blobs, GitError> {
        let mut git = self.query();
        git.args(["cat-file", "--batch=%(objecttype) %(objectsize)"]);
        let mut git =
            git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = git.stdout.take().ok_or_else(|| io::Error::other("git has no output"))?;
        Ok(Blobs { git, answers: BufReader::new(answers) })
    }
}

impl Blobs {
    /// A file as git stores it, given from the top of the worktree. An empty revision is the index.
    /// `None` where it has no such file, or one of more than `limit` bytes.
    pub fn get(&mut self, revision: &str, file: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
        let file = file.as_os_str().as_encoded_bytes();
        // Names go one a line.
        let Some(questions) = self.git.stdin.as_mut().filter(|_| !file.contains(&b'\n')) else {
            return Ok(None);
        };
        questions.write_all(&[revision.as_bytes(), b":", file, b"\n"].concat())?;
        let mut header = Vec::new();
        if self.answers.read_until(b'\n', &mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let header = String::from_utf8_lossy(&header);
        let found = header.trim_end().split_once(' ');
        let Some((kind, Ok(size))) = found.map(|(kind, size)| (kind, size.parse::<u64>())) else {
            return Ok(None);
        };
        let (mut body, mut content) = ((&mut self.answers).take(size + 1), Vec::new());
        if kind != "blob" || size > limit {
            return io::copy(&mut body, &mut io::sink()).map(|_| None);
        }
        body.read_to_end(&mut content)?;
        content.pop();
        Ok(Some(content))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // Waiting closes its input, at which it ends.
        let _ = self.git.wait();
    }
}
