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

    pub(crate) fn has_key(&self, note: &str, key: &str) -> bool {
        let mut fields = note[self.fields.clone()].lines();
        fields.any(|line| line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':')))
    }
}
