//! A deliberate change to files of the user's, recorded so that `unclobber undo` takes it back.

use std::path::{Path, PathBuf};

use unclobber_base::{Digest, Env};
use unclobber_config::{Config, ConfigError};
use unclobber_engine::keeping::{Archive, NotKept};
use unclobber_journal::history::{After, Operation, PathChange, Version};
use unclobber_journal::{Store, StoreError};

#[derive(Debug, thiserror::Error)]
pub enum KeepError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    NotKept(#[from] NotKept),
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub struct Undoable {
    store: Store,
    archive: Archive,
    kept: Vec<(PathBuf, Version)>,
}

impl Undoable {
    pub fn open(env: &Env) -> Result<Self, KeepError> {
        let store = Store::new(env);
        Ok(Self {
            archive: Archive::open(&store, &Config::load_user(env)?),
            store,
            kept: Vec::new(),
        })
    }

    /// Copies a file that is about to change.
    pub fn keep(&mut self, path: &Path) -> Result<(), KeepError> {
        self.kept.extend(self.archive.save(path)?.map(|version| (path.to_owned(), version)));
        Ok(())
    }

    /// Whether this command has removed the file before, so that someone has brought it back.
    pub fn was_removed_by(&self, command: &str, path: &Path) -> Result<bool, KeepError> {
        let content = Digest::of_entry(path).ok();
        let operations = self.store.history_of(path)?;
        let mut changes = operations
            .iter()
            .filter(|it| it.own_command() == Some(command))
            .flat_map(|it| &it.files);
        Ok(changes.any(|it| {
            it.after == After::Absent && it.before.as_ref().is_some_and(|old| old.digest == content)
        }))
    }

    /// Records that the kept files are about to be removed, and returns the operation's id.
    pub fn record_removal(self, command: &str) -> Result<String, KeepError> {
        self.record(command, |_| Ok(After::Absent))
    }

    /// Records what the kept files have become, and returns the operation's id.
    pub fn record_as_it_is_now(self, command: &str) -> Result<String, KeepError> {
        self.record(command, |path| Ok(self.archive.save(path)?.into()))
    }

    fn record(
        &self,
        command: &str,
        after: impl Fn(&Path) -> Result<After, NotKept>,
    ) -> Result<String, KeepError> {
        let change = |(path, before): &(PathBuf, Version)| {
            Ok(PathChange::lost(path, Some(before.clone()), after(path)?))
        };
        let changes = self.kept.iter().map(change).collect::<Result<_, NotKept>>()?;
        let operation = Operation::of_command(command, changes);
        self.store.record(&operation)?;
        // The run around this must not report the change as a loss.
        for (path, before) in &self.kept {
            before.digest.map_or(Ok(()), |content| self.store.confirm(path, content))?;
        }
        Ok(operation.id)
    }
}
