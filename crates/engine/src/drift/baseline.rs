//! What a session watches, and the snapshots that it compares with.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unclobber_base::StoredPath;
use unclobber_config::{Level, Rule};
use unclobber_journal::{SECOND, SessionStore};
use unclobber_observe::Standing;
use unclobber_observe::snapshot::{
    Difference, FileChange, Keeper, Refreshed, Scope, Snapshot, refresh,
};
use unclobber_rules::Finding;
use unclobber_rules::genre::Genre;

use super::blame::Blame;
use crate::Situation;
use crate::keeping::Archive;

/// The flag of a session that has had a baseline.
pub const STARTED: &str = "started";

/// For this long after someone was seen working in a folder, a change there may be theirs.
pub const BUSY_FOR: i64 = 30 * 60 * SECOND;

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
    /// The files that the user has had a line about.
    pub mentioned: BTreeSet<StoredPath>,
}

/// Why a folder is watched, which decides what is kept of it. It does not say where a session may
/// write: that is the boundary's question. A folder with two roles has the greater.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// A credential store such as `~/.ssh`. Nothing of it is copied.
    Credentials,
    /// The user's dot-files, and the instructions, skills and memory of their agents.
    Settings,
    /// Another repository nearby, of which uncommitted and unpushed work is kept.
    #[default]
    Neighbour,
    /// A vault, or a folder or file that the user opened to the session.
    Writable,
    /// The project, its other worktrees, and the repositories inside them.
    Project,
}

impl Role {
    /// Whether the session is expected to work here.
    pub fn is_workplace(self) -> bool {
        self >= Self::Writable
    }
}

/// One watched folder.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Tree {
    pub root: StoredPath,
    pub role: Role,
    /// It has no snapshot, and gets one before the next call.
    pub is_new: bool,
    pub watched_since: i64,
    pub checked_at: i64,
    /// When someone else was last seen working in it.
    pub busy_at: i64,
    /// A change in it has been reported.
    pub is_reported: bool,
    /// The last look found no folder.
    pub is_gone: bool,
    /// Ignored files and settings that someone else's programs were seen rewriting.
    pub rewritten_by_others: BTreeSet<StoredPath>,
}

impl Tree {
    /// A change that no session's call accounts for shows that a person works here.
    pub fn note(&mut self, blame: Blame, time: i64) {
        if blame == Blame::Nobody && time >= self.watched_since {
            self.busy_at = self.busy_at.max(time);
        }
    }

    pub fn note_change(&mut self, blame: Blame, change: &FileChange) {
        const MAX_REMEMBERED: usize = 200;
        self.note(blame, change.time);
        let is_state = change.new.is_some_and(|new| new.standing == Standing::Ignored)
            && !matches!(Genre::of(&change.path, &self.root), Genre::Prose | Genre::LocalSettings);
        let is_rewrite = (is_state || self.role <= Role::Settings) && !change.is_of_a_folder();
        if blame == Blame::Nobody && is_rewrite && self.rewritten_by_others.len() < MAX_REMEMBERED {
            self.rewritten_by_others.insert(change.path.clone());
        }
    }

    /// Whether the change is like those that such a program makes: the file is still there, and not empty.
    pub fn is_rewritten_by_others(&self, change: &FileChange) -> bool {
        change.new.is_some_and(|new| new.size > 0)
            && self.rewritten_by_others.contains(&change.path)
    }

    pub fn is_busy(&self, now: i64) -> bool {
        now - self.busy_at < BUSY_FOR
    }
}

/// How one folder differed from its snapshot.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Observed {
    pub root: StoredPath,
    pub role: Role,
    /// The commit that held the old committed files, and the folder that holds it.
    pub commit: Option<(String, StoredPath)>,
    pub difference: Difference,
}

