mod in_force;

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, bail};
use unclobber_base::Env;
use unclobber_config::{ConfigFile, PROJECT_FILE};

use super::{config_in, project_root, short};

const STARTER: &str = include_str!("starter.toml");
const STARTER_FOR_THE_USER: &str = include_str!("starter_user.toml");

/// Show the settings in force here, and where each comes from
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:
  unclobber config
  unclobber config init --project
  unclobber config schema > unclobber.schema.json")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print a list of {key, value, origin, file}
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a commented starter file, which changes no setting
    #[command(after_help = "Examples:\n  unclobber config init\n  unclobber config init --project")]
    Init {
        /// Write this project's .unclobber.toml instead of your own file
        #[arg(long)]
        project: bool,
    },
    /// Print the JSON schema of the configuration files, for editors
    #[command(after_help = "Example:\n  unclobber config schema > unclobber.schema.json")]
    Schema,
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let mut out = anstream::stdout();
    match args.action {
        Some(Action::Init { project }) => init(project, env, &mut out)?,
        Some(Action::Schema) => {
            writeln!(out, "{:#}", schemars::schema_for!(ConfigFile).as_value())?
        }
        None => {
            let config = config_in(&std::env::current_dir()?, env)?;
            let settings = in_force::list(&config)?;
            if args.json {
                writeln!(out, "{}", serde_json::to_string_pretty(&settings)?)?;
            } else {
                in_force::print(&settings, env, &mut out)?;
                if let Some(file) = config.unaccepted() {
                    in_force::print_ignored(file, &mut out)?;
                }
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn init(for_project: bool, env: &Env, out: &mut impl Write) -> anyhow::Result<()> {
    let (path, text) = if for_project {
        (project_root(&std::env::current_dir()?).join(PROJECT_FILE), STARTER.to_owned())
    } else {
        (env.user_config_file(), format!("{STARTER}\n{STARTER_FOR_THE_USER}"))
    };
    let name = short(&path, env);
    let cannot_write = || format!("cannot write {name}");
    fs::create_dir_all(path.parent().unwrap_or(&path)).with_context(cannot_write)?;
    match File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{name} already exists, and was left as it is")
        }
        written => written.with_context(cannot_write)?,
    }
    writeln!(out, "Wrote {name}")?;
    if for_project {
        // The starter loosens nothing, so all of it is in force as it is written.
        writeln!(
            out,
            "After loosening a rule in it, accept that with `unclobber allow {PROJECT_FILE}`."
        )?;
    }
    Ok(())
}
