//! Ways past a block, and the drift guard's work by hand.

mod allow;
mod baseline;
pub mod broker;
pub mod caller;
mod confirm;
mod lock;

use std::process::ExitCode;

use unclobber_base::Env;

#[derive(clap::Subcommand)]
pub enum Command {
    Confirm(confirm::Args),
    Allow(allow::Args),
    Lock(lock::Args),
    Baseline(baseline::Args),
    #[command(name = unclobber_journal::broker::SUBCOMMAND, hide = true)]
    Broker(broker::Args),
}

impl Command {
    pub fn run(self, env: &Env) -> anyhow::Result<ExitCode> {
        match self {
            Self::Confirm(args) => confirm::run(args, env),
            Self::Allow(args) => allow::run(args, env),
            Self::Lock(args) => lock::run(args, env),
            Self::Broker(args) => broker::run(args, env),
            Self::Baseline(args) => baseline::run(args, env),
        }
    }
}
