//! Looks at one watched folder.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use unclobber_config::Config;
use unclobber_journal::{SessionStore, Store};
use unclobber_model::keeping::{Gap, Priority};
use unclobber_observe::snapshot::{
    Coverage, Difference, Effort, FileChange, Keeper, Refreshed, Scope, Snapshot, refresh,
};

use super::baseline::{Observed, Role, Tree};
use crate::keeping::Archive;
use crate::keeping::selection::{Layout, TreeSelection};

/// It owns all that it needs, so that a thread which hangs can be left behind.
pub struct Scanner {
    pub store: Store,
    pub archive: Archive,
    pub user_config: Config,
    pub layout: Layout,
    pub project: PathBuf,
    pub effort: Effort,
    pub deadline: Option<Instant>,
    pub now: i64,
}

#[derive(Default)]
pub struct Look {
    pub observed: Vec<Observed>,
    /// The new snapshot, where one is still to be saved.
    pub snapshot: Option<Snapshot>,
    pub repositories: Vec<PathBuf>,
    /// `None` where it is as it was.
    pub coverage: Option<Coverage>,
    pub is_gone: bool,
}

impl Scanner {
    /// `None` where there is no snapshot to compare with.
    pub fn compare(&self, tree: &Tree, session: &SessionStore) -> Option<Look> {
        Some(self.look(tree, &tree.snapshot(session).filter(|_| !tree.is_new)?))
    }

    pub fn compare_with_nothing(&self, tree: &Tree) -> Look {
        let look = self.look(tree, &Snapshot::default());
        Look { snapshot: look.snapshot.or_else(|| Some(Snapshot::default())), ..look }
    }

    /// Brings a tree's snapshot up to date, or takes its first.
    pub fn refresh(&self, tree: &Tree, session: &SessionStore) -> Look {
        if let Some(look) = self.compare(tree, session) {
            return look;
        }
        session.adopt_seed(&tree.root, tree.view());
        let seed = tree.snapshot(session);
        let is_seeded = seed.is_some();
        let seed = seed.unwrap_or_default();
        let refreshed = self.take(tree, &seed, &self.archive);
        let is_saved = is_seeded && refreshed.is_none();
        let snapshot = refreshed.map_or(seed, |refreshed| refreshed.snapshot);
        let look = describe(tree, &snapshot);
        // A first snapshot hides nothing, and two hundred of them would fill the memory.
        let is_saved =
            is_saved || session.save_snapshot(&tree.root, tree.view(), &snapshot).is_ok();
        Look { snapshot: (!is_saved).then_some(snapshot), ..look }
    }

    /// The tree as it is now, starting from the snapshot that anyone took last.
    pub fn renew_seed(&self, tree: &Tree, keeper: &dyn Keeper) -> Snapshot {
        let seed = self.store.seed(&tree.root, tree.view()).unwrap_or_default();
        self.take(tree, &seed, keeper).map_or(seed, |refreshed| refreshed.snapshot)
    }

    fn look(&self, tree: &Tree, old: &Snapshot) -> Look {
        let Some(Refreshed { snapshot, mut difference }) = self.take(tree, old, &self.archive)
        else {
            return Look { is_gone: old.is_empty(), ..Look::default() };
        };
        let commit = old.commit().map(|(id, git_dir)| (id.to_owned(), git_dir.into()));
        // One snapshot takes in the user's settings and their credentials, since they lie together.
        let is_credential = |change: &mut FileChange| {
            let is_withheld =
                change.old.or(change.new).is_some_and(|it| it.gap == Some(Gap::Withheld));
            tree.role == Role::Settings && is_withheld
        };
        let files: Vec<_> = difference.files.extract_if(.., is_credential).collect();
        let mut observed =
            vec![Observed { root: tree.root.clone(), role: tree.role, commit, difference }];
        if !files.is_empty() {
            let difference = Difference { files, ..Difference::default() };
            observed.push(Observed {
                root: tree.root.clone(),
                role: Role::Credentials,
                commit: None,
                difference,
            });
        }
        let look = describe(tree, &snapshot);
        Look { observed, snapshot: Some(snapshot), ..look }
    }

    fn take(&self, tree: &Tree, old: &Snapshot, keeper: &dyn Keeper) -> Option<Refreshed> {
        let Self { store, user_config, layout, project, .. } = self;
        let selection =
            TreeSelection { tree, layout, project, user_config, store, config: OnceLock::new() };
        let scope = Scope {
            root: &tree.root,
            selection: &selection,
            keeper,
            priority: if tree.role.is_workplace() { Priority::Normal } else { Priority::Low },
            effort: self.effort,
            deadline: self.deadline,
            changed_folders: None,
            now: self.now,
        };
        refresh(old, scope)
    }
}

fn describe(tree: &Tree, snapshot: &Snapshot) -> Look {
    Look {
        repositories: snapshot.repositories().iter().map(|path| tree.root.join(path)).collect(),
        coverage: Some(snapshot.coverage(&tree.root)),
        is_gone: snapshot.is_empty(),
        ..Look::default()
    }
}
