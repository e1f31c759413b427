use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use unclobber_base::path::resolve;
use unclobber_base::{Env, quote};

use super::host::hooks::GUARDS;
use super::host::{self, Scope, Settings, empties, plugin};
use super::short;

/// Register the guards with Claude Code
///
/// Adds the hooks, and the permission to run `unclobber confirm`, to a settings file. The rest of
/// the file is kept, and a backup is saved in Claude Code's configuration folder. Run it again
/// after an upgrade or after moving the programs.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber install --dry-run
  unclobber install
  unclobber install --scope local")]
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
    let (programs, here) = (programs_folder()?, std::env::current_dir()?);
    let path = args.scope.file(&here, env);
    let mut empty = empties::load(&path, env);
    let changed = Settings::update(&path, args.dry_run, env, &mut out, |settings| {
        empties::note(settings, &mut empty);
        host::add_guards(settings, &programs)
    })?;
    if changed && !args.dry_run {
        empties::save(&path, &empty, env);
    }
    let file = short(&path, env);
    match (changed, args.dry_run) {
        (false, _) => writeln!(out, "The guards are already registered in {file}")?,
        (true, false) => writeln!(out, "Registered the guards in {file}")?,
        (true, true) => return Ok(ExitCode::SUCCESS),
    }
    if args.scope == Scope::Project {
        writeln!(
            out,
            "If you commit it, everyone needs the programs in {}, or their calls are blocked.",
            quote::shown(&programs)
        )?;
    }
    if let Some(plugin) = plugin::enabled(&host::sources(&here, env), env) {
        let id = quote::printable(&plugin.id);
        writeln!(out, "The plugin runs them too. Turn it off: claude plugin disable {id}")?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Where the guards are: beside this program. A package manager's folder of links on PATH outlasts
/// the versioned folder that they lead to, so it is preferred.
pub fn programs_folder() -> anyhow::Result<PathBuf> {
    let this = resolve(&std::env::current_exe().context("cannot find this program's own path")?);
    let beside = this.parent().unwrap_or(&this);
    // A registered guard that is missing blocks every call.
    for guard in GUARDS {
        ensure!(
            beside.join(guard).is_file(),
            "{guard} is missing from {}; run install.sh to get all five programs",
            quote::shown(beside)
        );
    }
    let leads_here = |folder: &Path| {
        GUARDS.iter().all(|guard| resolve(&folder.join(guard)) == resolve(&beside.join(guard)))
    };
    let folder = search_path().find(|folder| leads_here(folder)).unwrap_or_else(|| beside.into());
    ensure!(folder.to_str().is_some(), "{} is not valid UTF-8", quote::shown(&folder));
    Ok(folder)
}

/// The absolute folders of PATH.
pub fn search_path() -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().filter(|folder| folder.is_absolute())
}
