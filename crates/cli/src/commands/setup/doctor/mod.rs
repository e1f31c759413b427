mod activity;
mod client;
mod machine;
mod probe;
mod process;
mod programs;
mod registration;
mod report;

use std::io::Write;
use std::process::ExitCode;

use unclobber_base::Env;
use unclobber_journal::Store;

use super::host;
use crate::commands::inspect::screen::Screen;
use report::Report;

/// Check that Claude Code is protected, and say how to mend what is not
///
/// Reads the settings that a session launched in this folder would get. Each guard is then run as
/// it is registered, in throwaway folders: it must pass a harmless call and block an accident.
/// Exits 1 if you are not protected; warnings alone exit 0.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber doctor
  unclobber doctor --json | jq .protected")]
pub struct Args {
    /// Print {protected, log, findings: [{check, status, text, details, block, fix}]}
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let here = std::env::current_dir()?;
    let sources = host::sources(&here, env);
    let plugin = host::plugin::enabled(&sources, env);
    let mut report = Report::new(Store::new(env).log_path());

    let places = registration::check(&sources, plugin.as_ref(), env, &mut report);
    programs::check(&places, &here, env, &mut report)?;
    client::check(&places, &sources, env, &mut report);
    machine::check(&here, env, &mut report);
    activity::check(&places, env, &mut report);

    let screen = &mut Screen::new(env);
    let printed = if args.json { screen.json(&report.json()) } else { report.print(screen) };
    let printed = printed.and_then(|()| screen.flush());
    // A closed pipe must not turn the verdict into a success.
    if !report.is_protected() {
        return Ok(ExitCode::FAILURE);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}
