//! `unclobber recipe`: the steps of the built-in jobs.

mod check;

use std::cell::Cell;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use unclobber_base::{Env, env, file, path, quote};
use unclobber_config::Config;
use unclobber_jobs::job::remarks::Remark;
use unclobber_jobs::job::{self, DATE_VAR};
use unclobber_recipes::{Model, Step, distil, ingest, push};

pub use self::check::CheckOptions;
use super::transcripts;

const EXAMPLES: &str = "\
`unclobber job init` writes these into a job. They work on the current folder.

Examples:
  unclobber recipe check --canonical Index.md --work ~/work
  unclobber recipe ingest --instructions 'Write in Korean' -- --model sonnet
  unclobber recipe push";

/// Run one step of a built-in job
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Report duplicate sections, missing headings and work that no list names
    Check(CheckOptions),
    /// Have the model sum up one host's conversations since the step last succeeded
    Conversations {
        #[arg(long, value_parser = transcripts::host_names())]
        host: String,
        #[command(flatten)]
        model: ModelOptions,
    },
    /// List the week's commits in the repositories directly under some folders
    GroundTruth {
        #[arg(required = true, value_name = "DIR")]
        folders: Vec<PathBuf>,
    },
    /// Have the model write the brief
    Brief(ModelOptions),
    /// Have the pages in wiki/ follow the sources in raw/
    Ingest(ModelOptions),
    /// Commit notes, attachments and what jobs have made, but no secret; then merge and push
    Push,
}

#[derive(clap::Args)]
struct ModelOptions {
    /// More for the model's prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    instructions: Option<String>,
    /// More arguments for `claude`
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl From<ModelOptions> for Model {
    fn from(options: ModelOptions) -> Self {
        Self { instructions: options.instructions, arguments: options.arguments }
    }
}

pub fn run(args: Args, env: &Env) -> Result<ExitCode> {
    let vault = &path::resolve(&std::env::current_dir().context("cannot find the current folder")?);
    let today =
        env::var(DATE_VAR).and_then(|day| day.parse().ok()).unwrap_or_else(unclobber_jobs::today);
    let has_failed = Cell::new(false);
    let say = |remark: Remark| {
        let _ = writeln!(io::stderr(), "{remark}");
        // A job learns of an error from the remark. Were the step to fail too, its file would be put back.
        let is_told = remark.send().unwrap_or(false);
        has_failed.set(has_failed.get() || (matches!(remark, Remark::Error(_)) && !is_told));
    };
    let step = Step { env, vault, today, say: &say };
    match args.action {
        Action::Check(options) => deliver(&check::report(step, &options)?)?,
        Action::Conversations { host, model } => summarise(step, &host, &model.into())?,
        Action::GroundTruth { folders } => {
            let folders: Vec<_> = folders.iter().map(|folder| env.expand_tilde(folder)).collect();
            deliver(&distil::ground_truth(step, &folders, transcripts::window_start())?)?;
        }
        Action::Brief(model) => distil::brief(step, &model.into(), &product()?)?,
        Action::Ingest(model) => ingest::ingest(step, &model.into())?,
        Action::Push => {
            let name = env::var(env::JOB_VAR).unwrap_or("Backup".into());
            push::push(step, &format!("{name} {today}"), &made_by_jobs(env))?;
        }
    }
    Ok(u8::from(has_failed.get()).into())
}

fn product() -> Result<PathBuf> {
    env::path_var(env::PRODUCES_VAR).context("this must be a job's step that has `produces`")
}

/// Writes the step's file, or else prints the text.
fn deliver(text: &str) -> Result<()> {
    match product() {
        Ok(path) => file::replace(&path, text.as_bytes()).with_context(|| quote::shown(&path)),
        Err(_) => Ok(io::stdout().write_all(text.as_bytes())?),
    }
}

fn summarise(step: Step, host: &str, model: &Model) -> Result<()> {
    let (note, mut talk) = (product()?, Vec::new());
    let read = transcripts::print(transcripts::Args::of_host(host), step.env, &mut talk)?;
    if let Some(problem) = read.problems.first() {
        bail!("{problem}");
    } else if talk.is_empty() && read.bad_lines > 0 {
        bail!("no message can be read in the recent transcripts");
    } else if read.files == 0 && distil::was_in_use(&note) {
        bail!("this host's transcripts are gone; if you no longer use it, remove this step");
    }
    Ok(distil::summarise(step, model, &String::from_utf8_lossy(&talk), &note)?)
}

/// A broken configuration or state must not stop a backup, which names the files that it leaves out.
fn made_by_jobs(env: &Env) -> Vec<PathBuf> {
    let Ok(config) = Config::load_user(env) else { return Vec::new() };
    config.jobs().flat_map(|it| job::products(env, it).unwrap_or_default()).collect()
}
