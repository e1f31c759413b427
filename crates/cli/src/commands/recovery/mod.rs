//! Getting content back.

mod append;
mod entries;
mod history;
mod recover;
mod restoration;
mod restore;
mod text_file;
mod union;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_engine::keeping::Archive;
use unclobber_journal::Store;
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::lock::{Lock, LockError};

/// Long enough for a queue of writers whose commits each run slow hooks.
const LOCK_WAIT: Duration = Duration::from_secs(300);

#[derive(clap::Subcommand)]
pub enum Command {
    Restore(restore::Args),
    History(history::Args),
    Recover(recover::Args),
    Append(append::Args),
}

impl Command {
    pub fn run(self, env: &Env) -> anyhow::Result<ExitCode> {
        match self {
            Self::Restore(args) => restore::run(args, &State::open(env)),
            Self::History(args) => history::run(args, &State::open(env)),
            Self::Recover(args) => recover::run(args, &State::open(env)),
            Self::Append(args) => append::run(args, &Store::new(env)),
        }
    }
}

struct State {
    store: Store,
    archive: Archive,
}

impl State {
    fn open(env: &Env) -> Self {
        // The configuration may be the very file that has to be brought back.
        let config = Config::load_user(env).unwrap_or_else(|error| {
            warn(format_args!("{error}; the default limits on copies apply"));
            Config::defaults(env)
        });
        let store = Store::new(env);
        Self { archive: Archive::open(&store, &config), store }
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
