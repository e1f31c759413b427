//! A project's own configuration file loosens a rule only once the user has accepted its content.

use std::path::{Path, PathBuf};

use unclobber_base::path::{resolve, resolve_entry};
use unclobber_base::{Env, quote};
use unclobber_config::{Config, ConfigError, PROJECT_FILE, Unaccepted};
use unclobber_journal::audit::Entry;
use unclobber_journal::{Store, StoreError};
use unclobber_observe::Repo;

/// The user's settings, with as much on top as the file of the project at `root` may set.
pub fn project_config(user: &Config, root: &Path, store: &Store) -> Result<Config, ConfigError> {
    let config = user.for_project(root)?;
    let is_accepted = |file: &Unaccepted| store.is_accepted(&identity(&file.path), file.content);
    Ok(if config.unaccepted().is_some_and(is_accepted) { config.accepted() } else { config })
}

/// Where a path that is given to `unclobber allow` leads. A project's file may be a link, and it
/// is the link's folder that it governs.
pub fn resolve_named(path: &Path) -> PathBuf {
    if path.ends_with(PROJECT_FILE) { resolve_entry(path) } else { resolve(path) }
}

/// What accepting this path would put into force. `None` unless it is a project's file.
pub fn pending(path: &Path, env: &Env, store: &Store) -> Result<Option<Unaccepted>, ConfigError> {
    let Some(root) = path.parent().filter(|_| path.ends_with(PROJECT_FILE)) else {
        return Ok(None);
    };
    Ok(project_config(&Config::load_user(env)?, root, store)?.unaccepted().cloned())
}

/// Records the user's approval, and says what it means. Only call this with proof that it was the user.
pub fn accept(file: &Unaccepted, store: &Store, entry: Entry) -> Result<String, StoreError> {
    store.accept(&identity(&file.path), file.content)?;
    let reason = format!("{} is accepted as it is now, with {file}", quote::shown(&file.path));
    let entry = Entry { rule: "allow".into(), reason: reason.clone(), ..entry };
    let _ = store.log(&entry.with_paths([&file.path]));
    Ok(reason)
}

/// Returns whether any content of the file had been accepted.
pub fn revoke(path: &Path, store: &Store) -> Result<bool, StoreError> {
    store.revoke_acceptance(&identity(path))
}

/// All worktrees of a repository share what was accepted in one of them.
fn identity(file: &Path) -> PathBuf {
    let in_main_checkout = |repo: Repo| repo.main_checkout().join(repo.relative(file));
    Repo::around(file).map_or_else(|| file.to_owned(), in_main_checkout)
}
