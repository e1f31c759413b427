//! Plays a harmless call and an accident to a guard, as the host would send them.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use unclobber_base::path::resolve;

use crate::commands::setup::host::hooks::{BOUNDARY, HEADING, SHRINK};
use crate::commands::setup::install::search_path;

const TIME_LIMIT: Duration = Duration::from_secs(20);

macro_rules! recorded {
    ($name:literal) => {
        include_str!(concat!("../../../../../../payloads/", $name, ".json"))
    };
}

pub enum Verdict {
    Caught { accident: &'static str, message: String },
    Faulty(String),
}

/// A throwaway home, laid out like the one in the recorded payloads.
pub struct Stage<'a> {
    _dir: TempDir,
    home: PathBuf,
    command: &'a str,
    program: &'a Path,
}

impl<'a> Stage<'a> {
    pub fn new(command: &'a str, program: &'a Path) -> anyhow::Result<Self> {
        let dir = tempfile::Builder::new().prefix("unclobber-doctor-").tempdir()?;
        let stage = Self { home: resolve(dir.path()), _dir: dir, command, program };
        for folder in ["project", "sibling", "vault/.obsidian"] {
            fs::create_dir_all(stage.home.join(folder))?;
        }
        for repository in ["project", "sibling"] {
            unclobber_repo::run(
                stage.process("git").args(["init", "-q"]).arg(stage.home.join(repository)),
            )?;
        }
        let notes: String = (1..=30).map(|number| format!("line {number}\n")).collect();
        fs::write(stage.home.join("project/notes.md"), notes)?;
        fs::write(stage.home.join("vault/Daily.md"), "# Daily\n\n## Log\n\nfirst\n")?;
        Ok(stage)
    }

    pub fn prove(&self, guard: &str) -> anyhow::Result<Verdict> {
        let harmless = self.send(recorded!("pre-bash-ok"))?;
        if !harmless.status.is_some_and(|status| status.success()) {
            return Ok(Verdict::Faulty(format!(
                "failed on a harmless call: {}",
                harmless.summary()
            )));
        }
        let (accident, payload) = match guard {
            HEADING => ("a second `## Log` in a note", recorded!("pre-mcp-update-note")),
            SHRINK => ("3 lines written over 30", recorded!("pre-write-overwrite")),
            BOUNDARY => ("a write outside the project", recorded!("pre-write-tilde-outside")),
            _ => {
                fs::write(self.home.join("sibling/stray.txt"), "written by a script\n")?;
                ("a script's write into another repository", recorded!("post-bash-ok"))
            }
        };
        let reply = self.send(payload)?;
        let answer: Value = serde_json::from_str(&reply.stdout).unwrap_or_default();
        Ok(
            match (reply.status.and_then(|status| status.code()), answer["systemMessage"].as_str())
            {
                (Some(2), Some(message)) => {
                    // The entry that the message points to goes with the throwaway log.
                    let message = message.split(" (unclobber log ").next().unwrap_or(message);
                    let message = message.replace(&*self.home.to_string_lossy(), "~");
                    Verdict::Caught { accident, message }
                }
                _ => Verdict::Faulty(format!("missed {accident}: {}", reply.summary())),
            },
        )
    }

    fn send(&self, recorded: &str) -> anyhow::Result<Reply> {
        let home = serde_json::to_string(&self.home)?;
        let payload = recorded.replace("/home/user", home.trim_matches('"'));
        let mut payload: Value = serde_json::from_str(&payload)?;
        // The drift guard does not look at what a provably read-only command changed.
        if let Some(command) = payload["tool_input"].get_mut("command") {
            *command = "python3 script.py".into();
        }
        // The recorded duration is shorter than this run may take on a busy machine.
        if let Some(duration) = payload.get_mut("duration_ms") {
            *duration = (TIME_LIMIT.as_secs() * 1000).into();
        }
        Ok(finish(self.process("/bin/sh").args(["-c", self.command]), &payload.to_string())?)
    }

    /// Nothing of the user's configuration or state is read, and no heartbeat of theirs is touched.
    fn process(&self, program: impl AsRef<OsStr>) -> Command {
        let folders = self.program.parent().map(Path::to_owned).into_iter().chain(search_path());
        let project = self.home.join("project");
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", std::env::join_paths(folders).unwrap_or_default())
            .env("HOME", &self.home)
            .env("OBSIDIAN_VAULT_PATH", self.home.join("vault"))
            .env("CLAUDE_PROJECT_DIR", &project)
            .current_dir(project);
        command
    }
}

/// The version number in what a program prints for `--version`.
pub fn version_of(program: &Path) -> Option<String> {
    let reply = finish(Command::new(program).arg("--version"), "").ok()?;
    let is_version =
        |word: &&str| word.contains('.') && word.starts_with(|c: char| c.is_ascii_digit());
    reply.status.filter(ExitStatus::success)?;
    reply.stdout.split_whitespace().find(is_version).map(Into::into)
}

struct Reply {
    /// `None` for a process that ran out of time.
    status: Option<ExitStatus>,
    stdout: String,
    stderr: String,
}

impl Reply {
    fn summary(&self) -> String {
        match (self.status, self.stderr.lines().next()) {
            (None, _) => format!("no answer within {} seconds", TIME_LIMIT.as_secs()),
            (Some(status), Some(line)) => format!("{line} ({status})"),
            (Some(status), None) => status.to_string(),
        }
    }
}

/// Files stand in for pipes, so a broken program can neither fill one nor hold one open.
fn finish(command: &mut Command, input: &str) -> io::Result<Reply> {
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
