//! The facts about one call, gathered from the disk, git and the store, and only when asked for.

mod boundary;
pub(crate) mod doomed;
mod facts;
mod git_losses;
mod host;
mod ownership;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use unclobber_base::path::resolve;
use unclobber_base::{Env, env};
use unclobber_config::{Config, ConfigError};
use unclobber_hosts::Payload;
use unclobber_journal::grants::Grant;
use unclobber_journal::{Property, SessionStore, Store};
use unclobber_observe::{Repo, Standing, Status, disposable};
use unclobber_predict::{Change, Effect, Prediction, Request};
use unclobber_rules::Facts;

use crate::GuardError;
use crate::keeping::Archive;

/// Starts the id of a session that no host runs: a hand-typed payload, or `unclobber baseline`.
pub(crate) const BY_HAND: &str = "by hand in ";

pub struct Situation {
    pub env: Env,
    pub store: Store,
    pub cwd: PathBuf,
    pub launch_dir: PathBuf,
    /// The git worktree around the launch folder, or that folder itself.
    pub home: PathBuf,
    /// The defaults, where the user's file is broken.
    pub user_config: Config,
    pub(crate) session_id: String,
    pub(crate) session: SessionStore,
    pub(crate) agent: Option<String>,
    transcript: Option<PathBuf>,
    scratchpad: Option<PathBuf>,
    /// The file that a job's step is there to write anew.
    pub(crate) produced: Option<PathBuf>,
    configs: RefCell<HashMap<PathBuf, Rc<Config>>>,
    /// Rules cannot fail, so the first fact that could not be had waits here.
    problem: RefCell<Option<GuardError>>,
    pub(crate) outputs: disposable::Outputs,
    property: OnceCell<Property>,
    grants: OnceCell<Vec<Grant>>,
    surroundings: boundary::Surroundings,
}

/// The home of a session that is launched in this resolved folder.
pub fn home_of(launch_dir: &Path, env: &Env) -> PathBuf {
    // A dotfiles repository in the user's home folder does not make all of that one project.
    let repo = Repo::around(launch_dir).filter(|repo| !env.user_home.starts_with(&repo.root));
    repo.map_or_else(|| launch_dir.to_owned(), |repo| repo.root)
}

impl Situation {
    pub fn of(env: Env, payload: &Payload) -> Self {
        let launch_dir = env::path_var("CLAUDE_PROJECT_DIR");
        Self::launched_in(env, payload, launch_dir.as_deref())
    }

    /// For a payload whose launch folder is not this process's to know.
    pub fn launched_in(env: Env, payload: &Payload, launch_dir: Option<&Path>) -> Self {
        let given = payload.cwd.as_deref().and_then(|cwd| std::path::absolute(cwd).ok());
        let cwd = given
            .clone()
            .or_else(|| std::env::current_dir().ok())
            .or(launch_dir.map(Into::into))
            .unwrap_or_else(|| "/".into());
        let launch_dir = resolve(launch_dir.unwrap_or(&cwd));
        let home = home_of(&launch_dir, &env);
        let session_id =
            payload.session_id.clone().unwrap_or_else(|| format!("{BY_HAND}{}", home.display()));
        let store = Store::new(&env);
        let (user_config, problem) = match Config::load_user(&env) {
            Ok(config) => (config, None),
            Err(error) => (Config::defaults(&env), Some(error.into())),
        };
        Self {
            session: store.session(&session_id),
            agent: payload.agent_id.clone(),
            transcript: payload.transcript_path.clone(),
            scratchpad: payload.scratchpad_dir.clone(),
            produced: env::path_var(env::PRODUCES_VAR).map(|path| resolve(&path)),
            configs: RefCell::default(),
            problem: RefCell::new(problem),
            outputs: disposable::Outputs::default(),
            property: OnceCell::new(),
            grants: OnceCell::new(),
            surroundings: boundary::Surroundings::default(),
            env,
            store,
            cwd,
            launch_dir,
            home,
            user_config,
            session_id,
        }
    }

    /// What the call would do, with the paths of any `unclobber restore` looked up.
    pub fn predict(&self, payload: &Payload) -> Result<Prediction, GuardError> {
        let mut prediction =
            unclobber_predict::predict(payload.tool(), &payload.tool_input, &self.context())?;
        for request in &prediction.requests {
            if let Request::Restore { id } = request
                && let Some(record) = self.store.find_record(id)?
            {
                let is_own_call =
                    record.session == self.session_id && !record.tool.starts_with("unclobber");
                let change = if is_own_call { Change::Undo } else { Change::Mend };
                let mend = |path: &Path| Effect {
                    path: path.into(),
                    change: change.clone(),
                    locks: vec![path.into()],
                };
                prediction.effects.extend(record.restorable().map(|file| mend(&file.path)));
            }
        }
        Ok(prediction)
    }

    /// Fails if a fact that the rules asked for could not be had.
    pub fn checked<T>(&self, verdict: T) -> Result<T, GuardError> {
        self.problem.take().map_or(Ok(verdict), Err)
    }

    pub(crate) fn broken_config(&self) -> Option<ConfigError> {
        self.config(&self.home);
        match &*self.problem.borrow() {
            Some(GuardError::Config(error)) => Some(error.clone()),
            _ => None,
        }
    }

    fn or_note<T>(&self, result: Result<T, impl Into<GuardError>>) -> Option<T> {
        result.map_err(|error| _ = self.problem.borrow_mut().get_or_insert(error.into())).ok()
    }

    pub(crate) fn property(&self) -> &Property {
        self.property.get_or_init(|| self.session.property())
    }

    fn archive(&self) -> Archive {
        Archive::open(&self.store, &self.user_config)
    }

    pub(crate) fn has_transcript(&self) -> bool {
        self.transcript.as_ref().is_some_and(|transcript| transcript.is_file())
    }

    /// The situation anew, if a live host's transcript had yet to reach this call.
    pub(crate) fn caught_up(&self, payload: &Payload) -> Option<Self> {
        let is_live = self.agent.is_none() && env::var("CLAUDE_PID").is_some();
        let transcript = self.transcript.as_deref().filter(|_| is_live)?;
        host::catch_up(transcript, payload.tool_use_id.as_deref()?)
            .then(|| Self::of(self.env.clone(), payload))
    }

    pub(crate) fn has_made_calls(&self) -> bool {
        self.transcript.as_deref().is_some_and(host::has_results)
    }

    /// Grants that cannot be read grant nothing.
    pub fn grants(&self) -> &[Grant] {
        self.grants.get_or_init(|| {
            let all = self.store.grants().unwrap_or_default();
            all.into_iter().filter(|grant| *grant.project == *self.home).collect()
        })
    }

    pub(crate) fn standing(&self, path: &Path) -> Standing {
        let of = |repo: Repo| {
            Some(
                Status::of(&repo, vec![repo.relative(path).into()])
                    .ok()?
                    .standing(repo.relative(path)),
            )
        };
        path.parent().and_then(Repo::around).and_then(of).unwrap_or(Standing::Untracked)
    }
}
