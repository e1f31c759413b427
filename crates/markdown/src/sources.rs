//! The files that a page says it was made from.

use std::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use pulldown_cmark::{Event, Parser, Tag};

use crate::FrontMatter;
use crate::front_matter::Value;

const PROPERTIES: [&str; 2] = ["source", "sources"];
const ESCAPED_IN_LINKS: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'(').add(b')').add(b'#');

/// One source, named by a path, a `[[wikilink]]` or a `[Markdown](link)`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Citation {
    pub path: String,
    value: Value,
    /// Where the path is in the value's text.
    written: Range<usize>,
    is_escaped: bool,
    is_property: bool,
}

/// From the page's `source` and `sources` properties, or else from its lines such as `Source: x`.
pub fn citations(note: &str) -> Vec<Citation> {
    let front_matter = FrontMatter::of(note);
    let properties = PROPERTIES.iter().flat_map(|key| front_matter.values(note, key));
    let found: Vec<_> = properties.map(|value| Citation::of(value, true)).collect();
    if !found.is_empty() {
        return found;
    }
    let body = &note[front_matter.body..];
    let code = Parser::new(body).into_offset_iter().filter_map(|(event, range)| {
        let start = front_matter.body;
        matches!(event, Event::Start(Tag::CodeBlock(_)))
            .then(|| start + range.start..start + range.end)
    });
    let code: Vec<_> = code.collect();
    let labelled = body.lines().filter_map(|line| {
        let (label, rest) = line.split_once(':')?;
        PROPERTIES.iter().find(|key| label.trim_matches(['*', '_']).eq_ignore_ascii_case(key))?;
        Value::at(note, rest.trim_start_matches([':', '*', '_']))
    });
    let outside_code =
        labelled.filter(|value| !code.iter().any(|block| block.contains(&value.range.start)));
    outside_code.map(|value| Citation::of(value, false)).collect()
}

impl Citation {
    fn of(value: Value, is_property: bool) -> Self {
        let text = &value.text;
        let between = |open: &str, close: &str, ends: &[char]| {
            let start = text.find(open)? + open.len();
            let inside = &text[start..start + text[start..].rfind(close)?];
            Some(start..start + inside.find(ends).unwrap_or(inside.len()))
        };
        let wikilink = between("[[", "]]", &['|', '#']);
        let link = between("](<", ">)", &[]).or_else(|| between("](", ")", &['#']));
        let is_escaped = wikilink.is_none() && link.is_some();
        let written = wikilink.or(link).or_else(|| between("`", "`", &[])).unwrap_or(0..text.len());
        let path = text[written.clone()].trim();
        let path =
            if is_escaped { percent_decode_str(path).decode_utf8_lossy() } else { path.into() };
        Self { path: path.into_owned(), value, written, is_escaped, is_property }
    }

    /// The note, with this citation naming another path in the same style.
    pub fn redirect(&self, note: &str, path: &str) -> String {
        let mut text = self.value.text.clone();
        let escaped = utf8_percent_encode(path, ESCAPED_IN_LINKS).to_string();
        text.replace_range(self.written.clone(), if self.is_escaped { &escaped } else { path });
        let was_quoted = note[self.value.range.clone()].starts_with(['"', '\'']);
        if self.is_property && (was_quoted || path.contains([':', '#', ',', '[', ']', '"'])) {
            text = format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        }
        [&note[..self.value.range.start], &text, &note[self.value.range.end..]].concat()
    }
}
