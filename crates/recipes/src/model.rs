//! One unattended question to the agent.

use std::io::{self, Write};
use std::path::Path;
use std::process::Stdio;

use unclobber_base::process;
use unclobber_hosts::headless::{DEFAULT, Task};

use crate::Error;

/// The user's changes to how the model is asked.
#[derive(Default)]
pub struct Model {
    /// Added to the built-in prompt.
    pub instructions: Option<String>,
    /// More arguments for the agent's program.
    pub arguments: Vec<String>,
}

impl Model {
    /// `input` is the material that the task is about.
    pub(crate) fn ask(&self, vault: &Path, task: Task, input: &str) -> Result<(), Error> {
        let prompt = self.instructions.iter().map(String::as_str).chain([task.prompt]);
        let prompt = &prompt.collect::<Vec<_>>().join("\n\n");
        let mut command = DEFAULT.command_for(&Task { prompt, ..task });
        command.args(&self.arguments).current_dir(vault).stderr(Stdio::inherit());
        let output =
            process::stdin(input.as_bytes()).and_then(|input| command.stdin(input).output());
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
