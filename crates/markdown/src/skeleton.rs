//! The part of a note that decides which lines are headings. It is a small part, and the parser
//! would spend most of its time on the prose around it.

use std::borrow::Cow;
use std::ops::Range;

use crate::lines;

pub struct Skeleton<'a> {
    pub text: Cow<'a, str>,
    /// For each cut: its offset in the skeleton, and how far the note is ahead from there on.
    shifts: Vec<(usize, usize)>,
}

impl<'a> Skeleton<'a> {
    pub fn whole(note: &'a str) -> Self {
        Self { text: note.into(), shifts: Vec::new() }
    }

    /// An unindented line after a blank one closes every paragraph, list and quote. What stands
    /// before it is left out, back to the last line that may be a heading or may open or close a
    /// fence or an HTML block.
    pub fn of(note: &'a str) -> Self {
        let (mut text, mut shifts) = (String::with_capacity(note.len() / 4), Vec::new());
        let (mut start, mut copied, mut needed) = (0, 0, 0);
        let (mut blank_above, mut has_html) = (None, false);
        while start < note.len() {
            let end = lines::end_of(note, start);
            let line = &note.as_bytes()[start..end];
            // The parser takes a lone CR for a line ending in some blocks and not in others.
            if line.ends_with(b"\r") {
                return Self::whole(note);
            }
            let content = line.iter().position(|byte| !b" \t\r\n".contains(byte));
            if let (Some(0), Some(blank)) = (content, blank_above)
                && blank > needed
            {
                text.push_str(&note[copied..needed]);
                shifts.push((text.len(), blank - text.len()));
                (copied, needed) = (blank, blank);
            }
            if let Some(content) = content.map(|at| &line[at..]) {
                has_html |= content[0] == b'<';
                if b"#=`~<".contains(&content[0])
                    || content.iter().all(|byte| b"- \t\r\n".contains(byte))
                    || (has_html && content.contains(&b'>'))
                {
                    needed = end;
                }
            }
            blank_above = content.is_none().then_some(start);
            start = end;
        }
        text.push_str(&note[copied..]);
        Self { text: text.into(), shifts }
    }

    pub fn in_note(&self, range: Range<usize>) -> Range<usize> {
        let shift_before = |at: usize| {
            let cuts = self.shifts.partition_point(|shift| shift.0 < at);
            cuts.checked_sub(1).map_or(0, |last| self.shifts[last].1)
        };
        range.start + shift_before(range.start + 1)..range.end + shift_before(range.end)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::Outline;

    const PIECES: &[&str] = &[
        "\n", "\n", "\n", "\n\n", "\n\n", "\r\n", " ", "  ", "\t", "word", "한글", "#", "## ",
        "- ", "1. ", "> ", "**", "---", "=", "```", "~~~", "`", "|", "|-|", "<div>", "</div>",
        "<pre>", "</pre>", "<!--", "-->", "[a]: ", "\"", "%%",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_has_the_headings_of_the_whole_note(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40)) {
            let note = pieces.concat();
            let (quick, whole) = (Outline::parse(&note), Outline::with_blocks(&note));
            prop_assert_eq!((quick.headings, quick.unclosed), (whole.headings, whole.unclosed));
        }
    }
}
