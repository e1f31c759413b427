//! What the model received for a call.

use serde_json::Value;
use unclobber_model::{Action, Call};

use crate::wire;

/// The texts in a call's result, or `None` if the call was refused.
pub fn shown(call: &Call, response: Value) -> Option<Vec<String>> {
    // Nothing marks a refusal, and it may quote the call's own input.
    let starts_with = |starts: &[&str]| {
        response.as_str().is_some_and(|text| starts.iter().any(|start| text.starts_with(start)))
    };
    let has_failed_to_write = matches!(call.action, Action::Write { .. } | Action::Edit { .. })
        && !starts_with(&["The file ", "File created", "Applied "]);
    if has_failed_to_write || starts_with(&["PreToolUse:", "<tool_use_error>", "unclobber: ["]) {
        return None;
    }
    if response.is_object() && matches!(call.action, Action::Mcp { .. }) {
        return Some(vec![response.to_string()]);
    }
    let mut texts = wire::texts(response);
    let cells = texts.iter().filter(|text| text.contains("<cell ")).flat_map(|text| text.lines());
    let sources: Vec<_> = cells.filter_map(without_cell_markup).map(str::to_owned).collect();
    texts.extend(sources);
    Some(texts)
}

/// Read puts a tag before the first line of a notebook's cell, and another after the last.
fn without_cell_markup(line: &str) -> Option<&str> {
    let opened = line.strip_prefix("<cell ").and_then(|rest| Some(rest.split_once('>')?.1));
    let text = opened.map(|text| text.rsplit_once("</cell_type>").map_or(text, |(_, text)| text));
    text.unwrap_or(line).split_once("</cell ").map(|(text, _)| text).or(text)
}
