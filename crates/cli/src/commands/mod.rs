//! The subcommands, in the order in which the help lists them.

mod inspect;
mod notes;
mod order;
mod permit;
mod recovery;
mod setup;
mod unattended;

use std::process::ExitCode;

use unclobber_base::Env;

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Inspect(inspect::Command),
    #[command(flatten)]
    Permit(permit::Command),
    #[command(flatten)]
    Recovery(recovery::Command),
    #[command(flatten)]
    Notes(notes::Command),
    #[command(flatten)]
    Unattended(unattended::Command),
    Order(order::Args),
}

impl Command {
    pub fn run(self, env: &Env) -> anyhow::Result<ExitCode> {
        if let Some(code) = permit::broker::hand_over(env)? {
            return Ok(code);
        }
        self.run_here(env).map_err(|error| permit::broker::with_advice(error, env))
    }

    fn run_here(self, env: &Env) -> anyhow::Result<ExitCode> {
        match self {
            Self::Setup(command) => command.run(env),
            Self::Inspect(command) => command.run(env),
            Self::Permit(command) => command.run(env),
            Self::Recovery(command) => command.run(env),
            Self::Notes(command) => command.run(env),
            Self::Unattended(command) => command.run(env),
            Self::Order(args) => order::run(args, env),
        }
    }
}
