//! What in Codex's files concerns the guards.

use std::io::{BufRead, BufReader};
use std::path::Path;

use serde_json::Value;
use unclobber_base::path::resolve;
use unclobber_base::{Env, file, text};
use unclobber_model::{Caller, GuardSettings};

use super::Codex;
use crate::{Folder, FolderUse, Host, json};

pub const HOOKS: &str = "hooks.json";
pub const CONFIG: &str = "config.toml";

pub fn parse_config(content: &[u8]) -> Value {
    toml::from_str(&text::decode(content)).unwrap_or_default()
}

pub fn user_config(env: &Env) -> Value {
    parse_config(&json::content(&Codex.state_folder(env).join(CONFIG)))
}

fn writable_roots(config: &Value) -> impl Iterator<Item = &str> {
    json::strings(&config["sandbox_workspace_write"]["writable_roots"])
}

pub fn about_guards(file: &Path, content: &[u8]) -> GuardSettings {
    if file.extension().is_some_and(|extension| extension == "toml") {
        return about_config(&parse_config(content));
    }
    let hooks = json::parse(content);
    let mut concerns = json::registration(&hooks);
    // Trust is recorded by position, so a hook that is put above ours switches ours off.
    for handler in json::handlers(&hooks["hooks"]) {
        if json::names_a_guard(handler.command()) {
            let (event, position) = (handler.event, handler.position);
            concerns.protecting.insert(format!("{event} {position:?} {}", handler.command()));
        }
    }
    concerns
}

/// The settings that switch all hooks off: each key, and its value. Codex knows two names for it.
pub fn switches(config: &Value) -> Vec<(String, String)> {
    let off = ["hooks", "codex_hooks"].into_iter().filter(|name| config["features"][name] == false);
    off.map(|name| (format!("features.{name}"), "false".into())).collect()
}

fn about_config(config: &Value) -> GuardSettings {
    let mut concerns = GuardSettings::default();
    concerns.loosening.extend(switches(config));
    for root in writable_roots(config) {
        concerns.loosening.insert(("writable_roots".into(), root.into()));
    }
    for (hook, state) in json::members(&config["hooks"]["state"]) {
        if state["enabled"] == false {
            concerns.loosening.insert(("hooks.state".into(), hook.clone()));
        }
        concerns.protecting.extend(state["trusted_hash"].as_str().map(|it| format!("{hook} {it}")));
    }
    concerns
}

/// The user's `writable_roots`, and what `--add-dir` has put in the transcript's first line.
pub fn opened_folders(caller: &Caller, env: &Env) -> Vec<Folder> {
    let config = user_config(env);
    let first_line = |transcript: &Path| {
        let line = BufReader::new(file::open_regular(transcript).ok()?.0).lines().next()?;
        serde_json::from_str::<Value>(&line.ok()?).ok()
    };
    let session = caller.transcript.as_deref().and_then(first_line).unwrap_or_default();
    let added = json::strings(&session["payload"]["runtime_workspace_roots"]).skip(1);
    let folder = |name: &str, reason: &str| Folder {
        path: resolve(&env.expand_tilde(name)),
        purpose: FolderUse::Lasting,
        reason: reason.into(),
    };
    let configured =
        writable_roots(&config).map(|it| folder(it, "it is in Codex's writable_roots"));
    configured.chain(added.map(|it| folder(it, "the folder was added to the session"))).collect()
}
