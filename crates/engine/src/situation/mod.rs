//! The facts about one call, gathered from the disk, git and the store, and only when asked for.

mod boundary;
mod contents;
mod facts;
mod git_effects;
mod ignore_files;
mod ownership;
mod predicted;
mod shell_syntax;
mod stashes;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use unclobber_base::path::resolve;
use unclobber_base::{Env, env};
use unclobber_config::{Config, ConfigError};
use unclobber_hosts::Host;
use unclobber_journal::grants::Grant;
use unclobber_journal::history::Prompt;
use unclobber_journal::mask;
use unclobber_journal::{Ownership, SessionStore, Store};
use unclobber_model::{Call, Caller};
use unclobber_observe::{Repo, Standing, Status, disposable};
use unclobber_predict::{Context, Prediction, RealDisk};
use unclobber_rules::Facts;

pub use self::boundary::Location;
pub(crate) use self::ownership::Peer;
pub use self::predicted::editing;
pub(crate) use self::stashes::stash_of;
use crate::GuardError;
use crate::keeping::Archive;

/// Starts the id of a session that no host runs: a hand-typed payload, or `unclobber baseline`.
pub const BY_HAND: &str = "by hand in ";

/// One try at a job. The journal takes it for a prompt, so that `undo` takes back all its steps.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct JobTry {
    pub job: String,
    pub started: jiff::Timestamp,
}

pub struct Situation {
    pub env: Env,
    pub host: &'static dyn Host,
    /// With its launch folder filled in and resolved.
    pub caller: Caller,
    pub store: Store,
    pub cwd: PathBuf,
    pub launch_dir: PathBuf,
    /// The git worktree around the launch folder, or that folder itself.
    pub project: PathBuf,
    /// The defaults, where the user's file is broken.
    pub user_config: Config,
    pub(crate) session_id: String,
    pub(crate) session: SessionStore,
    /// The file that a job's step is there to write anew.
    pub(crate) produced: Option<PathBuf>,
    /// The only other places that the step says it writes.
    pub(crate) step_writes: Option<Vec<PathBuf>>,
    /// The job's try, if this is the watch around one of its steps.
    pub(crate) watched_try: Option<JobTry>,
    configs: RefCell<HashMap<PathBuf, Rc<Config>>>,
    /// Rules cannot fail, so the first fact that could not be had waits here.
    problem: RefCell<Option<GuardError>>,
    /// Why a delete was judged without knowing what git has.
    pub(crate) git_failure: OnceCell<unclobber_observe::GitError>,
    pub(crate) outputs: disposable::Outputs,
    ownership: OnceCell<Ownership>,
    peers: OnceCell<Vec<Peer>>,
    archive: OnceCell<Archive>,
    commits: contents::Commits,
    attached_lines: OnceCell<HashSet<u64>>,
    own_lines: OnceCell<HashSet<u64>>,
    /// The files of which the call itself confirms the loss.
    pub(crate) being_confirmed: RefCell<Vec<PathBuf>>,
    shell_checks_left: Cell<usize>,
    prompt: OnceCell<Option<Prompt>>,
    grants: OnceCell<Vec<Grant>>,
    surroundings: boundary::Surroundings,
    own_files: OnceCell<Vec<(PathBuf, &'static str)>>,
    settings_files: OnceCell<Vec<SettingsFile>>,
}

/// One of the hosts' settings files, and where it and the link to it lead.
type SettingsFile = (PathBuf, OnceCell<[PathBuf; 2]>);

/// The project of a session that is launched in this resolved folder.
pub fn project_around(launch_dir: &Path, env: &Env) -> PathBuf {
    // A dotfiles repository in the user's home folder does not make all of that one project.
    let repo = Repo::around(launch_dir).filter(|repo| !env.user_home.starts_with(&repo.root));
    repo.map_or_else(|| launch_dir.to_owned(), |repo| repo.root)
}

impl Situation {
    pub fn new(env: Env, host: &'static dyn Host, caller: &Caller) -> Self {
        let given = caller.cwd.as_deref().and_then(|cwd| std::path::absolute(cwd).ok());
        let cwd = given
            .or_else(|| std::env::current_dir().ok())
            .or(caller.launch_dir.clone())
            .unwrap_or_else(|| "/".into());
        let launch_dir = resolve(caller.launch_dir.as_deref().unwrap_or(&cwd));
        let project = project_around(&launch_dir, &env);
        let session_id =
            caller.session.clone().unwrap_or_else(|| format!("{BY_HAND}{}", project.display()));
        let store = Store::new(&env);
        let (user_config, problem) = match Config::load_user(&env) {
            Ok(config) => (config, None),
            Err(error) => (Config::defaults(&env), Some(error.into())),
        };
        Self {
            session: store.session(&session_id),
            host,
            caller: Caller { launch_dir: Some(launch_dir.clone()), ..caller.clone() },
            produced: env::path_var(env::PRODUCES_VAR).map(|path| resolve(&path)),
            step_writes: std::env::var(env::WRITES_VAR)
                .ok()
                .map(|list| list.lines().map(PathBuf::from).collect()),
            watched_try: None,
            configs: RefCell::default(),
            problem: RefCell::new(problem),
            git_failure: OnceCell::new(),
            outputs: disposable::Outputs::default(),
            ownership: OnceCell::new(),
            peers: OnceCell::new(),
            archive: OnceCell::new(),
            commits: contents::Commits::default(),
            attached_lines: OnceCell::new(),
            own_lines: OnceCell::new(),
            being_confirmed: RefCell::default(),
            shell_checks_left: Cell::new(shell_syntax::MAX_CHECKS),
            prompt: OnceCell::new(),
            grants: OnceCell::new(),
            surroundings: boundary::Surroundings::default(),
            own_files: OnceCell::new(),
            settings_files: OnceCell::new(),
            env,
            store,
            cwd,
            launch_dir,
            project,
            user_config,
            session_id,
        }
    }

