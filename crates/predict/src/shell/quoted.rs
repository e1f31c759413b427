//! Text in double quotes and in here-documents.
//!
//! Only the expansions are taken from the parser. The text between them is read from the source,
//! since the parser's version of it can lose or keep the wrong escapes.

use shuck_ast::{Heredoc, HeredocBodyPart, Span, WordPart, WordPartNode};

use super::content::Content;
use super::expand::{Piece, concatenate, push_value};
use super::script::Script;
use super::{Shell, slice};

pub const QUOTE_ESCAPES: &str = "$`\\\"";
pub const DOCUMENT_ESCAPES: &str = "$`\\";

impl Shell<'_> {
    pub fn double_quoted(&mut self, span: Span, parts: &[WordPartNode], pieces: &mut Vec<Piece>) {
        let source = self.source.clone();
        let is_expansion = |part: &&WordPartNode| !matches!(part.kind, WordPart::Literal(_));
        let expansions: Vec<_> = parts.iter().filter(is_expansion).collect();
        let raw = slice(&source, span);
        let inside = span.start.offset() + 1..span.end.offset().saturating_sub(1);
        let texts = texts_around(&source, inside, expansions.iter().map(|part| part.span));
        let Some(texts) = texts.filter(|_| raw.starts_with('"') && raw.ends_with('"')) else {
            self.follow_substitutions(raw, true);
            return push_value(pieces, &self.unknown_expansion(span), true);
        };
        for (index, text) in texts.into_iter().enumerate() {
            // `"$@"` with no values is no word at all.
            if !text.is_empty() || expansions.is_empty() {
                pieces.push(Piece::Quoted(unescape(text, QUOTE_ESCAPES)));
            }
            if let Some(part) = expansions.get(index) {
                self.piece(part, true, pieces);
            }
        }
    }

    /// Follows the commands in a text whose expansions the parser has misplaced, as it does after
    /// some escapes. A `$(` ends at the first bracket before which there is a whole script.
    fn follow_substitutions(&mut self, mut rest: &str, is_quoted: bool) {
        const MAX_BRACKETS: usize = 20;
        while let Some(at) = first_unescaped(rest, b"$`") {
            rest = &rest[at..];
            let is_whole = |end: &usize| matches!(self.parse(&rest[2..*end]), Script::Whole(_));
            let end = match rest.as_bytes() {
                [b'`', ..] => first_unescaped(&rest[1..], b"`").map(|at| at + 1),
                [b'$', b'(', next, ..] if *next != b'(' => {
                    rest.match_indices(')').take(MAX_BRACKETS).map(|(at, _)| at).find(is_whole)
                }
                _ => None,
            };
            if let Some(end) = end {
                self.substitution(&rest[..=end], is_quoted);
            }
            rest = &rest[end.unwrap_or(0) + 1..];
        }
    }

    pub fn here_document(&mut self, heredoc: &Heredoc) -> Content {
        let (source, span) = (self.source.clone(), heredoc.body.span);
        let strip_tabs = |text: String, starts_line: bool| {
            if !heredoc.delimiter.strip_tabs {
                return text;
            }
            let first_end =
                if starts_line { 0 } else { text.find('\n').map_or(text.len(), |at| at + 1) };
            let lines =
                text[first_end..].split_inclusive('\n').map(|it| it.trim_start_matches('\t'));
            [&text[..first_end]].into_iter().chain(lines).collect()
        };
        if !heredoc.delimiter.expands_body {
            return Content::of(strip_tabs(slice(&source, span).to_owned(), true));
        }
        let parts = heredoc.body.parts.iter();
        let expansions: Vec<_> =
            parts.filter(|part| !matches!(part.kind, HeredocBodyPart::Literal(_))).collect();
        let inside = span.start.offset()..span.end.offset();
        let Some(texts) = texts_around(&source, inside, expansions.iter().map(|part| part.span))
        else {
            self.follow_substitutions(slice(&source, span), false);
            self.unknown_expansion(span);
            return Content::Unknown;
        };
        let mut pieces = Vec::new();
        for (index, text) in texts.into_iter().enumerate() {
            pieces.push(Piece::Quoted(strip_tabs(unescape(text, DOCUMENT_ESCAPES), index == 0)));
            let Some(part) = expansions.get(index) else { break };
            match &part.kind {
                HeredocBodyPart::Variable(name) => {
                    self.variable(name, part.span, true, &mut pieces)
                }
                HeredocBodyPart::Parameter(it) => self.parameter(it, true, &mut pieces),
                HeredocBodyPart::CommandSubstitution { .. } => {
                    let value = self.substitution(slice(&source, part.span), false);
                    push_value(&mut pieces, &value, true);
                }
                _ => push_value(&mut pieces, &self.unknown_expansion(part.span), true),
            }
        }
        let parts = pieces.iter().map(|piece| concatenate(std::slice::from_ref(piece)).outline());
        match concatenate(&pieces).known() {
            Some(text) => Content::of(text),
            None => Content::template(parts.collect()),
        }
    }
}

