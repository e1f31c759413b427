//! Runs that nobody watches.

mod job;
mod recipe;
mod run;
mod transcripts;
mod unseen;

use std::io::{self, Write};
use std::process::ExitCode;

use unclobber_base::{Env, quote};
use unclobber_jobs::watchdog;

pub use self::run::NOT_STARTED;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Job(job::Args),
    Recipe(recipe::Args),
    Unseen(unseen::Args),
    Transcripts(transcripts::Args),
    /// Started by `run` and `job run`, to end their command should they be killed
    #[command(name = watchdog::SUBCOMMAND, hide = true)]
    Watchdog {
        /// Let the command come to its own end
        #[arg(long)]
        only_wait: bool,
    },
}

impl Command {
    pub fn run(self, env: &Env) -> anyhow::Result<ExitCode> {
        match self {
            Self::Run(args) => run::run(args, env),
            Self::Job(args) => job::run(args, env),
            Self::Recipe(args) => recipe::run(args, env),
            Self::Unseen(args) => unseen::run(args),
            Self::Transcripts(args) => transcripts::run(args, env),
            Self::Watchdog { only_wait } => {
                Ok(watchdog::serve(only_wait).map(|()| ExitCode::SUCCESS)?)
            }
        }
    }
}

/// A line on stderr. That nobody reads it any more must change neither the work nor the exit code.
pub fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "unclobber: {}", quote::printable(line));
}
