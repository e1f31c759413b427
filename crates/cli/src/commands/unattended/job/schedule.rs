use std::io::{self, Write};
use std::process::ExitCode;

use unclobber_base::{Env, quote};
use unclobber_config::Config;
use unclobber_config::job::is_valid_name;
use unclobber_jobs::schedule::Scheduler;

/// Have launchd or systemd start a job at login, and every hour or at its own interval
#[derive(clap::Args)]
#[command(after_help = "The job gets the PATH that this command has.\n\n\
    Examples:\n  unclobber job schedule nightly --print\n  unclobber job schedule nightly")]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Only show the files
    #[arg(long)]
    print: bool,
}

/// Take a job off the scheduler
#[derive(clap::Args)]
#[command(after_help = "Example:\n  unclobber job unschedule nightly")]
pub struct UndoArgs {
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
struct Target {
    #[arg(value_parser = parse_name)]
    name: String,
    /// [default: launchd on macOS, systemd elsewhere]
    #[arg(long)]
    scheduler: Option<SchedulerName>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SchedulerName {
    Launchd,
    Systemd,
}

impl Target {
    fn scheduler(&self) -> Scheduler {
        match self.scheduler {
            Some(SchedulerName::Launchd) => Scheduler::Launchd,
            Some(SchedulerName::Systemd) => Scheduler::Systemd,
            None => Scheduler::NATIVE,
        }
    }
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let (name, scheduler) = (&args.target.name, args.target.scheduler());
    let config = Config::load_user(env)?;
    let job = super::find(&config, env, name)?;
    let mut out = io::stdout().lock();
    if args.print {
        for (path, text) in scheduler.files(env, job)? {
            writeln!(out, "# {}\n{text}", quote::shown(&path))?;
        }
    } else {
        for path in scheduler.schedule(env, job)? {
            writeln!(out, "wrote {}", quote::shown(&path))?;
        }
        let when = match job.every {
            Some(every) => format!("every {every:#} and at login"),
            None => "every hour and at login, until it is done for the day".to_owned(),
        };
        writeln!(out, "job {name} starts {when}")?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Needs no configuration, since the job may have been taken out of it first.
pub fn undo(args: UndoArgs, env: &Env) -> anyhow::Result<ExitCode> {
    let name = &args.target.name;
    let removed = args.target.scheduler().unschedule(env, name)?;
    let mut out = io::stdout().lock();
    if removed.is_empty() {
        writeln!(out, "job {name} was not scheduled")?;
    }
    for path in removed {
        writeln!(out, "removed {}", quote::shown(&path))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn parse_name(text: &str) -> Result<String, &'static str> {
    is_valid_name(text).then(|| text.to_owned()).ok_or("a name has letters, digits, `-` and `_`")
}
