//! The drift guard's measurement by hand, for `unclobber baseline` and `unclobber run`.

use std::path::{Path, PathBuf};

use unclobber_base::path::resolve;
use unclobber_base::{Env, env};
use unclobber_protocol::Payload;
use unclobber_store::audit::RUN_ID_VAR;

use super::call::Call;
use super::no_baseline;
use super::tracker::Tracker;
use super::verdict::{Evidence, Measurement};
use crate::situation::BY_HAND;
use crate::{GuardError, Situation};

pub struct Watch {
    situation: Situation,
    run: Option<String>,
}

impl Watch {
    /// The watch that hand-typed payloads for this folder's project share, or else a session's.
    pub fn of_project(env: Env, folder: &Path, session_id: Option<String>) -> Self {
        let payload = Payload { cwd: Some(folder.into()), session_id, ..Payload::default() };
        Self {
            situation: Situation::launched_in(env, &payload, Some(folder)),
            run: env::var(RUN_ID_VAR),
        }
    }

    /// A watch of its own for one run. What sessions under that run do in home is left to their
    /// hooks, which log it under the same run id.
    pub fn of_run(env: Env, folder: &Path, run_id: &str) -> Self {
        Self {
            run: Some(run_id.to_owned()),
            ..Self::of_project(env, folder, Some(format!("{BY_HAND}run {run_id}")))
        }
    }

    /// Lets this file be rewritten freely.
    pub fn producing(mut self, path: Option<&Path>) -> Self {
        self.situation.produced = path.map(resolve);
        self
    }

    pub fn home(&self) -> &Path {
        &self.situation.home
    }

    pub fn baseline_path(&self) -> PathBuf {
        self.situation.session.baseline_path()
    }

    /// Takes a new baseline with copies of home, and returns the folders that it watches.
    pub fn take(&self) -> Result<Vec<PathBuf>, GuardError> {
        self.situation.broken_config().map_or(Ok(()), Err)?;
        self.discard();
        let mut tracker = Tracker::open_or_create(&self.situation)?;
        tracker.take_baseline()?;
        Ok(tracker.baseline.trees.iter().map(|tree| tree.root.to_path_buf()).collect())
    }

    /// Compares with the baseline, which stays as it is. Everything since is taken for one call.
    pub fn check(&self) -> Result<Measurement, GuardError> {
        let Some(mut tracker) = Tracker::open(&self.situation)? else {
            return Ok(Measurement::of(no_baseline(
                &self.situation,
                &unclobber_base::quote::shown(self.home()),
            )));
        };
        tracker.presence.windows.clear();
        tracker.open_window_since(tracker.baseline.checked_at);
        let (mut observed, blind) = tracker.check(|_| true, true);
        let (inner, others) = std::mem::take(&mut tracker.others)
            .into_iter()
            .partition(|other| self.run.is_some() && other.run == self.run);
        let inner: Vec<unclobber_store::presence::Presence> = inner;
        for kept in observed.iter_mut().filter(|observed| observed.is_kept) {
            let calls = || {
                inner.iter().flat_map(|session| &session.windows).filter(|window| !window.abandoned)
            };
            kept.difference.files.retain(|change| {
                !calls().any(|window| {
                    window.end.is_some_and(|end| (window.announced..=end).contains(&change.time))
                })
            });
        }
        tracker.others = others;
        let mut measurement =
            tracker.judge(Evidence::without_call(observed, &Call::default()), &blind)?;
        // With nobody to ask afterwards, doubt is reason enough to speak.
        let (certain, mild) = std::mem::take(&mut measurement.doubtful)
            .into_iter()
            .partition(|finding| finding.level > unclobber_config::Level::Warn);
        measurement.told.extend(Vec::into_iter(certain));
        measurement.doubtful = mild;
        Ok(measurement)
    }

    /// Removes the baseline. Copies and history stay.
    pub fn discard(&self) {
        self.situation.session.remove();
    }
}
