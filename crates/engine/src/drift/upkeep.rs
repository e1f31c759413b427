//! Room for the copies, and the copies that are still being made.

use std::time::Instant;

use unclobber_journal::SECOND;
use unclobber_model::keeping::Gap;

use super::baseline::{self, Tree};
use super::copier::{self, Backlog};
use super::tracker::Tracker;

/// A store up to this size is swept in a moment. A larger one is left to the copier.
const SMALL_STORE_BYTES: u64 = 32 << 20;
/// For this long after a session starts, calls also wait for the copies of its neighbours.
const WAIT_FOR_NEIGHBOURS: i64 = 10 * SECOND;

impl Tracker<'_> {
    /// Sweeps the store when that is due, and returns whether any copy may have gone.
    pub fn make_room(&mut self) -> bool {
        let (store, copies) = (&self.situation.store, &self.archive.copies);
        if !copies.is_short_of_room() && !copies.is_crowded() && !store.is_sweep_due() {
            return false;
        }
        if copier::is_available() && copies.used() > SMALL_STORE_BYTES {
            self.needs_copier = true;
            return false;
        }
        let generation = copies.generation();
        let in_use = || {
            let mut in_use = baseline::in_use(store);
            self.unsaved
                .iter()
                .for_each(|(_, unsaved)| baseline::add_in_use(&mut in_use, &unsaved.snapshot));
            in_use
        };
        // A sweep that fails is tried again, and must not cost the call its check.
        let _ = store.sweep(copies, Some(Instant::now()), in_use);
        self.reopen_archive();
        self.archive.copies.generation() != generation
    }

    /// Has old copies yield to those that there was no room for just now.
    pub(super) fn copy_what_was_refused(&mut self) {
        if self.archive.copies.is_short_of_room()
            && self.make_room()
            && self.save_snapshots().is_ok()
        {
            self.refresh(self.trees_where(|tree| self.has_gap(tree, Gap::NoRoom)), usize::MAX);
        }
    }

    fn has_gap(&self, tree: &Tree, gap: Gap) -> bool {
        let found = self.coverage.get(&(tree.root.clone(), tree.view()));
        found.is_some_and(|(_, coverage)| coverage.gaps.contains_key(&gap))
    }

    fn awaits_copies(&self, tree: &Tree) -> bool {
        tree.has_backlog
            || (self.archive.copies.is_short_of_room() && self.has_gap(tree, Gap::NoRoom))
    }

    /// The snapshots must have been saved, since the copier starts from them.
    pub(super) fn start_copier(&mut self) {
        let is_needed =
            std::mem::take(&mut self.needs_copier) || self.archive.copies.is_short_of_room();
        if !is_needed || !copier::is_available() {
            return;
        }
        self.archive.copies.flush();
        let trees = self.trees_where(|tree| tree.is_new || self.awaits_copies(tree));
        let backlog = Backlog {
            project: self.situation.project.as_path().into(),
            layout: self.baseline.layout.clone(),
            trees: trees.iter().map(|&at| self.baseline.trees[at].clone()).collect(),
        };
        // If it does not start, the user hears before the next call that copies are missing.
        let _ = copier::start(&self.situation.store, &backlog);
    }

    /// Gives the copier a few seconds before a call that may write, and says what it has not reached.
    pub(super) fn wait_for_copies(&mut self) {
        let Some(until) = self.waits().for_copies.map(|time| self.started + time) else { return };
        // Later on, a neighbour with much to copy must not hold up every call.
        let is_early = self.now - self.baseline.taken_at < WAIT_FOR_NEIGHBOURS;
        // A copier that was at work already may have had other folders on its list.
        for _ in 0..2 {
            let waiting = self.trees_where(|tree| {
                self.awaits_copies(tree) && (is_early || tree.role.is_workplace())
            });
            if waiting.is_empty() || self.save_snapshots().is_err() {
                return;
            }
            self.needs_copier = true;
            self.start_copier();
            let has_finished = self.situation.store.wait_for_copier(&self.situation.project, until);
            self.reopen_archive();
            self.refresh(waiting, usize::MAX);
            if !has_finished {
                break;
            }
        }
        let waiting = self.trees_where(|tree| tree.role.is_workplace() && tree.has_backlog);
        for at in waiting {
            let root = self.baseline.trees[at].root.clone();
            self.note_backlog(&root);
        }
    }
}
