//! Claude Code's tools, as actions.

use std::path::{Path, PathBuf};

use serde_json::Value;
use unclobber_base::env;
use unclobber_model::{Action, Call, CellChange, Dialect, Replacement};

/// The name of an argument that is missing.
type Missing = &'static str;

pub fn call(id: String, tool: String, arguments: Value) -> Call {
    let action = action(&tool, &arguments).unwrap_or_else(Action::Incomplete);
    Call { id, tool, arguments, action }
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
        "Bash" | "Monitor" => {
            Action::Shell { command: text(input, "command")?, dialect: dialect() }
        }
        "PowerShell" => Action::Unknown,
        "Read" => file().map_or(Action::Inert, |path| Action::Read { path }),
        "EnterWorktree" => Action::EnterWorktree,
        _ => match tool.strip_prefix("mcp__") {
            Some(name) => {
                let (server, tool) = name.rsplit_once("__").unwrap_or(("", name));
                Action::Mcp { server: server.into(), tool: tool.into() }
            }
            None => Action::Inert,
        },
    })
}

/// The Bash tool runs the user's shell if that is zsh, and hooks inherit the same variables.
fn dialect() -> Dialect {
    let shell = env::var("CLAUDE_CODE_SHELL").or_else(|| env::var("SHELL")).unwrap_or_default();
    let name = Path::new(&shell).file_name().and_then(|name| name.to_str()).unwrap_or_default();
    if name.contains("zsh") { Dialect::Zsh } else { Dialect::Bash }
}

fn replacement(edit: &Value) -> Result<Replacement, Missing> {
    let (old, new) = (text(edit, "old_string")?, text(edit, "new_string")?);
    Ok(Replacement { old, new, is_global: edit["replace_all"] == true })
}

fn text(input: &Value, key: Missing) -> Result<String, Missing> {
    input[key].as_str().map(str::to_owned).ok_or(key)
}

fn path(input: &Value, key: Missing) -> Result<PathBuf, Missing> {
    text(input, key).ok().filter(|path| !path.is_empty()).map(Into::into).ok_or(key)
}
