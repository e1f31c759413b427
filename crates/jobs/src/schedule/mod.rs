//! Hands a job to the system's own scheduler, which starts it at login and then regularly.

mod launchd;
mod systemd;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{env, fs};

use unclobber_base::env::STATE_DIR_VAR;
use unclobber_base::{Env, file, path, quote, sys};
use unclobber_config::job::{Job, is_valid_name};

use crate::files::{self, Doing, FileError};
use crate::job::state::JobDir;

/// Variables that say where things are, beside the hosts' own. No other is copied, since it might be
/// a secret.
const LOCATIONS: [&str; 4] =
    ["XDG_CONFIG_HOME", "XDG_STATE_HOME", STATE_DIR_VAR, "OBSIDIAN_VAULT_PATH"];

#[derive(Debug, thiserror::Error)]
pub enum ScheduleError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{0:?} cannot go into a scheduler's file: it is not plain text on one line")]
    NotText(OsString),
    #[error(transparent)]
    Plist(#[from] plist::Error),
    #[error("`{command}` failed: {problem}")]
    Refused { command: String, problem: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scheduler {
    Launchd,
    Systemd,
}

/// How a scheduler is to start a job.
struct Start<'a> {
    job: &'a str,
    program: String,
    variables: Vec<(&'static str, String)>,
    log: String,
    /// The seconds between starts, where starts on the hour would not do.
    interval: Option<i64>,
}

impl Scheduler {
    pub const NATIVE: Self = if sys::HAS_LAUNCHD { Self::Launchd } else { Self::Systemd };

    /// The files that schedule a job, each with its text.
    pub fn files(self, env: &Env, job: &Job) -> Result<Vec<(PathBuf, String)>, ScheduleError> {
        let start = Start::here(env, job)?;
        let texts = match self {
            Self::Launchd => vec![launchd::plist(&start)?],
            Self::Systemd => vec![systemd::service(&start), systemd::timer(&start)],
        };
        Ok(self.paths(env, &job.name).into_iter().zip(texts).collect())
    }

    /// Writes and loads the files. If the scheduler refuses them they go again, so that a job
    /// which will never start does not look scheduled.
    pub fn schedule(self, env: &Env, job: &Job) -> Result<Vec<PathBuf>, ScheduleError> {
        JobDir::new(env, &job.name).remember_notifier(job)?;
        let (files, job) = (self.files(env, job)?, &*job.name);
        let was_scheduled = self.has(env, job);
        for (path, text) in files {
            let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
            folder.and_then(|()| file::replace(&path, text.as_bytes())).doing("write", &path)?;
        }
        let paths = self.paths(env, job);
        let loaded = match self {
            Self::Launchd => launchd::load(job, &paths[0]),
            Self::Systemd => systemd::load(job),
        };
        if loaded.is_err() && !was_scheduled {
            remove(&paths)?;
        }
        loaded.map(|()| paths)
    }

    /// Unloads and removes the files, and returns those that there were.
    pub fn unschedule(self, env: &Env, job: &str) -> Result<Vec<PathBuf>, ScheduleError> {
        let mut paths = self.paths(env, job);
        paths.retain(|path| path.exists());
        if !paths.is_empty() {
            match self {
                Self::Launchd => launchd::unload(job).and_then(|()| remove(&paths)),
                Self::Systemd => systemd::unload(job, || remove(&paths)),
            }?;
        }
        Ok(paths)
    }

    pub fn has(self, env: &Env, job: &str) -> bool {
        self.scheduled_since(env, job).is_some()
    }

    /// The names of all scheduled jobs, in order.
    pub(crate) fn jobs(self, env: &Env) -> Vec<String> {
        let Some(pattern) = self.paths(env, "*").pop() else { return Vec::new() };
        let name_in = |file: &PathBuf| {
            let (start, end) = pattern.file_name()?.to_str()?.split_once('*')?;
            let name = file.file_name()?.to_str()?.strip_prefix(start)?.strip_suffix(end)?;
            is_valid_name(name).then(|| name.to_owned())
        };
        let files = pattern.parent().and_then(|folder| files::list(folder).ok());
        let mut names: Vec<_> = files.iter().flatten().filter_map(name_in).collect();
        names.sort();
        names
    }

    pub(crate) fn scheduled_since(self, env: &Env, job: &str) -> Option<SystemTime> {
        self.paths(env, job).last()?.metadata().ok()?.modified().ok()
    }

    fn paths(self, env: &Env, job: &str) -> Vec<PathBuf> {
        match self {
            Self::Launchd => vec![launchd::path(env, job)],
            Self::Systemd => systemd::paths(env, job).into(),
        }
    }
}

impl<'a> Start<'a> {
    /// A scheduler reads no shell's start-up files, so the job gets the PATH that works here.
    fn here(env: &Env, job: &'a Job) -> Result<Self, ScheduleError> {
        let seconds = job.every.map(|every| every.as_secs().max(1));
        let (job, interval) = (&*job.name, seconds.filter(|seconds| seconds % 3600 != 0));
        let exe = env::current_exe().doing("find", Path::new("the unclobber program"))?;
        let mut folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .filter(|folder| folder.is_absolute())
            .collect();
        // A link on PATH outlives the versioned folder that a package manager points it at.
        let mut links = folders.iter().map(|folder| folder.join("unclobber"));
        let program = links.find(|link| path::resolve(link) == path::resolve(&exe)).unwrap_or(exe);
        folders.extend(program.parent().map(Path::to_owned));
        folders.push(env.user_home.join(".local/bin"));
        folders.extend(["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from));
        let mut search = Vec::new();
        for folder in folders {
            let folder = text(folder)?;
            if !search.contains(&folder) && !folder.contains(':') {
                search.push(folder);
            }
        }
        let mut variables = vec![("PATH", search.join(":"))];
        let of_hosts = unclobber_hosts::ALL.iter().map(|host| host.state_variable());
        for name in of_hosts.chain(LOCATIONS) {
            if let Some(value) = unclobber_base::env::path_var(name) {
                variables.push((name, text(value)?));
            }
        }
        let log = text(JobDir::new(env, job).scheduler_log())?;
        Ok(Self { job, program: text(program)?, variables, log, interval })
    }
}

fn text(path: PathBuf) -> Result<String, ScheduleError> {
    let plain = path.to_str().filter(|text| !text.contains(char::is_control)).map(str::to_owned);
    plain.ok_or_else(|| ScheduleError::NotText(path.into()))
}

fn remove(paths: &[PathBuf]) -> Result<(), ScheduleError> {
    Ok(paths.iter().try_for_each(|path| files::remove(path))?)
}

/// Runs the scheduler's own command.
fn control(program: &str, args: &[&str]) -> Result<(), ScheduleError> {
    let problem = match Command::new(program).args(args).stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => {
            format!("{} ({})", String::from_utf8_lossy(&output.stderr).trim(), output.status)
        }
        Err(error) => error.to_string(),
    };
    let words: Vec<_> = [program].iter().chain(args).map(|word| quote::word(word)).collect();
    Err(ScheduleError::Refused { command: words.join(" "), problem })
}
