//! Plays a harmless call and an accident to a guard, as the host would send them.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use unclobber_base::path::resolve;
use unclobber_base::process::Finished;
use unclobber_hosts::Subject;
use unclobber_hosts::setup::process::{TIME_LIMIT, finish, search_path};
use unclobber_hosts::setup::{BOUNDARY, HEADING, SHRINK, Setup};
use unclobber_model::{Answer, Caller, Decision, Phase};

/// A command that no guard objects to beforehand, and that the drift guard must measure.
const SCRIPT: &str = "python3 script.py";
const ADD_HEADING: &str = "printf '\\n## Log\\n\\nsecond\\n' >> ~/vault/Daily.md";

pub enum Verdict {
    Caught { accident: &'static str, message: String },
    Faulty(String),
}

/// A throwaway home, laid out like the one in the recorded payloads.
pub struct Stage<'a> {
    _dir: TempDir,
    home: PathBuf,
    host: &'a dyn Setup,
    command: &'a str,
    program: &'a Path,
}

impl<'a> Stage<'a> {
    pub fn new(host: &'a dyn Setup, command: &'a str, program: &'a Path) -> anyhow::Result<Self> {
        let dir = tempfile::Builder::new().prefix("unclobber-doctor-").tempdir()?;
        let stage = Self { home: resolve(dir.path()), _dir: dir, host, command, program };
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
        let harmless = self.send(Phase::BeforeCall, SCRIPT)?;
        if !harmless.status.is_some_and(|status| status.success()) || !harmless.stdout.is_empty() {
            let fault = format!("failed on a harmless call: {}", harmless.summary());
            return Ok(Verdict::Faulty(fault));
        }
        let (accident, rule, command) = match guard {
            HEADING => ("a second `## Log` in a note", "[duplicate-heading]", ADD_HEADING),
            SHRINK => ("3 lines written over 30", "[shrink]", "seq 3 > notes.md"),
            BOUNDARY => ("a write outside the project", "[outside]", "echo hello > ~/outside.md"),
            _ => {
                fs::write(self.home.join("sibling/stray.txt"), "written by a script\n")?;
                ("a script's write into another repository", "[drift]", SCRIPT)
            }
        };
        let phase = if command == SCRIPT { Phase::AfterCall } else { Phase::BeforeCall };
        let reply = self.send(phase, command)?;
        Ok(match self.objection(&reply, phase, rule) {
            Some(message) => {
                // The entry that the message points to goes with the throwaway log.
                let message = message.split(" (unclobber log ").next().unwrap_or_default();
                let message = message.replace(&*self.home.to_string_lossy(), "~");
                Verdict::Caught { accident, message }
            }
            None => Verdict::Faulty(format!("missed {accident}: {}", reply.summary())),
        })
    }

    /// The message for the user, if the reply names the rule and has the very form in which this
    /// host is told of an objection.
    fn objection(&self, reply: &Finished, phase: Phase, rule: &str) -> Option<String> {
        let model = Answer {
            decision: Decision::Block,
            reason: "REASON".into(),
            message: "MESSAGE".into(),
        };
        let model =
            self.host.encode(&model, Subject { phase, caller: &Caller::default(), call: None });
        let (expected, actual) = (leaves(&model.stdout), leaves(&reply.stdout));
        let mut message = None;
        for (expected, actual) in expected.iter().zip(&actual) {
            match expected.as_str() {
                Some("MESSAGE") => message = actual.as_str().filter(|text| text.contains(rule)),
                Some("REASON") => {}
                _ if expected == actual => {}
                _ => return None,
            }
        }
        let has_status = reply.status?.code() == Some(model.exit_code.into());
        message.filter(|_| has_status && expected.len() == actual.len()).map(Into::into)
    }

    /// Sends the host's recorded payload, with this command in it.
    fn send(&self, phase: Phase, command: &str) -> anyhow::Result<Finished> {
        fn adapt(value: &mut Value, command: &str) {
            for (key, field) in value.as_object_mut().into_iter().flatten() {
                match &**key {
                    "command" => *field = command.into(),
                    // The recorded one is shorter than this run may take on a busy machine.
                    "duration_ms" => *field = (TIME_LIMIT.as_secs() * 1000).into(),
                    // Where a host would ask the user about a write outside, the guard does not deny it.
                    "permission_mode" => *field = Value::Null,
                    _ => adapt(field, command),
                }
            }
        }
        let recorded = self.host.sample_call()[usize::from(phase == Phase::AfterCall)];
        let home = serde_json::to_string(&self.home)?;
        let mut payload =
            serde_json::from_str(&recorded.replace("/home/user", home.trim_matches('"')))?;
        adapt(&mut payload, command);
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
            .current_dir(project);
        command
    }
}

/// The keys and plain values of the JSON objects in a reply, in order.
fn leaves(stdout: &str) -> Vec<Value> {
    fn of(value: Value) -> Vec<Value> {
        let Value::Object(members) = value else { return vec![value] };
        members
            .into_iter()
            .flat_map(|(key, value)| [vec![key.into()], of(value)].concat())
            .collect()
    }
    stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).flat_map(of).collect()
}
