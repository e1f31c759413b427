//! Decides which watched folders to look at, before a call and after it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;
use unclobber_base::file;
use unclobber_base::path::resolve;
use unclobber_journal::SECOND;

use super::baseline::{Look, Observed, Scanner, Tree};
use super::blame::{self, Blame, Timeline};
use super::tracker::Tracker;
use crate::Situation;

const RELIST_AFTER: i64 = 30 * SECOND;
/// After a call, this many outside repositories are always checked, and more while there is time.
const ALWAYS_CHECKED: usize = 24;
const TIME_FOR_MORE: Duration = Duration::from_millis(80);
/// First snapshots that are not taken by then wait for the next call.
const TIME_FOR_NEW: Duration = Duration::from_secs(45);

#[derive(Default)]
pub struct Checked {
    /// What looks before this call found.
    pub earlier: Vec<Observed>,
    pub observed: Vec<Observed>,
    /// The folders that had no snapshot to be compared with.
    pub blind: Vec<PathBuf>,
}

impl Tracker<'_> {
    /// Returns the files and folders of which no copy is kept.
    pub fn take_baseline(&mut self) -> Vec<PathBuf> {
        self.make_room();
        self.is_starting = true;
        let uncovered = self.prepare(true);
        self.baseline.checked_at = self.clock.past(self.now);
        uncovered
    }

    /// Takes the snapshots that are missing and, with `refreshes`, copies what has changed in home
    /// and the vaults since the last look. Returns what it found and could not copy.
    pub fn prepare(&mut self, refreshes: bool) -> Vec<PathBuf> {
        self.find_others();
        self.baseline.watch_homes(self.situation, &self.others);
        let listed_at = self.baseline.listed_at;
        let has_new_neighbour = || {
            self.situation.home.parent().is_some_and(|parent| has_changed_since(parent, listed_at))
        };
        if self.is_starting || self.now - listed_at > RELIST_AFTER || has_new_neighbour() {
            self.baseline.watch_surroundings(self.situation);
            self.baseline.listed_at = self.now;
        }
        let mut uncovered = Vec::new();
        let mut wanted =
            self.trees_where(|tree| tree.is_new || (refreshes && tree.role.is_workplace()));
        while !wanted.is_empty() {
            let (scanner, trees, started) = (self.scanner(), &self.baseline.trees, self.started);
            let in_time = wanted
                .par_iter()
                .filter(|&&at| trees[at].role.is_workplace() || started.elapsed() < TIME_FOR_NEW);
            let looks: Vec<_> = in_time.map(|&at| (at, scanner.refresh(&trees[at]))).collect();
            let mut nested = Vec::new();
            for (at, mut look) in looks {
                uncovered.append(&mut look.uncovered);
                nested.push((at, std::mem::take(&mut look.repositories)));
                if let Some(observed) = self.absorb(at, look) {
                    self.keep_for_later(at, observed);
                }
            }
            wanted = self.watch_nested(nested);
        }
        uncovered
    }

    /// Checks the likeliest folders, and the others while there is time. Those that are left keep
    /// their snapshots, so a later check still sees all that changed there.
    pub fn check_likeliest(&mut self) -> Checked {
        let mut order = self.trees_where(|_| true);
        let trees = &self.baseline.trees;
        let mut certain =
            trees.iter().filter(|tree| tree.role.is_workplace()).count() + ALWAYS_CHECKED;
        if order.len() > certain {
            let named = self.presence.windows.last().map_or(&[][..], |window| &window.names);
            let is_likely = |tree: &Tree| {
                let is_touched = |path: &Path| has_changed_since(path, tree.checked_at);
                tree.role.is_workplace()
                    || named.contains(&tree.root)
                    || is_touched(&tree.root)
                    || is_touched(&tree.root.join(".git"))
            };
            let likely: HashSet<usize> =
                order.iter().copied().filter(|&at| is_likely(&trees[at])).collect();
            order.sort_by_key(|at| (!likely.contains(at), trees[*at].checked_at));
            certain = certain.max(likely.len());
        }
        self.check(&order, certain)
    }

    pub fn check_all(&mut self, is_wanted: impl Fn(&Tree) -> bool) -> Checked {
        self.check(&self.trees_where(is_wanted), usize::MAX)
    }

    fn check(&mut self, order: &[usize], certain: usize) -> Checked {
        let mut checked =
            Checked { earlier: std::mem::take(&mut self.baseline.pending), ..Checked::default() };
        let (scanner, trees, started) = (self.scanner(), &self.baseline.trees, self.started);
        let in_time = order
            .iter()
            .enumerate()
            .take_while(|(done, _)| *done < certain || started.elapsed() < TIME_FOR_MORE);
        let mut looks: Vec<_> =
            in_time.par_bridge().map(|(_, &at)| (at, scanner.compare(&trees[at]))).collect();
        looks.sort_by_key(|(at, _)| *at);
        let mut nested = Vec::new();
        for (at, look) in looks {
            match look {
                Some(mut look) => {
                    nested.push((at, std::mem::take(&mut look.repositories)));
                    checked.observed.extend(self.absorb(at, look));
                }
                None => {
                    self.baseline.trees[at].is_new = true;
                    checked.blind.push(self.baseline.trees[at].root.to_path_buf());
                }
            }
        }
        // All the files of a repository that this call has made are new.
        for at in self.watch_nested(nested) {
            let tree = &self.baseline.trees[at];
            let look = match self.situation.was_created_by_a_call(&tree.root.join(".git")) {
                true => self.scanner().compare_with_nothing(tree),
                false => self.scanner().refresh(tree),
            };
            checked.observed.extend(self.absorb(at, look));
        }
        // Read last, so that every call that has changed something is among them.
        self.find_others();
        self.baseline.checked_at = self.now;
        checked
    }

    fn scanner(&self) -> Scanner<'_> {
        let Situation { env, session, .. } = self.situation;
        let mut skip =
            vec![resolve(&env.state_dir), resolve(&self.situation.host.state_folder(env))];
        skip.extend_from_slice(self.situation.temp_roots());
        let (archive, user_home, checks_copies) = (&self.archive, &env.user_home, self.is_starting);
        Scanner { session, archive, user_home, skip, checks_copies, now: self.now }
    }

    fn find_others(&mut self) {
        self.others = blame::rivals(self.situation.store.live_sessions(), &self.presence);
    }

    fn trees_where(&self, is_wanted: impl Fn(&Tree) -> bool) -> Vec<usize> {
        (0..self.baseline.trees.len()).filter(|&at| is_wanted(&self.baseline.trees[at])).collect()
    }

    fn absorb(&mut self, at: usize, look: Look) -> Option<Observed> {
        let tree = &mut self.baseline.trees[at];
        if tree.is_new {
            tree.watched_since = self.now;
        }
        (tree.is_new, tree.checked_at, tree.is_gone) = (false, self.now, look.is_gone);
        self.unsaved.extend(look.snapshot.map(|snapshot| (tree.clone(), snapshot)));
        look.observed
    }

    /// Watches the repositories found inside some trees, and returns those that need a first look.
    fn watch_nested(&mut self, nested: Vec<(usize, Vec<PathBuf>)>) -> Vec<usize> {
        let mut added = Vec::new();
        for (outer, roots) in nested {
            let role = self.baseline.trees[outer].role;
            added.extend(roots.iter().filter_map(|root| self.baseline.watch(root, role)));
        }
        added
    }

    /// A look before one call must not swallow what another call, or a background command, did.
    fn keep_for_later(&mut self, at: usize, mut observed: Observed) {
        let timeline = Timeline { ours: &self.presence, others: &self.others, text: "" };
        let tree = &mut self.baseline.trees[at];
        for change in &observed.difference.files {
            tree.note_change(
                timeline.blame(&observed.root, &change.path, change.time, true),
                change,
            );
        }
        let mut may_be_ours = |path: &Path, time| {
            let blame = timeline.blame(&observed.root, path, time, true);
            tree.note(blame, time);
            blame > Blame::Nobody
        };
        let difference = &mut observed.difference;
        difference.files.retain(|change| may_be_ours(&change.path, change.time));
        difference
            .repository
            .retain(|change| change.is_removal && may_be_ours(&observed.root, change.time));
        difference.refs.retain(|change| may_be_ours(&observed.root, change.time));
        if !difference.files.is_empty()
            || !difference.repository.is_empty()
            || !difference.refs.is_empty()
        {
            self.baseline.pending.push(observed);
        }
    }
}

fn has_changed_since(path: &Path, time: i64) -> bool {
    path.symlink_metadata().map_or(true, |found| file::change_time(&found) >= time)
}
