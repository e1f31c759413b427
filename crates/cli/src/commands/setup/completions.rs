use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;

/// Print a completion script for your shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  unclobber completions zsh > ~/.zfunc/_unclobber")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "unclobber", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
