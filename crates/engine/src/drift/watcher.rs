//! The hooks' side of the watcher: when to start it, and how far to believe it.
//!
//! Any failure here only means that folders are scanned.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use unclobber_base::env::{self, STATE_DIR_VAR};
use unclobber_base::{Env, StoredPath, sys};
use unclobber_config::Config;
use unclobber_journal::SECOND;
use unclobber_observe::snapshot::{Snapshot, stamp_of};
use unclobber_watcher::{Client, Cursor, Limits, Report, Summary, is_absent};

use super::baseline::{Role, Tree};
use super::copier;
use super::tracker::{Occasion, Tracker};

const ARGUMENT: &str = "--watch-in-background";
/// How long a hook waits for an answer.
const PATIENCE: Duration = Duration::from_millis(200);
/// After so many failures in a row, a session leaves the watcher alone for a while.
const MAX_FAILURES: u8 = 3;
const REST: i64 = 60 * SECOND;

/// These replace the usual limits, so that tests can reach them.
const WAIT_VAR: &str = "UNCLOBBER_WATCHER_WAIT_MS";
const IDLE_VAR: &str = "UNCLOBBER_WATCHER_IDLE_MS";
const WATCHES_VAR: &str = "UNCLOBBER_WATCHER_WATCHES";

/// How a session's requests have gone.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contact {
    failures: u8,
    failed_at: i64,
}

/// Says that a stored snapshot held all that had happened by a cursor, and that the watcher has
/// all of its paths.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Position {
    cursor: Cursor,
    snapshot_version: u64,
    /// As [`Snapshot::conditions`] gives them.
    pub conditions: Option<(u64, u64)>,
}

/// What the watcher says of one tree before it is looked at.
#[derive(Clone, Default)]
pub enum Hint {
    /// It is not watched.
    #[default]
    Nothing,
    /// The watcher needs all its paths. There is a cursor if the watcher was asked.
    Unknown(Option<Cursor>),
    /// Watched, but to be scanned all the same.
    Unused(Cursor),
    /// Only these folders, from the root, may have changed.
    Changed(Cursor, HashSet<PathBuf>),
}

/// A scan that has come to an end.
pub struct Scanned {
    pub tree: usize,
    pub hint: Hint,
    pub conditions: Option<(u64, u64)>,
    /// The paths to watch for what is new in the snapshot.
    pub paths: Vec<StoredPath>,
}

fn number_in(variable: &str) -> Option<u64> {
    env::var(variable)?.parse().ok()
}

fn client(env: &Env) -> Client {
    Client::new(&env.state_dir, number_in(WAIT_VAR).map_or(PATIENCE, Duration::from_millis))
}

/// Does the watcher's work and ends, if this process was started for that.
pub fn serve_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT) {
        let served = Env::from_process().is_ok_and(|env| serve(&env).is_ok());
        std::process::exit(i32::from(!served));
    }
}

fn serve(env: &Env) -> io::Result<()> {
    let usual = Limits::default();
    let limits = Limits {
        max_watches: number_in(WATCHES_VAR).map_or(usual.max_watches, |it| it as usize),
        max_idle: number_in(IDLE_VAR).map_or(usual.max_idle, Duration::from_millis),
    };
    let mut known = None;
    unclobber_watcher::serve(&env.state_dir, &limits, || {
        let stamp = Some(stamp_of(&env.user_config_file()));
        std::mem::replace(&mut known, stamp) == stamp
            || Config::load_user(env).ok().is_none_or(|config| config.watcher().enabled)
    })
}

fn start(env: &Env) -> io::Result<()> {
    let mut program = Command::new(std::env::current_exe()?);
    // It outlives this session, and so gets none of its variables.
    program.arg(ARGUMENT).env_clear().env("HOME", &env.user_home);
    program.env("XDG_CONFIG_HOME", &env.config_home).env(STATE_DIR_VAR, &env.state_dir);
    program.envs([IDLE_VAR, WATCHES_VAR].into_iter().filter_map(|it| Some((it, env::var(it)?))));
    client(env).start(program)
}

pub enum WatcherState {
    Unavailable,
    Off,
    NotRunning { min_files: u32 },
    NotAnswering,
    Running(Summary),
}

impl WatcherState {
    pub fn find(env: &Env) -> Self {
        let settings = Config::load_user(env).map(|config| config.watcher()).unwrap_or_default();
        match client(env).summary() {
            _ if !sys::CAN_WATCH => Self::Unavailable,
            _ if !settings.enabled => Self::Off,
            Ok(summary) => Self::Running(summary),
            Err(error) if is_absent(&error) => Self::NotRunning { min_files: settings.min_files },
            Err(_) => Self::NotAnswering,
        }
    }
}

