//! unclobber as a Claude Code plugin.

use std::path::PathBuf;

use serde_json::Value;
use unclobber_base::Env;

use super::hooks::items;
use super::{Settings, Source};

pub struct Plugin {
    /// `unclobber@MARKETPLACE`.
    pub id: String,
    /// The host's copy of it.
    pub root: PathBuf,
    pub hooks: Value,
}

/// The plugin, if it is installed and the strongest setting about it turns it on.
pub fn enabled(sources: &[Source], env: &Env) -> Option<Plugin> {
    let installed = Settings::read(
        &unclobber_hosts::DEFAULT.state_folder(env).join("plugins/installed_plugins.json"),
    )
    .ok()?
    .json;
    let is_on = |id: &str| {
        sources.iter().rev().find_map(|source| source.get("enabledPlugins")[id].as_bool())
            == Some(true)
    };
    let mut plugins = installed["plugins"].as_object()?.iter();
    let (id, copies) = plugins.find(|(id, _)| id.starts_with("unclobber@") && is_on(id))?;
    let root = PathBuf::from(items(copies).last()?["installPath"].as_str()?);
    let hooks = Settings::read(&root.join("hooks.json")).ok()?.json["hooks"].take();
    Some(Plugin { id: id.clone(), root, hooks })
}
