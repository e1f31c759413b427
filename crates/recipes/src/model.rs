//! One unattended question to Claude Code.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::Error;

/// The user's changes to how the model is asked.
#[derive(Default)]
pub struct Model {
    /// Added to the built-in prompt.
    pub instructions: Option<String>,
    /// More arguments for `claude`.
    pub arguments: Vec<String>,
}

pub(crate) struct Task<'a> {
    pub prompt: &'a str,
    /// Material for the model, which gets it on stdin.
    pub input: &'a str,
    pub tools: &'a str,
    /// The only files that it may write, as a pattern from the vault's top.
    pub writes: &'a str,
}

impl Model {
    pub(crate) fn ask(&self, vault: &Path, task: &Task) -> Result<(), Error> {
        let prompt = self.instructions.iter().map(String::as_str).chain([task.prompt]);
        let mut command = Command::new("claude");
        // An opening dash would make the prompt an option.
        let prompt = prompt.collect::<Vec<_>>().join("\n\n");
        command.arg("-p").arg(if prompt.starts_with('-') { format!("\n{prompt}") } else { prompt });
        // The session is not saved, or the next run would distil it too.
        command.args(["--no-session-persistence", "--strict-mcp-config", "--tools", task.tools]);
        // The material is not the user's word, so the client itself refuses every other write.
        command.args(["--allowedTools", &format!("Edit(./{})", task.writes)]);
        command.args(["--permission-mode", "dontAsk"]).args(&self.arguments).current_dir(vault);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(Error::NoModel)?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut pipe| pipe.write_all(task.input.as_bytes())));
            child.wait_with_output()
        });
        let output = output.map_err(Error::NoModel)?;
        io::stdout().write_all(&output.stdout).map_err(Error::NoModel)?;
        if output.status.success() {
            return Ok(());
        }
        // A spent quota, for one, is told in the last line.
        let said = String::from_utf8_lossy(&output.stdout);
        let said = said.trim().lines().next_back().unwrap_or("see the step's output").to_owned();
        Err(Error::Model { status: output.status, said })
    }
}
