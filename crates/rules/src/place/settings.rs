//! What in one of the host's settings files concerns the guards.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use unclobber_base::text;

use crate::BINARIES;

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

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Concerns {
    /// Entries that make the guards run.
    protecting: BTreeSet<String>,
    /// Entries that switch them off or widen what passes, each with the key to name.
    loosening: BTreeSet<(String, String)>,
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

impl Concerns {
    /// A file that does not parse registers nothing.
    pub fn of(content: &[u8]) -> Self {
        let mut settings: Value = serde_json::from_str(&text::decode(content)).unwrap_or_default();
        settings.sort_all_objects();
        let mut concerns = Self::default();
        let mut loosens =
            |key: &str, what: String| _ = concerns.loosening.insert((key.to_owned(), what));
        for key in ["disableAllHooks", "allowManagedHooksOnly"]
            .into_iter()
            .filter(|key| settings[key] == true)
        {
            loosens(key, String::new());
        }
        for (name, value) in entries(&settings["env"]).filter(|(name, _)| {
            VARIABLES.contains(&name.as_str()) || name.starts_with("UNCLOBBER_")
        }) {
            loosens("env", format!("{name}={value}"));
        }
        items(&settings["permissions"]["additionalDirectories"])
            .for_each(|folder| loosens("additionalDirectories", folder.to_string()));
        // Such a hook can approve what the guards ask.
        items(&settings["hooks"]["PermissionRequest"])
            .for_each(|group| loosens("a PermissionRequest hook", group.to_string()));
        for (plugin, enabled) in entries(&settings["enabledPlugins"])
            .filter(|(plugin, _)| plugin.starts_with("unclobber@"))
        {
            if *enabled == false {
                loosens("enabledPlugins", plugin.clone());
            } else {
                concerns.protecting.insert(plugin.clone());
            }
        }
        for (event, groups) in entries(&settings["hooks"]) {
            for (group, hook) in items(groups)
                .flat_map(|group| items(&group["hooks"]).map(move |hook| (group, hook)))
            {
                if hook["command"].as_str().is_some_and(|command| {
                    BINARIES[1..].iter().any(|guard| command.contains(guard))
                }) {
                    concerns.protecting.insert(format!("{event} {} {hook}", group["matcher"]));
                }
            }
        }
        concerns
    }

    pub fn protects(&self) -> bool {
        !self.protecting.is_empty()
    }

    /// How `after` protects less than this, if it does.
    pub fn weakened_by(&self, after: &Self) -> Option<String> {
        match after.loosening.difference(&self.loosening).next() {
            Some((key, _)) => Some(format!("sets {key}")),
            None => (!self.protecting.is_subset(&after.protecting))
                .then(|| "removes or changes the guards' registration".into()),
        }
    }
}
