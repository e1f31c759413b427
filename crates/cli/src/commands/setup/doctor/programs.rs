//! Whether the registered commands exist, are of this version, and work.

use std::path::{Path, PathBuf};

use unclobber_base::path::resolve;
use unclobber_base::{Env, env, quote};

use super::probe::{Stage, Verdict};
use super::process::version_of;
use super::registration::{Kind, Place};
use super::report::Report;
use crate::commands::setup::host::hooks::Entry;
use crate::commands::setup::install::{programs_folder, search_path};
use crate::commands::setup::{project_root, short};

const REINSTALL: &str = "run install.sh again";
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn check(places: &[Place], here: &Path, env: &Env, report: &mut Report) -> anyhow::Result<()> {
    let mut done = Vec::new();
    for place in places {
        for entry in &place.entries {
            let command = expanded(entry.command(), place, here, env);
            if done.contains(&command) {
                continue;
            }
            if let Some(program) = locate(entry, &command, place, here, env, report) {
                prove(entry.guard, &command, &program, env, report)?;
            }
            done.push(command);
        }
    }
    Ok(())
}

/// The probes run with another HOME and project, so what stands for the real ones is filled in.
fn expanded(command: &str, place: &Place, here: &Path, env: &Env) -> String {
    // As `install` writes it, a dollar sign is part of the path.
    if shlex::split(command).is_some_and(|words| quote::word(&words.concat()) == command) {
        return command.to_owned();
    }
    let mut command = match command.strip_prefix("~/") {
        Some(rest) => format!("{}/{rest}", quote::path(&env.user_home)),
        None => command.to_owned(),
    };
    let mut values = vec![("HOME", &*env.user_home), ("CLAUDE_PROJECT_DIR", here)];
    if let Kind::Plugin(plugin) = place.kind {
        values.push(("CLAUDE_PLUGIN_ROOT", &plugin.root));
    }
    for (name, value) in values {
        let value = value.to_string_lossy();
        command =
            command.replace(&format!("${{{name}}}"), &value).replace(&format!("${name}"), &value);
    }
    command
}

/// The guard that a command runs, if it is there and safe to try.
fn locate(
    entry: &Entry,
    command: &str,
    place: &Place,
    here: &Path,
    env: &Env,
    report: &mut Report,
) -> Option<PathBuf> {
    let guard = entry.guard;
    let word = shlex::split(command).and_then(|words| words.into_iter().next()).unwrap_or_default();
    let program = if word.ends_with("/run-guard") && Path::new(&word).is_file() {
        launcher_folder(env).map(|folder| folder.join(guard))
    } else if word.starts_with('/') {
        Some(PathBuf::from(&word))
    } else if word.contains('/') {
        let text = format!("{guard} is registered by a relative path, which breaks after a `cd`");
        report.fail("guards", text, &place.how_to_renew());
        return None;
    } else {
        search_path().map(|folder| folder.join(guard)).find(|program| program.is_file())
    };
    let Some(program) = program.clone().filter(|program| program.is_file()) else {
        let text = match program {
            Some(program) => format!("{} is missing", short(&program, env)),
            None => format!("{guard} is not on PATH"),
        };
        let can_renew = programs_folder().is_ok() && matches!(place.kind, Kind::File(_));
        report.fail(
            "guards",
            text,
            &if can_renew { place.how_to_renew() } else { REINSTALL.into() },
        );
        return None;
    };
    // Running doctor in a fresh clone must not run the clone's code.
    let is_ours =
        programs_folder().is_ok_and(|ours| resolve(&ours.join(guard)) == resolve(&program));
    let is_installed = is_ours || (word == guard && !program.starts_with(project_root(here)));
    if place.is_the_projects() && !(is_installed && command == quote::word(&word)) {
        let text = format!(
            "{} names another {guard} than this installation's, so it was not tried",
            place.name
        );
        report.fail("guards", text, &place.how_to_renew());
        return None;
    }
    Some(program)
}

/// Where the plugin's `run-guard` finds the programs.
fn launcher_folder(env: &Env) -> Option<PathBuf> {
    let cargo = env::path_var("CARGO_HOME").unwrap_or_else(|| env.user_home.join(".cargo"));
    let mut folders = search_path().chain([cargo.join("bin"), env.user_home.join(".local/bin")]);
    folders.find(|folder| folder.join("unclobber").exists())
}

fn prove(
    guard: &str,
    command: &str,
    program: &Path,
    env: &Env,
    report: &mut Report,
) -> anyhow::Result<()> {
    let name = short(program, env);
    let version = version_of(program);
    if let Some(version) = version.filter(|version| version != VERSION) {
        let text = format!("{name} is version {version}, but unclobber is {VERSION}");
        report.warn("guards", text, REINSTALL);
    }
    let stage = match Stage::new(command, program) {
        Ok(stage) => stage,
        Err(error) => {
            let text = format!("the guards cannot be tried: {error:#}");
            report.fail("guards", text, "install git, and check that the temp folder is writable");
            return Ok(());
        }
    };
    match stage.prove(guard)? {
        Verdict::Caught { accident, message } => {
            report.proof(format!("{guard} caught {accident}"), message)
        }
        Verdict::Faulty(fault) => report.fail("guards", format!("{name} {fault}"), REINSTALL),
    }
    Ok(())
}