impl Baseline {
    /// A file that is rewritten again and again is worth one line to the user. Further ones only
    /// go to the log. A notice, and work that is discarded, are news every time.
    pub fn drop_repetitions(&mut self, findings: &mut [(Blame, Finding)]) {
        for (blame, finding) in findings.iter_mut().filter(|(blame, _)| *blame >= Blame::Doubtful) {
            let is_notice = *blame == Blame::Ours && finding.level > Level::Warn;
            let is_discard = finding.rule == Rule::Receipt && finding.cause.is_some();
            if is_notice || is_discard || finding.rule == Rule::Drift || finding.paths.is_empty() {
                continue;
            }
            let is_old = |path: &PathBuf| self.mentioned.contains(&**path) && path.exists();
            if finding.paths.iter().all(is_old) {
                *blame = Blame::Unlikely;
            }
            self.mentioned.extend(finding.paths.iter().take(100).map(|path| path.as_path().into()));
        }
    }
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
    let by_hand = Situation::in_folder(situation.env.clone(), &situation.launch_dir, None);
    by_hand.session.baseline_path().exists().then_some(by_hand)
}

/// Looks at trees. It is shared between threads.
pub struct Scanner<'a> {
    pub session: &'a SessionStore,
    pub archive: &'a Archive,
    pub user_home: &'a Path,
    pub skip: Vec<PathBuf>,
    pub checks_copies: bool,
    pub now: i64,
}

#[derive(Default)]
pub struct Look {
    pub observed: Option<Observed>,
    /// The new snapshot, where one is still to be saved.
    pub snapshot: Option<Snapshot>,
    pub repositories: Vec<PathBuf>,
    pub uncovered: Vec<PathBuf>,
    pub is_gone: bool,
}

impl Scanner<'_> {
    /// `None` where there is no snapshot to compare with.
    pub fn compare(&self, tree: &Tree) -> Option<Look> {
        Some(self.look(tree, &self.load(tree).filter(|_| !tree.is_new)?))
    }

    pub fn compare_with_nothing(&self, tree: &Tree) -> Look {
        let look = self.look(tree, &Snapshot::default());
        Look { snapshot: look.snapshot.or_else(|| Some(Snapshot::default())), ..look }
    }

    /// Brings a tree's snapshot up to date, or takes its first.
    pub fn refresh(&self, tree: &Tree) -> Look {
        if let Some(look) = self.compare(tree) {
            return look;
        }
        self.session.adopt_seed(&tree.root, tree.role.is_workplace());
        let seed = self.load(tree);
        let is_seeded = seed.is_some();
        let seed = seed.unwrap_or_default();
        let refreshed = refresh(&seed, self.scope(tree));
        let is_saved = is_seeded && refreshed.is_none();
        let snapshot = refreshed.map_or(seed, |refreshed| refreshed.snapshot);
        let look = Self::describe(tree, &snapshot);
        // A first snapshot hides nothing, and two hundred of them would fill the memory.
        let is_saved = is_saved
            || self.session.save_snapshot(&tree.root, tree.role.is_workplace(), &snapshot).is_ok();
        Look { snapshot: (!is_saved).then_some(snapshot), ..look }
    }

    fn load(&self, tree: &Tree) -> Option<Snapshot> {
        self.session.snapshot(&tree.root, tree.role.is_workplace()).ok()?
    }

    fn look(&self, tree: &Tree, old: &Snapshot) -> Look {
        let Some(Refreshed { snapshot, difference }) = refresh(old, self.scope(tree)) else {
            return Look { is_gone: old.is_empty(), ..Look::default() };
        };
        let commit = old.commit().map(|(id, git_dir)| (id.to_owned(), git_dir.into()));
        let observed = Observed { root: tree.root.clone(), role: tree.role, commit, difference };
        let look = Self::describe(tree, &snapshot);
        Look { observed: Some(observed), snapshot: Some(snapshot), ..look }
    }

    fn describe(tree: &Tree, snapshot: &Snapshot) -> Look {
        let absolute =
            |paths: Vec<PathBuf>| paths.iter().map(|path| tree.root.join(path)).collect();
        Look {
            repositories: absolute(snapshot.repositories()),
            uncovered: absolute(if tree.role.is_workplace() {
                snapshot.uncovered()
            } else {
                Vec::new()
            }),
            is_gone: snapshot.is_empty(),
            ..Look::default()
        }
    }

    fn scope<'s>(&'s self, tree: &'s Tree) -> Scope<'s> {
        Scope {
            root: &tree.root,
            keeper: tree.role.is_workplace().then_some(self.archive as &dyn Keeper),
            checks_copies: self.checks_copies,
            skip: &self.skip,
            is_user_home: *tree.root == *self.user_home,
            now: self.now,
        }
    }
}
