//! unclobber as a Claude Code plugin.

use std::path::{Path, PathBuf};

use unclobber_base::{Env, env, quote};

use crate::claude::Claude;
use crate::setup::hook_file::{self, Entry, Source};
use crate::setup::{GUARDS, GuardCommand, Place, Site, process};
use crate::{Host, json};

const LAUNCHER: &str = ".claude-plugin/run-guard";

fn registry(env: &Env) -> PathBuf {
    Claude.state_folder(env).join("plugins/installed_plugins.json")
}

/// The plugin's id and the host's copy of it, if it is installed and the strongest setting about
/// it turns it on.
pub fn enabled(site: &Site) -> Option<(String, PathBuf)> {
    let sources = Source::all(&Claude, site);
    let installed = json::parse(&json::content(&registry(site.env)));
    let is_on = |id: &str| {
        sources.iter().rev().find_map(|source| source.json()["enabledPlugins"][id].as_bool())
            == Some(true)
    };
    let mut plugins = json::members(&installed["plugins"]);
    let (id, copies) = plugins.find(|(id, _)| id.starts_with("unclobber@") && is_on(id))?;
    Some((quote::printable(id).into(), json::items(copies).last()?["installPath"].as_str()?.into()))
}

pub fn place(site: &Site) -> Option<Place> {
    let (id, root) = enabled(site)?;
    let hooks = json::parse(&json::content(&root.join("hooks.json"))).get("hooks")?.clone();
    let locate = |entry: &Entry| {
        let variables = [("CLAUDE_PLUGIN_ROOT", &*root)];
        let command = hook_file::located(&Claude, entry.guard, entry.handler.command(), &variables);
        past_launcher(command, site.env)
    };
    let commands: Vec<_> = hook_file::entries(&Claude, &hooks).iter().map(locate).collect();
    (!commands.is_empty()).then(|| Place {
        name: format!("the plugin {id}"),
        file: registry(site.env),
        scope: None,
        commands,
        how_to_renew: format!("claude plugin update {id}"),
        how_to_remove: format!("claude plugin disable {id}"),
        hooks,
    })
}

pub fn launched_guard(command: &str) -> Option<&'static str> {
    let [launcher, name] = &shlex::split(command)?[..] else { return None };
    GUARDS.into_iter().find(|guard| guard == name && Path::new(launcher).ends_with(LAUNCHER))
}

/// The command with the program that the launcher will find, in place of the launcher.
pub fn past_launcher(command: GuardCommand, env: &Env) -> GuardCommand {
    if !command.program.ends_with(LAUNCHER) || !command.program.is_file() {
        return command;
    }
    let cargo = env::path_var("CARGO_HOME").unwrap_or_else(|| env.user_home.join(".cargo"));
    let usual = [cargo.join("bin"), env.user_home.join(".local/bin")];
    let folder = process::search_path().chain(usual).find(|it| it.join("unclobber").exists());
    GuardCommand { program: folder.unwrap_or_default().join(command.guard), ..command }
}
