//! Claude Code's tools, as actions.

use serde_json::Value;
use unclobber_model::{Action, Call, CellChange, Replacement};

use crate::mcp;
use crate::wire::{self, Missing, path, text};

pub fn call(id: String, tool: String, arguments: Value) -> Call {
    let action = action(&tool, &arguments);
    wire::call(id, tool, arguments, action)
}

/// Whether a call has the arguments that Claude Code gives this tool.
pub fn is_known(tool: &str, input: &Value) -> bool {
    let has = |key| input.get(key).is_some();
    match tool {
        "Write" | "Edit" | "MultiEdit" | "Read" => has("file_path"),
        "NotebookEdit" => has("notebook_path"),
        "Bash" | "Monitor" | "PowerShell" => has("command"),
        tool => tool.starts_with("mcp__"),
    }
}

fn action(tool: &str, input: &Value) -> Result<Action, Missing> {
    let file = || path(input, "file_path");
    Ok(match tool {
        "Write" => Action::Write { path: file()?, content: text(input, "content")? },
        "Edit" => Action::Edit { path: file()?, replacements: vec![replacement(input)?] },
        "MultiEdit" => {
            let edits = input["edits"].as_array().ok_or("edits")?.iter();
            Action::Edit {
                path: file()?,
                replacements: edits.map(replacement).collect::<Result<_, _>>()?,
            }
        }
        "NotebookEdit" => {
            let source = text(input, "new_source").unwrap_or_default();
            let change = match input["edit_mode"].as_str() {
                Some("delete") => CellChange::Delete,
                Some("insert") => CellChange::Insert(source),
                _ => CellChange::Replace(source),
            };
            let cell = text(input, "cell_id").ok();
            Action::EditCell { path: path(input, "notebook_path")?, cell, change }
        }
        "Bash" | "Monitor" => Action::Shell {
            command: text(input, "command")?,
            dialect: wire::dialect("CLAUDE_CODE_SHELL"),
        },
        "PowerShell" => Action::Unknown,
        "Read" => file().map_or(Action::Inert, |path| Action::Read { path }),
        "EnterWorktree" => Action::EnterWorktree,
        _ => mcp::prefixed_tool(tool).unwrap_or(Action::Inert),
    })
}

fn replacement(edit: &Value) -> Result<Replacement, Missing> {
    let (old, new) = (text(edit, "old_string")?, text(edit, "new_string")?);
    Ok(Replacement { old, new, is_global: edit["replace_all"] == true, is_loose: false })
}
