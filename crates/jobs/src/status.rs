//! How a job stands, for `job status` and `doctor`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::ToSpan;
use serde::Serialize;
use unclobber_base::{Env, quote};
use unclobber_config::job::{Job, Step};

use crate::clock::{Moment, Now};
use crate::files::{self, FileError};
use crate::job::produced_path;
use crate::job::state::{JobDir, State, Try};
use crate::schedule::Scheduler;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    NeverRun,
    Running,
    DoneToday,
    /// It runs at an interval, and has succeeded in the present one.
    UpToDate,
    /// The last try succeeded, on an earlier day or in an earlier interval.
    Due,
    Failed,
    /// It did damage, so it is not tried again today.
    Held,
    /// It was killed, or the machine went down.
    Interrupted,
    /// It is scheduled, but no longer in the configuration.
    Orphaned,
}

#[derive(Debug, Serialize)]
pub struct Stale {
    pub step: String,
    pub path: PathBuf,
    pub last_produced: Option<Moment>,
}

#[derive(Debug, Serialize)]
pub struct JobStatus {
    pub name: String,
    pub health: Health,
    pub is_scheduled: bool,
    /// A whole day has gone by without a success.
    pub is_overdue: bool,
    pub last_success: Option<Moment>,
    pub last_try: Option<Moment>,
    /// What went wrong in the last try.
    pub failures: Vec<String>,
    pub warnings: Vec<String>,
    /// The files that the last try should have produced and did not.
    pub stale: Vec<Stale>,
}

/// Changes nothing.
pub fn status(env: &Env, job: &Job) -> Result<JobStatus, FileError> {
    let (dir, now) = (JobDir::new(env, &job.name), Now::read().moment());
    let state = dir.load()?;
    let health = match &state.last_try {
        None => Health::NeverRun,
        Some(last) if !last.is_finished && dir.try_lock()?.is_none() => Health::Running,
        Some(last) if !last.is_finished => Health::Interrupted,
        Some(last) if last.holds(now) => Health::Held,
        Some(last) if !last.failures.is_empty() => Health::Failed,
        Some(last) if !last.started.is_current(now, job.every) => Health::Due,
        Some(_) if job.every.is_some() => Health::UpToDate,
        Some(_) => Health::DoneToday,
    };
    let scheduled = Scheduler::NATIVE.scheduled_since(env, &job.name);
    // A laptop sleeps through many short intervals, which is no fault of the job.
    let patience = A_DAY.saturating_add(job.every.unwrap_or_default().unsigned_abs());
    let is_overdue = match state.last_success {
        Some(success) if job.every.is_some() => {
            Duration::try_from(now.time.duration_since(success.time))
                .is_ok_and(|age| age > patience)
        }
        Some(success) => success.day < now.day.saturating_sub(1.day()),
        None => scheduled.and_then(|time| time.elapsed().ok()).is_some_and(|age| age > patience),
    };
    let last = state.last_try.as_ref();
    let stale = |step| stale(env, job, step, &state, last.filter(|_| health != Health::Running)?);
    Ok(JobStatus {
        name: job.name.clone(),
        health,
        is_scheduled: scheduled.is_some(),
        is_overdue: is_overdue && health != Health::Running,
        last_success: state.last_success,
        last_try: last.map(|last| last.started),
        failures: last.map(|last| last.failures.clone()).unwrap_or_default(),
        warnings: last.map(|last| last.warnings.clone()).unwrap_or_default(),
        stale: job.steps.iter().filter_map(stale).collect(),
    })
}

/// The schedules that start none of these jobs.
pub fn orphans(env: &Env, jobs: &[&Job]) -> Vec<JobStatus> {
    let orphan = |name: String| JobStatus {
        health: Health::Orphaned,
        is_scheduled: true,
        is_overdue: false,
        last_success: JobDir::new(env, &name).load().ok().and_then(|state| state.last_success),
        last_try: None,
        failures: Vec::new(),
        warnings: Vec::new(),
        stale: Vec::new(),
        name,
    };
    let scheduled = Scheduler::NATIVE.jobs(env).into_iter();
    scheduled.filter(|name| jobs.iter().all(|job| job.name != *name)).map(orphan).collect()
}

const A_DAY: Duration = Duration::from_hours(24);
const MAX_UNTOLD_WARNINGS: usize = 20;

/// Keeps warnings until the next session's start, since a later try clears them from the status.
pub(crate) fn keep_untold(dir: &JobDir, warnings: &[String]) -> Result<(), FileError> {
    if warnings.is_empty() {
        return Ok(());
    }
    let path = dir.untold_warnings();
    let mut untold = read_lines(&path)?;
    let new: Vec<String> = warnings.iter().map(|text| quote::printable(text).into()).collect();
    untold.retain(|old| !new.contains(old));
    untold.extend(new);
    let newest = &untold[untold.len().saturating_sub(MAX_UNTOLD_WARNINGS)..];
    files::replace(&path, newest.join("\n").as_bytes())
}

/// The warnings of a job's tries since this was last called.
pub fn take_untold_warnings(env: &Env, job: &str) -> Result<Vec<String>, FileError> {
    let path = JobDir::new(env, job).untold_warnings();
    let warnings = read_lines(&path)?;
    files::remove(&path).map(|()| warnings)
}

fn read_lines(path: &Path) -> Result<Vec<String>, FileError> {
    let bytes = files::read(path)?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect())
}

fn stale(env: &Env, job: &Job, step: &Step, state: &State, last: &Try) -> Option<Stale> {
    let path = produced_path(env, job, step, last.started.day)?;
    let known = state.steps.get(&step.name);
    // A step that was added since a success has not had its turn yet.
    let last_produced = known.and_then(|known| Some(known.produced.as_ref()?.1));
    let is_fresh = last.succeeded()
        || last_produced == Some(last.started)
        || state.is_done(job, &step.name, last.started);
    (!is_fresh).then(|| Stale { step: step.name.clone(), path, last_produced })
}

impl JobStatus {
    /// The command that deals with the problems.
    pub fn fix(&self) -> String {
        match self.health {
            Health::Orphaned => format!("unclobber job unschedule {}", self.name),
            Health::Held => format!("unclobber job run {} --force", self.name),
            _ => format!("unclobber job run {}", self.name),
        }
    }

    /// What needs the user, a line each. Empty when all is well.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = self.failures.clone();
        match self.health {
            Health::Interrupted => problems.push("the last try was killed before its end".into()),
            Health::Held => problems.push(crate::job::held_advice(&self.name)),
            Health::Orphaned => problems.push(crate::job::orphan_advice(&self.name)),
            _ => {}
        }
        problems.extend(self.stale.iter().map(|stale| {
            let since =
                stale.last_produced.map(|moment| format!("last produced on {}", moment.day));
            let since = since.as_deref().unwrap_or("never produced");
            format!("stale: {} ({since})", quote::shown(&stale.path))
        }));
        if self.is_overdue {
            let since = self.last_success.map(|moment| moment.day.to_string());
            let since = since.as_deref().unwrap_or("it was scheduled");
            let mut problem = format!("overdue: no success since {since}");
            if !self.is_scheduled {
                problem +=
                    &format!("; `unclobber job schedule {}` has it started for you", self.name);
            }
            problems.push(problem);
        }
        problems
    }
}
