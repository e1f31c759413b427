//! One session's drift state, held under its lock while an event is handled.

use std::collections::HashSet;
use std::fs::File;
use std::time::Instant;

use unclobber_base::{env, quote};
use unclobber_journal::Clock;
use unclobber_journal::audit::RUN_ID_VAR;
use unclobber_journal::presence::Presence;
use unclobber_observe::snapshot::Snapshot;

use super::baseline::{Baseline, STARTED, Tree};
use super::blame::RUN;
use crate::keeping::Archive;
use crate::{GuardError, Situation};

pub struct Tracker<'a> {
    pub situation: &'a Situation,
    pub archive: Archive,
    pub baseline: Baseline,
    pub presence: Presence,
    /// The other live sessions.
    pub others: Vec<Presence>,
    pub clock: Clock,
    /// When this event's work began, by the file system's clock and by the system's.
    pub now: i64,
    pub started: Instant,
    /// A baseline is being taken, so nothing is taken on trust.
    pub is_starting: bool,
    /// Saved only once their changes are on record, so that a kill in between hides nothing.
    pub unsaved: Vec<(Tree, Snapshot)>,
    _lock: File,
}

impl<'a> Tracker<'a> {
    /// `None` where the baseline is missing or unreadable. A check never creates one.
    pub fn open(situation: &'a Situation) -> Result<Option<Self>, GuardError> {
        if !situation.session.baseline_path().exists() {
            return Ok(None);
        }
        let lock = situation.session.lock()?;
        let baseline = situation.session.baseline().ok().flatten();
        Ok(baseline.map(|baseline| Self::new(situation, lock, baseline)))
    }

    pub fn open_or_create(situation: &'a Situation) -> Result<Self, GuardError> {
        let lock = situation.session.lock()?;
        if let Some(baseline) = situation.session.baseline().ok().flatten() {
            return Ok(Self::new(situation, lock, baseline));
        }
        let is_replacement = situation.session.has_flag(STARTED);
        let mut tracker =
            Self::new(situation, lock, Baseline { is_replacement, ..Baseline::default() });
        (tracker.baseline.taken_at, tracker.baseline.checked_at) = (tracker.now, tracker.now);
        Ok(tracker)
    }

    fn new(situation: &'a Situation, lock: File, baseline: Baseline) -> Self {
        let clock = situation.store.clock();
        let homes = std::iter::once(&situation.home).chain(situation.other_homes());
        let presence = Presence {
            id: situation.session_id.clone(),
            homes: homes.map(|home| home.as_path().into()).collect(),
            host_process: situation.caller.process,
            run: situation
                .session_id
                .strip_prefix(RUN)
                .map(str::to_owned)
                .or_else(|| env::var(RUN_ID_VAR)),
            ..situation.session.presence().unwrap_or_default()
        };
        Self {
            archive: Archive::open(&situation.store, &situation.user_config),
            now: clock.now(),
            started: Instant::now(),
            is_starting: false,
            others: Vec::new(),
            unsaved: Vec::new(),
            _lock: lock,
            situation,
            baseline,
            presence,
            clock,
        }
    }

    pub fn save_snapshots(&mut self) -> Result<(), GuardError> {
        let session = &self.situation.session;
        if !self.unsaved.is_empty() && !self.baseline.pending.is_empty() {
            session.save_presence(&self.presence)?;
            session.save_baseline(&self.baseline)?;
        }
        for (tree, snapshot) in self.unsaved.drain(..) {
            session.save_snapshot(&tree.root, tree.role.is_workplace(), &snapshot)?;
        }
        Ok(())
    }

    pub fn save(&mut self) -> Result<(), GuardError> {
        self.save_snapshots()?;
        let session = &self.situation.session;
        session.save_presence(&self.presence)?;
        session.save_baseline(&self.baseline)?;
        Ok(session.set_flag(STARTED)?)
    }

    /// Why a copy could not be made, the first time that this happens in the session.
    pub fn failed_copy(&mut self) -> Option<String> {
        let failure = self.archive.failure().filter(|_| !self.baseline.has_told_of_failed_copy)?;
        self.baseline.has_told_of_failed_copy = true;
        Some(format!(
            "some files have no copy, so losing them could not be undone: {}",
            quote::printable(&failure.to_string())
        ))
    }

    /// Sweeps the store when that is due, sparing the copies that live sessions' snapshots rely on.
    pub fn make_room(&mut self) {
        let store = &self.situation.store;
        if !store.is_crowded(&self.archive.copies) && !store.is_sweep_due() {
            return;
        }
        let in_use = || {
            let mut digests = HashSet::new();
            for session in store.live_sessions().iter().map(|live| store.session(&live.id)) {
                let trees = session.baseline::<Baseline>().ok().flatten().unwrap_or_default().trees;
                for tree in trees.iter().filter(|tree| tree.role.is_workplace()) {
                    let snapshot: Snapshot =
                        session.snapshot(&tree.root, true).ok().flatten().unwrap_or_default();
                    digests.extend(snapshot.uncommitted());
                }
            }
            digests
        };
        // A sweep that fails is tried again, and must not cost the call its check.
        let _ = store.sweep(&self.archive.copies, in_use);
        self.archive = Archive::open(store, &self.situation.user_config);
    }
}