/// After a line continuation the parser's positions are off, and may point at a lone `$`.
fn starts_expansion(text: &str) -> bool {
    let start = &text[..text.ceil_char_boundary(2)];
    let is_zsh_flag = matches!(start, "$=" | "$~" | "$^" | "$+");
    text.starts_with(['$', '`']) && (is_zsh_flag || holds_expansion(start))
}

/// The text before, between and after the expansions; `None` if the parser missed or misplaced one.
fn texts_around(
    source: &str,
    inside: std::ops::Range<usize>,
    expansions: impl Iterator<Item = Span>,
) -> Option<Vec<&str>> {
    let (mut texts, mut start) = (Vec::new(), inside.start);
    for span in expansions {
        let text = source.get(start..span.start.offset())?;
        let is_escaped = (text.len() - text.trim_end_matches('\\').len()) % 2 == 1;
        if is_escaped || !starts_expansion(slice(source, span)) {
            return None;
        }
        texts.push(text);
        start = span.end.offset();
    }
    texts.push(source.get(start..inside.end)?);
    texts.iter().all(|text| !holds_expansion(text)).then_some(texts)
}

fn first_unescaped(text: &str, wanted: &[u8]) -> Option<usize> {
    let mut is_escaped = false;
    text.bytes().position(|byte| {
        let was_escaped = is_escaped;
        is_escaped = !was_escaped && byte == b'\\';
        !was_escaped && wanted.contains(&byte)
    })
}

pub fn holds_expansion(text: &str) -> bool {
    let mut rest = text.as_bytes();
    while let Some(at) = memchr::memchr3(b'\\', b'$', b'`', rest) {
        let (found, after) = (rest[at], &rest[at + 1..]);
        let starts_name = |next: &u8| next.is_ascii_alphanumeric() || b"_({[@*#?$!-".contains(next);
        if found == b'`'
            || (found == b'$'
                && (after.first().is_some_and(starts_name) || after.starts_with(b"\\\n")))
        {
            return true;
        }
        rest = after.get(usize::from(found == b'\\')..).unwrap_or_default();
    }
    false
}

/// Removes the backslashes before `special` characters, and joins continued lines.
pub fn unescape(text: &str, special: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let mut characters = after.chars();
        match characters.next() {
            Some('\n') => {}
            Some(escaped) if special.contains(escaped) => plain.push(escaped),
            other => plain.extend(['\\'].into_iter().chain(other)),
        }
        rest = characters.as_str();
    }
    plain + rest
}

/// `$'...'` with bytes as `\xHH`, which is how advice spells a name that holds controls. Other
/// escapes by number, and bytes that text cannot hold, are unknown.
pub fn unescape_bytes(raw: &str) -> Option<String> {
    let mut rest = raw.strip_prefix("$'")?.strip_suffix('\'')?.bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        bytes.push(match rest.next()? {
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            itself @ (b'\\' | b'\'' | b'"') => itself,
            b'x' => {
                let mut digit = || char::from(rest.next()?).to_digit(16);
                u8::try_from(digit()? * 16 + digit()?).ok().filter(|byte| *byte != 0)?
            }
            _ => return None,
        });
    }
    String::from_utf8(bytes).ok()
}
