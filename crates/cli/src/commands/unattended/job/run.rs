use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_jobs::job::{self, Options, Outcome};
use unclobber_jobs::schedule::Scheduler;
use unclobber_jobs::watched::DAMAGE_EXIT_CODE;

use crate::commands::unattended::tell;

const AFTER_HELP: &str = "\
Exit codes: 0 done, not due or already running; 1 failed; 90 drift or loss.

Example:
  unclobber job run nightly";

/// Run the steps that are left of a job, unless it has succeeded today or in its interval
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[arg(value_parser = super::schedule::parse_name)]
    name: String,
    /// Start now, even if the job is done, held or not yet due
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let name = &args.name;
    let tell = |line: &str| tell(&format!("job {name}: {line}"));
    let unloaded = |problem: &str| {
        tell(problem);
        job::report_unloaded(env, name, problem, &tell)?;
        Ok(ExitCode::FAILURE)
    };
    let config = match Config::load_user(env) {
        Ok(config) => config,
        Err(error) => return unloaded(&format!("the configuration is broken: {error}")),
    };
    let job = match super::find(&config, env, name) {
        Err(_) if Scheduler::NATIVE.has(env, name) => return unloaded(&job::orphan_advice(name)),
        found => found?,
    };
    let options = Options { force: args.force, show_output: io::stderr().is_terminal() };
    let (code, verdict) = match job::run(env, job, options, &tell)? {
        Outcome::Succeeded => (0, "done".to_owned()),
        Outcome::AlreadyDone => match job.every {
            Some(every) => (0, format!("already done in the last {every:#}")),
            None => (0, "already done today".to_owned()),
        },
        Outcome::AlreadyRunning => (0, "already running".to_owned()),
        Outcome::NotBefore(time) => (0, format!("not due before {}", time.strftime("%R"))),
        Outcome::Failed => (1, "failed; the next start tries what is left".to_owned()),
        Outcome::Damaged | Outcome::Held => (DAMAGE_EXIT_CODE, job::held_advice(&job.name)),
    };
    if code == 0 {
        writeln!(io::stdout(), "job {}: {verdict}", job.name)?;
    } else {
        tell(&verdict);
    }
    Ok(code.into())
}
