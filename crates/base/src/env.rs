//! The folders and variables that a process was started with.

use std::path::{Path, PathBuf};

use crate::path::resolve;

/// Carries the state folder from the hooks to the session's commands. A shell's start-up files
/// may set `XDG_STATE_HOME` for commands alone, and both sides must agree.
pub const STATE_DIR_VAR: &str = "UNCLOBBER_STATE_DIR";

/// Names the file that a job's step is there to write anew, which the loss rules therefore leave alone.
pub const PRODUCES_VAR: &str = "UNCLOBBER_PRODUCES";

/// Names the job that this process is part of.
pub const JOB_VAR: &str = "UNCLOBBER_JOB";

/// Lists, a line each, the only other places where the agents of a job's step may write.
pub const WRITES_VAR: &str = "UNCLOBBER_WRITES";

#[derive(Debug, thiserror::Error)]
#[error("HOME is not set to an absolute path, so unclobber cannot find its configuration or state")]
pub struct NoHome;

#[derive(Debug, Clone)]
pub struct Env {
    /// The user's home folder, with links resolved.
    pub user_home: PathBuf,
    /// `$XDG_CONFIG_HOME`, where other programs keep their settings too.
    pub config_home: PathBuf,
    /// unclobber's own state folder.
    pub state_dir: PathBuf,
    /// Whether the process's variables may move other programs' folders.
    reads_variables: bool,
}

impl Env {
    pub fn from_process() -> Result<Self, NoHome> {
        let home = path_var("HOME").ok_or(NoHome)?;
        let mut env = Self::under(&resolve(&home));
        if let Some(dir) = path_var("XDG_CONFIG_HOME") {
            env.config_home = dir;
        }
        let xdg_state = || path_var("XDG_STATE_HOME").map(|dir| dir.join("unclobber"));
        if let Some(dir) = path_var(STATE_DIR_VAR).or_else(xdg_state) {
            env.state_dir = dir;
        }
        env.reads_variables = true;
        Ok(env)
    }

    /// The default folders of a user with this home.
    pub fn under(user_home: &Path) -> Self {
        Self {
            user_home: user_home.to_owned(),
            config_home: user_home.join(".config"),
            state_dir: user_home.join(".local/state/unclobber"),
            reads_variables: false,
        }
    }

    /// The folder that a variable moves another program's files to, if it is set.
    pub fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        std::path::absolute(var(variable).filter(|_| self.reads_variables)?).ok()
    }

    pub fn user_config_file(&self) -> PathBuf {
        self.config_home.join("unclobber/config.toml")
    }

    /// Where unclobber keeps the user's own work, such as worktrees and orders.
    pub fn data_dir(&self) -> PathBuf {
        path_var("XDG_DATA_HOME").unwrap_or(self.user_home.join(".local/share")).join("unclobber")
    }

    /// Holds the worktrees of runs. It is resolved.
    pub fn worktrees_dir(&self) -> PathBuf {
        resolve(&self.data_dir().join("worktrees"))
    }

    /// Replaces a leading `~` with the user's home folder.
    pub fn expand_tilde(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        match path.strip_prefix("~") {
            Ok(rest) if rest.as_os_str().is_empty() => self.user_home.clone(),
            Ok(rest) => self.user_home.join(rest),
            Err(_) => path.to_owned(),
        }
    }
}

/// A variable's value. An empty one counts as unset.
pub fn var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// A variable that holds an absolute path. As in the XDG specification, a relative one is ignored.
pub fn path_var(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}
