//! One session's drift state, under its lock, and what each event does with it.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde_json::Value;
use unclobber_base::path::resolve;
use unclobber_base::{env, file, quote};
use unclobber_effects::Prediction;
use unclobber_protocol::{Answer, Event, Payload};
use unclobber_repo::snapshot::Snapshot;
use unclobber_rules::listed;
use unclobber_store::audit::{Kind, RUN_ID_VAR};
use unclobber_store::presence::{Presence, Window};
use unclobber_store::{Clock, SECOND};

use super::baseline::{Baseline, Look, Observed, STARTED, Scanner, Tree};
use super::blame::{self, Blame, LATE, Timeline, named_in};
use super::call::{self, Call};
use super::verdict::{Evidence, Measurement};
use super::{DriftGuard, no_baseline};
use crate::keeping::Archive;
use crate::{Guard, GuardError, Situation, permits, report};

/// How much later than a call's end its hook may start.
const HOOK_DELAY: i64 = 7 * SECOND / 10;
/// How long a `command &` is taken to live. The host does not say.
const DETACHED_LIFE: i64 = 10 * 60 * SECOND;
const RELIST_AFTER: i64 = 30 * SECOND;
const MAX_WINDOWS: usize = 256;
/// After a call, this many outside repositories are always checked, and more while there is time.
const ALWAYS_CHECKED: usize = 24;
const TIME_FOR_MORE: Duration = Duration::from_millis(90);
/// First snapshots that are not taken by then wait for the next call.
const TIME_FOR_NEW: Duration = Duration::from_secs(45);

pub struct Tracker<'a> {
    pub situation: &'a Situation,
    pub archive: Archive,
    pub baseline: Baseline,
    pub presence: Presence,
    pub others: Vec<Presence>,
    clock: Clock,
    /// When this event's work began.
    pub now: i64,
    started: Instant,
    unsaved: Vec<(Tree, Snapshot)>,
    uncovered: Vec<PathBuf>,
    _lock: File,
}

impl<'a> Tracker<'a> {
    /// `None` where the baseline is missing or unreadable. A check never creates one.
    pub fn open(situation: &'a Situation) -> Result<Option<Self>, GuardError> {
        if !situation.session.baseline_path().exists() {
            return Ok(None);
        }
        let lock = situation.session.lock()?;
        Ok(situation
            .session
            .baseline()
            .ok()
            .flatten()
            .map(|baseline| Self::new(situation, lock, baseline)))
    }

    pub fn open_or_create(situation: &'a Situation) -> Result<Self, GuardError> {
        let lock = situation.session.lock()?;
        if let Some(baseline) = situation.session.baseline().ok().flatten() {
            return Ok(Self::new(situation, lock, baseline));
        }
        let is_replacement = situation.session.has_flag(STARTED);
        let mut tracker =
            Self::new(situation, lock, Baseline { is_replacement, ..Baseline::default() });
        tracker.baseline.taken_at = tracker.now;
        Ok(tracker)
    }

    fn new(situation: &'a Situation, lock: File, baseline: Baseline) -> Self {
        let clock = situation.store.clock();
        let presence = Presence {
            id: situation.session_id.clone(),
            homes: std::iter::once(&situation.home)
                .chain(situation.other_homes())
                .map(|home| home.as_path().into())
                .collect(),
            host_process: env::var("CLAUDE_PID").and_then(|id| id.parse().ok()),
            run: situation
                .session_id
                .strip_prefix(blame::RUN)
                .map(str::to_owned)
                .or_else(|| env::var(RUN_ID_VAR)),
            ..situation.session.presence().unwrap_or_default()
        };
        let archive = Archive::open(&situation.store, &situation.user_config);
        let (now, started) = (clock.now(), Instant::now());
        Self {
            situation,
            archive,
            baseline,
            presence,
            others: Vec::new(),
            clock,
            now,
            started,
            unsaved: Vec::new(),
            uncovered: Vec::new(),
            _lock: lock,
        }
    }

    pub fn take_baseline(&mut self) -> Result<(), GuardError> {
        if self.situation.store.is_sweep_due()
            || self.situation.store.is_crowded(&self.archive.copies)
        {
            self.sweep();
        }
        self.baseline.listed_at = 0;
        self.prepare(true);
        self.baseline.checked_at = self.clock.past(self.now);
        self.save()
    }

