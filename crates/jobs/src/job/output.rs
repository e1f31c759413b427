//! What a step prints. It goes straight to a file, so that it is kept however the run ends.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use unclobber_base::quote;
use unclobber_journal::mask;

use crate::files::{Doing, FileError};

pub(super) struct Output(PathBuf);

impl Output {
    pub fn capture(command: &mut Command, path: PathBuf) -> Result<Self, FileError> {
        let file = OpenOptions::new().append(true).create(true).mode(0o600).open(&path);
        let file = file.doing("create", &path)?;
        command.stdout(file.try_clone().doing("open", &path)?).stderr(file);
        Ok(Self(path))
    }

    /// Copies the file to stderr as it grows, for as long as `work` runs.
    pub fn shown_if<T>(&self, is_shown: bool, work: impl FnOnce() -> T) -> T {
        let Some(Ok(mut file)) = is_shown.then(|| File::open(&self.0)) else { return work() };
        let (working, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                loop {
                    let waited = ended.recv_timeout(Duration::from_millis(100));
                    let copied = io::copy(&mut file, &mut io::stderr());
                    if copied.is_err() || waited != Err(RecvTimeoutError::Timeout) {
                        break;
                    }
                }
            });
            let _working = working;
            work()
        })
    }

    /// Where the output is, and its last line, which mostly names the cause: a spent quota, say.
    pub fn summary(&self) -> Option<String> {
        let (mut file, mut tail) = (File::open(&self.0).ok()?, Vec::new());
        let start = file.metadata().ok()?.len().saturating_sub(4096);
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut tail)).ok()?;
        let tail = String::from_utf8_lossy(&tail);
        let last = mask::credentials(tail.lines().rfind(|line| !line.trim().is_empty())?.trim());
        Some(format!("its output is in {} and ends: {last:.200}", quote::shown(&self.0)))
    }
}
