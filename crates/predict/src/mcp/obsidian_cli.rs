//! Obsidian's own command line, which hands its `key=value` words to the running app.

use std::path::Path;

use serde_json::Value;
use unclobber_base::path::nfc;

use super::action::{Action, Join, approximate};
use super::call::Call;
use super::locate::{Note, Roots, the_one};
use crate::vaults::{self, programs};
use crate::{Context, Prediction};

#[rustfmt::skip]
const READS: &[&str] = &[
    "aliases", "backlinks", "bases", "base:query", "base:views", "bookmarks", "commands", "daily:path", "daily:read",
    "deadends", "diff", "file", "files", "folder", "folders", "help", "history", "history:list", "history:read", "links",
    "orphans", "outline", "plugins", "properties", "property:read", "read", "recents", "search", "search:context", "tag",
    "tags", "tasks", "template:read", "templates", "unresolved", "vault", "vaults", "version", "wordcount",
];

/// The `obsidian` program, run in `context.cwd` with these arguments.
pub fn obsidian_command(arguments: &[&str], context: &Context) -> Prediction {
    let vault = arguments.first().and_then(|first| first.strip_prefix("vault="));
    let [command, words @ ..] = &arguments[usize::from(vault.is_some())..] else {
        return Prediction::opaque();
    };
    if READS.contains(command) {
        return Prediction::default();
    }
    let mut input: Value = words.iter().map(|word| parameter(word)).collect();
    let note = target(command, vault, &input, context);
    if let Some(to) = destination(command, &note, &input) {
        input["to"] = to.into();
    }
    let call = Call { server: "", input: &input, context };
    let join = if call.meets("inline") { Join::Nothing } else { Join::NewLine };
    let action = match *command {
        "create" if call.meets("template") => Action::Edit,
        "create" if !call.meets("content") && call.meets("overwrite") => {
            Action::Own(|note, _| super::action::overwrite(note, ""))
        }
        "create" if call.meets("overwrite") => Action::Overwrite("content"),
        "create" => Action::Create("content"),
        "append" | "daily:append" => Action::Append("content", join),
        "prepend" | "daily:prepend" => Action::Prepend("content", join),
        "delete" if call.meets("permanent") => Action::Delete,
        "delete" => Action::Trash,
        "move" | "rename" => Action::Move("to"),
        "property:set" | "property:remove" => Action::Edit,
        _ => Action::Unknown,
    };
    approximate(action.predict(&note, &call))
}

fn parameter(word: &str) -> (String, Value) {
    match word.split_once('=') {
        Some(("content", text)) => {
            ("content".into(), text.replace("\\n", "\n").replace("\\t", "\t").into())
        }
        Some((key, value)) => (key.into(), value.into()),
        None => (word.into(), true.into()),
    }
}

fn roots(vault: Option<&str>, context: &Context) -> Roots {
    let Some(name) = vault else {
        let here = vaults::containing(&context.disk.resolve(context.cwd), context);
        return here
            .map_or_else(|| Roots::Candidates(vaults::within_reach(context)), Roots::Certain);
    };
    Roots::of(programs::obsidian_vaults(context).remove(name).or_else(|| {
        let mut named = vaults::within_reach(context);
        named.retain(|vault| {
            vault.file_name().is_some_and(|found| nfc(&found.to_string_lossy()) == nfc(name))
        });
        the_one(named)
    }))
}

fn target<'a>(command: &str, vault: Option<&str>, input: &Value, context: &'a Context) -> Note<'a> {
    let [path, file, name] = ["path", "file", "name"].map(|key| input[key].as_str());
    let exact = |path: &str| Note::unknown(path, context).among(roots(vault, context));
    match (path, file, name.filter(|_| command == "create")) {
        _ if command.starts_with("daily:") => Note::unknown("", context),
        (Some(path), _, None) => exact(path),
        (folder, _, Some(name)) => exact(
            &Path::new(folder.unwrap_or_default()).join(with_extension(name)).to_string_lossy(),
        ),
        (None, Some(link), None) => {
            let note = Note::unknown(link, context);
            let fold = |text: &str| nfc(text).to_lowercase();
            let (as_note, as_file) = (fold(&with_extension(link)), fold(link));
            let fits = |path: &Path| {
                let path = fold(&path.to_string_lossy());
                Path::new(&path).ends_with(&as_note) || Path::new(&path).ends_with(&as_file)
            };
            match roots(vault, context).only() {
                Some(root) => note.searched(&root, fits),
                None => note,
            }
        }
        (None, None, None) => Note::unknown("", context),
    }
}

/// `rename` takes a new name, and `move` a path or a folder.
fn destination(command: &str, note: &Note, input: &Value) -> Option<String> {
    let old = note.entry()?;
    let new = match (command, input["name"].as_str(), input["to"].as_str()) {
        ("rename", Some(name), _) if vaults::is_note(old) => {
            old.with_file_name(with_extension(name))
        }
        ("rename", Some(name), _) => old.with_file_name(name),
        ("move", _, Some(to)) if Path::new(to).extension() != old.extension() => {
            Path::new(to).join(old.file_name()?)
        }
        _ => return None,
    };
    new.into_os_string().into_string().ok()
}

fn with_extension(name: &str) -> String {
    format!("{}.md", name.strip_suffix(".md").unwrap_or(name))
}