    pub fn start_session(mut self) -> Result<Answer, GuardError> {
        let is_first = self.baseline.trees.is_empty();
        self.take_baseline()?;
        let (uncovered, failure) = (std::mem::take(&mut self.uncovered), self.failed_copy());
        let too_much = (is_first && !uncovered.is_empty()).then(|| {
            format!("no copies are kept of {}: too large or too many", listed(&uncovered, 5))
        });
        Ok(self.warn(failure.or(too_much), &uncovered))
    }

    pub fn before_call(
        mut self,
        payload: &Payload,
        prediction: &Prediction,
    ) -> Result<Answer, GuardError> {
        if self.situation.store.is_crowded(&self.archive.copies) {
            self.sweep();
        }
        let agent = payload.agent_id.clone().unwrap_or_default();
        // One agent's writing calls never overlap, so one that is still open did not run.
        self.close_windows(|window| window.agent == agent, true);
        self.prepare(!call::is_file_tool(payload) && !prediction.is_read_only());
        self.save_snapshots()?;
        if !prediction.is_read_only() {
            let home: std::cell::OnceCell<Option<Snapshot>> = std::cell::OnceCell::new();
            let situation = self.situation;
            let known = |path: &Path| {
                let snapshot = path.starts_with(&situation.home).then(|| {
                    home.get_or_init(|| {
                        situation.session.snapshot(&situation.home, true).ok().flatten()
                    })
                })?;
                snapshot.as_ref()?.unchanged_file(&situation.home, path)
            };
            let call = Call::foresee(payload, prediction, situation, &self.archive, known);
            situation.session.save_call(call::id(payload), &call)?;
            let announced = self.clock.past(self.now);
            let window = Window {
                call: call::id(payload).into(),
                agent,
                announced,
                start: announced,
                ..self.window_for(payload, &call)
            };
            self.presence.windows.push(window);
        }
        let failure = self.failed_copy();
        self.save()?;
        Ok(self.warn(failure, &[]))
    }

    fn window_for(&self, payload: &Payload, call: &Call) -> Window {
        let outside = self.baseline.trees.iter().map(|tree| &tree.root);
        let mut names =
            named_in(&text_of(&payload.tool_input), outside.clone(), &self.situation.env.user_home);
        let is_mcp = payload.tool().starts_with("mcp__");
        names.extend(
            outside
                .filter(|root| call.predicted.iter().any(|path| path.starts_with(root)))
                .cloned(),
        );
        Window {
            may_be_late: is_mcp,
            only: call.is_precise.then(|| call.predicted.clone()),
            names,
            ..Window::default()
        }
    }

    pub fn after_call(mut self, payload: &Payload) -> Result<Measurement, GuardError> {
        let (situation, id) = (self.situation, call::id(payload));
        let announced = situation.session.call::<Call>(id);
        let call = announced
            .unwrap_or_else(|| Call::in_hindsight(payload, &super::predict(situation, payload)));
        self.close_window_of(payload, &call);
        // From here on the call is known to have run, even if this process is killed.
        situation.session.save_presence(&self.presence)?;
        situation.session.remove_call(id);
        let granted = self.grant(payload, &call)?;

        super::mismatch::wait_for_writer(payload, &call);
        let targets = call.changed_targets(situation, &self.archive, self.now);
        let (observed, blind) =
            if call.is_precise { Default::default() } else { self.check(|_| true, false) };
        let text = text_of(&payload.tool_input);
        let measurement = self.judge(
            Evidence { payload: Some(payload), call: &call, text: &text, targets, observed },
            &blind,
        )?;
        self.save()?;
        Ok(Measurement { granted, ..measurement })
    }

    /// The call's window is `duration_ms` before its end, never before its PreToolUse, and lacking
    /// both reaches back to the last check.
    fn close_window_of(&mut self, payload: &Payload, call: &Call) {
        let id = call::id(payload);
        let open =
            self.presence.windows.iter().rposition(|window| {
                window.call == id && (window.end.is_none() || window.abandoned)
            });
        let mut window = match open {
            Some(at) => self.presence.windows.remove(at),
            None => {
                Window { announced: self.baseline.checked_at, ..self.window_for(payload, call) }
            }
        };
        let began = payload.duration_ms.map(|duration| {
            self.now.saturating_sub((duration * 1e6) as i64).saturating_sub(HOOK_DELAY)
        });
        window.start = window.announced.max(began.unwrap_or(0));
        if open.is_none() {
            window.announced = window.start;
        }
        self.presence.windows.push(Window {
            call: String::new(),
            end: Some(self.now),
            abandoned: false,
            ..window
        });
        let response = &payload.tool_response;
        if response["backgroundTaskId"].is_string() || response["taskId"].is_string() {
            self.presence.background_until = i64::MAX;
        } else if call.detaches {
            self.presence.background_until =
                self.presence.background_until.max(self.now + DETACHED_LIFE);
        }
    }

