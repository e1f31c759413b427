//! Which folders a session watches.

use std::path::{Path, PathBuf};

use unclobber_journal::presence::Presence;
use unclobber_observe::Repo;

use super::baseline::{Baseline, Role, Tree};
use crate::Situation;

/// How many folders one session watches.
pub const MAX_TREES: usize = 1000;
/// A parent such as `/tmp` may hold any number of entries.
const MAX_NEIGHBOURS: usize = 5000;

impl Baseline {
    /// Starts watching a folder, or gives it a greater role. Returns its place if either is new.
    pub fn watch(&mut self, root: &Path, role: Role) -> Option<usize> {
        match self.trees.iter().position(|tree| *tree.root == *root) {
            Some(at) if role > self.trees[at].role => {
                (self.trees[at].role, self.trees[at].is_new) = (role, true);
                Some(at)
            }
            None if self.trees.len() < MAX_TREES => {
                self.trees.push(Tree { root: root.into(), role, is_new: true, ..Tree::default() });
                Some(self.trees.len() - 1)
            }
            _ => None,
        }
    }

    /// Adds what is cheap to find: this session's homes and the other sessions'.
    pub fn watch_homes(&mut self, situation: &Situation, others: &[Presence]) {
        self.watch(&situation.home, Role::Project);
        situation.other_homes().iter().for_each(|home| _ = self.watch(home, Role::Project));
        // The worktree of another run is cleared up when that ends, which is no drift.
        let worktrees = std::cell::LazyCell::new(|| situation.env.worktrees_dir());
        let is_a_runs = |home: &Path| home.starts_with(&*worktrees);
        let homes = others.iter().flat_map(|other| &other.homes).filter(|home| !is_a_runs(home));
        for home in homes
            .filter(|home| ***home != *situation.env.user_home && !situation.home.starts_with(home))
        {
            if !self.trees.iter().any(|tree| tree.root == *home) && Repo::at(home).is_some() {
                self.watch(home, Role::Neighbour);
            }
        }
    }

    /// Adds vaults, worktrees, siblings and `boundary.watch`.
    pub fn watch_surroundings(&mut self, situation: &Situation) {
        let is_needed = |tree: &Tree| {
            *tree.root == *situation.home
                || self.pending.iter().any(|pending| pending.root == tree.root)
        };
        self.trees =
            self.trees.iter().filter(|tree| !tree.is_gone || is_needed(tree)).cloned().collect();
        for vault in situation.vaults().iter().filter(|vault| vault.is_dir()) {
            // A vault inside home is part of its snapshot.
            let is_covered = vault.starts_with(&situation.home)
                && !situation.env.user_home.starts_with(&situation.home);
            if !is_covered {
                self.watch(vault, Role::Writable);
            }
        }
        let repo = Repo::at(&situation.home);
        let main = repo.as_ref().map_or_else(|| situation.home.clone(), Repo::main_checkout);
        let worktrees = repo.iter().flat_map(Repo::linked_worktrees).chain([main.clone()]);
        let neighbours = main
            .parent()
            .filter(|_| main != situation.env.user_home)
            .into_iter()
            .flat_map(folders_in);
        let declared = situation.user_config.watched_folders();
        let inside_declared = declared
            .iter()
            .filter(|folder| Repo::at(folder).is_none())
            .flat_map(|folder| folders_in(folder));
        for root in
            worktrees.chain(declared.iter().cloned()).chain(inside_declared).chain(neighbours)
        {
            if root != situation.env.user_home && Repo::at(&root).is_some() {
                let is_inside = root.starts_with(&situation.home);
                self.watch(&root, if is_inside { Role::Project } else { Role::Neighbour });
            }
        }
    }
}

fn folders_in(parent: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(parent).into_iter().flatten().flatten().take(MAX_NEIGHBOURS);
    let mut folders: Vec<_> = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .collect();
    folders.sort();
    folders
}