impl Tracker<'_> {
    /// Commands such as `unclobber run` check seldom, and always scan.
    fn uses_watcher(&self) -> bool {
        let (settings, contact) = (self.situation.user_config.watcher(), &self.baseline.watcher);
        let trees = self.baseline.trees.iter().filter(|tree| tree.role > Role::Settings);
        let rest = if contact.failures >= MAX_FAILURES { REST } else { 0 };
        let is_resting =
            contact.failures > 0 && (0..=rest).contains(&(self.now - contact.failed_at));
        sys::CAN_WATCH
            && copier::is_available()
            && settings.enabled
            && trees.map(|tree| tree.entries).sum::<usize>() >= settings.min_files as usize
            && !is_resting
    }

    fn note_failure(&mut self) {
        let failures = self.baseline.watcher.failures.saturating_add(1);
        self.baseline.watcher = Contact { failures, failed_at: self.now };
    }

    /// A hint for each of these trees.
    pub(super) fn ask_watcher(&mut self, order: &[usize]) -> Vec<Hint> {
        let unasked = || vec![Hint::Unknown(None); order.len()];
        if !self.uses_watcher() {
            return unasked();
        }
        let trees = order.iter().map(|&at| &self.baseline.trees[at]);
        let question = trees.clone().map(|tree| (tree.root.clone(), self.cursor_of(tree)));
        let (cursor, reports) = match client(&self.situation.env).changes(question.collect()) {
            Ok((cursor, reports)) if reports.len() == order.len() => (cursor, reports),
            Err(error) if is_absent(&error) => return unasked(),
            _ => {
                self.note_failure();
                return unasked();
            }
        };
        let is_used = matches!(self.occasion, Occasion::BeforeCall | Occasion::AfterCall);
        let hint = |(tree, report): (&Tree, Report)| match report {
            Report::Refused => Hint::Nothing,
            Report::Unknown => Hint::Unknown(Some(cursor)),
            Report::Changed(_) if !is_used => Hint::Unused(cursor),
            Report::Changed(paths) => Hint::Changed(cursor, from_root(&paths, &tree.root)),
        };
        let hints = trees.zip(reports).map(hint).collect();
        self.baseline.watcher = Contact::default();
        hints
    }

    /// A cursor says nothing of a snapshot that was saved later, or lost.
    fn cursor_of(&self, tree: &Tree) -> Option<Cursor> {
        let position = tree.position.filter(|_| !tree.is_new)?;
        let version = self.situation.session.snapshot_version(&tree.root, tree.view())?;
        (version == position.snapshot_version).then_some(position.cursor)
    }

    /// Has the watcher follow the snapshots of these scans, which must have been saved.
    pub(super) fn tell_watcher(&mut self, mut scans: Vec<Scanned>) {
        if scans.is_empty() || !self.uses_watcher() {
            return;
        }
        let (session, mut additions) = (&self.situation.session, Vec::new());
        scans.retain_mut(|scan| {
            let tree = &self.baseline.trees[scan.tree];
            let paths = match scan.hint {
                Hint::Nothing => return false,
                Hint::Unused(_) | Hint::Changed(..) => std::mem::take(&mut scan.paths),
                Hint::Unknown(_) => match tree.snapshot(session) {
                    Some(snapshot) => snapshot.watched_paths(&Snapshot::default(), &tree.root),
                    None => return false,
                },
            };
            additions.extend((!paths.is_empty()).then(|| (tree.root.clone(), paths)));
            true
        });
        if !additions.is_empty() && self.watch(additions).is_err() {
            return self.note_failure();
        }
        for Scanned { tree, hint, conditions, .. } in scans {
            let tree = &mut self.baseline.trees[tree];
            let version = session.snapshot_version(&tree.root, tree.view());
            tree.position = hint.cursor().zip(version).map(|(cursor, snapshot_version)| Position {
                cursor,
                snapshot_version,
                conditions,
            });
        }
    }

    fn watch(&self, additions: Vec<(StoredPath, Vec<StoredPath>)>) -> io::Result<()> {
        let (env, client) = (&self.situation.env, client(&self.situation.env));
        match client.watch(&additions) {
            Err(error) if is_absent(&error) => start(env).and_then(|()| client.watch(&additions)),
            outcome => outcome,
        }
    }
}

impl Hint {
    fn cursor(&self) -> Option<Cursor> {
        match *self {
            Self::Nothing => None,
            Self::Unknown(cursor) => cursor,
            Self::Unused(cursor) | Self::Changed(cursor, _) => Some(cursor),
        }
    }

    pub fn changed(&self) -> Option<&HashSet<PathBuf>> {
        match self {
            Self::Changed(_, folders) => Some(folders),
            _ => None,
        }
    }

    /// Whether the watcher has the paths of the stored snapshot, and needs only new ones.
    pub fn is_watched(&self) -> bool {
        matches!(self, Self::Unused(_) | Self::Changed(..))
    }
}

/// A path outside is in a git folder, whose stamps any scan checks, so the root stands in for it.
fn from_root(paths: &[StoredPath], root: &Path) -> HashSet<PathBuf> {
    paths.iter().map(|path| path.strip_prefix(root).unwrap_or(Path::new("")).to_owned()).collect()
}
