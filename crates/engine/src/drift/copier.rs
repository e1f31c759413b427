//! The copies that a hook has no time for, which a process of their own makes in the background.
//!
//! It touches no session's state. It leaves its snapshots as seeds, and notes the stamp of each file
//! that it copies, by which the hooks find the copy.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use unclobber_base::{Env, StoredPath, env, sys};
use unclobber_config::Config;
use unclobber_journal::{Store, copier};
use unclobber_observe::snapshot::Effort;

use super::baseline::{self, Tree};
use super::scanner::Scanner;
use super::stored;
use super::workers::{self, Task};
use crate::keeping::selection::Layout;

/// Milliseconds that replace the usual times for copies.
const WAIT_VAR: &str = "UNCLOBBER_COPY_WAIT_MS";
const ARGUMENT: &str = "--copy-in-background";
/// A folder that takes longer than this is hanging, and the next hook starts afresh.
const PATIENCE: Duration = Duration::from_secs(30 * 60);
const PATIENCE_WITH_NEIGHBOURS: Duration = Duration::from_secs(2 * 60);

static IS_AVAILABLE: AtomicBool = AtomicBool::new(false);

#[derive(Serialize, Deserialize)]
pub struct Backlog {
    pub project: StoredPath,
    pub layout: Layout,
    pub trees: Vec<Tree>,
}

/// Does a copier's work and ends, if this process was started for that. Otherwise this program is
/// from now on the one that is started.
pub fn serve_if_asked() {
    sys::forbid_downloads();
    IS_AVAILABLE.store(true, Relaxed);
    if std::env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT) {
        let task = Env::from_process().ok().zip(copier::read_task().ok());
        task.into_iter().for_each(|(env, backlog)| work_through(&backlog, &env));
        std::process::exit(0);
    }
}

/// Whether copies can be left for later. A command that takes a baseline makes them all itself.
pub fn is_available() -> bool {
    IS_AVAILABLE.load(Relaxed)
}

/// How long a hook spends on copies before it leaves them to the copier, if it can.
pub fn time_for_copies(usual: Duration) -> Option<Duration> {
    let set = || Some(Duration::from_millis(env::var(WAIT_VAR)?.parse().ok()?));
    is_available().then(|| set().unwrap_or(usual))
}

/// Starts a copier, unless the project has one at work.
pub fn start(store: &Store, backlog: &Backlog) -> io::Result<()> {
    let Some(turn) = store.copier_turn(&backlog.project, backlog).map_err(io::Error::other)? else {
        return Ok(());
    };
    // The host waits until a hook's streams are closed, and may end its whole process group.
    let mut command = Command::new(sys::own_program()?);
    command.arg(ARGUMENT).stdin(turn).stdout(Stdio::null()).stderr(Stdio::null());
    command.current_dir("/").process_group(0).spawn().map(drop)
}

fn work_through(backlog: &Backlog, env: &Env) {
    let _ = rustix::process::nice(10);
    let store = Store::new(env);
    let user_config = Config::load_user(env).unwrap_or_else(|_| Config::defaults(env));
    // The second round copies what the sweep has made room for.
    for round in 0..2 {
        let Backlog { layout, project, .. } = backlog;
        let scanner = Scanner::new(&store, &user_config, layout, project, Effort::Everything);
        let copies = scanner.archive.copies.clone();
        let task = |tree: &Tree| {
            let patience =
                if tree.role.is_workplace() { PATIENCE } else { PATIENCE_WITH_NEIGHBOURS };
            Task { input: tree.clone(), begin_by: None, patience }
        };
        workers::run(backlog.trees.iter().map(task).collect(), false, None, move |tree| {
            let snapshot = scanner.renew_seed(tree, &scanner.archive);
            scanner.archive.copies.flush();
            // Without the seed, a hook lists the folder itself.
            let _ = scanner.store.save_seed(&tree.root, tree.view(), &stored::revision(&snapshot));
        });

        if round == 0 && (copies.is_short_of_room() || copies.is_crowded() || store.is_sweep_due())
        {
            let until = Some(Instant::now() + PATIENCE_WITH_NEIGHBOURS);
            // A sweep that fails stays due.
            let _ = store.sweep(&copies, until, || baseline::in_use(&store));
        }
        if !copies.is_short_of_room() {
            break;
        }
    }
}
