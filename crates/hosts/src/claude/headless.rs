//! `claude -p`.

use std::process::Command;

use super::Claude;
use crate::headless::{Headless, Task};

impl Headless for Claude {
    fn command_for(&self, &Task { prompt, may_explore, writes }: &Task) -> Command {
        let mut command = Command::new("claude");
        // An opening dash would make the prompt an option.
        let opening = if prompt.starts_with('-') { "\n" } else { "" };
        let tools = if may_explore { "Read,Write,Edit,Glob,Grep" } else { "Read,Write" };
        command.args(["-p", &format!("{opening}{prompt}"), "--no-session-persistence"]);
        command.args(["--strict-mcp-config", "--tools", tools]);
        // The material is not the user's word, so the client itself refuses every other write.
        command.args([
            "--allowedTools",
            &format!("Edit(./{writes})"),
            "--permission-mode",
            "dontAsk",
        ]);
        command
    }

    fn editing_script(&self) -> &'static str {
        "claude -p --permission-mode acceptEdits"
    }
}
