//! The folders outside the project in which Claude Code lets the model write.

use std::path::Path;

use serde_json::Value;
use unclobber_base::path::resolve;
use unclobber_base::{Env, quote};
use unclobber_model::Caller;

use super::{Claude, live, settings};
use crate::{Folder, FolderUse, Host, json};

pub fn own(path: &Path, caller: &Caller, env: &Env) -> Option<FolderUse> {
    match Claude.parts_in_state_folder(path, env)[..] {
        ["plans", ..] => Some(FolderUse::Scratch),
        ["projects", _, session] if Some(session) == caller.session.as_deref() => {
            Some(FolderUse::Scratch)
        }
        ["agent-memory", ..] | ["projects", _, "memory"] => Some(FolderUse::Lasting),
        // The rule `self` looks after what concerns the guards there.
        [name] if settings::FILES.contains(&name) => Some(FolderUse::Lasting),
        _ => None,
    }
}

/// No payload or variable names these, so the settings and the transcript are read.
pub fn opened(caller: &Caller, env: &Env) -> Vec<Folder> {
    let Some(launch_dir) = &caller.launch_dir else { return Vec::new() };
    let mut opened = Vec::new();
    let mut add = |setting: &Value, purpose, reason: &dyn Fn(&str) -> String| {
        let names = setting.as_array().map_or(std::slice::from_ref(setting), Vec::as_slice);
        for name in names.iter().filter_map(Value::as_str).filter(|name| !name.is_empty()) {
            let path = resolve(&launch_dir.join(env.expand_tilde(name)));
            opened.push(Folder { path, purpose, reason: reason(name) });
        }
    };
    let user_file = Claude.user_settings_files(env).into_iter().take(1);
    for path in user_file.chain(Claude.project_settings_files(launch_dir)) {
        let settings = json::parse(&json::content(&path));
        for (key, purpose) in [
            ("permissions.additionalDirectories", FolderUse::Lasting),
            ("autoMemoryDirectory", FolderUse::Lasting),
            ("plansDirectory", FolderUse::Scratch),
        ] {
            let setting = key.split('.').fold(&settings, |value, part| &value[part]);
            add(setting, purpose, &|name| {
                format!("{name} is in {key}, from {}", quote::shown(&path))
            });
        }
    }
    for folders in caller.transcript.iter().flat_map(|it| live::added_folders(it)) {
        add(&folders, FolderUse::Lasting, &|_| "the folder was added to the session".into());
    }
    opened
}
