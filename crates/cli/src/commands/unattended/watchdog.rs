use std::process::ExitCode;

/// Started by `run` and `job run`, to end their command should they be killed
#[derive(clap::Args)]
pub struct Args {
    /// Let the command come to its own end
    #[arg(long)]
    only_wait: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    unclobber_jobs::watchdog::serve(args.only_wait)?;
    Ok(ExitCode::SUCCESS)
}
