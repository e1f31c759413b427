//! Seeing what the guards did, or would do.

mod explain;
mod log;
mod replay;
pub mod screen;

use std::process::ExitCode;

use unclobber_base::Env;

#[derive(clap::Subcommand)]
pub enum Command {
    Log(log::Args),
    Explain(explain::Args),
    Replay(replay::Args),
}

impl Command {
    pub fn run(self, env: &Env) -> anyhow::Result<ExitCode> {
        match self {
            Self::Log(args) => log::run(args, env),
            Self::Explain(args) => explain::run(args, env),
            Self::Replay(args) => replay::run(args, env),
        }
    }
}
