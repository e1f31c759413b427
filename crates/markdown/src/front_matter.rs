//! The YAML block at a note's start.

use std::ops::Range;

use crate::lines;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FrontMatter {
    /// The lines between the two `---`. Empty where the note has no front matter.
    pub fields: Range<usize>,
    /// Where the Markdown starts, after any byte-order mark and front matter.
    pub body: usize,
}

/// One value of a property, or one item of its list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Value {
    /// Without its quotes.
    pub text: String,
    /// Where it is written in the note, with its quotes.
    pub range: Range<usize>,
}

impl FrontMatter {
    pub fn of(note: &str) -> Self {
        let start = note.len() - note.strip_prefix('\u{FEFF}').unwrap_or(note).len();
        let is_fence = |at| note[at..lines::end_of(note, at)].trim_end() == "---";
        if is_fence(start) {
            let first = lines::end_of(note, start);
            let mut at = first;
            while at < note.len() {
                let end = lines::end_of(note, at);
                if is_fence(at) {
                    return Self { fields: first..at, body: end };
                }
                at = end;
            }
        }
        Self { fields: start..start, body: start }
    }

    /// The values of the properties with this name, in any case. People and models write much
    /// that a YAML parser rejects, such as an unquoted `[[link]]`, so this goes by lines.
    pub fn values(&self, note: &str, key: &str) -> Vec<Value> {
        let (mut values, mut is_inside) = (Vec::new(), false);
        for line in note[self.fields.clone()].lines() {
            if let Some(item) = line.trim_start().strip_prefix("- ") {
                values.extend(Value::at(note, item).filter(|_| is_inside));
            } else if let Some((name, rest)) = line.split_once(':') {
                is_inside = name.trim_end().eq_ignore_ascii_case(key);
                let items = items(rest.trim()).into_iter().filter(|_| is_inside);
                values.extend(items.filter_map(|item| Value::at(note, item)));
            }
        }
        values
    }

    pub(crate) fn has_key(&self, note: &str, key: &str) -> bool {
        let mut fields = note[self.fields.clone()].lines();
        fields.any(|line| line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':')))
    }
}

impl Value {
    /// Reads `written`, which must be a part of `note` itself.
    pub(crate) fn at(note: &str, written: &str) -> Option<Self> {
        let written = written.trim();
        let enclosed = |mark| written.strip_prefix(mark)?.strip_suffix(mark);
        let text = match (enclosed('"'), enclosed('\'')) {
            (Some(text), _) => text.replace("\\\"", "\"").replace("\\\\", "\\"),
            (_, Some(text)) => text.replace("''", "'"),
            _ => written.to_owned(),
        };
        let start = written.as_ptr().addr() - note.as_ptr().addr();
        (!text.is_empty()).then(|| Self { text, range: start..start + written.len() })
    }
}

/// The items of `[a, "b, c", [[d]]]`. Anything else, a lone link too, is one item.
fn items(value: &str) -> Vec<&str> {
    let is_link = value.starts_with("[[") && !value.starts_with("[[[");
    let Some(list) =
        value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).filter(|_| !is_link)
    else {
        return vec![value];
    };
    let (mut closer, mut is_at_start) = (None, true);
    let ends_item = |c: char| {
        match (closer, c) {
            (Some(awaited), _) if awaited == c => closer = None,
            (None, '"' | '\'') if is_at_start => closer = Some(c),
            (None, '[') => closer = Some(']'),
            _ => {}
        }
        let is_end = c == ',' && closer.is_none();
        is_at_start = is_end || (is_at_start && c == ' ');
        is_end
    };
    list.split(ends_item).collect()
}
