//! Finds and runs a program that may be broken.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use unclobber_base::process::Finished;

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

pub fn finish(command: &mut Command, input: &str) -> io::Result<Finished> {
    unclobber_base::process::finish(command, input, TIME_LIMIT)
}
