//! What is remembered about a job between its runs.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use unclobber_base::{Digest, Env, file};
use unclobber_config::job::Job;

use crate::clock::Moment;
use crate::files::{self, Doing, FileError};
use crate::format::Format;

/// How far back the window of a job's first try reaches: a day, and some hours to spare.
const FIRST_WINDOW: SignedDuration = SignedDuration::from_hours(28);
const OUTPUT_LIFETIME: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    format: Format,
    pub last_success: Option<Moment>,
    pub last_try: Option<Try>,
    pub steps: BTreeMap<String, StepState>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Try {
    pub started: Moment,
    pub is_finished: bool,
    pub failures: Vec<String>,
    pub warnings: Vec<String>,
    /// A step did damage, which an hourly retry would repeat.
    pub is_held: bool,
}

impl State {
    pub fn is_done(&self, job: &Job, step: &str, now: Moment) -> bool {
        let done = self.steps.get(step).and_then(|step| step.done);
        done.is_some_and(|done| done.is_current(now, job.every))
    }

    /// Starts each step's window at its last success. A daily step that runs again on the day of
    /// that success replaces its result, so it keeps the window that it had.
    pub fn open_windows(&mut self, job: &Job, now: Moment) {
        for step in &job.steps {
            let state = self.steps.entry(step.name.clone()).or_default();
            let success = state.produced.as_ref().map(|(_, moment)| *moment).or(self.last_success);
            let is_over = |success: &Moment| {
                success.time <= now.time && (job.every.is_some() || !success.covers(now))
            };
            let since = success.filter(is_over).map(|success| success.time).or(state.since);
            state.since = since.or_else(|| now.time.checked_sub(FIRST_WINDOW).ok());
        }
    }
}

impl Try {
    pub fn new(started: Moment) -> Self {
        let (failures, warnings) = Default::default();
        Self { started, is_finished: false, failures, warnings, is_held: false }
    }

    pub fn succeeded(&self) -> bool {
        self.is_finished && self.failures.is_empty()
    }

    pub fn holds(&self, now: Moment) -> bool {
        self.is_held && self.started.covers(now)
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct StepState {
    /// The done marker: the start of the try in which the step succeeded.
    pub done: Option<Moment>,
    /// The file that the step last produced, and when.
    pub produced: Option<(PathBuf, Moment)>,
    /// What it wrote there, which tells its own text from the user's.
    pub content: Option<Digest>,
    /// The file that the step is rewriting now. Whatever stands there is not to be trusted.
    pub producing: Option<PathBuf>,
    /// The start of the time that the step has to cover.
    pub since: Option<Timestamp>,
}

/// What it takes to report a job that the configuration no longer gives.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Alarm {
    #[serde(default)]
    format: Format,
    pub notify: Option<String>,
    /// The problem that was last reported, and on which day.
    pub raised: Option<(Date, String)>,
}

/// `jobs/NAME` in the state folder.
pub(crate) struct JobDir(PathBuf);

impl JobDir {
    pub fn new(env: &Env, job: &str) -> Self {
        Self(env.state_dir.join("jobs").join(job))
    }

    pub fn create(&self) -> Result<(), FileError> {
        let create = |name| file::create_private_dir(&self.0.join(name));
        create("output").and_then(|()| create("good")).doing("create", &self.0)
    }

    pub fn load(&self) -> Result<State, FileError> {
        Ok(files::load(&self.0.join("state.json"))?.unwrap_or_default())
    }

    pub fn save(&self, state: &State) -> Result<(), FileError> {
        files::save(&self.0.join("state.json"), state)
    }

    /// `None` while another process holds the lock. The kernel frees it when its holder ends.
    pub fn try_lock(&self) -> Result<Option<File>, FileError> {
        let path = self.0.join("lock");
        let file = File::create(&path).doing("open", &path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).doing("lock", &path),
        }
    }

    /// Keeps the job's `notify` for a day on which the configuration cannot give it.
    pub fn remember_notifier(&self, job: &Job) -> Result<(), FileError> {
        self.save_alarm(&Alarm { notify: job.notify.clone(), ..Alarm::default() })
    }

    /// One that cannot be read has not been raised, which errs on the loud side.
    pub fn alarm(&self) -> Alarm {
        files::load(&self.0.join("alarm.json")).ok().flatten().unwrap_or_default()
    }

    pub fn save_alarm(&self, alarm: &Alarm) -> Result<(), FileError> {
        files::save(&self.0.join("alarm.json"), alarm)
    }

    /// Warnings that the user has not been told of at a session's start.
    pub fn untold_warnings(&self) -> PathBuf {
        self.0.join("untold.txt")
    }

    pub fn tickets(&self) -> PathBuf {
        self.0.join("runs")
    }

    /// Where the last good version of a step's file is kept.
    pub fn good_version(&self, step: &str) -> PathBuf {
        self.0.join("good").join(step)
    }

    /// A new file for something that a step wrote.
    pub fn output(&self, step: &str, ending: &str) -> PathBuf {
        let time = Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ");
        self.0.join(format!("output/{time}-{step}.{ending}"))
    }

    /// Where launchd puts what a scheduled run prints.
    pub fn scheduler_log(&self) -> PathBuf {
        self.0.join("scheduler.log")
    }

    pub fn remove_old_output(&self) {
        let is_old = |path: &Path| {
            let age = path.metadata().and_then(|file| file.modified()).map(|time| time.elapsed());
            matches!(age, Ok(Ok(age)) if age > OUTPUT_LIFETIME)
        };
        for path in
            files::list(&self.0.join("output")).into_iter().flatten().filter(|it| is_old(it))
        {
            let _ = fs::remove_file(path);
        }
    }
}
