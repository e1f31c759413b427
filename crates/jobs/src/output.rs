//! What an unattended command prints. It goes straight to a file, so that it is kept however the run ends.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use unclobber_base::{file, quote};
use unclobber_journal::mask;

use crate::files::{Doing, FileError};

/// Far more than anyone is shown, since a cut may remove what marks the rest as a credential.
const MASKED_BYTES: u64 = 256 << 10;

/// The file that takes it.
pub struct Output(pub PathBuf);

impl Output {
    pub fn capture(&self, command: &mut Command) -> Result<(), FileError> {
        let path = &self.0;
        path.parent().map_or(Ok(()), file::create_private_dir).doing("create", path)?;
        let file = OpenOptions::new().append(true).create(true).mode(0o600).open(path);
        let file = file.doing("create", path)?;
        command.stdout(file.try_clone().doing("open", path)?).stderr(file);
        Ok(())
    }

    /// Copies the file to stderr as it grows, for as long as `work` runs.
    pub(crate) fn shown_if<T>(&self, is_shown: bool, work: impl FnOnce() -> T) -> T {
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

    /// The end of the output, without credentials. `None` if there is none.
    pub fn tail(&self) -> Option<String> {
        let bytes = file::read_tail(&self.0, MASKED_BYTES).ok()?;
        let text = mask::credentials(&String::from_utf8_lossy(&bytes));
        (!text.trim().is_empty()).then_some(text)
    }

    /// Where the output is, and its last line, which mostly names the cause: a spent quota, say.
    pub(crate) fn summary(&self) -> Option<String> {
        let tail = self.tail()?;
        let last = tail.trim_end().lines().next_back()?.trim();
        Some(format!("its output is in {} and ends: {last:.200}", quote::shown(&self.0)))
    }
}
