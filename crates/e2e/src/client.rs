//! Starts the client and plays the user's part.

use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use unclobber_testkit::Sandbox;

use crate::{Mock, Run, Step, npm, serve};

const DEADLINE: Duration = Duration::from_secs(240);

fn program() -> PathBuf {
    npm::modules("@anthropic-ai/claude-code").join(".bin/claude")
}

/// The pinned client in the sandbox with no model, for subcommands such as `plugin validate`.
pub fn claude(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.command(program());
    command.envs(environment(sandbox));
    command
}

pub(crate) fn environment(sandbox: &Sandbox) -> Vec<(String, String)> {
    let inside = sandbox.command("sh");
    let path =
        inside.get_envs().find_map(|(name, value)| value.filter(|_| name == "PATH")).unwrap();
    let path = format!("{}:{}", program().parent().unwrap().display(), path.display());
    let vars = [
        ("PATH", &*path),
        ("SHELL", "/bin/bash"),
        ("LANG", "C.UTF-8"),
        ("CLAUDE_CODE_TMPDIR", &sandbox.root.join("tmp").display().to_string()),
        ("ANTHROPIC_API_KEY", "not-a-key"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
    ];
    vars.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

/// A headless session in `acceptEdits` mode.
pub struct Client<'a> {
    sandbox: &'a Sandbox,
    launch_dir: PathBuf,
    prompt: String,
    allowed: Vec<String>,
    args: Vec<OsString>,
}

impl<'a> Client<'a> {
    /// The client alone. Its own permissions let the file tools and Bash do nearly anything, so
    /// whatever stops a call is a hook.
    pub fn new(sandbox: &'a Sandbox) -> Self {
        Self {
            sandbox,
            launch_dir: sandbox.project.clone(),
            prompt: "Do the work.".into(),
            allowed: ["Bash", "Read", "Edit", "Write", "NotebookEdit"].map(Into::into).into(),
            args: Vec::new(),
        }
    }

    /// The client after `unclobber install`.
    pub fn guarded(sandbox: &'a Sandbox) -> Self {
        sandbox.unclobber(&["install"]).assert_success();
        Self::new(sandbox)
    }

    pub fn launch_in(self, folder: &Path) -> Self {
        Self { launch_dir: folder.into(), ..self }
    }

    /// The user's first message.
    pub fn prompt(self, text: &str) -> Self {
        Self { prompt: text.into(), ..self }
    }

    /// Adds a permission rule, such as `mcp__vault__*`.
    pub fn allow(mut self, rule: &str) -> Self {
        self.allowed.push(rule.into());
        self
    }

    /// Leaves Bash to the permissions in the settings files, as on a user's machine.
    pub fn without_bash_permission(mut self) -> Self {
        self.allowed.retain(|rule| rule != "Bash");
        self
    }

    /// A user who approves whatever is asked. Otherwise the client refuses every ask.
    pub fn approving(self) -> Self {
        self.args(["--permission-prompt-tool", "stdio"])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Plays the whole script, and panics if the client fails or leaves part of it unplayed.
    #[track_caller]
    pub fn run<'s>(&self, steps: impl IntoIterator<Item = Step<'s>>) -> Run {
        let mut stderr = tempfile::tempfile().unwrap();
        let ((events, status), run) = serve(steps, |mock| {
            let mut child = self.command(mock).stderr(stderr.try_clone().unwrap()).spawn().unwrap();
            let events =
                within_deadline(Pid::from_child(&child), || self.converse(&mut child, mock));
            (events, child.wait().unwrap())
        });
        stderr.rewind().unwrap();
        assert!(
            status.success() && run.unplayed == 0,
            "the client ended ({status}) with {} steps unplayed\n{}\n{:#?}\nlast event: {:#?}",
            run.unplayed,
            std::io::read_to_string(stderr).unwrap(),
            run.calls,
            events.last(),
        );
        Run { events, ..run }
    }

    fn command(&self, mock: &Mock) -> Command {
        let mut command = self.sandbox.command(program());
        command
            .envs(mock.environment(self.sandbox))
            .current_dir(&self.launch_dir)
            .args(["-p", "--verbose", "--include-hook-events", "--permission-mode", "acceptEdits"])
            .args(["--input-format", "stream-json", "--output-format", "stream-json"])
            .args(["--allowedTools", &self.allowed.join(",")])
            .args(&self.args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .process_group(0);
        command
    }

    fn converse(&self, child: &mut Child, mock: &Mock) -> Vec<Value> {
        let mut stdin = child.stdin.take();
        // Closing its input ends the session. A client that has died shows in its exit status.
        let mut send = |message: Option<Value>| match (&mut stdin, message) {
            (Some(pipe), Some(message)) => drop(writeln!(pipe, "{message}")),
            _ => stdin = None,
        };
        send(Some(user_message(self.prompt.clone())));
        let mut events = Vec::new();
        for line in BufReader::new(child.stdout.take().unwrap()).lines() {
            let event: Value = serde_json::from_str(&line.unwrap()).unwrap();
            match event["type"].as_str() {
                Some("result") => send(mock.next_prompt().map(user_message)),
                Some("control_request") => send(Some(approval(&event))),
                _ => {}
            }
            events.push(event);
        }
        events
    }
}

/// Does the work, and kills the process group if that takes too long.
pub fn within_deadline<T>(group: Pid, work: impl FnOnce() -> T) -> T {
    let (working, finished) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if finished.recv_timeout(DEADLINE) == Err(RecvTimeoutError::Timeout) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    });
    let result = work();
    drop(working);
    result
}

fn user_message(text: String) -> Value {
    json!({ "type": "user", "message": { "role": "user", "content": text } })
}

fn approval(question: &Value) -> Value {
    let answer = json!({ "behavior": "allow", "updatedInput": question["request"]["input"] });
    json!({
        "type": "control_response",
        "response": { "subtype": "success", "request_id": question["request_id"], "response": answer },
    })
}
