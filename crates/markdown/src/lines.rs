//! Lines as byte ranges, whichever way they end.

use std::ops::Range;

const BLANK: [char; 4] = [' ', '\t', '\r', '\n'];

pub fn is_blank(text: &str) -> bool {
    text.trim_start_matches(BLANK).is_empty()
}

/// Where the line that holds this offset starts.
pub fn start_of(text: &str, at: usize) -> usize {
    memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..at]).map_or(0, |end| end + 1)
}

/// Where the line that holds this offset ends, after its line ending.
pub fn end_of(text: &str, at: usize) -> usize {
    match memchr::memchr2(b'\n', b'\r', &text.as_bytes()[at..]).map(|found| at + found) {
        Some(end) if text[end..].starts_with("\r\n") => end + 2,
        Some(end) => end + 1,
        None => text.len(),
    }
}

/// The range without the blank lines at its two ends. It is empty where all of them are blank.
pub fn trim(text: &str, range: Range<usize>) -> Range<usize> {
    let part = &text[range.clone()];
    if is_blank(part) {
        return range.start..range.start;
    }
    let first = start_of(part, part.len() - part.trim_start_matches(BLANK).len());
    let last = end_of(part, part.trim_end_matches(BLANK).len());
    range.start + first..range.start + last
}

pub fn end_in_cr_alone(text: &str) -> bool {
    !text.contains('\n') && text.contains('\r')
}

/// Counts lines up to offsets that only grow.
pub struct Counter<'a> {
    text: &'a str,
    ending: u8,
    at: usize,
    line: usize,
}

impl<'a> Counter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, ending: if end_in_cr_alone(text) { b'\r' } else { b'\n' }, at: 0, line: 1 }
    }

    pub fn line_at(&mut self, at: usize) -> usize {
        self.line += memchr::memchr_iter(self.ending, &self.text.as_bytes()[self.at..at]).count();
        self.at = at;
        self.line
    }
}
