//! basicmachines-co/basic-memory. It owns a note's front matter, and writes after it has replied.

use unclobber_markdown::{FrontMatter, Outline};

use crate::mcp::action::Action::{Append, Create, Delete, Move, Own, Prepend, Rewrite, Substitute};
use crate::mcp::action::{self, Join};
use crate::mcp::call::Call;
use crate::mcp::contract::{Place, Server, tool};
use crate::mcp::locate::{Note, Root, slug, variable};
use crate::mcp::substitute::Count;
use crate::vaults::programs;
use crate::{Change, Effect, Prediction};

const CONTENT: &str = "content|new_content|replacement|replace_with";
const OVERWRITE_VAR: &str = "BASIC_MEMORY_WRITE_NOTE_OVERWRITE_DEFAULT";
const NEW_NOTE: &str = "directory|folder|dir|path/title";

#[rustfmt::skip]
pub const SERVER: Server = Server {
    place: Place::approximate(Root::BasicMemory).adding_extension(),
    reads: &["read_content", "view_note", "recent_activity", "build_context", "list_memory_projects", "list_workspaces"],
    writes: &[
        tool("write_note", "title overwrite=true", NEW_NOTE, Own(overwrite)),
        tool("write_note", "title overwrite=false", NEW_NOTE, Create("content")),
        tool("write_note", "title", NEW_NOTE, Own(write_as_configured)),
        tool("edit_note", "identifier operation=append", "identifier", Append(CONTENT, Join::NewLine)),
        tool("edit_note", "identifier operation=prepend", "identifier", Prepend(CONTENT, Join::NewLine)),
        tool("edit_note", "identifier operation=find_replace", "identifier",
            Substitute("find_text|find|old_text|old_content|search", CONTENT, Count::Expected("expected_replacements"))),
        tool("edit_note", "identifier", "identifier", Rewrite(edit_section)),
        tool("delete_note", "identifier", "identifier", Delete),
        tool("move_note", "identifier destination_path", "identifier", Move("destination_path")),
        tool("move_note", "identifier", "identifier", Own(move_to_folder)),
        tool("delete_project", "project_name delete_notes=true", "", Own(delete_project)),
    ],
};

fn overwrite(note: &Note, call: &Call) -> Prediction {
    let (old, content) =
        (note.text().unwrap_or_default(), call.text("content").unwrap_or_default());
    let front_matter = &old[..FrontMatter::of(old).body];
    action::overwrite(note, &[front_matter, &content[FrontMatter::of(content).body..]].concat())
}

/// The server's variable outranks its configuration file.
fn write_as_configured(note: &Note, call: &Call) -> Prediction {
    let overwrites = match variable(OVERWRITE_VAR, call) {
        Some(flag) => matches!(&*flag.to_lowercase(), "1" | "true" | "t" | "yes" | "y" | "on"),
        None => programs::basic_memory(call.context).overwrites_by_default,
    };
    if overwrites && note.exists() {
        overwrite(note, call)
    } else {
        Create("content").predict(note, call)
    }
}

fn move_to_folder(note: &Note, call: &Call) -> Prediction {
    let moved = || {
        let from = note.entry()?.clone();
        let (folder, name) = (call.text("destination_folder")?, from.file_name()?.display());
        let to = note.beside(&format!("{folder}/{name}"));
        (!to.exists()).then(|| to.gets(Change::Move { from }))
    };
    moved().unwrap_or_else(Prediction::opaque)
}

fn delete_project(_: &Note, call: &Call) -> Prediction {
    let wanted = call.text("project_name").map(slug);
    let mut projects = programs::basic_memory(call.context).projects.into_iter();
    match projects.find(|(name, _)| Some(slug(name)) == wanted) {
        Some((_, folder)) => Prediction::of(Effect::new(folder, Change::Delete)),
        None => Prediction::opaque(),
    }
}

fn edit_section(old: &str, call: &Call) -> Option<String> {
    let section = call.text("section|section_heading|heading")?.trim();
    let line = if section.starts_with('#') { section.to_owned() } else { format!("## {section}") };
    let outline = Outline::parse(old);
    let headings = &outline.headings;
    let is_it = |&index: &usize| old[headings[index].range.clone()].trim() == line;
    let [index] = (0..headings.len()).filter(is_it).collect::<Vec<_>>()[..] else { return None };
    let (heading, mut content) = (headings[index].range.clone(), call.text(CONTENT)?);
    let range = match call.text("operation")? {
        "insert_before_section" => heading.start..heading.start,
        "insert_after_section" => heading.end..heading.end,
        "replace_section" => {
            let (first, rest) = content.trim_start().split_once('\n').unwrap_or((content, ""));
            if first.trim() == line {
                content = rest;
            }
            let next = if call.equals("replace_subsections", "false") {
                index + 1
            } else {
                outline.subsections(index).end
            };
            heading.end..outline.start_of(next)
        }
        _ => return None,
    };
    Some(action::splice_lines(old, range, content))
}
