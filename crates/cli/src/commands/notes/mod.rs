//! Safe writes to notes.

mod commit;
mod consolidate;
mod inject;
mod note;
pub mod scan;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Context as _;
use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_predict::{Context, RealDisk};

const EXAMPLES: &str = "\
Examples:
  unclobber section inject Projects/Atlas --heading 'Key Decisions' --text '- Ship on Friday'
  unclobber section scan ~/notes
  unclobber section consolidate Projects/Atlas --heading 'Key Decisions' --dry-run";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add to a note's sections, merge duplicate ones, or look for them
    #[command(subcommand, after_help = EXAMPLES)]
    Section(Section),
}

#[derive(clap::Subcommand)]
pub enum Section {
    Inject(inject::Args),
    Consolidate(consolidate::Args),
    Scan(scan::Args),
}

impl Command {
    pub fn run(self, env: &Env) -> anyhow::Result<ExitCode> {
        let Self::Section(command) = self;
        let cwd = std::env::current_dir().context("cannot tell the working folder")?;
        let config = Config::load_user(env)?;
        let context = context_in(&cwd, env, &config);
        match command {
            Section::Inject(args) => inject::run(args, &context),
            Section::Consolidate(args) => consolidate::run(args, &context),
            Section::Scan(args) => scan::run(args, &context),
        }
    }
}

/// For finding notes and vaults from this folder, outside any session.
pub fn context_in<'a>(cwd: &'a Path, env: &'a Env, config: &'a Config) -> Context<'a> {
    Context { cwd, launch_dir: cwd, host: unclobber_hosts::DEFAULT, env, config, disk: &RealDisk }
}
