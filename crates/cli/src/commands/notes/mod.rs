//! Safe writes to notes.

use std::process::ExitCode;

use unclobber_base::Env;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _: &Env) -> anyhow::Result<ExitCode> {
        match self {}
    }
}
