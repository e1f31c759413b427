//! Notes the lines that an agent was really shown or wrote, from the text that the model received.

use std::path::Path;

use serde_json::Value;
use unclobber_base::text;
use unclobber_model::{Action, Call, CallResult, CellChange, Event, Outcome, Replacement};
use unclobber_predict::{Change, Context};
use unclobber_rules::lines::{self, Multiset};

use crate::{GuardError, Situation};

pub fn note(situation: &Situation, event: &Event) -> Result<(), GuardError> {
    let context = situation.context();
    let mut shown = match event {
        Event::Results(results) => {
            results.iter().flat_map(|result| lines_shown(result, &context)).collect()
        }
        Event::AfterCall(call, Outcome { shown: Some(texts), .. }) => {
            of_call(call, texts, &context)
        }
        // Some hosts put the files that a prompt mentions into its text.
        Event::Prompt(Some(text)) => {
            let mut shown = Vec::new();
            from_text(text, false, &mut shown);
            shown
        }
        _ => return Ok(()),
    };
    shown.sort_unstable();
    shown.dedup();
    Ok(situation.session.ledger(situation.caller.agent.as_deref()).add(&shown)?)
}

/// The agent wrote the lines of a denied write, though no result will show them.
pub fn note_denied_writes(situation: &Situation, block: &str) -> Result<(), GuardError> {
    let writes = situation.store.block(block).map(|block| block.writes).unwrap_or_default();
    let written = writes.iter().filter(|write| write.is_whole);
    let lines: Vec<_> =
        written.flat_map(|it| Vec::from_iter(lines::hashes(&text::decode(&it.content)))).collect();
    if lines.is_empty() {
        return Ok(());
    }
    Ok(situation.session.ledger(situation.caller.agent.as_deref()).add(&lines)?)
}

/// The hashes of the lines that one finished call put before the model. The disk is as the call left it.
pub fn lines_shown(result: &CallResult, context: &Context) -> Vec<u64> {
    result.shown.as_ref().map(|texts| of_call(&result.call, texts, context)).unwrap_or_default()
}

fn of_call(call: &Call, texts: &[String], context: &Context) -> Vec<u64> {
    let mut shown = Vec::new();
    let may_nest = matches!(call.action, Action::Mcp { .. });
    texts.iter().for_each(|text| from_text(text, may_nest, &mut shown));
    match &call.action {
        Action::Edit { path, replacements } => from_edits(path, replacements, context, &mut shown),
        Action::Write { content, .. }
        | Action::EditCell {
            change: CellChange::Replace(content) | CellChange::Insert(content),
            ..
        } => shown.extend(lines::hashes(content)),
        _ => from_writes(call, context, &mut shown),
    }
    shown
}

fn from_text(text: &str, may_nest: bool, shown: &mut Vec<u64>) {
    // MCP servers wrap a note in JSON, and the host wraps that once more.
    if may_nest
        && text.starts_with(['{', '['])
        && let Ok(inner) = serde_json::from_str(text)
    {
        from_json(&inner, shown);
    }
    // `cat`, and some hosts' own tools, show a byte-order mark as part of a file's first line.
    text.replace('\u{FEFF}', "").lines().for_each(|line| from_line(line, shown));
}

fn from_json(value: &Value, shown: &mut Vec<u64>) {
    match value {
        Value::String(text) => from_text(text, true, shown),
        Value::Array(items) => items.iter().for_each(|item| from_json(item, shown)),
        Value::Object(fields) => {
            for (key, field) in fields {
                let forms = as_front_matter(key, field);
                shown.extend(forms.iter().filter_map(|line| lines::hash(line)));
                from_json(field, shown);
            }
        }
        _ => {}
    }
}

/// Some servers show front matter parsed, so these are the lines that a field may have stood on.
fn as_front_matter(key: &str, field: &Value) -> Vec<String> {
    let mut forms = vec!["---".to_owned(), format!("{key}:")];
    match field {
        Value::String(text) if text.len() > 500 => {}
        Value::String(text) => {
            let date = text.strip_suffix("T00:00:00.000Z").unwrap_or(text);
            forms.extend([
                format!("{key}:{date}"),
                format!("{key}:'{text}'"),
                format!("{key}:{field}"),
            ]);
        }
        Value::Array(items) => {
            let items: Vec<_> = items.iter().filter_map(Value::as_str).collect();
            forms
                .extend(items.iter().flat_map(|item| [format!("-{item}"), format!("-\"{item}\"")]));
            forms.extend([
                format!("{key}:[{}]", items.join(",")),
                format!("{key}:[\"{}\"]", items.join("\",\"")),
            ]);
        }
        Value::Object(_) => {}
        plain => forms.push(format!("{key}:{plain}")),
    }
    forms
}

