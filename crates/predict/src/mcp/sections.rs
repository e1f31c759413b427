//! Edits under a heading, as Obsidian's Local REST API makes them.

use std::iter::successors;
use std::ops::Range;

use serde_json::Value;
use unclobber_markdown::{Key, Outline};

use super::action;
use super::call::Call;
use super::locate::Note;
use crate::{NamedHeading, Prediction};

/// The arguments of a tool that edits a section.
pub struct Patch {
    /// Whether the target is a heading, a block or a property.
    pub kind: &'static str,
    /// The headings from the top down, as a list or joined by `::`.
    pub target: &'static str,
    /// What the tool does where it has no `operation` argument.
    pub operation: &'static str,
    /// The conditions under which a missing heading is created; `None` for never.
    pub creates: Option<&'static str>,
    /// Whether a nested heading is also found by its name alone, if no other has it.
    pub finds_bare_names: bool,
}

pub fn predict(patch: &Patch, note: &Note, call: &Call) -> Option<Prediction> {
    let content = call.text("content").unwrap_or_default();
    let is_plain = call.text("scope|targetScope").is_none_or(|scope| scope == "content")
        && !call.meets("within");
    let Some((target, is_list)) = target(patch, call).filter(|_| is_plain) else {
        return Some(note.edited(|_| None));
    };
    let creates = patch.creates.is_some_and(|conditions| call.meets(conditions));
    let Some(text) = note.text() else {
        let mut prediction = note.edited(|_| None);
        prediction.heading =
            (creates && note.path.is_none()).then(|| action::named(&target[0], note));
        return Some(prediction);
    };
    let outline = Outline::parse(text);
    let (found, missing) = follow(&outline, &target, patch.finds_bare_names);
    let inside = found.map_or(0..outline.headings.len(), |index| outline.subsections(index));
    let level = found.map_or(0, |index| outline.headings[index].level);
    let end = outline.start_of(inside.end);
    // Only the version that takes a list counts the levels in the content from the target's.
    let content =
        if is_list { deepened(content, level + missing.len()) } else { content.to_owned() };

    let (range, new) = match (found, missing) {
        (Some(index), []) => {
            let start = outline.headings[index].range.end;
            match call.text("operation").unwrap_or(patch.operation) {
                "append" => (end..end, content),
                "prepend" => (start..start, content),
                "replace" | "delete" => (start..end, content),
                _ => return None,
            }
        }
        _ if creates => {
            let lines = missing
                .iter()
                .zip(level + 1..)
                .map(|(name, level)| format!("{} {name}\n", "#".repeat(level)));
            (end..end, lines.chain([content]).collect())
        }
        _ => return None,
    };
    let mut prediction = note.edited(|_| Some(action::splice_lines(text, range, &new)));
    prediction.heading = repeated(&outline, found, missing, note);
    Some(prediction)
}

/// The heading that the server would create although the note has it: deeper, spelled otherwise or
/// under another parent.
fn repeated(
    outline: &Outline,
    found: Option<usize>,
    missing: &[String],
    note: &Note,
) -> Option<NamedHeading> {
    let all = 0..outline.headings.len();
    let inside = found.map_or(all.clone(), |index| outline.subsections(index));
    let path: Vec<_> = successors(found, |&index| outline.headings[index].parent).collect();
    let stands_in = |range: &Range<usize>, name: &str| {
        let key = Key::new(name);
        range.clone().any(|at| !path.contains(&at) && outline.headings[at].key.matches(&key))
    };
    let (first, deeper) = missing.split_first()?;
    let missed = deeper.iter().rfind(|name| stands_in(&all, name));
    match missed.or_else(|| stands_in(&inside, first).then_some(first)) {
        Some(name) => Some(action::named(name, note)),
        None => stands_in(&all, first)
            .then(|| NamedHeading { is_set_apart: true, ..action::named(first, note) }),
    }
}

/// The names of the target's headings, and whether they came as a list.
fn target(patch: &Patch, call: &Call) -> Option<(Vec<String>, bool)> {
    if !call.equals(patch.kind, "heading") {
        return None;
    }
    let (names, is_list): (Vec<String>, _) = match call.get(patch.target) {
        Value::String(text) => match serde_json::from_str(text) {
            Ok(list) => (list, true),
            Err(_) => {
                let delimiter = call.text("targetDelimiter").filter(|text| !text.is_empty());
                (text.split(delimiter.unwrap_or("::")).map(str::to_owned).collect(), false)
            }
        },
        list => (serde_json::from_value(list.clone()).ok()?, true),
    };
    (!names.is_empty()).then_some((names, is_list))
}

/// The deepest heading that the path reaches, and the names that are left. Names compare exactly.
fn follow<'a>(
    outline: &Outline,
    path: &'a [String],
    finds_bare_names: bool,
) -> (Option<usize>, &'a [String]) {
    let named = |name: &'a String| {
        (0..outline.headings.len())
            .filter(move |&index| outline.headings[index].text == name.trim())
    };
    if let [name] = path
        && finds_bare_names
        && let [only] = named(name).collect::<Vec<_>>()[..]
    {
        return (Some(only), &[]);
    }
    let mut reached = None;
    for (depth, name) in path.iter().enumerate() {
        match named(name).find(|&index| outline.headings[index].parent == reached) {
            Some(index) => reached = Some(index),
            None => return (reached, &path[depth..]),
        }
    }
    (reached, &[])
}

fn deepened(content: &str, levels: usize) -> String {
    let mut text = content.to_owned();
    for heading in Outline::parse(content).headings.iter().rev() {
        if content[heading.range.clone()].starts_with('#') {
            text.insert_str(heading.range.start, &"#".repeat(levels));
        }
    }
    text
}
