//! Headings straight after HTML.
//!
//! By CommonMark an HTML block runs to the next blank line, and swallows a heading that follows
//! `</details>` or `<br>`. Its author means a heading, and text for the section above must not land
//! below it.

use std::ops::Range;

use crate::lines;

/// These end with a mark of their own, and whatever they hold is not Markdown.
const VERBATIM: [&str; 6] = ["<!", "<?", "<pre", "<script", "<style", "<textarea"];
const VOID: [&str; 3] = ["br", "hr", "img"];

/// For each such heading in an HTML block, where the text of the line above it ends.
pub fn ends_before_headings(text: &str, block: Range<usize>) -> Vec<usize> {
    let opening = text[block.clone()].trim_start().as_bytes();
    let opens_with = |tag: &&str| {
        opening.get(..tag.len()).is_some_and(|it| it.eq_ignore_ascii_case(tag.as_bytes()))
    };
    if VERBATIM.iter().any(opens_with) {
        return Vec::new();
    }
    let (mut ends, mut start, mut above) = (Vec::new(), block.start, block.start);
    let (mut in_html, mut in_fence, mut is_closed) = (true, false, false);
    while start < block.end {
        let end = lines::end_of(text, start);
        let line = text[start..end].trim_end_matches(['\r', '\n']);
        let content = line.trim_start_matches(' ');
        in_fence ^= !in_html && (content.starts_with("```") || content.starts_with("~~~"));
        in_html |= !in_fence && content.starts_with('<');
        if in_html && is_closed && line.len() - content.len() < 4 && is_heading(content) {
            ends.push(above);
            (in_html, is_closed) = (false, false);
        } else if in_html && let Some((_, tag)) = content.rsplit_once('<') {
            is_closed = closes(tag);
        }
        (above, start) = (start + line.len(), end);
    }
    ends
}

fn is_heading(line: &str) -> bool {
    let text = line.trim_start_matches('#');
    (1..=6).contains(&(line.len() - text.len())) && text.starts_with([' ', '\t'])
}

/// Whether a tag, given without its `<`, leaves no element open.
fn closes(tag: &str) -> bool {
    let name = tag.split([' ', '/', '>']).next().unwrap_or_default();
    tag.starts_with('/')
        || tag.contains("/>")
        || VOID.iter().any(|it| it.eq_ignore_ascii_case(name))
}

/// The text at its own length, with the last character before each end turned into a line break,
/// so that a blank line follows.
pub fn with_blank_lines(text: &str, ends: &[usize]) -> String {
    let mut result = String::with_capacity(text.len());
    for &end in ends {
        let last = text.floor_char_boundary(end.saturating_sub(1)).max(result.len());
        result.push_str(&text[result.len()..last]);
        result.extend(std::iter::repeat_n('\n', end - last));
    }
    result.push_str(&text[result.len()..]);
    result
}
