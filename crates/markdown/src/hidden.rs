//! What Obsidian adds to Markdown that can hide a heading: comments, display math and Templater.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;
use pulldown_cmark::{Event, Parser, Tag};

use crate::lines;

const COMMENT: &str = "%%";
const MATH: &str = "$$";
const MARKS: [(&str, &str); 3] = [(COMMENT, COMMENT), (MATH, MATH), ("<%", "%>")];

pub struct Masked<'a> {
    /// As long as the original, with spaces for each hidden region that spans lines.
    pub text: Cow<'a, str>,
    pub regions: Vec<Range<usize>>,
    /// Where a comment starts that hides the rest of the note.
    pub unclosed_comment: Option<usize>,
}

pub fn mask(body: &str) -> Masked<'_> {
    let mut masked = Masked { text: body.into(), regions: Vec::new(), unclosed_comment: None };
    let opens_at = |at: usize| {
        let (open, close) = MARKS.into_iter().find(|(open, _)| body[at..].starts_with(open))?;
        Some((at, open, close))
    };
    let openers: Vec<_> =
        memchr::memchr3_iter(b'%', b'$', b'<', body.as_bytes()).filter_map(opens_at).collect();
    if openers.is_empty() {
        return masked;
    }

    let code = code_ranges(body);
    let in_code = |at: usize| {
        let next = code.partition_point(|range| range.end <= at);
        code.get(next).is_some_and(|range| range.start <= at)
    };
    let mut done = 0;
    let mut never_closed = Vec::new();
    for (at, open, close) in openers {
        if at < done || in_code(at) || body[..at].ends_with('\\') || never_closed.contains(&open) {
            continue;
        }
        let inside = at + open.len();
        let closers = || memmem::find_iter(&body.as_bytes()[inside..], close).map(|to| inside + to);
        // A lone fence inside the region makes its real end look like code.
        let end =
            closers().find(|&to| open != COMMENT || !in_code(to)).or_else(|| closers().next());
        let starts_line = || lines::is_blank(&body[lines::start_of(body, at)..at]);
        done = match end {
            // In prose, `$$` is as likely a price. Math that starts there ends in that paragraph.
            Some(end)
                if open == MATH && body[at..end].lines().any(lines::is_blank) && !starts_line() =>
            {
                continue;
            }
            Some(end) => end + close.len(),
            None if open == COMMENT && starts_line() => {
                masked.unclosed_comment = Some(at);
                body.len()
            }
            None => {
                never_closed.push(open);
                continue;
            }
        };
        if body[at..done].contains('\n') {
            masked.regions.push(at..done);
        }
    }
    if !masked.regions.is_empty() {
        masked.text = blank_out(body, &masked.regions).into();
    }
    masked
}

fn code_ranges(body: &str) -> Vec<Range<usize>> {
    let events = Parser::new(body).into_offset_iter();
    events
        .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))))
        .map(|(_, range)| range)
        .collect()
}

fn blank_out(body: &str, regions: &[Range<usize>]) -> String {
    let mut text = String::with_capacity(body.len());
    for region in regions {
        text.push_str(&body[text.len()..region.start]);
        let blank = |byte| if matches!(byte, b'\n' | b'\r') { char::from(byte) } else { ' ' };
        text.extend(body[region.clone()].bytes().map(blank));
    }
    text.push_str(&body[text.len()..]);
    text
}
