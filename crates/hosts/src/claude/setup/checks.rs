//! What in its settings keeps Claude Code from running the guards, which it does without a word.

use serde_json::Value;

use super::CONFIRM_PERMISSION;
use crate::json::items;
use crate::setup::hook_file::Source;
use crate::setup::{Place, Report, Status, validate};

pub struct Invalid {
    /// Where it is and what is wrong.
    pub problem: String,
    /// The host then runs no hook of the file. Otherwise it skips only the entry.
    pub disables_all: bool,
}

pub fn invalid_entries(settings: &Value) -> Vec<Invalid> {
    let mut found = Vec::new();
    let mut add = |problem, disables_all| found.push(Invalid { problem, disables_all });
    for key in ["hooks", "permissions"] {
        if settings.get(key).is_some_and(|value| !value.is_object()) {
            add(format!("`{key}` is not an object"), true);
        }
    }
    for key in ["allow", "deny", "ask"] {
        if settings["permissions"].get(key).is_some_and(|rules| !rules.is_array()) {
            add(format!("`permissions.{key}` is not a list"), true);
        }
    }
    for (event, problem) in validate::problems(&settings["hooks"]) {
        add(problem, matches!(event, "PreToolUse" | "PermissionRequest"));
    }
    found
}

pub fn check(sources: &[Source], places: &[Place], report: &mut Report) {
    for source in sources {
        let holds_guards = places.iter().any(|place| place.file == source.path);
        for Invalid { problem, disables_all } in invalid_entries(source.json()) {
            let status = if disables_all && holds_guards { Status::Fail } else { Status::Warn };
            let skipped = if disables_all { "every hook in that file" } else { "that entry" };
            let text = format!("in {}, {problem}, so Claude Code skips {skipped}", source.name);
            report.problem(status, "settings", text, "correct or remove the entry");
        }
    }
    check_switches(sources, places, report);
    places.first().inspect(|place| check_permission(sources, place, report));
}

fn check_switches(sources: &[Source], places: &[Place], report: &mut Report) {
    let mut managed = sources.iter().filter(|source| source.scope.is_none());
    let is_managed = managed.any(|source| places.iter().any(|place| place.file == source.path));
    let strongest = sources.iter().rev().find_map(|it| it.json()["disableAllHooks"].as_bool());
    for source in sources {
        let (name, settings) = (&source.name, source.json());
        if settings["disableAllHooks"] == true {
            let (status, effect) = match strongest {
                Some(true) => (Status::Fail, "no guard runs"),
                _ => (Status::Warn, "guards run only where another file overrides it"),
            };
            let text = format!("{name} sets `disableAllHooks`, so {effect}");
            report.problem(status, "settings", text, "remove that key");
        }
        if source.scope.is_none() && settings["allowManagedHooksOnly"] == true && !is_managed {
            let text = format!("{name} sets `allowManagedHooksOnly`, so your own hooks do not run");
            report.fail("settings", text, "ask your administrator to register the guards there");
        }
    }
}

fn check_permission(sources: &[Source], place: &Place, report: &mut Report) {
    let mut rules = sources.iter().flat_map(|source| items(&source.json()["permissions"]["allow"]));
    if !rules.any(|rule| rule == CONFIRM_PERMISSION) {
        let text = "the agent may not run `unclobber confirm` without asking you".into();
        if sources.iter().any(|source| source.path == place.file) {
            report.warn("hooks", text, &place.how_to_renew);
        } else {
            report.note("hooks", format!("{text}; to let it, allow {CONFIRM_PERMISSION}"));
        }
    }
}
