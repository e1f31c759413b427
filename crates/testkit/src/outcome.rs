//! What a process said.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;

/// A process that hangs fails its test, rather than stopping the suite.
const LIMIT: Duration = Duration::from_secs(600);

#[derive(Debug, Default, Clone)]
pub struct Outcome {
    /// -1 for a process that a signal ended.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command, stdin: impl AsRef<[u8]>) -> Self {
        let stdin = stdin.as_ref().to_vec();
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let (id, (sender, ended)) = (child.id(), mpsc::channel());
        thread::spawn(move || pipe.write_all(&stdin));
        thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
        let output = ended.recv_timeout(LIMIT).unwrap_or_else(|_| {
            let _ = Command::new("sh").arg("-c").arg(format!("kill {id}")).status();
            panic!("{command:?} did not end within {LIMIT:?}")
        });
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// For `predicates` on the exit code and the streams.
    pub fn assert(&self) -> Assert {
        let status = std::os::unix::process::ExitStatusExt::from_raw(self.code << 8);
        std::process::Output {
            status,
            stdout: self.stdout.clone().into(),
            stderr: self.stderr.clone().into(),
        }
        .assert()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_default()
    }

    pub fn is_silent(&self) -> bool {
        self.code == 0 && self.stdout.is_empty() && self.stderr.is_empty()
    }

    /// What the model is told.
    pub fn reason(&self) -> String {
        let json = self.json();
        let reason = json["hookSpecificOutput"]["permissionDecisionReason"]
            .as_str()
            .or(json["reason"].as_str());
        reason.unwrap_or_default().to_owned()
    }

    /// The first command in backticks in the reason that starts with these words.
    #[track_caller]
    pub fn advice(&self, start: &str) -> String {
        let reason = self.reason();
        let found = reason.split('`').find(|part| part.starts_with(start));
        found.unwrap_or_else(|| panic!("no `{start}` in {self:#?}")).to_owned()
    }

    #[track_caller]
    pub fn assert_success(&self) -> &Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        assert!(self.is_silent(), "{self:#?}");
    }

    #[track_caller]
    pub fn assert_denied(&self, rule: &str) -> &Self {
        self.assert_answer(
            2,
            &self.json()["hookSpecificOutput"]["permissionDecision"],
            "deny",
            rule,
        )
    }

    #[track_caller]
    pub fn assert_asked(&self, rule: &str) -> &Self {
        self.assert_answer(0, &self.json()["hookSpecificOutput"]["permissionDecision"], "ask", rule)
    }

    #[track_caller]
    pub fn assert_notice(&self, rule: &str) -> &Self {
        self.assert_answer(2, &self.json()["decision"], "block", rule)
    }

    /// The user gets one line with this text in it, and the agent hears nothing.
    #[track_caller]
    pub fn assert_receipt(&self, text: &str) -> &Self {
        let json = self.json();
        let line = json["systemMessage"].as_str().unwrap_or_default();
        let is_for_the_user_alone =
            self.code == 0 && json.as_object().is_some_and(|it| it.len() == 1);
        assert!(is_for_the_user_alone && line.contains(text) && !line.contains('\n'), "{self:#?}");
        self
    }

    /// Asserts that the text is in one of the streams.
    #[track_caller]
    pub fn assert_says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in {self:#?}"
        );
        self
    }

    #[track_caller]
    fn assert_answer(&self, code: i32, decision: &Value, expected: &str, rule: &str) -> &Self {
        assert!(
            self.code == code && decision == expected,
            "expected {expected} by {rule}: {self:#?}"
        );
        assert!(self.reason().contains(&format!("[{rule}]")), "expected rule {rule}: {self:#?}");
        assert!(self.json()["systemMessage"].is_string(), "the user is not told: {self:#?}");
        self
    }
}
