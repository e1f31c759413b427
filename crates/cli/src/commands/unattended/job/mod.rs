//! `unclobber job`.

mod init;
mod run;
mod schedule;
mod status;

use std::process::ExitCode;

use anyhow::{Context, Result};
use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_config::job::Job;

const EXAMPLES: &str = r#"A job is set in ~/.config/unclobber/config.toml:
  [[job]]
  name = "nightly"
  dir = "~/notes"
  [[job.step]]
  name = "brief"
  run = "claude -p 'Write the brief'"
  timeout = "40m"
  produces = "Brief.md"

Examples:
  unclobber job init vault-check --dir ~/notes
  unclobber job run nightly
  unclobber job schedule nightly
  unclobber job status"#;

/// Set up, run, schedule and check unattended jobs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Init(init::Args),
    Run(run::Args),
    Status(status::Args),
    Schedule(schedule::Args),
    Unschedule(schedule::UndoArgs),
}

pub fn run(args: Args, env: &Env) -> Result<ExitCode> {
    match args.action {
        Action::Init(args) => init::run(args, env),
        Action::Run(args) => run::run(args, env),
        Action::Status(args) => status::run(args, env),
        Action::Schedule(args) => schedule::run(args, env),
        Action::Unschedule(args) => schedule::undo(args, env),
    }
}

fn find<'a>(config: &'a Config, env: &Env, name: &str) -> Result<&'a Job> {
    config.jobs().find(|job| job.name == name).with_context(|| {
        let names: Vec<_> = config.jobs().map(|job| &*job.name).collect();
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        format!("no job is named `{name}`; {} has {known}", env.user_config_file().display())
    })
}
