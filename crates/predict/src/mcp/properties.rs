//! A note's front matter, as far as lines are gained and lost. Servers write YAML in layouts of
//! their own, so a property that stays keeps the lines that it has.

use serde_json::{Map, Value};
use unclobber_base::text::line_ending;
use unclobber_markdown::FrontMatter;

/// Each property's name with its lines. Comments before the first have an empty name.
fn entries(note: &str) -> Vec<(&str, String)> {
    let mut entries: Vec<(&str, String)> = Vec::new();
    for line in note[FrontMatter::of(note).fields].split_inclusive('\n') {
        let name = line.split_once(':').filter(|_| !line.starts_with([' ', '\t', '-', '#']));
        match (name, entries.last_mut()) {
            (None, Some((_, lines))) => lines.push_str(line),
            _ => entries.push((
                name.map_or("", |(name, _)| name.trim_matches(['"', '\''])),
                line.to_owned(),
            )),
        }
    }
    entries
}

fn line(name: &str, value: &Value, ending: &str) -> String {
    format!("{name}: {}{ending}", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

/// The note with these properties set.
pub fn set(note: &str, properties: &Map<String, Value>) -> String {
    let ending = line_ending(note).unwrap_or("\n");
    let mut entries = entries(note);
    for (name, value) in properties {
        match entries.iter_mut().find(|(old, _)| old == name) {
            Some((_, lines)) => *lines = line(name, value, ending),
            None => entries.push((name, line(name, value, ending))),
        }
    }
    let lines: String = entries.into_iter().map(|(_, lines)| lines).collect();
    let FrontMatter { fields, body } = FrontMatter::of(note);
    let fence = if fields.end == body { format!("---{ending}") } else { String::new() };
    [&note[..fields.start], &fence, &lines, &fence, &note[fields.end..]].concat()
}

/// A front matter with exactly these properties, to replace that of `old`.
pub fn replacing(old: &str, properties: &Map<String, Value>) -> String {
    let entries = entries(old);
    let lines =
        properties.iter().map(|(name, value)| match entries.iter().find(|(old, _)| old == name) {
            Some((_, lines)) => lines.replace("\r\n", "\n"),
            None => line(name, value, "\n"),
        });
    format!("---\n{}---\n", lines.collect::<String>())
}