    /// A call that was asked about and then ran is the proof that the user approved it.
    fn grant(&self, payload: &Payload, call: &Call) -> Result<Option<String>, GuardError> {
        let Some((path, always)) =
            call.asks_to_allow.as_ref().filter(|_| payload.event() == Event::PostToolUse)
        else {
            return Ok(None);
        };
        let Situation { store, env, home, .. } = self.situation;
        let grant = permits::allow(
            store,
            env,
            home,
            path,
            *always,
            report::entry(Kind::Allow, DriftGuard::NAME, Some(payload)),
        )?;
        Ok(Some(permits::describe(&grant)))
    }

    pub fn abandon(mut self, ids: &[&str]) -> Result<(), GuardError> {
        self.close_windows(|window| ids.contains(&window.call.as_str()), true);
        ids.iter().for_each(|id| self.situation.session.remove_call(id));
        Ok(self.situation.session.save_presence(&self.presence)?)
    }

    fn close_windows(&mut self, is_over: impl Fn(&Window) -> bool, abandoned: bool) {
        for window in self
            .presence
            .windows
            .iter_mut()
            .filter(|window| window.end.is_none() && is_over(window))
        {
            (window.end, window.abandoned) = (Some(self.now), abandoned);
        }
    }

    pub fn at_stop(mut self, payload: &Payload) -> Result<Measurement, GuardError> {
        self.close_windows(|window| window.agent.is_empty(), false);
        if self.presence.windows.is_empty() && !self.situation.has_transcript() {
            self.open_window_since(self.baseline.checked_at);
        }
        let ends = self.presence.windows.iter().filter(|window| window.only.is_none());
        let last_end = ends
            .map(|window| {
                window.end.map_or(i64::MAX, |end| end + if window.may_be_late { LATE } else { 0 })
            })
            .max();
        let unchecked_until = last_end.unwrap_or(0).max(self.presence.background_until);
        let (observed, blind) = self.check(|tree| tree.checked_at < unchecked_until, true);
        let measurement = self.judge(Evidence::without_call(observed, &Call::default()), &blind)?;
        if self.presence.background_until == i64::MAX
            && payload.background_tasks.as_ref().is_some_and(Vec::is_empty)
        {
            self.presence.background_until = self.now;
        }
        self.save()?;
        if self.situation.store.is_sweep_due() {
            self.sweep();
        }
        Ok(measurement)
    }

    /// Takes all the time from `start` until now for one call.
    pub fn open_window_since(&mut self, start: i64) {
        self.presence.windows.push(Window {
            announced: start,
            start,
            end: Some(self.now),
            ..Window::default()
        });
    }

