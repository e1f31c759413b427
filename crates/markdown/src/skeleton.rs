//! A note with its prose cut short. Blocks follow from how lines start, and the parser would spend
//! most of its time on the emphasis and links in the rest.

use std::ops::Range;

pub struct Skeleton {
    pub text: String,
    /// After each cut: an offset in the skeleton, and how far the note is ahead from there on.
    shifts: Vec<(usize, usize)>,
}

impl Skeleton {
    pub fn of(note: &str) -> Self {
        let mut text = String::with_capacity(note.len() / 4);
        let mut shifts = Vec::with_capacity(note.len() / 64);
        let (mut start, mut copied) = (0, 0);
        for end in memchr::memchr2_iter(b'\n', b'\r', note.as_bytes()) {
            if let Some(prose) = prose_start(&note[start..end]) {
                text.push_str(&note[copied..start + prose]);
                text.push('x');
                shifts.push((text.len(), end - text.len()));
                copied = end;
            }
            start = end + 1;
        }
        text.push_str(&note[copied..]);
        Self { text, shifts }
    }

    pub fn in_note(&self, range: Range<usize>) -> Range<usize> {
        let in_note = |at: usize| {
            let cuts = self.shifts.partition_point(|shift| shift.0 <= at);
            at + cuts.checked_sub(1).map_or(0, |last| self.shifts[last].1)
        };
        in_note(range.start)..in_note(range.end)
    }
}

/// Where a line's text starts, if nothing from there on can open or close a block.
fn prose_start(line: &str) -> Option<usize> {
    let is_mark = |byte: u8| {
        matches!(byte, b' ' | b'\t' | b'-' | b'*' | b'+' | b'>' | b'#' | b'.' | b')' | b'0'..=b'9')
    };
    let start = line.bytes().position(|byte| !is_mark(byte))?;
    let rest = &line[start..];
    let is_prose = match rest.as_bytes()[0] {
        b'[' => !rest.contains("]:"),
        first => first.is_ascii_alphabetic() || !first.is_ascii(),
    };
    // `|` parts the cells of a table, and `>` may end an HTML block.
    (is_prose && memchr::memchr2(b'|', b'>', rest.as_bytes()).is_none()).then_some(start)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    const PIECES: &[&str] = &[
        "\n", "\n", "\n", "\n", "\r\n", " ", "  ", "\t", "word", "한글", "#", "## ", "- ", "1. ",
        "> ", "[ ] ", "**", "---", "=", "```", "~~~", "`", "|", "|-|", "<div>", "<!--", "-->",
        "[[a]]", "\\",
    ];

    fn blocks(text: &str) -> Vec<(String, Range<usize>)> {
        let events = Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter();
        let name = |(event, range)| match event {
            Event::Start(
                tag @ (Tag::Heading { .. }
                | Tag::List(_)
                | Tag::Table(_)
                | Tag::CodeBlock(_)
                | Tag::HtmlBlock),
            ) => Some((format!("{:?}", tag.to_end()), range)),
            Event::Rule => Some(("Rule".into(), range)),
            _ => None,
        };
        events.filter_map(name).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_has_the_blocks_of_the_whole_note(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40)) {
            let note = pieces.concat();
            let skeleton = Skeleton::of(&note);
            let found = blocks(&skeleton.text).into_iter().map(|(name, range)| (name, skeleton.in_note(range)));
            prop_assert_eq!(found.collect::<Vec<_>>(), blocks(&note));
        }
    }
}