/// A line counts as it is, and without what Read, `cat -n`, `grep -n` or a diff put before it.
fn from_line(line: &str, shown: &mut Vec<u64>) {
    fn after_number(text: &str) -> Option<&str> {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        (rest.len() < text.len()).then(|| rest.strip_prefix(['\t', '→', ':', '-']))?
    }
    let numbered = after_number(line.trim_start());
    let in_file = || line.split_once(':').and_then(|(_, rest)| after_number(rest));
    let bare = numbered.or_else(in_file).or(line.strip_prefix('+'));
    shown.extend([Some(line), bare].into_iter().flatten().filter_map(lines::hash));
}

/// An edit inside a line makes a line that the agent knows without having been shown it.
fn from_edits(path: &Path, edits: &[Replacement], context: &Context, shown: &mut Vec<u64>) {
    const MAX_LINES: usize = 2000;
    let path = unclobber_predict::file_target(path, context);
    let Some(content) = read_text(&path, context) else { return };
    for edit in edits {
        let new = edit.new.trim();
        let places: Vec<_> = content.match_indices(new).take(MAX_LINES).map(|(at, _)| at).collect();
        // Where the new text stands more than once, it is not known which is the edit's.
        if new.is_empty() || (places.len() > 1 && !edit.is_global) {
            continue;
        }
        for at in places {
            let start = content[..at].rfind('\n').map_or(0, |end| end + 1);
            let end = content[at + new.len()..]
                .find('\n')
                .map_or(content.len(), |end| at + new.len() + end);
            shown.extend(lines::hashes(&content[start..end]));
        }
    }
}

/// The lines of the written files that the call itself spelled out.
fn from_writes(call: &Call, context: &Context, shown: &mut Vec<u64>) {
    const MAX_SEARCHED_BYTES: usize = 1 << 18;
    let Ok(prediction) = unclobber_predict::predict(call, context) else { return };
    if prediction.effects.is_empty() {
        return;
    }
    let mut typed = String::new();
    gather_strings(&call.arguments, &mut typed);
    let typed_lines: Multiset = lines::hashes(&typed).collect();
    for effect in &prediction.effects {
        let (Change::Replace(known) | Change::Append(known) | Change::Edit(known)) = &effect.change
        else {
            continue;
        };
        let Some(on_disk) = read_text(&effect.path, context) else { continue };
        let predicted: Multiset =
            lines::hashes(&text::decode(known.as_deref().unwrap_or_default())).collect();
        // `echo` and `--text` have their line inside a longer one. `cat a b > c` has a known content
        // too, but the agent has seen none of it.
        let is_quoted = |line: &str, hash| {
            let is_cheap = typed.len() < MAX_SEARCHED_BYTES
                && (on_disk.len() < MAX_SEARCHED_BYTES || predicted.contains(hash));
            is_cheap
                && typed
                    .match_indices(line)
                    .any(|(at, _)| predicted.contains(hash) || typed[..at].ends_with(['\'', '"']))
        };
        let hashed = on_disk.lines().filter_map(|line| Some((line.trim(), lines::hash(line)?)));
        shown.extend(
            hashed
                .filter(|(line, hash)| typed_lines.contains(*hash) || is_quoted(line, *hash))
                .map(|(_, hash)| hash),
        );
    }
}

fn gather_strings(value: &Value, text: &mut String) {
    match value {
        Value::String(string) => text.extend([string, "\n"]),
        Value::Array(items) => items.iter().for_each(|item| gather_strings(item, text)),
        Value::Object(fields) => fields.values().for_each(|field| gather_strings(field, text)),
        _ => {}
    }
}

fn read_text(path: &Path, context: &Context) -> Option<String> {
    Some(text::decode(&context.disk.read(path).ok()??).replace("\r\n", "\n"))
}
