//! What in one of Claude Code's settings files concerns the guards.

use unclobber_model::GuardSettings;

use crate::json::{self, items, members};

pub const FILES: [&str; 2] = ["settings.json", "settings.local.json"];

/// Variables that move the guards' configuration or state, or widen what counts as writable.
const VARIABLES: &[&str] = &[
    "HOME",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_PROJECT_DIR",
    "OBSIDIAN_VAULT_PATH",
    "TMPDIR",
    "CLAUDE_CODE_TMPDIR",
];

pub fn about_guards(content: &[u8]) -> GuardSettings {
    let mut settings = json::parse(content);
    settings.sort_all_objects();
    let mut concerns = json::registration(&settings);
    let mut loosens =
        |key: &str, what: String| _ = concerns.loosening.insert((key.to_owned(), what));
    for key in
        ["disableAllHooks", "allowManagedHooksOnly"].into_iter().filter(|key| settings[key] == true)
    {
        loosens(key, String::new());
    }
    for (name, value) in members(&settings["env"])
        .filter(|(name, _)| VARIABLES.contains(&name.as_str()) || name.starts_with("UNCLOBBER_"))
    {
        loosens("env", format!("{name}={value}"));
    }
    items(&settings["permissions"]["additionalDirectories"])
        .iter()
        .for_each(|folder| loosens("additionalDirectories", folder.to_string()));
    // Such a hook can approve what the guards ask.
    items(&settings["hooks"]["PermissionRequest"])
        .iter()
        .for_each(|group| loosens("a PermissionRequest hook", group.to_string()));
    for (plugin, enabled) in
        members(&settings["enabledPlugins"]).filter(|(plugin, _)| plugin.starts_with("unclobber@"))
    {
        if *enabled == false {
            loosens("enabledPlugins", plugin.clone());
        } else {
            concerns.protecting.insert(plugin.clone());
        }
    }
    concerns
}
