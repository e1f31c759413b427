//! Decides whether a job is due, and makes one try at it.

mod attempt;
mod awake;
mod notify;
mod output;
mod preflight;
mod product;
pub(crate) mod state;
mod step;

use std::path::PathBuf;

use jiff::civil::{Date, Time};
use unclobber_base::{Env, path};
use unclobber_config::job::{Job, Step};

use self::state::{JobDir, State};
use crate::clock::{Moment, Now};
use crate::{FileError, Supervisor};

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

/// `tell` gets each line of progress and each failure, as it happens.
pub fn run(
    env: &Env,
    job: &Job,
    options: Options,
    tell: &dyn Fn(&str),
) -> std::io::Result<Outcome> {
    let (dir, now) = (JobDir::new(env, &job.name), Now::read());
    let why_not = |state: &State| why_not(job, state, now).filter(|_| !options.force);
    // Twenty-three starts of twenty-four end here, so this takes no lock and writes nothing.
    if let Some(outcome) = dir.load().ok().as_ref().and_then(why_not) {
        return Ok(outcome);
    }
    let mut supervisor = Supervisor::new()?;
    let mut attempt = || -> Result<Outcome, FileError> {
        dir.create()?;
        let Some(_lock) = dir.try_lock()? else { return Ok(Outcome::AlreadyRunning) };
        let state = dir.load()?;
        if let Some(outcome) = why_not(&state) {
            return Ok(outcome);
        }
        let context = Context { env, job, dir: &dir, started: now.moment(), options, tell };
        attempt::run(&context, state, &mut supervisor)
    };
    Ok(attempt().unwrap_or_else(|error| {
        let failure = error.to_string();
        tell(&failure);
        notify::report(env, job, &[failure], &[], &mut supervisor, tell);
        Outcome::Failed
    }))
}

fn why_not(job: &Job, state: &State, now: Now) -> Option<Outcome> {
    match &state.last_try {
        Some(last) if last.succeeded() && last.started.covers(now.moment()) => {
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

/// What all parts of one try share.
struct Context<'a> {
    env: &'a Env,
    job: &'a Job,
    dir: &'a JobDir,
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
