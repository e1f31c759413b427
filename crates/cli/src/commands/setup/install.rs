use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use unclobber_base::path::resolve;
use unclobber_base::{Env, quote};
use unclobber_hosts::DEFAULT;
use unclobber_hosts::setup::process::search_path;
use unclobber_hosts::setup::{GUARDS, Scope, Setup, empties, short};

use super::selection::{self, Selection};
use super::settings_file;

/// Register the guards with your agents
///
/// Without --host, that is Claude Code and every other agent that is found: on PATH, or by its
/// folder. The rest of each settings file is kept, and a backup is saved in the agent's
/// configuration folder. Run it again after an upgrade or after moving the programs.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber install --dry-run
  unclobber install
  unclobber install --host codex
  unclobber install --scope local")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub fn run(Args { selection }: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let (mut out, programs) = (io::stdout(), programs_folder()?);
    let is_implied = |host: &dyn Setup| host.name() == DEFAULT.name() || host.is_present(env);
    let code = selection::here(env, |site| {
        selection.for_each_file(site, is_implied, |host, path| {
            let mut empty = empties::load(&path, env);
            let register = |text: &str| host.register(text, &programs, &mut empty);
            let changed = settings_file::update(host, &path, selection.dry_run, env, register)?;
            let (title, file) = (host.title(), short(&path, env));
            match (changed, selection.dry_run) {
                (false, _) => {
                    writeln!(out, "{title}: The guards are already registered in {file}")?
                }
                (true, false) => {
                    empties::save(&path, &empty, env);
                    writeln!(out, "{title}: Registered the guards in {file}")?;
                }
                (true, true) => {
                    return Ok(writeln!(out, "{title}: This would register the guards.")?);
                }
            }
            Ok(host.next_steps(site).iter().try_for_each(|step| writeln!(out, "{step}"))?)
        })
    })?;
    if selection.scope == Scope::Project && !selection.dry_run {
        writeln!(
            out,
            "If you commit this, everyone needs the programs in {}, or their calls may be blocked.",
            quote::shown(&programs)
        )?;
    }
    Ok(code)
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