    /// For a command that is run in this folder, and that no host's event lies behind.
    pub fn in_folder(env: Env, folder: &Path, session: Option<String>) -> Self {
        let caller = Caller { session, cwd: Some(folder.into()), ..Caller::default() };
        Self::new(env, unclobber_hosts::DEFAULT, &caller)
    }

    /// What the call would do, with the paths of any `unclobber restore` looked up.
    pub fn predict(&self, call: &Call) -> Result<Prediction, GuardError> {
        let mut prediction = unclobber_predict::predict(call, &self.context())?;
        // The question about such a command is logged, and a database's password may be in it.
        for irreversible in &mut prediction.irreversible {
            irreversible.command = mask::command(&irreversible.command);
        }
        for request in &prediction.requests {
            prediction.effects.extend(self.effects_of(request)?);
        }
        self.add_denied_writes(&mut prediction);
        Ok(prediction)
    }

    /// Fails if a fact that the rules asked for could not be had.
    pub fn checked<T>(&self, verdict: T) -> Result<T, GuardError> {
        self.problem.take().map_or(Ok(verdict), Err)
    }

    pub(crate) fn broken_config(&self) -> Option<ConfigError> {
        self.config(&self.project);
        match &*self.problem.borrow() {
            Some(GuardError::Config(error)) => Some(error.clone()),
            _ => None,
        }
    }

    pub(crate) fn or_note<T>(&self, result: Result<T, impl Into<GuardError>>) -> Option<T> {
        result.map_err(|error| _ = self.problem.borrow_mut().get_or_insert(error.into())).ok()
    }

    pub fn context(&self) -> Context<'_> {
        let Self { cwd, launch_dir, env, user_config, .. } = self;
        Context { cwd, launch_dir, env, host: self.host, config: user_config, disk: &RealDisk }
    }

    /// Lets the copies that were made be accounted for.
    pub(crate) fn settled(mut self) -> Self {
        self.archive.take();
        self
    }

    pub(crate) fn archive(&self) -> &Archive {
        self.archive.get_or_init(|| Archive::open(&self.store, &self.user_config).for_one_call())
    }

    /// The prompt that is being worked on.
    pub(crate) fn prompt(&self) -> Option<&Prompt> {
        self.prompt.get_or_init(|| crate::prompts::current(self)).as_ref()
    }

    pub(crate) fn prompt_id(&self) -> Option<String> {
        self.prompt().map(|prompt| prompt.id.clone())
    }

    pub(crate) fn has_transcript(&self) -> bool {
        self.host.is_live(&self.caller)
    }

    /// The situation anew, once a live host's transcript has reached this call.
    pub(crate) fn caught_up(&self, call: &Call) -> Option<Self> {
        let anew = || Self::new(self.env.clone(), self.host, &self.caller);
        let anew = self.host.catch_up(&self.caller, call).then(anew)?;
        Some(Self { being_confirmed: self.being_confirmed.clone(), ..anew })
    }

    /// The situation anew, with the project's file of these settings in force whole.
    pub(crate) fn as_if_accepted(&self, config: &Rc<Config>) -> Self {
        let mut configs = self.configs.borrow().clone();
        let its = configs.values_mut().filter(|known| Rc::ptr_eq(known, config));
        its.for_each(|known| *known = Rc::new(Config::clone(known).accepted()));
        Self { configs: configs.into(), ..Self::new(self.env.clone(), self.host, &self.caller) }
    }

    /// The grants of paths. Grants that cannot be read grant nothing.
    pub fn grants(&self) -> &[Grant] {
        self.grants.get_or_init(|| {
            let all = self.store.grants().unwrap_or_default();
            all.into_iter()
                .filter(|grant| grant.kind.is_none() && *grant.project == *self.project)
                .collect()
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
