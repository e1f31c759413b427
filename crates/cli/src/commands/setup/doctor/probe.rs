//! Plays a harmless call and an accident to a guard, as the host would send them.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use unclobber_base::path::resolve;

use super::process::{Reply, TIME_LIMIT, finish};
use crate::commands::setup::host::hooks::{BOUNDARY, HEADING, SHRINK};
use crate::commands::setup::install::search_path;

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
            unclobber_observe::run(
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
        // Where a host would ask the user about a write outside, the guard does not deny it.
        payload["permission_mode"] = Value::Null;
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
