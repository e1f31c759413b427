//! A command in the background, which no test waits for without a limit.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use tempfile::NamedTempFile;

use crate::eventually;

pub struct Running {
    child: Child,
    stderr: NamedTempFile,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        heed_signals(command);
        let stderr = NamedTempFile::new().unwrap();
        command.process_group(0).stdin(Stdio::null()).stderr(stderr.reopen().unwrap());
        Self { child: command.spawn().unwrap(), stderr }
    }

    pub fn signal(&self, name: &str) {
        let script = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        eventually(|| self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }

    #[track_caller]
    pub fn assert_success(mut self) {
        assert!(self.wait().success(), "{}", self.stderr());
    }

    /// Returns whether it was still running.
    pub fn kill(&mut self) -> bool {
        self.child.kill().unwrap();
        self.wait().code().is_none()
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// A test suite that was started with `&` or `nohup` ignores these, and so would its children.
#[allow(unsafe_code, reason = "the standard library cannot reset a signal for a child")]
fn heed_signals(command: &mut Command) {
    // SAFETY: `signal` is allowed between `fork` and `exec`.
    unsafe {
        command.pre_exec(|| {
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
                libc::signal(signal, libc::SIG_DFL);
            }
            Ok(())
        });
    }
}
