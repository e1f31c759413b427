//! Plays the host's part: the events of a session, in the order and shape in which they come.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use serde_json::{Value, json};

use crate::{BOUNDARY, DRIFT, HEADING, Outcome, SHRINK, Sandbox, binary};

/// Makes the ids of prompts and calls distinct.
static COUNTER: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone)]
pub struct Session<'a> {
    sandbox: &'a Sandbox,
    pub id: String,
    pub agent: Option<String>,
    pub launch_dir: PathBuf,
    pub cwd: PathBuf,
    pub prompt_id: Option<String>,
    /// Without one, the guards do not count on the host to ask about a write outside.
    pub permission_mode: Option<&'static str>,
    /// Commands run in bubblewrap, and can write only the project's files, not even its `.git`.
    pub is_sandboxed: bool,
}

impl<'a> Session<'a> {
    pub fn start(sandbox: &'a Sandbox, id: &str, launch_dir: &Path) -> Self {
        let session = Self {
            sandbox,
            id: id.into(),
            agent: None,
            launch_dir: launch_dir.into(),
            cwd: launch_dir.into(),
            permission_mode: None,
            prompt_id: None,
            is_sandboxed: false,
        };
        sandbox.write(session.transcript(), "");
        session
            .send(&[SHRINK, DRIFT], "SessionStart", json!({ "source": "startup" }))
            .assert_success();
        session
    }

    pub fn subagent(&self, id: &str) -> Self {
        Self { agent: Some(id.into()), ..self.clone() }
    }

    pub fn transcript(&self) -> PathBuf {
        let name: String = self.id.chars().filter(char::is_ascii_alphanumeric).collect();
        self.sandbox.home.join(format!(".claude/projects/project/{name}.jsonl"))
    }

    /// Sends an event to some guards and returns the strictest answer.
    pub fn send(&self, guards: &[&str], event: &str, mut fields: Value) -> Outcome {
        fields["hook_event_name"] = json!(event);
        fields["session_id"] = json!(self.id);
        fields["transcript_path"] = json!(self.transcript());
        fields["cwd"] = json!(self.cwd);
        fields["prompt_id"] = json!(self.prompt_id);
        fields["permission_mode"] = json!(self.permission_mode);
        if let Some(agent) = &self.agent {
            fields["agent_id"] = json!(agent);
        }
        let ask = |guard: &&str| {
            let mut command = self.sandbox.command(binary(guard));
            Outcome::of(command.env("CLAUDE_PROJECT_DIR", &self.launch_dir), fields.to_string())
        };
        let strictness = |outcome: &Outcome| {
            (outcome.code != 0, !outcome.reason().is_empty(), !outcome.is_silent())
        };
        guards.iter().map(ask).max_by_key(strictness).unwrap()
    }

    /// The three checking guards' verdict on a call. Nothing runs.
    pub fn check(&self, tool: &str, input: Value) -> Outcome {
        self.send(
            &[HEADING, BOUNDARY, SHRINK],
            "PreToolUse",
            json!({ "tool_name": tool, "tool_input": input }),
        )
    }

    /// The checking guards' verdict on a command. Nothing runs.
    pub fn bash(&self, command: &str) -> Outcome {
        self.check("Bash", json!({ "command": command }))
    }

    /// A whole call. Unless it is denied or asked, `act` does the tool's work and returns the text
    /// for the model, or the error. The result is the first answer that is not silent.
    pub fn call(
        &self,
        tool: &str,
        input: Value,
        act: impl FnOnce() -> Result<String, String>,
    ) -> Outcome {
        self.play(tool, input, false, act)
    }

    fn play(
        &self,
        tool: &str,
        input: Value,
        approved: bool,
        act: impl FnOnce() -> Result<String, String>,
    ) -> Outcome {
        let id = format!("toolu_{}", COUNTER.fetch_add(1, Ordering::Relaxed));
        let mut call = json!({ "tool_name": tool, "tool_input": input, "tool_use_id": id });
        let mut answer = self.send(&[HEADING, BOUNDARY, SHRINK, DRIFT], "PreToolUse", call.clone());
        let mut shown = format!("PreToolUse:{tool} hook error: {}", answer.reason());
        if answer.code == 0 && (approved || answer.reason().is_empty()) {
            let started = Instant::now();
            let result = act();
            call["duration_ms"] = json!(started.elapsed().as_millis() as u64);
            let event = if result.is_ok() { "PostToolUse" } else { "PostToolUseFailure" };
            let after = self.send(&[DRIFT], event, call.clone());
            if approved || !after.is_silent() {
                answer = after;
            }
            shown = result.unwrap_or_else(|error| error);
        }
        call["tool_response"] = json!(shown);
        self.send(&[SHRINK], "PostToolBatch", json!({ "tool_calls": [call] })).assert_silent();
        answer
    }

