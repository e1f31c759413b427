//! Asks bash whether a script parses.

use std::io::Write;
use std::process::{Command, Stdio};

/// How many times the check of one call starts a shell.
pub const MAX_CHECKS: usize = 80;

/// The line at which bash finds fault, or 0. Its message is not passed on, since it quotes the script.
pub fn error_line(script: &[u8]) -> Option<usize> {
    let mut bash = Command::new("bash");
    bash.args(["--norc", "--noprofile", "-O", "extglob", "-n"])
        .env_remove("BASH_ENV")
        .env_remove("ENV")
        .env("LC_ALL", "C");
    let mut child =
        bash.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().ok()?;
    let mut input = child.stdin.take()?;
    let output = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(script));
        child.wait_with_output().ok()
    })?;
    let said = String::from_utf8_lossy(&output.stderr);
    let line = said.split("line ").nth(1).and_then(|rest| rest.split(':').next()?.parse().ok());
    (!output.status.success()).then(|| line.unwrap_or(0))
}
