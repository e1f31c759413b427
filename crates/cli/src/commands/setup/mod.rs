//! Installing and configuring.

mod completions;

use std::process::ExitCode;

use unclobber_base::Env;

#[derive(clap::Subcommand)]
pub enum Command {
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, env: &Env) -> anyhow::Result<ExitCode> {
        match self {
            Self::Completions(args) => completions::run(args, env),
        }
    }
}
