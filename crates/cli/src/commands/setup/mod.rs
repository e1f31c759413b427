//! Installing and configuring.

mod completions;
mod config;
mod doctor;
mod install;
mod man;
pub mod selection;
mod settings_file;
mod uninstall;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use unclobber_base::Env;
use unclobber_config::{Config, ConfigError};
use unclobber_engine::acceptance::project_config;
use unclobber_hosts::setup::short;
use unclobber_journal::Store;
use unclobber_observe::Repo;

#[derive(clap::Subcommand)]
pub enum Command {
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Config(config::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    pub fn run(self, env: &Env) -> anyhow::Result<ExitCode> {
        match self {
            Self::Install(args) => install::run(args, env),
            Self::Uninstall(args) => uninstall::run(args, env),
            Self::Doctor(args) => doctor::run(args, env),
            Self::Config(args) => config::run(args, env),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
        }
    }
}

/// The project of a session that is launched in this folder.
fn project_root(folder: &Path) -> PathBuf {
    Repo::around(folder).map_or_else(|| folder.to_owned(), |repo| repo.root)
}

fn config_in(folder: &Path, env: &Env) -> Result<Config, ConfigError> {
    project_config(&Config::load_user(env)?, &project_root(folder), &Store::new(env))
}
