//! What a session watches, and the snapshots that it compares with.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unclobber_base::StoredPath;
use unclobber_protocol::Payload;
use unclobber_repo::snapshot::{Difference, Keeper, Scope, Snapshot, refresh};
use unclobber_store::{SessionStore, StoreError};

use crate::Situation;
use crate::keeping::Archive;

/// The flag of a session that has had a baseline.
pub const STARTED: &str = "started";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    pub trees: Vec<Tree>,
    /// Changes that a look before one call found, and that belong to another.
    pub pending: Vec<Observed>,
    pub taken_at: i64,
    pub listed_at: i64,
    pub checked_at: i64,
    /// It replaces one that vanished, which has not been reported yet.
    pub is_replacement: bool,
    pub has_told_of_failed_copy: bool,
}

/// One watched folder.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Tree {
    pub root: StoredPath,
    /// Home or a vault, whose content is copied.
    pub is_kept: bool,
    /// It has no snapshot, and gets one before the next call.
    pub is_new: bool,
    pub checked_at: i64,
    /// When someone else was last seen working in it.
    pub busy_at: i64,
    /// A change in it has been reported.
    pub is_reported: bool,
}

/// How one folder differed from its snapshot.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Observed {
    pub root: StoredPath,
    pub is_kept: bool,
    /// The commit that held the old committed files, and the folder that holds it.
    pub commit: Option<(String, StoredPath)>,
    pub difference: Difference,
}

pub fn is_whole(situation: &Situation) -> bool {
    situation
        .session
        .baseline::<Baseline>()
        .is_ok_and(|baseline| baseline.is_some_and(|baseline| !baseline.is_replacement))
}

/// A session that no hook has seen before is compared with the project's `unclobber baseline take`.
pub fn taken_by_hand(situation: &Situation) -> Option<Situation> {
    if situation.session.has_flag(STARTED) {
        return None;
    }
    let payload = Payload { cwd: Some(situation.cwd.clone()), ..Payload::default() };
    let by_hand =
        Situation::launched_in(situation.env.clone(), &payload, Some(&situation.launch_dir));
    by_hand.session.baseline_path().exists().then_some(by_hand)
}

/// Looks at trees. It is shared between threads.
pub struct Scanner<'a> {
    pub session: &'a SessionStore,
    pub archive: &'a Archive,
    pub user_home: &'a Path,
    pub skip: Vec<PathBuf>,
    pub now: i64,
}

#[derive(Default)]
pub struct Look {
    pub observed: Option<Observed>,
    /// There was no snapshot to compare with.
    pub was_blind: bool,
    pub repositories: Vec<PathBuf>,
    pub uncovered: Vec<PathBuf>,
    /// Saved only once the changes are on record, so that a kill in between hides nothing.
    pub snapshot: Option<Snapshot>,
}

impl Scanner<'_> {
    /// With `may_create`, a missing snapshot is taken; otherwise the look is blind.
    pub fn look(&self, tree: &Tree, may_create: bool) -> Look {
        if may_create {
            self.session.adopt_seed(&tree.root, tree.is_kept);
        }
        let old: Option<Snapshot> = self.session.snapshot(&tree.root, tree.is_kept).ok().flatten();
        let was_blind = old.is_none() || tree.is_new;
        if was_blind && !may_create {
            return Look { was_blind, ..Look::default() };
        }
        let is_missing = old.is_none();
        let old = old.unwrap_or_default();
        let refreshed = refresh(&old, self.scope(tree));
        let present = refreshed.as_ref().map_or(&old, |refreshed| &refreshed.snapshot);
        let mut look = Look { was_blind, ..Look::default() };
        if refreshed.is_some() || was_blind {
            look.repositories =
                present.repositories().iter().map(|path| tree.root.join(path)).collect();
            look.uncovered = if tree.is_kept {
                present.uncovered().iter().map(|path| tree.root.join(path)).collect()
            } else {
                Vec::new()
            };
        }
        if let Some(refreshed) = refreshed {
            let commit = old.commit().map(|(id, git_dir)| (id.to_owned(), git_dir.into()));
            look.observed = Some(Observed {
                root: tree.root.clone(),
                is_kept: tree.is_kept,
                commit,
                difference: refreshed.difference,
            });
            look.snapshot = Some(refreshed.snapshot);
        } else if is_missing {
            look.snapshot = Some(old);
        }
        look
    }

    fn scope<'s>(&'s self, tree: &'s Tree) -> Scope<'s> {
        Scope {
            root: &tree.root,
            keeper: tree.is_kept.then_some(self.archive as &dyn Keeper),
            skip: &self.skip,
            is_user_home: *tree.root == *self.user_home,
            now: self.now,
        }
    }

    pub fn save(&self, tree: &Tree, snapshot: &Snapshot) -> Result<(), StoreError> {
        self.session.save_snapshot(&tree.root, tree.is_kept, snapshot)
    }
}
