//! Where the entries of a record start and end.

use std::ops::Range;

/// What opens an entry.
#[derive(Clone, Copy)]
pub enum Layout {
    Headings,
    /// A line at the margin, under which the rest is indented.
    Indented,
    Paragraphs,
}

pub fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}

fn heading_level(line: &[u8]) -> Option<usize> {
    let level = line.iter().take_while(|byte| **byte == b'#').count();
    ((1..=6).contains(&level) && line.get(level) == Some(&b' ')).then_some(level)
}

fn is_indented(line: &[u8]) -> bool {
    matches!(line, [b' ' | b'\t', ..]) && !is_blank(line)
}

impl Layout {
    pub fn of(lines: &[&[u8]]) -> Self {
        // A title alone parts nothing.
        let below_top = lines.iter().skip(1).any(|line| heading_level(line).is_some());
        match lines.first().and_then(|line| heading_level(line)) {
            level if below_top || level > Some(1) => Self::Headings,
            _ if lines.iter().any(|line| is_indented(line)) => Self::Indented,
            _ => Self::Paragraphs,
        }
    }

    /// How deep the entry lies that this line opens, if it opens one.
    pub fn depth(self, lines: &[&[u8]], at: usize) -> Option<usize> {
        let opens = match self {
            Self::Headings => return heading_level(lines[at]),
            Self::Indented => !is_indented(lines[at]),
            Self::Paragraphs => at == 0 || is_blank(lines[at - 1]),
        };
        (opens && !is_blank(lines[at])).then_some(1)
    }

    /// The lines of the entry that this line opens, with any entries inside it.
    pub fn entry(self, lines: &[&[u8]], at: usize) -> Option<Range<usize>> {
        let depth = self.depth(lines, at)?;
        let ends_it = |&next: &usize| self.depth(lines, next).is_some_and(|its| its <= depth);
        Some(at..(at + 1..lines.len()).find(ends_it).unwrap_or(lines.len()))
    }

    /// The first lines of the entries that lie in no other.
    pub fn outermost(self, lines: &[&[u8]]) -> Vec<usize> {
        let from = |start: usize| (start..lines.len()).find_map(|at| self.entry(lines, at));
        std::iter::successors(from(0), |entry| from(entry.end)).map(|entry| entry.start).collect()
    }
}
