//! Finds and runs a program that may be broken.

use std::fs;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

pub const TIME_LIMIT: Duration = Duration::from_secs(20);

/// The absolute folders of PATH.
pub fn search_path() -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().filter(|folder| folder.is_absolute())
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    search_path().map(|folder| folder.join(name)).find(|program| program.is_file())
}

/// The version number in what a program prints for `--version`.
pub fn version_of(program: &Path) -> Option<String> {
    let reply = finish(Command::new(program).arg("--version"), "").ok()?;
    let is_version =
        |word: &&str| word.contains('.') && word.starts_with(|c: char| c.is_ascii_digit());
    reply.status.filter(ExitStatus::success)?;
    reply.stdout.split_whitespace().find(is_version).map(Into::into)
}

pub struct Reply {
    /// `None` for a process that ran out of time.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

impl Reply {
    pub fn summary(&self) -> String {
        match (self.status, self.stderr.lines().next()) {
            (None, _) => format!("no answer within {} seconds", TIME_LIMIT.as_secs()),
            (Some(status), Some(line)) => format!("{line} ({status})"),
            (Some(status), None) => status.to_string(),
        }
    }
}

/// Files stand in for pipes, so a broken program can neither fill one nor hold one open.
pub fn finish(command: &mut Command, input: &str) -> io::Result<Reply> {
    let (mut stdin, stdout, stderr) =
        (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut child =
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let started = Instant::now();
    while child.try_wait()?.is_none() && started.elapsed() < TIME_LIMIT {
        std::thread::sleep(Duration::from_millis(1));
    }
    let status = child.try_wait()?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    let text = |mut file: fs::File| {
        file.rewind().and_then(|()| io::read_to_string(file)).unwrap_or_default()
    };
    Ok(Reply { status, stdout: text(stdout), stderr: text(stderr) })
}
