//! Claude Code's transcripts.

use std::fmt::Write;

use serde_json::{Value, json};
use unclobber_testkit::Sandbox;

use super::text;
use crate::groups::bash::BUILT_IN;
use crate::table::MEGABYTE;

/// Sessions of a megabyte each, where the host keeps them.
pub fn write(sandbox: &Sandbox, megabytes: usize) {
    for session in 0..megabytes {
        let mut transcript = Transcript { sandbox, session, lines: 0, text: String::new() };
        while transcript.text.len() < MEGABYTE {
            transcript.turn();
        }
        let name = format!(".claude/projects/project/{session:036}.jsonl");
        sandbox.write(sandbox.home.join(name), transcript.text);
    }
}

struct Transcript<'a> {
    sandbox: &'a Sandbox,
    session: usize,
    lines: usize,
    text: String,
}

impl Transcript<'_> {
    /// A prompt, a Read, an Edit, a Write and three commands.
    fn turn(&mut self) {
        let seed = self.session * MEGABYTE + self.lines;
        let path = self.sandbox.path(format!("src/file{}.rs", self.lines));
        self.line("user", json!(text::note(seed, 200)), Value::Null);
        self.line(
            "assistant",
            json!([{ "type": "text", "text": text::note(seed, 600) }]),
            Value::Null,
        );

        let original = text::source(seed, 3000);
        let numbered: String =
            original.lines().zip(1..).map(|(l, n)| format!("{n}\t{l}\n")).collect();
        let count = original.lines().count();
        let file = json!({ "filePath": path, "content": original, "numLines": count, "startLine": 1, "totalLines": count });
        self.call(
            "Read",
            json!({ "file_path": path }),
            &numbered,
            json!({ "type": "text", "file": file }),
        );

        let (old, new) = (original.lines().next().unwrap(), "    let first = 1;");
        self.call(
            "Edit",
            json!({ "file_path": path, "old_string": old, "new_string": new }),
            "The file has been updated.",
            json!({ "filePath": path, "oldString": old, "newString": new, "originalFile": original }),
        );

        let edited = original.replacen(old, new, 1);
        let content = format!("{edited}{}", text::source(seed + 1, 300));
        self.call(
            "Write",
            json!({ "file_path": path, "content": content }),
            "The file has been updated.",
            json!({ "type": "update", "filePath": path, "content": content, "originalFile": edited }),
        );

        for _ in 0..3 {
            let (command, stdout) =
                (BUILT_IN[self.lines / 2 % BUILT_IN.len()], text::source(seed, 600));
            self.call(
                "Bash",
                json!({ "command": command }),
                &stdout,
                json!({ "stdout": stdout, "stderr": "" }),
            );
        }
    }

    fn call(&mut self, tool: &str, input: Value, shown: &str, details: Value) {
        let id = format!("toolu_{:012}{:012}", self.session, self.lines);
        let call = json!([{ "type": "tool_use", "id": id, "name": tool, "input": input }]);
        self.line("assistant", call, Value::Null);
        self.line(
            "user",
            json!([{ "type": "tool_result", "tool_use_id": id, "content": shown }]),
            details,
        );
    }

    fn line(&mut self, role: &str, content: Value, details: Value) {
        let uuid = |line: usize| format!("{:018}{line:018}", self.session);
        let mut line = json!({
            "parentUuid": self.lines.checked_sub(1).map(uuid),
            "isSidechain": false,
            "type": role,
            "message": { "role": role, "content": content },
            "uuid": uuid(self.lines),
            "timestamp": "2026-01-02T10:00:00.000Z",
            "cwd": self.sandbox.project,
            "sessionId": format!("{:036}", self.session),
        });
        if !details.is_null() {
            line["toolUseResult"] = details;
        }
        writeln!(self.text, "{line}").unwrap();
        self.lines += 1;
    }
}
