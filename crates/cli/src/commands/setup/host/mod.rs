//! Claude Code's settings, and our place in them.

pub mod empties;
pub mod hooks;
pub mod plugin;
mod settings;
pub mod validate;
mod verbatim;

use std::path::{Path, PathBuf};

use anyhow::bail;
use serde_json::Value;
use unclobber_base::path::resolve;
use unclobber_base::{Env, sys};

pub use settings::Settings;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Scope {
    /// All your sessions: ~/.claude/settings.json, or the one in CLAUDE_CONFIG_DIR
    User,
    /// Everyone's sessions in this folder: .claude/settings.json
    Project,
    /// Your sessions in this folder: .claude/settings.local.json
    Local,
}

impl Scope {
    pub fn file(self, folder: &Path, env: &Env) -> PathBuf {
        match self {
            Self::User => unclobber_hosts::DEFAULT.state_folder(env).join("settings.json"),
            Self::Project => folder.join(".claude/settings.json"),
            Self::Local => folder.join(".claude/settings.local.json"),
        }
    }

    /// The `install` or `uninstall` command line for this scope.
    pub fn command(self, verb: &str) -> String {
        let option = match self {
            Self::User => "",
            Self::Project => " --scope project",
            Self::Local => " --scope local",
        };
        format!("unclobber {verb}{option}")
    }
}

/// Registers the guards in `programs`, unless the host would then not run them.
pub fn add_guards(settings: &mut Value, programs: &Path) -> anyhow::Result<()> {
    hooks::register(settings, programs)?;
    match validate::invalid_entries(settings).iter().find(|invalid| invalid.disables_all) {
        Some(invalid) => bail!("{}, so Claude Code would run none of its hooks", invalid.problem),
        None => Ok(()),
    }
}

/// A settings file that the host reads.
pub struct Source {
    pub path: PathBuf,
    /// `None` for a file that an administrator manages.
    pub scope: Option<Scope>,
    /// An error is a file that cannot be read or parsed.
    pub settings: anyhow::Result<Settings>,
}

impl Source {
    /// A top-level setting, or null.
    pub fn get(&self, key: &str) -> &Value {
        self.settings.as_ref().map_or(&Value::Null, |settings| &settings.json[key])
    }
}

/// The files for a session launched in this folder, from the weakest to the strongest. The host
/// takes shared project settings from that folder alone, but local ones from its git root too.
pub fn sources(folder: &Path, env: &Env) -> Vec<Source> {
    let root = super::project_root(folder);
    let scoped = [
        (Scope::User, folder),
        (Scope::Project, folder),
        (Scope::Local, folder),
        (Scope::Local, &*root),
    ];
    let scoped = scoped.map(|(scope, folder)| (scope.file(folder, env), Some(scope)));
    let mut sources: Vec<Source> = Vec::new();
    for (path, scope) in scoped.into_iter().chain(managed_files().map(|path| (path, None))) {
        if !sources.iter().any(|source| resolve(&source.path) == resolve(&path)) {
            sources.push(Source { settings: Settings::read(&path), path, scope });
        }
    }
    sources
}

fn managed_files() -> impl Iterator<Item = PathBuf> {
    let folder = sys::managed_settings_dir("claude-code", "ClaudeCode");
    let parts = std::fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten();
    let mut parts: Vec<_> = parts.flatten().map(|entry| entry.path()).collect();
    parts.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    parts.sort();
    std::iter::once(folder.join("managed-settings.json")).chain(parts)
}
