use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::AnsiColor;
use jiff::tz::TimeZone;
use unclobber_base::{Env, quote};
use unclobber_config::Config;
use unclobber_jobs::{Health, JobStatus};

const AFTER_HELP: &str = "\
Exits with 1 if a job has failed, was killed, is overdue, or is scheduled but no longer set.

Example:
  unclobber job status nightly --json";

/// Show each job's last success, and what is stale or overdue
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Only this job
    name: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print only what a session's start tells the user, and exit with 0
    #[arg(long, hide = true, conflicts_with = "json")]
    news: bool,
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let config = Config::load_user(env)?;
    let mut jobs: Vec<_> = config.jobs().collect();
    let mut orphans = unclobber_jobs::orphans(env, &jobs);
    if let Some(name) = &args.name {
        orphans.retain(|orphan| orphan.name == *name);
        jobs = if orphans.is_empty() { vec![super::find(&config, env, name)?] } else { Vec::new() };
    }
    let known = jobs.iter().map(|job| unclobber_jobs::status(env, job));
    let statuses: Vec<_> = known.chain(orphans.into_iter().map(Ok)).collect::<Result<_, _>>()?;
    let mut out = anstream::stdout().lock();
    if args.news {
        statuses.iter().try_for_each(|status| tell_news(&mut out, status, env))?;
        return Ok(ExitCode::SUCCESS);
    } else if args.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&statuses)?)?;
    } else if statuses.is_empty() {
        writeln!(out, "No [[job]] is set in {}.", quote::shown(&env.user_config_file()))?;
    } else {
        statuses.iter().try_for_each(|status| describe(&mut out, status))?;
    }
    Ok(u8::from(statuses.iter().any(|status| !status.problems().is_empty())).into())
}

/// A problem is told until it is mended, and a warning once.
fn tell_news(out: &mut impl Write, status: &JobStatus, env: &Env) -> anyhow::Result<()> {
    let name = &status.name;
    if let Some(problem) = status.problems().first() {
        let state = match status.health {
            Health::Failed | Health::Held if status.is_overdue => "failed and is overdue",
            Health::Failed | Health::Held => "failed",
            _ => "needs you",
        };
        let problem = quote::printable(problem);
        writeln!(out, "unclobber: job {name} {state}: {problem} (unclobber job status {name})")?;
    }
    for warning in unclobber_jobs::take_untold_warnings(env, name)? {
        writeln!(out, "unclobber: job {name} warns: {}", quote::printable(&warning))?;
    }
    Ok(())
}

fn describe(out: &mut impl Write, status: &JobStatus) -> io::Result<()> {
    let problems = status.problems();
    let style = if problems.is_empty() { AnsiColor::Green } else { AnsiColor::Red }.on_default();
    let health = match status.health {
        Health::NeverRun | Health::Due if status.is_overdue => "overdue",
        Health::NeverRun => "never run",
        Health::Running => "running",
        Health::DoneToday => "done today",
        Health::UpToDate => "up to date",
        Health::Due => "due",
        Health::Failed => "failed",
        Health::Held => "held",
        Health::Interrupted => "interrupted",
        Health::Orphaned => "orphaned",
    };
    let scheduled = if status.is_scheduled { "scheduled" } else { "not scheduled" };
    writeln!(out, "{}: {style}{health}{style:#}, {scheduled}", status.name)?;
    let local = |time| TimeZone::system().to_datetime(time).strftime("%F %R").to_string();
    let success = status.last_success.map_or("never".to_owned(), |moment| local(moment.time));
    writeln!(out, "  last success: {success}")?;
    if let Some(last) = status.last_try.filter(|last| Some(*last) != status.last_success) {
        writeln!(out, "  last try: {}", local(last.time))?;
    }
    for problem in &problems {
        writeln!(out, "  {}", quote::printable(problem))?;
    }
    for warning in &status.warnings {
        writeln!(out, "  warning: {}", quote::printable(warning))?;
    }
    Ok(())
}
