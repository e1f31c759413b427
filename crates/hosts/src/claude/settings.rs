//! What in one of Claude Code's settings files concerns the guards.

use serde_json::Value;
use unclobber_base::text;
use unclobber_model::{BINARIES, GuardSettings};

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

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn parse(content: &[u8]) -> Value {
    serde_json::from_str(&text::decode(content)).unwrap_or_default()
}

pub fn about_guards(content: &[u8]) -> GuardSettings {
    let mut settings = parse(content);
    settings.sort_all_objects();
    let mut concerns = GuardSettings::default();
    let mut loosens =
        |key: &str, what: String| _ = concerns.loosening.insert((key.to_owned(), what));
    for key in
        ["disableAllHooks", "allowManagedHooksOnly"].into_iter().filter(|key| settings[key] == true)
    {
        loosens(key, String::new());
    }
    for (name, value) in entries(&settings["env"])
        .filter(|(name, _)| VARIABLES.contains(&name.as_str()) || name.starts_with("UNCLOBBER_"))
    {
        loosens("env", format!("{name}={value}"));
    }
    items(&settings["permissions"]["additionalDirectories"])
        .for_each(|folder| loosens("additionalDirectories", folder.to_string()));
    // Such a hook can approve what the guards ask.
    items(&settings["hooks"]["PermissionRequest"])
        .for_each(|group| loosens("a PermissionRequest hook", group.to_string()));
    for (plugin, enabled) in
        entries(&settings["enabledPlugins"]).filter(|(plugin, _)| plugin.starts_with("unclobber@"))
    {
        if *enabled == false {
            loosens("enabledPlugins", plugin.clone());
        } else {
            concerns.protecting.insert(plugin.clone());
        }
    }
    for (event, groups) in entries(&settings["hooks"]) {
        for (group, hook) in
            items(groups).flat_map(|group| items(&group["hooks"]).map(move |hook| (group, hook)))
        {
            if hook["command"]
                .as_str()
                .is_some_and(|command| BINARIES[1..].iter().any(|guard| command.contains(guard)))
            {
                concerns.protecting.insert(format!("{event} {} {hook}", group["matcher"]));
            }
        }
    }
    concerns
}
