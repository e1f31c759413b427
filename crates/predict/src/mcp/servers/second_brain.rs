//! eugeniughelbur/obsidian-second-brain.

use crate::mcp::action::Action::{Move, Own, Rewrite};
use crate::mcp::action::{self, Join};
use crate::mcp::call::Call;
use crate::mcp::contract::{Place, Server, tool};
use crate::mcp::locate::{self, Note, Root};
use crate::mcp::properties;
use crate::mcp::substitute::{self, Count};
use crate::{Change, Effect, Prediction};

/// The server reads no more of a note than this, and writes back what it read.
const MAX_CHARACTERS: usize = 4_000_000;

#[rustfmt::skip]
pub const SERVER: Server = Server {
    place: Place::approximate(Root::SecondBrain),
    reads: &[
        "obsidian_search", "obsidian_read_note", "obsidian_validate_note", "obsidian_backlinks",
        "obsidian_vault_health", "obsidian_list_skills", "obsidian_get_skill",
    ],
    writes: &[
        tool("obsidian_update_note", "", "path|filePath|file_path|filepath|file|filename|note|note_path", Own(update)),
        tool("obsidian_save_note", "title content", "path", Own(save)),
        tool("obsidian_capture", "text", "", Own(save)),
        tool("obsidian_replace_text", "old_text new_text", "path", Rewrite(replace_text)),
        tool("obsidian_move_note", "source", "source", Move("destination")),
    ],
};

/// Every update also stamps `updated:` and turns CRLF into LF. The caller cannot avoid that, so
/// it is left out here.
fn update(note: &Note, call: &Call) -> Prediction {
    // The server only edits, so a missing note may be one that was looked for in the wrong vault.
    let unknown = Note::unknown(&note.name, call.context);
    let note = if note.exists() { note } else { &unknown };
    let heading = call.text("heading").map(str::trim).filter(|heading| !heading.is_empty());
    let text = call.text("append").filter(|text| !text.is_empty());
    let mut fields = call.get("set_fields").as_object().cloned().unwrap_or_default();
    let mut prediction = match text {
        Some(text) => action::append_section(note, heading, text, call),
        None if !fields.is_empty() => Prediction::opaque(),
        // Small servers use this tool's name for contracts of their own.
        None => {
            return Prediction {
                heading: heading.map(|heading| action::named(heading, note)),
                ..Prediction::opaque()
            };
        }
    };
    fields.shift_remove("updated");
    let Some(old) = note.text() else { return prediction };
    let cut =
        (old.len() > MAX_CHARACTERS).then(|| old.char_indices().nth(MAX_CHARACTERS)).flatten();
    if cut.is_some() || !fields.is_empty() {
        let mut new = properties::set(&old[..cut.map_or(old.len(), |(at, _)| at)], &fields);
        if let Some(text) = text {
            new = [&new, Join::BlankLine.after(&new), &action::section(heading, text)].concat();
        }
        let change = if cut.is_some() { Change::Replace } else { Change::Edit };
        prediction.effects = note.gets(change(Some(new.into_bytes()))).effects;
    }
    prediction
}

/// The server names the note by today's date, and refuses one that exists.
fn save(note: &Note, call: &Call) -> Prediction {
    match locate::roots(Root::SecondBrain, call).only() {
        Some(vault) if note.name.is_empty() => {
            Prediction::of(Effect::new(vault.join("Inbox"), Change::Fill))
        }
        _ if note.exists() => Prediction::opaque(),
        _ => note.gets(Change::Replace(None)),
    }
}

fn replace_text(old: &str, call: &Call) -> Option<String> {
    let (find, new) = (call.text("old_text")?, call.text("new_text")?);
    substitute::in_own_line_ending(old, |old| substitute::literal(old, find, new, Count::One, call))
}
