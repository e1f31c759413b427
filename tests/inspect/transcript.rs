//! Writes transcripts in the shape of `payloads/transcripts`. No file that they name exists.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use serde_json::{Value, json};
use unclobber_testkit::{Outcome, Sandbox};

pub struct Transcript {
    pub sandbox: Sandbox,
    pub cwd: PathBuf,
    /// The subagent that is at work, whose results have no details.
    pub agent: Cell<Option<&'static str>>,
    lines: RefCell<Vec<Value>>,
}

impl Transcript {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        Self { cwd: sandbox.project.clone(), sandbox, agent: None.into(), lines: vec![].into() }
    }

    pub fn line(&self, mut line: Value) {
        let mut lines = self.lines.borrow_mut();
        line["timestamp"] = json!(format!("2100-01-01T00:00:00.{:06}Z", lines.len()));
        (line["sessionId"], line["agentId"]) = (json!("s"), json!(self.agent.get()));
        line["cwd"] = json!(self.cwd);
        lines.push(line);
    }

    pub fn attach(&self, attachment: Value) {
        self.line(json!({ "type": "attachment", "attachment": attachment }));
    }

    pub fn issue(&self, tool: &str, input: Value) -> String {
        let id = format!("toolu_{}", self.lines.borrow().len());
        let block = json!({ "type": "tool_use", "id": id, "name": tool, "input": input });
        self.line(json!({ "type": "assistant", "message": { "content": [block] } }));
        id
    }

    pub fn answer(&self, id: &str, text: Result<&str, &str>, details: Value) {
        let (is_error, text) = (text.is_err(), text.unwrap_or_else(|error| error));
        let block = json!({ "type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error });
        let details = self.agent.get().is_none().then_some(details);
        self.line(
            json!({ "type": "user", "message": { "content": [block] }, "toolUseResult": details }),
        );
    }

    /// A Read that showed `content`, of a file with `more` lines beyond it.
    pub fn read_part(&self, name: &str, content: &str, more: usize) {
        let (path, count) = (self.cwd.join(name), content.split('\n').count());
        let numbered: Vec<_> =
            content.split('\n').zip(1..).map(|(line, at)| format!("{at}\t{line}")).collect();
        let file = json!({ "filePath": path, "content": content, "startLine": 1, "numLines": count, "totalLines": count + more });
        let id =
            self.issue("Read", json!({ "file_path": path, "limit": (more > 0).then_some(count) }));
        self.answer(&id, Ok(&numbered.join("\n")), json!({ "file": file }));
    }

    pub fn read(&self, name: &str, content: &str) {
        self.read_part(name, content, 0);
    }

    pub fn create(&self, name: &str, new: &str) {
        let id = self.issue("Write", json!({ "file_path": self.cwd.join(name), "content": new }));
        self.answer(&id, Ok("File created successfully"), json!({ "originalFile": null }));
    }

    pub fn write_with(&self, name: &str, new: &str, details: Value) {
        let id = self.issue("Write", json!({ "file_path": self.cwd.join(name), "content": new }));
        self.answer(&id, Ok("The file has been updated successfully."), details);
    }

    pub fn write(&self, name: &str, old: &str, new: &str) {
        self.write_with(name, new, json!({ "originalFile": old }));
    }

    pub fn edit(&self, name: &str, original: Option<&str>, old: &str, new: &str) {
        let input =
            json!({ "file_path": self.cwd.join(name), "old_string": old, "new_string": new });
        let (id, details) = (self.issue("Edit", input), json!({ "originalFile": original }));
        self.answer(&id, Ok("The file has been updated successfully."), details);
    }

    pub fn bash(&self, command: &str) {
        self.answer(&self.issue("Bash", json!({ "command": command })), Ok(""), json!({}));
    }

    /// Writes the files where the host keeps them, and returns the main one.
    pub fn save(&self, name: &str) -> PathBuf {
        let (lines, folder) = (self.lines.borrow(), self.sandbox.home.join(".claude/projects/p"));
        let of = |is_main| -> String {
            let own = lines.iter().filter(|line| line["agentId"].is_null() == is_main);
            own.map(|line| format!("{line}\n")).collect()
        };
        self.sandbox.write(folder.join(name).join("subagents/agent-a.jsonl"), of(false));
        self.sandbox.write(folder.join(format!("{name}.jsonl")), of(true))
    }

    pub fn replay(&self, args: &[&str]) -> Outcome {
        self.save("s");
        self.sandbox.unclobber(&[&["replay"], args].concat())
    }

    /// For each call that did not simply pass: its rules, or `?` and the cause.
    pub fn verdicts(&self) -> Vec<String> {
        let report = self.replay(&["--json", "--unjudged"]).json();
        let lists = ["objections", "unjudged_calls"].map(|list| report[list].as_array().unwrap());
        let mut calls: Vec<_> = lists.into_iter().flatten().collect();
        calls.sort_by_key(|call| call["call"].as_str().unwrap()[6..].parse::<usize>().unwrap());
        let verdict = |call: &Value| match call["findings"].as_array() {
            Some(all) => {
                Vec::from_iter(all.iter().map(|it| it["rule"].as_str().unwrap())).join("+")
            }
            None => format!("?{}", call["cause"].as_str().unwrap()),
        };
        calls.into_iter().map(verdict).collect()
    }
}
