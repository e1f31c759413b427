//! Mistakes in a `hooks` object, for which a host skips an entry or a whole file.

use serde_json::Value;

use crate::json::{items, members};

const HANDLER_TYPES: [&str; 5] = ["command", "prompt", "agent", "http", "mcp_tool"];

/// Each mistake's event, and where and what it is.
pub fn problems(hooks: &Value) -> Vec<(&str, String)> {
    let mut found = Vec::new();
    for (event, groups) in members(hooks) {
        if !groups.is_array() {
            found.push((&**event, format!("`hooks.{event}` is not a list")));
        }
        for (index, group) in items(groups).iter().enumerate() {
            let describe = |problem| (&**event, format!("`hooks.{event}[{index}]` has {problem}"));
            found.extend(group_problem(group).map(describe));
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
