//! Seeing what changed, and getting it back.

mod append;
mod diff;
mod entries;
mod forget;
mod history;
mod recover;
mod report;
mod restore;
pub(super) mod status;
mod text_file;
mod timeline;
mod undo;
mod union;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use unclobber_base::path::resolve;
use unclobber_base::{Env, env};
use unclobber_config::Config;
use unclobber_engine::keeping::Archive;
use unclobber_journal::Store;
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::history::Asker;
use unclobber_journal::lock::{Lock, LockError};

/// Long enough for a queue of writers whose commits each run slow hooks.
const LOCK_WAIT: Duration = Duration::from_secs(300);

#[derive(clap::Subcommand)]
pub enum Command {
    Timeline(timeline::Args),
    Diff(diff::Args),
    Undo(undo::UndoArgs),
    Redo(undo::RedoArgs),
    Restore(restore::Args),
    History(history::Args),
    Recover(recover::Args),
    Append(append::Args),
    Status(status::Args),
    Forget(forget::Args),
}

impl Command {
    pub fn run(self, env: &Env) -> anyhow::Result<ExitCode> {
        match self {
            Self::Timeline(args) => timeline::run(args, &State::open(env)),
            Self::Diff(args) => diff::run(args, &State::open(env)),
            Self::Undo(args) => undo::undo(args, &State::open(env)),
            Self::Redo(args) => undo::redo(args, &State::open(env)),
            Self::Restore(args) => restore::run(args, &State::open(env)),
            Self::History(args) => history::run(args, &State::open(env)),
            Self::Recover(args) => recover::run(args, &State::open(env)),
            Self::Status(args) => status::run(args, &State::open(env)),
            Self::Forget(args) => forget::run(args, &State::open(env)),
            Self::Append(args) => append::run(args, &Store::new(env)),
        }
    }
}

struct State<'a> {
    env: &'a Env,
    /// The session whose agent runs this command, if one does.
    session: Option<String>,
    store: Store,
    archive: Archive,
}

impl<'a> State<'a> {
    fn open(env: &'a Env) -> Self {
        // The configuration may be the very file that has to be brought back.
        let config = Config::load_user(env).unwrap_or_else(|error| {
            warn(format_args!("{error}; the default limits on copies apply"));
            Config::defaults(env)
        });
        let store = Store::new(env);
        let session = unclobber_hosts::surrounding_session();
        Self { env, session, archive: Archive::open(&store, &config), store }
    }

    fn asker(&self) -> Asker<'_> {
        Asker { user_home: &self.env.user_home, session: self.session.as_deref() }
    }

    /// Logs a change that was made. `undo` is the record of what it replaced.
    fn log(&self, rule: &str, undo: &str, answers: Option<&str>, done: &str, paths: &[&Path]) {
        let entry = Entry {
            id: undo.to_owned(),
            rule: rule.to_owned(),
            answers: answers.map(str::to_owned),
            ..Entry::new(Kind::Restore, "unclobber", done).with_paths(paths)
        };
        if let Err(error) = self.store.log(&entry) {
            warn(format_args!("this was not logged: {error}"));
        }
    }
}

/// The working folder. After a call has deleted it, the shell still knows its name.
fn here() -> PathBuf {
    let folder = std::env::current_dir().ok().or_else(|| env::path_var("PWD"));
    resolve(&folder.unwrap_or_else(|| "/".into()))
}

fn lock(store: &Store, path: &Path, purpose: &str) -> Result<Lock, LockError> {
    store.lock(path, purpose, LOCK_WAIT, |holder| {
        if io::IsTerminal::is_terminal(&io::stderr()) {
            warn(format_args!("waiting for {holder}"));
        }
    })
}

fn warn(message: std::fmt::Arguments) {
    let _ = writeln!(io::stderr(), "unclobber: {message}");
}
