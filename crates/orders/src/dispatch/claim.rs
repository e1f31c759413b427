//! A dispatcher's claim on an order and its repository, from before the approval is spent until the
//! run is recorded on the order. It is a folder in the state, with a file that the dispatcher keeps
//! locked: a claim that nobody holds is what a killed dispatcher left.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unclobber_base::{Env, StoredPath, file};
use unclobber_jobs::worktree::Worktree;
use unclobber_jobs::{Doing, FileError, files};
use unclobber_observe::Repo;

use crate::Status;

const LOCK_FILE: &str = "held";
const RUN_FILE: &str = "run.json";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Run {
    pub id: String,
    pub started: Timestamp,
    /// The folder that all worktrees of the repository share.
    pub repository: StoredPath,
    checkout: Option<Checkout>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Checkout {
    root: StoredPath,
    origin: StoredPath,
    branch: String,
    start: String,
}

pub(super) struct Claim {
    pub order: String,
    pub run: Run,
    folder: PathBuf,
    _held: File,
}

impl Claim {
    /// The caller holds the queue's lock.
    pub fn take(env: &Env, order: &str, repository: &Path) -> Result<Self, FileError> {
        let folder = root(env).join(order);
        let create = || {
            file::create_private_dir(&folder)?;
            let held = File::create(folder.join(LOCK_FILE))?;
            held.lock().map(|()| held)
        };
        let _held = create().doing("create", &folder)?;
        let (id, started) = (unclobber_journal::new_id(), Timestamp::now());
        let run = Run { id, started, repository: repository.into(), checkout: None };
        let claim = Self { order: order.to_owned(), run, folder, _held };
        claim.save().map(|()| claim)
    }

    /// Takes over the claims of killed dispatchers. The caller holds the queue's lock.
    pub fn abandoned(env: &Env) -> Result<Vec<Self>, FileError> {
        let mut claims = Vec::new();
        for (order, folder) in folders(env)? {
            let _held = File::create(folder.join(LOCK_FILE)).doing("open", &folder)?;
            if _held.try_lock().is_ok() {
                match read_run(&folder)? {
                    Some(run) => claims.push(Self { order, run, folder, _held }),
                    // It was killed before it spent the approval, or while it cleared up.
                    None => fs::remove_dir_all(&folder).doing("remove", &folder)?,
                }
            }
        }
        Ok(claims)
    }

    /// Where the watched run leaves its ticket.
    pub fn tickets(&self) -> PathBuf {
        self.folder.join("tickets")
    }

    pub fn note_worktree(&mut self, worktree: &Worktree) -> Result<(), FileError> {
        self.run.checkout = Some(Checkout {
            root: worktree.root.as_path().into(),
            origin: worktree.origin.root.as_path().into(),
            branch: worktree.branch.clone(),
            start: String::from_utf8_lossy(&worktree.start).into_owned(),
        });
        self.save()
    }

    pub fn worktree(&self) -> Option<Worktree> {
        let Checkout { root, origin, branch, start } = self.run.checkout.as_ref()?;
        Some(Worktree {
            root: root.to_path_buf(),
            folder: root.to_path_buf(),
            branch: branch.clone(),
            origin: Repo::at(origin)?,
            start: start.clone().into_bytes(),
        })
    }

    fn save(&self) -> Result<(), FileError> {
        files::save(&self.folder.join(RUN_FILE), &self.run)
    }

    /// The caller holds the queue's lock.
    pub fn give_up(self) -> Result<(), FileError> {
        fs::remove_dir_all(&self.folder).doing("remove", &self.folder)
    }
}

/// The repositories in which no order may start. The caller holds the queue's lock.
pub(super) fn busy_repositories(env: &Env) -> Result<Vec<PathBuf>, FileError> {
    let runs = folders(env)?.into_iter().filter_map(|(_, folder)| read_run(&folder).transpose());
    runs.map(|run| Ok(run?.repository.0)).collect()
}

/// Whether each claimed order is running or was interrupted.
pub(crate) fn statuses(env: &Env) -> Result<HashMap<String, Status>, FileError> {
    let status = |folder: &Path| {
        let is_held = File::open(folder.join(LOCK_FILE)).ok()?.try_lock_shared().is_err();
        let has_begun = || folder.join(RUN_FILE).exists();
        if is_held { Some(Status::Running) } else { has_begun().then_some(Status::Interrupted) }
    };
    let claims = folders(env)?.into_iter();
    Ok(claims.filter_map(|(order, folder)| Some((order, status(&folder)?))).collect())
}

fn root(env: &Env) -> PathBuf {
    env.state_dir.join("orders/claims")
}

/// Each with the id of its order.
fn folders(env: &Env) -> Result<Vec<(String, PathBuf)>, FileError> {
    let named = |folder: PathBuf| {
        let name = folder.file_name()?.to_str().filter(|name| unclobber_journal::is_id(name))?;
        Some((name.to_owned(), folder))
    };
    Ok(files::list(&root(env))?.into_iter().filter_map(named).collect())
}

fn read_run(folder: &Path) -> Result<Option<Run>, FileError> {
    files::load(&folder.join(RUN_FILE))
}
