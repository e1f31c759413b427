//! The folders that note programs keep in settings of their own.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use unclobber_base::{env, text};

use super::{VAULT_VAR, folder, read_json};
use crate::Context;

/// The vault in obsidian-second-brain's `.env`, which it falls back on.
pub fn second_brain_vault(context: &Context) -> Option<PathBuf> {
    let default = || "~/.config/obsidian-second-brain/.env".to_owned();
    let file = folder(&env::var("OBSIDIAN_ENV_FILE").unwrap_or_else(default), context)?;
    let bytes = context.disk.read(&file).ok()??;
    let settings = text::decode(&bytes);
    let mut pairs = settings.lines().filter_map(|line| line.split_once('='));
    folder(pairs.find(|(key, _)| key.trim() == VAULT_VAR)?.1, context)
}

/// The vaults that the Obsidian app has opened, by their ids.
pub fn obsidian_vaults(context: &Context) -> BTreeMap<String, PathBuf> {
    #[derive(Deserialize)]
    struct VaultList {
        vaults: BTreeMap<String, Value>,
    }
    let home = &context.env.user_home;
    let folders = [
        home.join("Library/Application Support"),
        context.env.config_home.clone(),
        home.join(".var/app/md.obsidian.Obsidian/config"),
        home.join("snap/obsidian/current/.config"),
    ];
    let read =
        |folder: PathBuf| read_json::<VaultList>(&folder.join("obsidian/obsidian.json"), context);
    let entries = folders.into_iter().filter_map(read).flat_map(|list| list.vaults);
    entries
        .filter_map(|(id, vault)| Some((id, folder(vault["path"].as_str()?, context)?)))
        .collect()
}

#[derive(Default)]
pub struct BasicMemory {
    pub projects: BTreeMap<String, PathBuf>,
    pub default_project: Option<String>,
    /// `write_note` replaces a note unless the call says otherwise.
    pub overwrites_by_default: bool,
}

pub fn basic_memory(context: &Context) -> BasicMemory {
    #[derive(Deserialize)]
    struct Settings {
        projects: BTreeMap<String, Value>,
        default_project: Option<String>,
        write_note_overwrite_default: Option<bool>,
    }
    let moved = env::path_var("BASIC_MEMORY_CONFIG_DIR");
    let usual =
        [context.env.config_home.join("basic-memory"), context.env.user_home.join(".basic-memory")];
    let read = |folder: PathBuf| read_json::<Settings>(&folder.join("config.json"), context);
    let Some(settings) = moved.into_iter().chain(usual).find_map(read) else {
        return BasicMemory::default();
    };
    let located = |(name, project): (String, Value)| {
        Some((name, folder(project["path"].as_str().or(project.as_str())?, context)?))
    };
    BasicMemory {
        projects: settings.projects.into_iter().filter_map(located).collect(),
        default_project: settings.default_project,
        overwrites_by_default: settings.write_note_overwrite_default == Some(true),
    }
}
