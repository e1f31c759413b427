//! What `inject` and `consolidate` share: why they refuse, and the check of their result.

use unclobber_base::text;

use crate::{Heading, NoteKind, Outline, Selector, Unclosed, lines};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("{0}, so the note's sections cannot be told apart")]
    Unclosed(Unclosed),
    #[error("it is an Excalidraw drawing, whose headings belong to the plugin")]
    Drawing,
    #[error(
        "it has lines that end in CR alone, which Markdown tools disagree on; convert them to LF"
    )]
    CarriageReturns,
    #[error("a heading must be one line of text")]
    BadHeading,
    #[error("it has no heading \"{0}\"")]
    NoSuchHeading(String),
    #[error("it has the heading \"{heading}\" on lines {}", list(lines))]
    SeveralHeadings { heading: String, lines: Vec<usize>, are_twins: bool },
    #[error("\"{0}\" and \"{1}\" are different headings")]
    DifferentIcons(String, String),
    #[error("there is no text to add")]
    NoText,
    #[error("in the text to add, {0}")]
    UnclosedInText(Unclosed),
    #[error(
        "the heading \"{0}\" in the text would end the section; make it deeper or add it by itself"
    )]
    TextLeavesSection(String),
    #[error("the text would repeat the heading \"{0}\"; add to that section instead")]
    TextRepeatsHeading(String),
    #[error("a Kanban board keeps only cards; write each as \"- [ ] text\"")]
    NotCards,
    #[error(
        "the lines around the section would be read differently afterwards; look for an indented heading or a lone %%, $$ or HTML tag"
    )]
    ChangesStructure,
}

fn list(lines: &[usize]) -> String {
    lines.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
}

impl<'a> Outline<'a> {
    pub(crate) fn for_editing(note: &'a str, selector: &Selector) -> Result<Self, EditError> {
        let outline = Self::with_blocks(note);
        if outline.keys_of(selector)[0].is_empty() || selector.heading.trim().contains(['\n', '\r'])
        {
            return Err(EditError::BadHeading);
        }
        match (outline.kind, outline.unclosed) {
            (NoteKind::Excalidraw, _) => Err(EditError::Drawing),
            _ if outline.has_cr_line_endings() => Err(EditError::CarriageReturns),
            (_, Some(unclosed)) => Err(EditError::Unclosed(unclosed)),
            _ => Ok(outline),
        }
    }

    /// A stray CR in pasted output does no harm, but one beside a heading is a line ending.
    fn has_cr_line_endings(&self) -> bool {
        let mut edges = self.headings.iter().flat_map(|it| [it.range.start, it.range.end]);
        lines::end_in_cr_alone(self.text) || edges.any(|at| self.text[..at].ends_with('\r'))
    }

    pub(crate) fn line_ending(&self) -> &'static str {
        text::line_ending(self.text).unwrap_or("\n")
    }

    /// Markdown gives a line its meaning by what stands around it, so a result is read again.
    pub(crate) fn expect_headings<'h>(
        &self,
        expected: impl Iterator<Item = &'h Heading>,
    ) -> Result<(), EditError> {
        let found = self.headings.iter().map(|heading| (heading.level, &heading.key));
        let is_same = found.eq(expected.map(|heading| (heading.level, &heading.key)));
        if is_same && self.unclosed.is_none() { Ok(()) } else { Err(EditError::ChangesStructure) }
    }
}

/// Ends the last line, if there is one and it is open.
pub(crate) fn end_line(text: &mut String, line_ending: &str) {
    if !text.trim_start_matches('\u{FEFF}').is_empty() && !text.ends_with(['\n', '\r']) {
        text.push_str(line_ending);
    }
}
