//! What a session watches, and the snapshots that it compares with.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unclobber_base::StoredPath;
use unclobber_config::{Level, Rule};
use unclobber_journal::copies::InUse;
use unclobber_journal::{SECOND, SessionStore, Store, StoreError};
use unclobber_observe::Standing;
use unclobber_observe::snapshot::{Difference, FileChange, Snapshot};
use unclobber_rules::Finding;
use unclobber_rules::genre::Genre;

use super::blame::Blame;
use super::stored;
use super::watcher::{Contact, Position};
use crate::Situation;
use crate::keeping::selection::Layout;

/// The flag of a session that has had a baseline.
pub const STARTED: &str = "started";

/// For this long after someone was seen working in a folder, a change there may be theirs.
pub const BUSY_FOR: i64 = 30 * 60 * SECOND;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    pub trees: Vec<Tree>,
    /// Changes that a scan before one call found, and that belong to another.
    pub pending: Vec<Observed>,
    pub taken_at: i64,
    pub listed_at: i64,
    pub checked_at: i64,
    /// It replaces one that vanished, which has not been reported yet.
    pub is_replacement: bool,
    /// The files that the user has had a line about.
    pub mentioned: BTreeSet<StoredPath>,
    pub layout: Layout,
    /// Changes when the folders that the session may write might have.
    pub boundary_stamp: u64,
    /// Gaps in the copies that the user has yet to hear of, each with its paths.
    pub untold: Vec<(String, Vec<StoredPath>)>,
    pub watcher: Contact,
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
    /// The names of the only files that are watched, if not the whole folder is.
    pub only: Vec<StoredPath>,
    /// It has no snapshot, and gets one before the next call.
    pub is_new: bool,
    pub watched_since: i64,
    /// Only neighbours take turns. Without this time for the others, a look before a call that finds
    /// nothing leaves the baseline as it is stored.
    pub checked_at: i64,
    /// When someone else was last seen working in it.
    pub busy_at: i64,
    /// A change in it has been reported.
    pub is_reported: bool,
    /// The last scan found no folder.
    pub is_gone: bool,
    /// Ignored files and settings that someone else's programs were seen rewriting.
    pub rewritten_by_others: BTreeSet<StoredPath>,
    /// Some of its copies are left to the copier.
    pub has_backlog: bool,
    pub entries: usize,
    /// When a scan of it was last given up.
    pub slow_at: i64,
    /// When it was last checked without the watcher's help.
    pub scanned_at: i64,
    pub position: Option<Position>,
}

/// Names the snapshots of the folders where a session works.
const WHOLE: &str = "whole";

/// The part of the project's snapshot that holds these files.
pub fn project_snapshot(situation: &Situation, files: &[PathBuf]) -> Option<Snapshot> {
    let folders =
        files.iter().filter_map(|file| file.strip_prefix(&situation.project).ok()?.parent());
    stored::part(&situation.session.snapshot(&situation.project, WHOLE).ok()??, folders)
}

impl Tree {
    /// Tells apart the snapshots that take in different parts of one folder.
    pub fn view(&self) -> &'static str {
        match self.role {
            Role::Settings | Role::Credentials => "settings",
            _ if !self.only.is_empty() => "files",
            Role::Neighbour => "uncommitted",
            Role::Writable | Role::Project => WHOLE,
        }
    }

    pub fn snapshot(&self, session: &SessionStore) -> Option<Snapshot> {
        stored::whole(&session.snapshot(&self.root, self.view()).ok()??)
    }

    pub fn seed(&self, store: &Store) -> Option<Snapshot> {
        stored::whole(&store.seed(&self.root, self.view()).ok()??)
    }

    /// Where the session works, a missing snapshot is itself to be reported.
    pub fn can_be_checked(&self) -> bool {
        !self.is_new || self.role.is_workplace()
    }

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

/// What the snapshots of the live sessions rely on.
pub fn in_use(store: &Store) -> InUse {
    let (mut in_use, mut seeded) = (InUse::default(), HashSet::new());
    for session in store.live_sessions().iter().map(|live| store.session(&live.id)) {
        for tree in session.baseline::<Baseline>().ok().flatten().unwrap_or_default().trees {
            // The copier's work shows only in the seed so far.
            let is_ahead = (tree.is_new || tree.has_backlog) && seeded.insert(tree.root.clone());
            let seed = is_ahead.then(|| tree.seed(store)).flatten();
            for snapshot in tree.snapshot(&session).into_iter().chain(seed) {
                add_in_use(&mut in_use, &snapshot);
            }
        }
    }
    in_use
}

pub fn add_in_use(in_use: &mut InUse, snapshot: &Snapshot) {
    in_use.contents.extend(snapshot.uncommitted());
    in_use.git_dirs.extend(snapshot.kept_git_dir().map(Path::to_owned));
}

/// Whether the stored baseline is undamaged but of another layout, as after an upgrade. The
/// programs that wrote it have checked the calls until now.
pub fn is_of_another_version(situation: &Situation) -> bool {
    let session = &situation.session;
    match session.baseline::<()>() {
        Ok(Some(())) => session.baseline::<Baseline>().is_err(),
        unread => matches!(unread, Err(StoreError::Outdated(_))),
    }
}
