//! Which folders a session watches.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use unclobber_base::StoredPath;
use unclobber_journal::SECOND;
use unclobber_journal::presence::Presence;
use unclobber_observe::Repo;
use unclobber_observe::snapshot::stamp_of;

use super::baseline::{Baseline, Role, Tree};
use super::scan::has_changed_since;
use super::tracker::{Occasion, Tracker};
use crate::Situation;
use crate::keeping::selection::Layout;

/// How many folders one session watches.
pub const MAX_TREES: usize = 1000;
/// A parent such as `/tmp` may hold any number of entries.
const MAX_NEIGHBOURS: usize = 5000;
const RELIST_AFTER: i64 = 30 * SECOND;

impl Tracker<'_> {
    pub(super) fn update_watch_list(&mut self) {
        self.find_others();
        let (situation, baseline) = (self.situation, &mut self.baseline);
        baseline.watch_projects(situation, &self.others);
        let has_new_neighbour = |since| {
            situation.project.parent().is_some_and(|parent| has_changed_since(parent, since))
        };
        let is_start = self.occasion == Occasion::Start;
        let is_due = is_start
            || self.now - baseline.listed_at > RELIST_AFTER
            || has_new_neighbour(baseline.listed_at);
        if is_due {
            baseline.watch_surroundings(situation);
            baseline.listed_at = self.now;
        }
        // The host names the folders that were added to a session only along with a prompt.
        let mut hasher = DefaultHasher::new();
        let files = [situation.store.grants_path(), situation.env.user_config_file()];
        (files.map(|file| stamp_of(&file)), &situation.caller.prompt, is_start).hash(&mut hasher);
        if is_due || hasher.finish() != baseline.boundary_stamp {
            baseline.watch_writable(situation);
            baseline.boundary_stamp = hasher.finish();
        }
    }
}

impl Baseline {
    /// Starts watching a folder, or gives it a greater role. Returns its place if either is new.
    pub fn watch(&mut self, root: &Path, role: Role) -> Option<usize> {
        let is_it = |tree: &Tree| {
            *tree.root == *root
                && tree.only.is_empty()
                && (tree.role == Role::Settings) == (role == Role::Settings)
        };
        match self.trees.iter().position(is_it) {
            Some(at) if role > self.trees[at].role => {
                let tree = &mut self.trees[at];
                tree.is_new |= !tree.role.is_workplace();
                tree.role = role;
                Some(at)
            }
            None if self.trees.len() < MAX_TREES || role.is_workplace() => {
                self.trees.push(Tree { root: root.into(), role, is_new: true, ..Tree::default() });
                Some(self.trees.len() - 1)
            }
            _ => None,
        }
    }

    fn watch_file(&mut self, file: &Path) {
        let Some((root, name)) = file.parent().zip(file.file_name()) else { return };
        let name = StoredPath(name.into());
        match self.trees.iter_mut().find(|tree| *tree.root == *root && !tree.only.is_empty()) {
            Some(tree) if tree.only.contains(&name) => {}
            Some(tree) => tree.only.push(name),
            None => {
                let (root, role, only) = (root.into(), Role::Writable, vec![name]);
                self.trees.push(Tree { root, role, only, is_new: true, ..Tree::default() });
            }
        }
    }

    /// Whatever the session may write is measured and kept like its project, while it may.
    pub fn watch_writable(&mut self, situation: &Situation) {
        let (project, user_home) = (&situation.project, &situation.env.user_home);
        let mut places = situation.writable_places();
        places.extend(situation.user_config.locked_paths());
        places.retain(|place| {
            // What lies in the project is part of its snapshot, but for a vault in a dot-folder.
            let is_covered =
                place.starts_with(project) && (!user_home.starts_with(project) || place == project);
            let is_an_agents =
                || self.layout.user.agent_folders.iter().any(|it| place.starts_with(it));
            place.parent().is_some()
                && !is_covered
                && !self.layout.is_unwatched(place)
                && !is_an_agents()
        });
        let is_closed = |tree: &Tree| {
            let is_open = |place: &PathBuf| {
                tree.root.starts_with(place)
                    || (!tree.only.is_empty() && place.parent() == Some(&tree.root))
            };
            tree.role == Role::Writable && !places.iter().any(is_open)
        };
        let closed: Vec<_> = self.trees.extract_if(.., |tree| is_closed(tree)).collect();
        for tree in
            closed.iter().filter(|tree| tree.only.is_empty() && Repo::at(&tree.root).is_some())
        {
            self.watch(&tree.root, Role::Neighbour);
        }
        for place in &places {
            match place.is_dir() || (!place.exists() && place.extension().is_none()) {
                true => _ = self.watch(place, Role::Writable),
                false => self.watch_file(place),
            }
        }
    }

    /// Adds what is cheap to find: this session's projects and the other sessions'.
    pub fn watch_projects(&mut self, situation: &Situation, others: &[Presence]) {
        self.watch(&situation.project, Role::Project);
        situation
            .other_worktrees()
            .iter()
            .for_each(|project| _ = self.watch(project, Role::Project));
        // The worktree of another run is cleared up when that ends, which is no drift.
        let worktrees = std::cell::LazyCell::new(|| situation.env.worktrees_dir());
        let is_a_runs = |project: &Path| project.starts_with(&*worktrees);
        let projects =
            others.iter().flat_map(|other| &other.projects).filter(|project| !is_a_runs(project));
        for project in projects.filter(|project| {
            ***project != *situation.env.user_home && !situation.project.starts_with(project)
        }) {
            if !self.trees.iter().any(|tree| tree.root == *project) && Repo::at(project).is_some() {
                self.watch(project, Role::Neighbour);
            }
        }
    }

    /// Adds the user's settings, worktrees, siblings and `boundary.watch`.
    pub fn watch_surroundings(&mut self, situation: &Situation) {
        let is_needed = |tree: &Tree| {
            *tree.root == *situation.project
                || self.pending.iter().any(|pending| pending.root == tree.root)
        };
        self.trees =
            self.trees.iter().filter(|tree| !tree.is_gone || is_needed(tree)).cloned().collect();
        self.layout = Layout::of(situation);
        self.layout.user.roots().iter().for_each(|root| _ = self.watch(root, Role::Settings));
        let repo = Repo::at(&situation.project);
        let main = repo.as_ref().map_or_else(|| situation.project.clone(), Repo::main_checkout);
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
                let is_inside = root.starts_with(&situation.project);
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
