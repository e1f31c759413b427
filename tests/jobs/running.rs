//! A command in the background, which no test waits for without a limit.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};

use crate::machine::eventually;

pub struct Running {
    child: Child,
    stderr: PathBuf,
}

impl Running {
    pub fn start(command: &mut Command, stderr: PathBuf) -> Self {
        heed_signals(command);
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null());
        Self { child: command.stderr(File::create(&stderr).unwrap()).spawn().unwrap(), stderr }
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

    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.wait();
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
