//! Mistakes in a settings file that make the host skip hooks, which it does without a word.

use serde_json::Value;

use super::hooks::items;

const HANDLER_TYPES: [&str; 5] = ["command", "prompt", "agent", "http", "mcp_tool"];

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
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        let disables_all = matches!(event.as_str(), "PreToolUse" | "PermissionRequest");
        if !groups.is_array() {
            add(format!("`hooks.{event}` is not a list"), disables_all);
        }
        for (index, group) in items(groups).iter().enumerate() {
            if let Some(problem) = group_problem(group) {
                add(format!("`hooks.{event}[{index}]` has {problem}"), disables_all);
            }
        }
    }
    found
}

fn group_problem(group: &Value) -> Option<&'static str> {
    if !group["hooks"].is_array() {
        Some("no `hooks` list")
    } else if group.get("matcher").is_some_and(|matcher| !matcher.is_string()) {
        Some("a `matcher` that is not a string")
    } else {
        items(&group["hooks"]).iter().find_map(handler_problem)
    }
}

fn handler_problem(handler: &Value) -> Option<&'static str> {
    let is_positive = |timeout: &Value| timeout.as_f64().is_some_and(|seconds| seconds > 0.0);
    if !HANDLER_TYPES.iter().any(|name| handler["type"] == *name) {
        Some("a hook without a known `type`")
    } else if handler["type"] == "command" && !handler["command"].is_string() {
        Some("a hook without a `command`")
    } else if !handler.get("timeout").is_none_or(is_positive) {
        Some("a `timeout` that is not a positive number")
    } else {
        None
    }
}
