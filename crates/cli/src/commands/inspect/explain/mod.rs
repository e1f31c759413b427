//! `unclobber explain`.

mod effects;
mod permits;
mod report;
mod subject;
mod verdicts;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use unclobber_base::Env;

use self::report::Report;
use self::subject::Subject;
use super::screen::Screen;

const EXAMPLES: &str = "\
Examples:
  unclobber explain --command 'git reset --hard && rm -rf ../old'
  unclobber explain 3fa9c01b7e
  unclobber explain payload.json --json
  echo '{\"tool_name\":\"Write\",\"tool_input\":{\"file_path\":\"a.md\",\"content\":\"\"}}' | unclobber explain";

/// Show what a call would change, what each guard would say, and which setting decides
///
/// The call is judged against the files and settings as they are now. Nothing is run, changed or
/// logged. The exit status is 1 if the call would be denied or put to the user.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file that holds a hook payload, or a log entry's id or `last` [default: a payload on stdin]
    #[arg(value_name = "PAYLOAD|ID")]
    source: Option<PathBuf>,
    /// A shell command, as if the agent ran it in the working folder
    #[arg(short, long, value_name = "TEXT", conflicts_with = "source", allow_hyphen_values = true)]
    command: Option<String>,
    /// The folder that the session was launched in [default: the session's, or the call's folder]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// The agent that the payload is from
    #[arg(long, value_parser = crate::commands::setup::selection::host(), default_value = unclobber_hosts::DEFAULT.name())]
    host: &'static dyn unclobber_hosts::setup::Setup,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let report = Report::of(Subject::of(&args, env)?, env);
    let screen = &mut Screen::new(env);
    if args.json { screen.json(&report) } else { report.write(screen) }?;
    screen.flush()?;
    Ok(if report.is_stopped() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
