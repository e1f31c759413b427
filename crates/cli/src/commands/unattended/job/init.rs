use std::io::{self, Write};
use std::path::{PathBuf, absolute};
use std::process::ExitCode;

use unclobber_base::{Env, quote};
use unclobber_recipes::init::{self, Outcome, Recipe, Request};

use crate::commands::unattended::recipe::CheckOptions;

const EXAMPLES: &str = "\
Examples:
  unclobber job init vault-check --dir ~/notes --canonical Index.md --work ~/work
  unclobber job init distil --dir ~/notes --code ~/src
  unclobber job init ingest --dir ~/notes
  unclobber job init orders";

/// Add a ready-made job to your configuration, and leave the rest of it as it is
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, subcommand_value_name = "RECIPE", subcommand_help_heading = "Recipes")]
pub struct Args {
    #[command(subcommand)]
    recipe: Choice,
    /// The vault [default: the current folder]
    #[arg(long, global = true, value_name = "VAULT")]
    dir: Option<PathBuf>,
    /// The job's name [default: the recipe's]
    #[arg(long, global = true, value_parser = super::schedule::parse_name)]
    name: Option<String>,
    /// Give the job of this name the recipe's steps in place of its own
    #[arg(long, global = true)]
    replace: bool,
}

#[derive(clap::Subcommand)]
enum Choice {
    /// Report duplicate sections every night, and push a backup
    VaultCheck(CheckOptions),
    /// Turn your conversations into notes and a morning brief
    Distil {
        /// A folder of repositories whose commits the brief rests on; may be repeated [default: ~/code]
        #[arg(long, value_name = "DIR")]
        code: Vec<PathBuf>,
    },
    /// Keep a page in wiki/ for each file in raw/
    Ingest,
    /// Sort and dispatch orders every 15 minutes
    Orders {
        /// A project's folder, which may hold `*`; may be repeated [default: ~/code/*]
        #[arg(long, value_name = "DIR")]
        project: Vec<PathBuf>,
        /// The drop box [default: ~/Sync/inbox]
        #[arg(long, value_name = "DIR")]
        inbox: Option<PathBuf>,
    },
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let locate = |path: PathBuf| absolute(env.expand_tilde(path));
    let locate_all = |paths: Vec<PathBuf>| paths.into_iter().map(locate).collect::<io::Result<_>>();
    // Orders belong to no folder, so they must not depend on the one that they were set up in.
    let usual_dir = if matches!(args.recipe, Choice::Orders { .. }) { "~" } else { "." };
    let dir = locate(args.dir.unwrap_or(usual_dir.into()))?;
    let (usual_name, recipe) = match args.recipe {
        Choice::VaultCheck(options) => {
            options.verify(&dir, env)?;
            ("vault-check", Recipe::VaultCheck { options: options.to_arguments() })
        }
        Choice::Distil { code } => ("distil", Recipe::Distil { code: locate_all(code)? }),
        Choice::Ingest => ("ingest", Recipe::Ingest),
        Choice::Orders { project, inbox } => {
            let inbox = inbox.map(locate).transpose()?;
            ("orders", Recipe::Orders { projects: locate_all(project)?, inbox })
        }
    };
    let name = args.name.as_deref().unwrap_or(usual_name);
    let outcome = init::init(env, &Request { recipe, name, dir: &dir, replace: args.replace })?;
    let (mut out, config) = (io::stdout().lock(), quote::shown(&env.user_config_file()));
    match outcome {
        Outcome::Written(notes) => {
            writeln!(out, "The job {name} is set in {config}.")?;
            notes.iter().try_for_each(|note| writeln!(out, "{}", quote::printable(note)))?;
        }
        Outcome::AlreadySet => writeln!(
            out,
            "The job {name} is already set in {config}, so nothing was changed. --replace renews its steps."
        )?,
    }
    writeln!(out, "\nTry it, then have it started for you:")?;
    writeln!(out, "  unclobber job run {name} --force\n  unclobber job schedule {name}")?;
    Ok(ExitCode::SUCCESS)
}