    /// A Bash call that really runs, if the guards let it.
    pub fn run(&self, command: &str) -> Outcome {
        self.play("Bash", json!({ "command": command }), false, || self.execute(command))
    }

    /// The same, with a user who approves when asked. The result is the answer after the call.
    pub fn run_approved(&self, command: &str) -> Outcome {
        self.play("Bash", json!({ "command": command }), true, || self.execute(command))
    }

    /// A Bash call that must pass the guards. The result is what the command itself gave.
    #[track_caller]
    pub fn output_of(&self, command: &str) -> Outcome {
        let mut ran = None;
        let answer = self.call("Bash", json!({ "command": command }), || {
            shown(ran.insert(self.start_shell(command)))
        });
        assert!(answer.reason().is_empty(), "{command}: {answer:#?}");
        ran.unwrap()
    }

    fn execute(&self, script: &str) -> Result<String, String> {
        shown(&self.start_shell(script))
    }

    fn start_shell(&self, script: &str) -> Outcome {
        let mut command =
            if self.is_sandboxed { self.bubblewrap() } else { self.sandbox.command("bash") };
        command.args(["-c", script]).current_dir(&self.cwd);
        Outcome::of(command.env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", &self.id), "")
    }

    fn bubblewrap(&self) -> Command {
        let mut command = self.sandbox.command("bwrap");
        command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
        command.args(["--unshare-pid", "--unshare-net", "--die-with-parent"]);
        let project = &self.launch_dir;
        let (temp, git) = (&self.sandbox.root.join("tmp"), &project.join(".git"));
        for (how, folder) in [("--bind", temp), ("--bind", project), ("--ro-bind-try", git)] {
            command.arg(how).args([folder, folder]);
        }
        command.arg("bash");
        command
    }

    /// A Read of a file's first `limit` lines.
    pub fn read_head(&self, path: impl AsRef<Path>, limit: usize) {
        let path = self.cwd.join(path);
        let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        let numbered =
            text.lines().take(limit).zip(1..).map(|(line, number)| format!("{number}\t{line}\n"));
        let call = json!({ "tool_name": "Read", "tool_input": { "file_path": path }, "tool_response": numbered.collect::<String>() });
        self.send(&[SHRINK], "PostToolBatch", json!({ "tool_calls": [call] })).assert_silent();
    }

    pub fn read(&self, path: impl AsRef<Path>) {
        self.read_head(path, usize::MAX);
    }

    /// A Write call that really writes, if the guards let it.
    pub fn write(&self, path: impl AsRef<Path>, content: &str) -> Outcome {
        let path = self.cwd.join(path);
        self.call("Write", json!({ "file_path": path, "content": content }), || {
            self.sandbox.write(&path, content);
            Ok(format!("The file {} has been updated successfully.", path.display()))
        })
    }

    /// An Edit call that really edits, if the guards let it.
    pub fn edit(&self, path: impl AsRef<Path>, old: &str, new: &str) -> Outcome {
        let path = self.cwd.join(path);
        self.call(
            "Edit",
            json!({ "file_path": path, "old_string": old, "new_string": new }),
            || {
                self.sandbox.write(&path, self.sandbox.read(&path).replacen(old, new, 1));
                Ok(format!("The file {} has been updated successfully.", path.display()))
            },
        )
    }

    /// The user submits a prompt, which later calls are then for.
    pub fn prompt(&mut self, text: &str) -> Outcome {
        self.prompt_id = Some(format!("prompt-{}", COUNTER.fetch_add(1, Ordering::Relaxed)));
        self.send(&[DRIFT], "UserPromptSubmit", json!({ "prompt": text }))
    }

    pub fn end(&self) {
        self.send(&[DRIFT], "SessionEnd", json!({ "reason": "other" })).assert_silent();
    }

    pub fn stop(&self) -> Outcome {
        self.send(&[DRIFT], "Stop", json!({ "stop_hook_active": false, "background_tasks": [] }))
    }
}

/// What the model is told of a command, or its error.
fn shown(outcome: &Outcome) -> Result<String, String> {
    let text = format!("{}{}", outcome.stdout, outcome.stderr);
    if outcome.code == 0 { Ok(text) } else { Err(format!("Exit code {}\n{text}", outcome.code)) }
}
