//! Decides whether a job is due, and makes one try at it.

mod attempt;
mod awake;
mod notify;
mod preflight;
mod product;
pub mod remarks;
pub(crate) mod state;
mod step;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use jiff::civil::{Date, Time};
use unclobber_base::{Env, path};
use unclobber_config::job::{Job, Step};
use unclobber_journal::Store;
use unclobber_journal::lock::{Lock, LockError};

use self::state::{JobDir, State};
use crate::clock::{Moment, Now};
use crate::{FileError, Supervisor};

/// The variables that give a step its day and the start of its window.
pub const DATE_VAR: &str = "UNCLOBBER_DATE";
pub const SINCE_VAR: &str = "UNCLOBBER_SINCE";

/// For other jobs to end.
const LONGEST_WAIT: Duration = Duration::from_hours(12);

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Starts now, though the job is done, held or not yet due. A job that is done starts over.
    pub force: bool,
    /// Shows the steps' output on stderr as well as keeping it.
    pub show_output: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    AlreadyDone,
    NotBefore(Time),
    AlreadyRunning,
    /// An earlier try of the day did damage.
    Held,
    Succeeded,
    Failed,
    /// It failed with drift or loss.
    Damaged,
}

/// What keeps a job from being tried at all.
#[derive(Debug, thiserror::Error)]
enum Obstacle {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Turn(#[from] LockError),
    #[error("cannot handle signals: {0}")]
    Signals(#[from] io::Error),
}

/// `tell` gets each line of progress and each failure, as it happens.
pub fn run(env: &Env, job: &Job, options: Options, tell: &dyn Fn(&str)) -> io::Result<Outcome> {
    let dir = JobDir::new(env, &job.name);
    // Most hourly starts end here, so this takes no lock and writes nothing.
    if let Some(outcome) = dir.load().ok().and_then(|state| why_not(job, &state, options)) {
        return Ok(outcome);
    }
    start(env, job, &dir, options, tell).or_else(|obstacle| {
        let failure = obstacle.to_string();
        tell(&failure);
        let subject = notify::Subject::of(env, job);
        notify::report(env, &subject, &[failure], &[], &mut Supervisor::new()?, tell);
        Ok(Outcome::Failed)
    })
}

/// Reports a start for which the configuration gave no job. The same problem is reported once a
/// day, since it comes back every hour until it is mended. `name` must be a valid one.
pub fn report_unloaded(
    env: &Env,
    name: &str,
    problem: &str,
    tell: &dyn Fn(&str),
) -> io::Result<()> {
    let dir = JobDir::new(env, name);
    let (mut alarm, raised) = (dir.alarm(), Some((crate::today(), problem.to_owned())));
    if alarm.raised == raised {
        return Ok(());
    }
    let subject =
        notify::Subject { name, notify: alarm.notify.as_deref(), path: env.user_config_file() };
    if notify::report(env, &subject, &[problem.to_owned()], &[], &mut Supervisor::new()?, tell) {
        alarm.raised = raised;
        dir.save_alarm(&alarm).unwrap_or_else(|error| tell(&error.to_string()));
    }
    Ok(())
}

fn start(
    env: &Env,
    job: &Job,
    dir: &JobDir,
    options: Options,
    tell: &dyn Fn(&str),
) -> Result<Outcome, Obstacle> {
    dir.create()?;
    let Some(_lock) = dir.try_lock()? else { return Ok(Outcome::AlreadyRunning) };
    // A scheduler starts all jobs on the hour. Side by side, each would take the others' writes
    // for its own, and their commits would collide.
    let waiting = |holder: &str| tell(&format!("waiting for {holder}"));
    let (all_jobs, purpose) = (env.state_dir.join("jobs"), format!("job {}", job.name));
    let turn = Store::new(env).lock(&all_jobs, &purpose, LONGEST_WAIT, waiting)?;
    let state = dir.load()?;
    if let Some(outcome) = why_not(job, &state, options) {
        return Ok(outcome);
    }
    let context =
        Context { env, job, dir, turn: &turn, started: Now::read().moment(), options, tell };
    Ok(attempt::run(&context, state, &mut Supervisor::new()?)?)
}

fn why_not(job: &Job, state: &State, options: Options) -> Option<Outcome> {
    let now = Now::read();
    match &state.last_try {
        _ if options.force => None,
        Some(last) if last.succeeded() && last.started.is_current(now.moment(), job.every) => {
            Some(Outcome::AlreadyDone)
        }
        Some(last) if last.holds(now.moment()) => Some(Outcome::Held),
        _ => job.not_before.filter(|&time| now.local.time() < time).map(Outcome::NotBefore),
    }
}

pub fn held_advice(job: &str) -> String {
    format!(
        "held until tomorrow, since another try could repeat the damage; once you have looked, \
         `unclobber job run {job} --force` goes on"
    )
}

pub fn orphan_advice(job: &str) -> String {
    format!(
        "it is scheduled, but the configuration has no such job; `unclobber job unschedule {job}` \
         ends that, and a renamed job needs `unclobber job schedule`"
    )
}

/// The files that the steps of a job last produced.
pub fn products(env: &Env, job: &Job) -> Result<Vec<PathBuf>, FileError> {
    let steps = JobDir::new(env, &job.name).load()?.steps.into_values();
    Ok(steps.filter_map(|step| Some(step.produced?.0)).collect())
}

/// What all parts of one try share.
struct Context<'a> {
    env: &'a Env,
    job: &'a Job,
    dir: &'a JobDir,
    turn: &'a Lock,
    /// A try belongs to the day on which it started, also after midnight.
    started: Moment,
    options: Options,
    tell: &'a dyn Fn(&str),
}

fn folder(env: &Env, job: &Job) -> PathBuf {
    path::resolve(&env.expand_tilde(&job.dir))
}

pub(crate) fn produced_path(env: &Env, job: &Job, step: &Step, day: Date) -> Option<PathBuf> {
    let name = step.produces.as_ref()?.replace("{date}", &day.to_string());
    Some(path::resolve(&folder(env, job).join(env.expand_tilde(name))))
}
