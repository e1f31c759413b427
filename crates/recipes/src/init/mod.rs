//! Sets a recipe up as a job in the user's configuration.

mod document;
mod recipe;

use std::fs;
use std::path::{Path, PathBuf};

use unclobber_base::{Env, path, quote};
use unclobber_config::Config;
use unclobber_jobs::{Doing, FileError, files};
use unclobber_observe::GitError;

use self::document::Document;
pub use self::recipe::Recipe;

#[derive(Debug, thiserror::Error)]
pub enum InitError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("{}: {problem}. Nothing was changed", quote::shown(path))]
    Config { path: PathBuf, problem: String },
    #[error("the job `{name}` is already set for {dir}; give this one another name with --name")]
    NameTaken { name: String, dir: String },
    #[error("{} cannot go into the configuration: it is not plain text", quote::shown(.0))]
    NotText(PathBuf),
}

pub struct Request<'a> {
    pub recipe: Recipe,
    pub name: &'a str,
    /// Absolute.
    pub dir: &'a Path,
    /// Gives a job of this name the recipe's steps in place of its own.
    pub replace: bool,
}

pub enum Outcome {
    /// With what the user should know about the job.
    Written(Vec<String>),
    AlreadySet,
}

pub fn init(env: &Env, request: &Request) -> Result<Outcome, InitError> {
    let (path, dir) = (env.user_config_file(), path::resolve(request.dir));
    fs::read_dir(&dir).doing("read", &dir)?;
    let invalid = |problem| InitError::Config { path: path.clone(), problem };
    let old = files::read(&path)?.unwrap_or_default();
    let jobs = Config::parse(&old, false).map_err(invalid)?.job;
    if let Some(job) = jobs.iter().find(|job| job.name.eq_ignore_ascii_case(request.name)) {
        if job.name != request.name || path::resolve(&env.expand_tilde(&job.dir)) != dir {
            return Err(InitError::NameTaken { name: job.name.clone(), dir: job.dir.clone() });
        } else if !request.replace {
            return Ok(Outcome::AlreadySet);
        }
    }
    let mut document = Document::parse(&old).map_err(invalid)?;
    let plan = request.recipe.plan(env, &dir, &mut document)?;
    document.set_job(request.name, &spelled(env, &dir)?, plan.settings, plan.steps);
    let new = document.to_bytes();
    Config::parse(&new, false).map_err(invalid)?;
    for folder in plan.folders.iter().map(PathBuf::as_path).chain(path.parent()) {
        fs::create_dir_all(folder).doing("create", folder)?;
    }
    files::replace(&path, &new)?;
    Ok(Outcome::Written(plan.notes))
}

/// A path as the configuration holds it: from `~` where it can be, so that the file may be shared.
fn spelled(env: &Env, path: &Path) -> Result<String, InitError> {
    let short =
        path.strip_prefix(&env.user_home).map(|rest| Path::new("~").iter().chain(rest).collect());
    let text = short.unwrap_or_else(|_| path.to_owned()).into_os_string().into_string();
    text.map_err(|_| InitError::NotText(path.into()))
}
