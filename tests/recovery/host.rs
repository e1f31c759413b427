//! A host that sends one event at a time, and may kill the guard that answers it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};
use unclobber_testkit::{DRIFT, Outcome, Sandbox, binary, opaque};

pub struct Host<'a> {
    pub sandbox: &'a Sandbox,
    pub id: String,
    pub home: PathBuf,
}

/// The fields of a Bash call that runs a script which no guard can read.
pub fn script_call(sandbox: &Sandbox, id: &str, script: &str) -> Value {
    let input = json!({ "command": opaque(sandbox, script) });
    json!({ "tool_name": "Bash", "tool_input": input, "tool_use_id": id })
}

impl<'a> Host<'a> {
    pub fn new(sandbox: &'a Sandbox, id: &str, home: &Path) -> Self {
        Self { sandbox, id: id.into(), home: home.into() }
    }

    /// `None` if the guard was still at work when `kill_after` returned, and so got SIGKILL.
    pub fn send_to(
        &self,
        guard: &str,
        event: &str,
        fields: &Value,
        kill_after: Option<impl FnOnce()>,
    ) -> Option<Outcome> {
        let transcript = self.sandbox.write(self.sandbox.root.join(&self.id), "");
        let mut payload = match event {
            "SessionStart" => json!({ "source": "startup" }),
            "PostToolBatch" => json!({ "tool_calls": [fields] }),
            "Stop" => json!({ "stop_hook_active": false, "background_tasks": [] }),
            _ => fields.clone(),
        };
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(self.id);
        payload["transcript_path"] = json!(transcript);
        payload["cwd"] = json!(self.home);
        let mut command = self.sandbox.command(binary(guard));
        command.env("CLAUDE_PROJECT_DIR", &self.home);
        let Some(wait) = kill_after else {
            return Some(Outcome::of(&mut command, payload.to_string()));
        };
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
        wait();
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        Some(Outcome {
            code: output.status.code()?,
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        })
    }

    /// Sends an event to the drift guard, and lets it finish.
    pub fn send(&self, event: &str, fields: &Value) -> Outcome {
        self.send_to(DRIFT, event, fields, None::<fn()>).unwrap()
    }

    /// Runs a call's command, and notes how long it took.
    pub fn execute(&self, call: &mut Value) {
        let started = Instant::now();
        self.sandbox.sh_in(&self.home, call["tool_input"]["command"].as_str().unwrap());
        call["duration_ms"] = json!(started.elapsed().as_millis() as u64);
    }

    /// The drift guard's answers before and after a script.
    pub fn run(&self, script: &str) -> [Outcome; 2] {
        let mut call = script_call(self.sandbox, "call", script);
        let before = self.send("PreToolUse", &call);
        self.execute(&mut call);
        [before, self.send("PostToolUse", &call)]
    }
}
