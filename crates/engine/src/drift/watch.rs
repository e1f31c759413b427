//! The drift guard's measurement by hand, for `unclobber baseline` and `unclobber run`.

use std::path::{Path, PathBuf};

use unclobber_base::Env;
use unclobber_base::path::resolve;
use unclobber_config::{Level, Rule};
use unclobber_journal::presence::Window;

use super::baseline::Role;
use super::blame::{RUN, is_within};
use super::expectation::Expectation;
use super::measurement::{Measurement, no_baseline};
use super::overlap;
use super::tracker::Tracker;
use super::verdict::{self, Evidence};
use crate::{GuardError, JobTry, Situation};

pub struct Watch {
    situation: Situation,
}

impl Watch {
    /// The watch that hand-typed payloads for this folder's project share, or else a session's.
    pub fn of_project(env: Env, folder: &Path, session_id: Option<String>) -> Self {
        Self { situation: Situation::in_folder(env, folder, session_id) }
    }

    /// A watch of its own for one run. What sessions under that run do in the project is left to their
    /// hooks, which log it under the same run id.
    pub fn of_run(env: Env, folder: &Path, run_id: &str) -> Self {
        Self::of_project(env, folder, Some(format!("{RUN}{run_id}")))
    }

    /// Lets this file be rewritten freely.
    pub fn producing(mut self, path: Option<&Path>) -> Self {
        self.situation.produced = path.map(resolve);
        self
    }

    /// Makes this the watch around a job's step, which may have named the places that it writes.
    pub fn of_step(mut self, job_try: JobTry, writes: Option<Vec<PathBuf>>) -> Self {
        (self.situation.watched_try, self.situation.step_writes) = (Some(job_try), writes);
        self
    }

    pub fn project(&self) -> &Path {
        &self.situation.project
    }

    pub fn baseline_path(&self) -> PathBuf {
        self.situation.session.baseline_path()
    }

    /// Takes a new baseline with copies of the project, and returns the folders that it watches.
    pub fn take(&self) -> Result<Vec<PathBuf>, GuardError> {
        self.situation.broken_config().map_or(Ok(()), Err)?;
        self.discard();
        let mut tracker = Tracker::open_or_create(&self.situation)?;
        tracker.presence.windows.clear();
        tracker.take_baseline();
        if let Some(failure) = tracker.archive.failure() {
            let problem =
                format!("some files have no copy, so losing them could not be undone: {failure}");
            return Err(GuardError::NoCopies(problem));
        }
        if tracker.presence.id.starts_with(RUN) {
            // Other sessions and runs must not be blamed for what happens here from now on.
            let start = tracker.baseline.taken_at;
            tracker.presence.windows.push(Window { announced: start, start, ..Window::default() });
            tracker.presence.host_process = Some(std::process::id());
        }
        tracker.save()?;
        Ok(tracker
            .baseline
            .trees
            .iter()
            .filter(|tree| tree.role > Role::Settings)
            .map(|tree| tree.root.to_path_buf())
            .collect())
    }

    /// Compares with the baseline, which stays as it is. Everything since is taken for one call.
    pub fn check(&self) -> Result<Measurement, GuardError> {
        let mut measurement = self.compare(None)?;
        // With nobody to ask afterwards, doubt is reason enough to speak.
        measurement
            .told
            .extend(measurement.doubtful.extract_if(.., |finding| finding.level > Level::Warn));
        Ok(measurement)
    }

    /// The check that a killed run still owes. A file that changed after `last_alive` may hold a
    /// person's edit on top of the run's damage, so its old version is recorded too, and a loss in
    /// it is doubtful.
    pub fn check_killed(&self, last_alive: i64) -> Result<Measurement, GuardError> {
        self.end_window(last_alive);
        let mut measurement = self.compare(Some(last_alive))?;
        // Later work in other repositories is ordinary, and nothing there could be restored.
        measurement.doubtful.retain(|finding| finding.rule != Rule::Drift);
        Ok(measurement)
    }

    fn compare(&self, last_alive: Option<i64>) -> Result<Measurement, GuardError> {
        let Some(mut tracker) = Tracker::open(&self.situation)? else {
            return Ok(Measurement::of(no_baseline(
                &self.situation,
                &unclobber_base::quote::shown(self.project()),
            )));
        };
        tracker.take_all_for_one_call();
        if let Some(end) = last_alive {
            tracker.presence.windows.iter_mut().for_each(|window| window.end = Some(end));
            tracker.presence.background = end..i64::MAX;
        }
        let mut checked = tracker.check_all(|_| true);
        let run = &tracker.presence.run;
        let inner: Vec<_> =
            tracker.others.extract_if(.., |other| is_within(&other.run, run)).collect();
        for kept in checked.observed.iter_mut().filter(|observed| observed.role.is_workplace()) {
            let calls = || {
                inner.iter().flat_map(|session| &session.windows).filter(|window| !window.abandoned)
            };
            kept.difference.files.retain(|change| {
                !calls().any(|window| {
                    window.end.is_some_and(|end| (window.announced..=end).contains(&change.time))
                })
            });
        }
        let nothing = Expectation::default();
        let evidence = Evidence::without_call(checked, &nothing);
        let mut measurement = verdict::reach(&mut tracker, &evidence);
        let (observed, others) = (&evidence.checked.observed, &tracker.others);
        for finding in measurement.told.iter_mut().chain(&mut measurement.doubtful) {
            overlap::qualify(finding, observed, others);
        }
        measurement.doubtful.extend(overlap::in_neighbours(observed, others));
        Ok(measurement)
    }

    /// Removes the baseline. Copies and history stay.
    pub fn discard(&self) {
        self.end_window(self.situation.store.clock().now());
        self.situation.session.remove();
    }

    fn end_window(&self, time: i64) {
        let session = &self.situation.session;
        if let Some(mut presence) = session.presence() {
            presence.windows.iter_mut().for_each(|window| _ = window.end.get_or_insert(time));
            // A window that stays open ends with this process.
            let _ = session.save_presence(&presence);
        }
    }
}
