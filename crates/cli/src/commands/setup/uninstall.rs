use std::io::{self, Write};
use std::process::ExitCode;

use unclobber_base::{Env, quote};

use super::host::{self, Scope, Settings, empties, hooks, plugin};
use super::short;

/// Remove the guards from Claude Code's settings
///
/// Removes what `install` added and nothing else. The programs, your configuration, the log and
/// the saved copies stay.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber uninstall
  unclobber uninstall --scope local --dry-run")]
pub struct Args {
    /// Which settings file to change
    #[arg(long, value_enum, default_value_t = Scope::User)]
    scope: Scope,
    /// Show the change and make none
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let mut out = io::stdout();
    let here = std::env::current_dir()?;
    let path = args.scope.file(&here, env);
    let changed = Settings::update(&path, args.dry_run, env, &mut out, |settings| {
        hooks::unregister(settings, &empties::load(&path, env));
        Ok(())
    })?;
    if !args.dry_run {
        empties::save(&path, &empties::Pointers::new(), env);
    }
    let file = short(&path, env);
    match (changed, args.dry_run) {
        (false, _) => writeln!(out, "The guards are not registered in {file}")?,
        (true, false) => {
            writeln!(out, "Removed the guards from {file}")?;
            if env.state_dir.exists() {
                writeln!(out, "The log and saved copies remain in {}", short(&env.state_dir, env))?;
            }
        }
        (true, true) => return Ok(ExitCode::SUCCESS),
    }

    let sources = host::sources(&here, env);
    for source in sources.iter().filter(|source| !hooks::entries(source.get("hooks")).is_empty()) {
        let how =
            source.scope.map(|scope| format!(". Remove them: {}", scope.command("uninstall")));
        let file = short(&source.path, env);
        writeln!(out, "They are still registered in {file}{}", how.unwrap_or_default())?;
    }
    if let Some(plugin) = plugin::enabled(&sources, env) {
        let id = quote::printable(&plugin.id);
        writeln!(out, "The plugin still runs them. Remove it: claude plugin uninstall {id}")?;
    }
    Ok(ExitCode::SUCCESS)
}
