//! The two ways past a block: the agent's `confirm` and the user's `allow`.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unclobber_base::path::{resolve, resolve_entry};
use unclobber_base::{Env, quote};
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::grants::{Grant, WORKING_DAY};
use unclobber_journal::history::Operation;
use unclobber_journal::{Store, StoreError, is_id, mask};
use unclobber_observe::Repo;
use unclobber_observe::survey::{Worth, survey};

use crate::acceptance;
use crate::keeping::{Archive, NotKept};

#[derive(Debug, thiserror::Error)]
pub enum ConfirmError {
    #[error("{} is neither a file, a folder with something to lose, nor the id of a block from the last day", quote::shown(.0))]
    Nothing(PathBuf),
    #[error("{0}. Nothing was confirmed; only the user can let it go, with `unclobber allow {path}`", path = quote::path(&.0.path))]
    NotKept(#[from] NotKept),
    #[error(transparent)]
    Git(#[from] unclobber_observe::GitError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Copies what a path or a block stands for, and then lets that very content be lost.
pub fn confirm(
    store: &Store,
    archive: &Archive,
    target: &Path,
    reason: &str,
) -> Result<Operation, ConfirmError> {
    let id = target.to_str().filter(|text| is_id(text));
    let block = id.and_then(|id| store.block(id));
    let answers = id.filter(|_| block.is_some()).map(str::to_owned);
    let named = std::path::absolute(target).map_err(|_| ConfirmError::Nothing(target.into()))?;
    let paths = match block {
        Some(block) => block.paths.into_iter().map(|path| path.0).collect(),
        None if named.is_dir() => {
            let folder = resolve_entry(&named);
            let mut found = survey(std::slice::from_ref(&folder), &folder)?.files;
            found.retain(|file| file.worth != Worth::Replaceable);
            found.into_iter().map(|file| file.path).collect()
        }
        None => vec![resolve(&named)],
    };
    let saved = archive.save_confirmed(paths)?;
    if saved.contents.is_empty() {
        return Err(ConfirmError::Nothing(target.into()));
    }
    let record = Operation::of_command("confirm", saved.files);
    store.record(&record)?;
    let entry = Entry::new(Kind::Confirm, "unclobber", mask::credentials(reason))
        .with_paths(saved.contents.iter().map(|file| &file.0));
    // Unlike a denial, a confirmation that cannot be logged does not happen.
    store.log(&Entry { id: record.id.clone(), rule: "confirm".into(), answers, ..entry })?;
    saved.contents.iter().try_for_each(|(path, content)| store.confirm(path, *content))?;
    Ok(record)
}

/// How far the user has let a project's sessions go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    /// The user named the path to `unclobber allow`.
    Named { always: bool },
    /// The user approved one write to it.
    OfWrite,
}

/// What an approval of this path opens: its repository or else, if the user named it, its folder.
pub fn scope(named: &Path, approval: Approval, project: &Path, env: &Env) -> PathBuf {
    // The folder of one program's settings also holds its credentials, or its hooks.
    let is_too_wide = |folder: &Path| {
        let is_hidden =
            folder.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        let is_settings = is_hidden && folder.parent() == Some(&env.user_home) && folder != named;
        env.user_home.starts_with(folder) || project.starts_with(folder) || is_settings
    };
    let is_folder = named.is_dir() || (!named.exists() && named.extension().is_none());
    let folder = if is_folder { Some(named) } else { named.parent() };
    let repository = Repo::around(named).map(|repo| repo.root);
    let candidates = [repository.as_deref(), folder.filter(|_| approval != Approval::OfWrite)];
    candidates.into_iter().flatten().find(|folder| !is_too_wide(folder)).unwrap_or(named).into()
}

/// Records the user's approval, and says what it means. Only call this with proof that it was the user.
pub fn allow(
    store: &Store,
    env: &Env,
    project: &Path,
    named: &Path,
    approval: Approval,
    entry: Entry,
) -> Result<String, StoreError> {
    // A broken file has nothing to accept, and the grant is what lets it be mended.
    let pending = acceptance::pending(named, env, store).ok().flatten();
    match pending.filter(|_| matches!(approval, Approval::Named { .. })) {
        Some(file) => acceptance::accept(&file, store, entry),
        None => grant(store, env, project, named, approval, entry).map(|grant| describe(&grant)),
    }
}

fn grant(
    store: &Store,
    env: &Env,
    project: &Path,
    named: &Path,
    approval: Approval,
    entry: Entry,
) -> Result<Grant, StoreError> {
    let covers = scope(named, approval, project, env).into();
    let (always, only_opens) =
        (approval == Approval::Named { always: true }, approval == Approval::OfWrite);
    let until = (!always).then(|| Timestamp::now() + WORKING_DAY);
    let (project, named) = (project.into(), named.into());
    add_grant(store, Grant { project, named, covers, only_opens, kind: None, until }, entry)
}

/// Lets a kind of irreversible command pass in a project. Only call this with proof that it was the user.
pub fn allow_kind(
    store: &Store,
    project: &Path,
    kind: &str,
    always: bool,
    entry: Entry,
) -> Result<String, StoreError> {
    let until = (!always).then(|| Timestamp::now() + WORKING_DAY);
    let [project, named, covers] = [project; 3].map(Into::into);
    let grant = Grant { project, named, covers, only_opens: true, kind: Some(kind.into()), until };
    add_grant(store, grant, entry).map(|grant| describe(&grant))
}

fn add_grant(store: &Store, grant: Grant, entry: Entry) -> Result<Grant, StoreError> {
    store.update_grants(|grants| {
        let is_same = |old: &Grant| {
            (&old.project, &old.named, old.only_opens, &old.kind)
                == (&grant.project, &grant.named, grant.only_opens, &grant.kind)
        };
        grants.retain(|old| !is_same(old) || (old.until.is_none() && grant.until.is_some()));
        if !grants.iter().any(is_same) {
            grants.push(grant.clone());
        }
    })?;
    let _ = store.log(&Entry {
        rule: "allow".into(),
        reason: describe(&grant),
        ..entry.with_paths([&grant.named])
    });
    Ok(grant)
}

pub fn describe(grant: &Grant) -> String {
    let span = grant.until.map_or("for good".to_owned(), |until| {
        format!("until {}", until.strftime("%Y-%m-%d %H:%M UTC"))
    });
    if let Some(kind) = &grant.kind {
        let project = quote::shown(&grant.project);
        return format!(
            "sessions in {project} may run irreversible commands of the kind {kind} {span}"
        );
    }
    let what = if grant.covers.starts_with(&grant.project) { &grant.named } else { &grant.covers };
    format!("sessions in {} may change {} {span}", quote::shown(&grant.project), quote::shown(what))
}
