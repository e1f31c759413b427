//! Runs a program that may be broken.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

const MAX_OUTPUT_BYTES: u64 = 16 << 20;

pub struct Finished {
    /// `None` for a process that ran out of time.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
    limit: Duration,
}

impl Finished {
    pub fn summary(&self) -> String {
        match (self.status, self.stderr.lines().next()) {
            (None, _) => format!("no answer within {} seconds", self.limit.as_secs()),
            (Some(status), Some(line)) => format!("{line} ({status})"),
            (Some(status), None) => status.to_string(),
        }
    }
}

/// A nameless file with a program's input. Unlike a pipe, it needs nobody to keep filling it.
pub fn stdin(input: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input).and_then(|()| file.rewind()).map(|()| file)
}

/// Files stand in for pipes, so a broken program can neither fill one nor hold one open. When the
/// time is up, what it started is ended with it.
pub fn finish(command: &mut Command, input: &str, limit: Duration) -> io::Result<Finished> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(stdin(input.as_bytes())?).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let (mut child, started) = (command.process_group(0).spawn()?, Instant::now());
    while child.try_wait()?.is_none() && started.elapsed() < limit {
        std::thread::sleep(Duration::from_millis(1));
    }
    let status = child.try_wait()?;
    if status.is_none() {
        kill_process_group(Pid::from_child(&child), Signal::KILL)?;
        child.wait()?;
    }
    Ok(Finished { status, stdout: text_of(stdout)?, stderr: text_of(stderr)?, limit })
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
