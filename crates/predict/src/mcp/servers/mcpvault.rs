//! bitbonsai/mcpvault.

use serde_json::{Map, Value};
use unclobber_markdown::FrontMatter;

use crate::mcp::action::Action::{
    Append, Delete, Edit, Move, MoveOver, Own, Prepend, Read, Rewrite, Trash,
};
use crate::mcp::action::{self, Join};
use crate::mcp::call::Call;
use crate::mcp::contract::{Place, Server, tool};
use crate::mcp::locate::{Note, Root};
use crate::mcp::properties;
use crate::mcp::substitute::{self, Count};
use crate::{FileKind, Prediction};

#[rustfmt::skip]
pub const SERVER: Server = Server {
    place: Place::exact(Root::Vault),
    reads: &[
        "read_note", "read_multiple_notes", "read_note_lines", "list_directory", "search_notes", "get_notes_info",
        "get_frontmatter", "get_vault_stats", "get_note_outline", "list_all_tags", "wiki_link",
    ],
    writes: &[
        tool("write_note", "path content mode=append|prepend", "path", Own(add)),
        tool("write_note", "path content", "path", Own(overwrite)),
        tool("patch_note", "oldString", "path", Rewrite(patch)),
        tool("delete_note", "confirmPath", "path", Own(delete)),
        tool("move_note", "oldPath overwrite=true", "oldPath", MoveOver("newPath")),
        tool("move_note", "oldPath", "oldPath", Move("newPath")),
        tool("move_file", "oldPath overwrite=true", "oldPath", MoveOver("newPath")),
        tool("move_file", "oldPath", "oldPath", Move("newPath")),
        tool("update_frontmatter", "path", "path", Edit),
        tool("manage_tags", "operation=list", "path", Read),
        tool("manage_tags", "path", "path", Edit),
    ],
};

fn given_properties(call: &Call) -> Map<String, Value> {
    match call.get("frontmatter") {
        Value::String(json) => serde_json::from_str(json).unwrap_or_default(),
        value => value.as_object().cloned().unwrap_or_default(),
    }
}

/// The server writes a front matter back in its own layout, and drops a byte-order mark.
fn add(note: &Note, call: &Call) -> Prediction {
    let action = if call.equals("mode", "append") { Append } else { Prepend };
    let mut prediction = action("content", Join::Nothing).predict(note, call);
    let is_laid_out_anew = |old: &str| FrontMatter::of(old).body > 0 || old.starts_with("---");
    prediction.opaque |=
        note.text().is_some_and(is_laid_out_anew) || !given_properties(call).is_empty();
    prediction
}

fn overwrite(note: &Note, call: &Call) -> Prediction {
    let (content, given) = (call.text("content").unwrap_or_default(), given_properties(call));
    if given.is_empty() {
        return action::overwrite(note, content);
    }
    let front_matter = properties::replacing(note.text().unwrap_or_default(), &given);
    action::approximate(action::overwrite(
        note,
        &[&front_matter, content, Join::NewLine.after(content)].concat(),
    ))
}

fn patch(old: &str, call: &Call) -> Option<String> {
    let find = call.text("oldString").filter(|find| !find.trim().is_empty())?;
    substitute::literal(old, find, call.text("newString")?, Count::AllIf("replaceAll"), call)
}

fn delete(note: &Note, call: &Call) -> Prediction {
    let is_confirmed =
        call.text("confirmPath").is_some_and(|path| note.beside(path).path == note.path);
    let is_folder =
        note.path.as_ref().and_then(|path| call.context.disk.kind(path)) == Some(FileKind::Folder);
    if !is_confirmed || is_folder {
        return Prediction::opaque();
    }
    if call.meets("trashMode=local|system") { Trash } else { Delete }.predict(note, call)
}