    fn scanner(&self) -> Scanner<'_> {
        let Situation { env, session, .. } = self.situation;
        let mut skip = vec![resolve(&env.state_dir), resolve(&env.host_dir)];
        skip.extend(self.situation.temp_roots().iter().cloned());
        Scanner { session, archive: &self.archive, user_home: &env.user_home, skip, now: self.now }
    }

    fn find_others(&mut self) {
        self.others = blame::rivals(self.situation.store.live_sessions(), &self.presence);
    }

    /// Takes the snapshots that are missing and, with `refreshes`, copies what has changed in home
    /// and the vaults since the last look.
    pub fn prepare(&mut self, refreshes: bool) {
        self.find_others();
        self.baseline.watch_homes(self.situation, &self.others);
        if self.now - self.baseline.listed_at > RELIST_AFTER {
            self.baseline.watch_surroundings(self.situation);
            self.baseline.listed_at = self.now;
        }
        let mut wanted: Vec<usize> =
            self.trees_where(|tree| tree.is_new || (refreshes && tree.is_kept));
        while !wanted.is_empty() {
            let known = self.baseline.trees.len();
            let (scanner, trees, started) = (self.scanner(), &self.baseline.trees, self.started);
            let in_time = |at: &&usize| trees[**at].is_kept || started.elapsed() < TIME_FOR_NEW;
            let look = |&at: &usize| {
                let mut look = scanner.look(&trees[at], true);
                // A first snapshot hides nothing, and two hundred of them would fill the memory.
                if look.was_blind
                    && look
                        .snapshot
                        .as_ref()
                        .is_some_and(|snapshot| scanner.save(&trees[at], snapshot).is_ok())
                {
                    look.snapshot = None;
                }
                (at, Look { observed: look.observed.filter(|_| !look.was_blind), ..look })
            };
            let looks: Vec<_> = wanted.par_iter().filter(in_time).map(look).collect();
            for (at, look) in looks {
                let observed = self.absorb(at, look);
                observed.into_iter().for_each(|observed| self.keep_for_later(observed));
            }
            wanted = (known..self.baseline.trees.len()).collect();
        }
    }

    fn trees_where(&self, is_wanted: impl Fn(&Tree) -> bool) -> Vec<usize> {
        (0..self.baseline.trees.len()).filter(|&at| is_wanted(&self.baseline.trees[at])).collect()
    }

    fn absorb(&mut self, at: usize, look: Look) -> Option<Observed> {
        let tree = &mut self.baseline.trees[at];
        (tree.is_new, tree.checked_at) = (false, self.now);
        let is_kept = tree.is_kept;
        self.unsaved.extend(look.snapshot.map(|snapshot| (tree.clone(), snapshot)));
        look.repositories.iter().for_each(|nested| self.baseline.watch(nested, is_kept));
        self.uncovered.extend(look.uncovered);
        look.observed
    }

    /// A look before one call must not swallow what another call, or a background command, did.
    fn keep_for_later(&mut self, mut observed: Observed) {
        let timeline = Timeline {
            ours: &self.presence,
            others: &self.others,
            text: "",
            since: self.baseline.taken_at,
        };
        let root = observed.root.clone();
        let mut busy_at = 0;
        let mut may_be_ours = |path: &Path, time| {
            let blame = timeline.blame(&root, path, time, true);
            busy_at = if blame == Blame::Nobody { busy_at.max(time) } else { busy_at };
            blame > Blame::Nobody
        };
        observed.difference.files.retain(|change| may_be_ours(&change.path, change.time));
        observed
            .difference
            .repository
            .retain(|change| change.is_removal && may_be_ours(&root, change.time));
        if let Some(tree) = self.baseline.trees.iter_mut().find(|tree| tree.root == root) {
            tree.busy_at = tree.busy_at.max(busy_at);
        }
        if !observed.difference.files.is_empty() || !observed.difference.repository.is_empty() {
            self.baseline.pending.push(observed);
        }
    }

    /// Compares trees with their snapshots, the likeliest first. Unless `is_complete`, it stops when
    /// time is up; the rest keep their snapshots, so a later check still sees all. It also returns
    /// the trees that had nothing to be compared with.
    pub fn check(
        &mut self,
        is_wanted: impl Fn(&Tree) -> bool,
        is_complete: bool,
    ) -> (Vec<Observed>, Vec<PathBuf>) {
        let mut order = self.trees_where(is_wanted);
        let (mut observed, mut blind) = (std::mem::take(&mut self.baseline.pending), Vec::new());
        let mut certain =
            self.baseline.trees.iter().filter(|tree| tree.is_kept).count() + ALWAYS_CHECKED;
        if order.len() > certain {
            let named = self.presence.windows.last().map_or(&[][..], |window| &window.names);
            let is_likely = |tree: &Tree| {
                let is_touched = |path: PathBuf| {
                    path.symlink_metadata()
                        .map_or(true, |found| file::change_time(&found) >= tree.checked_at)
                };
                tree.is_kept
                    || named.contains(&tree.root)
                    || is_touched(tree.root.to_path_buf())
                    || is_touched(tree.root.join(".git"))
            };
            let likely: HashSet<usize> =
                order.iter().copied().filter(|&at| is_likely(&self.baseline.trees[at])).collect();
            order.sort_by_key(|at| (!likely.contains(at), self.baseline.trees[*at].checked_at));
            certain = certain.max(likely.len());
        }
        let known = self.baseline.trees.len();
        let (scanner, trees, started) = (self.scanner(), &self.baseline.trees, self.started);
        let in_time = order.iter().enumerate().take_while(|(done, _)| {
            is_complete || *done < certain || started.elapsed() < TIME_FOR_MORE
        });
        let looks: Vec<_> =
            in_time.par_bridge().map(|(_, &at)| (at, scanner.look(&trees[at], false))).collect();
        for (at, look) in looks {
            if look.was_blind {
                self.baseline.trees[at].is_new = true;
                blind.push(self.baseline.trees[at].root.to_path_buf());
            } else {
                observed.extend(self.absorb(at, look));
            }
        }
        // A repository that has just appeared is compared with nothing, so all its files are new.
        for at in known..self.baseline.trees.len() {
            let look = self.scanner().look(&self.baseline.trees[at], true);
            let is_ours =
                self.situation.was_created_by_a_call(&self.baseline.trees[at].root.join(".git"));
            observed.extend(self.absorb(at, look).filter(|_| is_ours));
        }
        observed.sort_by(|a, b| a.root.cmp(&b.root));
        self.find_others();
        self.baseline.checked_at = self.now;
        (observed, blind)
    }

    pub fn judge(
        &mut self,
        evidence: Evidence,
        blind: &[PathBuf],
    ) -> Result<Measurement, GuardError> {
        let mut measurement = super::verdict::reach(self, evidence)?;
        if std::mem::take(&mut self.baseline.is_replacement) {
            measurement.told.extend(no_baseline(self.situation, "this session's earlier calls"));
        } else if !blind.is_empty() {
            measurement.told.extend(no_baseline(self.situation, &listed(blind, 5)));
        }
        Ok(measurement)
    }

    fn save_snapshots(&mut self) -> Result<(), GuardError> {
        let unsaved = std::mem::take(&mut self.unsaved);
        if !unsaved.is_empty() {
            if !self.baseline.pending.is_empty() {
                self.situation.session.save_baseline(&self.baseline)?;
            }
            let scanner = self.scanner();
            unsaved.iter().try_for_each(|(tree, snapshot)| scanner.save(tree, snapshot))?;
        }
        Ok(())
    }

    pub fn save(&mut self) -> Result<(), GuardError> {
        self.save_snapshots()?;
        let session = &self.situation.session;
        let excess = self.presence.windows.len().saturating_sub(MAX_WINDOWS);
        self.presence.windows.drain(..excess);
        session.save_presence(&self.presence)?;
        session.save_baseline(&self.baseline)?;
        Ok(session.set_flag(STARTED, true)?)
    }

    pub fn failed_copy(&mut self) -> Option<String> {
        let failure = self.archive.failure().filter(|_| !self.baseline.has_told_of_failed_copy)?;
        self.baseline.has_told_of_failed_copy = true;
        Some(format!(
            "some files have no copy, so losing them could not be undone: {}",
            quote::printable(&failure.to_string())
        ))
    }

    fn warn(&self, problem: Option<String>, paths: &[PathBuf]) -> Answer {
        let Some(problem) = problem else { return Answer::pass() };
        let mut entry = report::entry(Kind::Warn, DriftGuard::NAME, None).with_paths(paths);
        (entry.session, entry.rule, entry.reason) =
            (self.presence.id.clone(), "copies".into(), problem.clone());
        let _ = self.situation.store.log(&entry);
        Answer::tell_user(format!("unclobber: {problem}."))
    }

    fn sweep(&mut self) {
        let store = &self.situation.store;
        let in_use = || {
            let mut digests = HashSet::new();
            for session in store.live_sessions().iter().map(|live| store.session(&live.id)) {
                let trees = session.baseline::<Baseline>().ok().flatten().unwrap_or_default().trees;
                let snapshots = trees
                    .iter()
                    .filter(|tree| tree.is_kept)
                    .filter_map(|tree| session.snapshot::<Snapshot>(&tree.root, true).ok()?);
                snapshots.for_each(|snapshot| {
                    digests.extend(snapshot.uncommitted().map(|(_, digest)| digest))
                });
            }
            digests
        };
        // A sweep that fails is tried again, and must not cost the call its check.
        let _ = store.sweep(&self.archive.copies, in_use);
        self.archive = Archive::open(store, &self.situation.user_config);
    }
}

/// The strings among a call's arguments, in which it may name a folder or a file.
fn text_of(input: &Value) -> String {
    const MAX_BYTES: usize = 1 << 16;
    let strings = input
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| *key != "description")
        .filter_map(|(_, value)| value.as_str());
    strings.map(|text| &text[..text.floor_char_boundary(MAX_BYTES)]).collect::<Vec<_>>().join("\n")
}
