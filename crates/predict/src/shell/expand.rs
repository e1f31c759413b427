//! From words as they are written to the arguments that a program receives.
//!
//! Literal text is taken from the source and unescaped here, and the body of a substitution is
//! parsed again from its own text: the parser's own versions lose escapes and hide syntax errors.

use shuck_ast::{LiteralText, Pattern, PatternPart, Span, Word, WordPart, WordPartNode};

use super::arg::Arg;
use super::content::Content;
use super::quoted::{DOCUMENT_ESCAPES, QUOTE_ESCAPES, holds_expansion, unescape, unescape_bytes};
use super::zsh::Qualifiers;
use super::{Shell, braces, glob, slice};

/// Arguments of one command. Any further ones are unknown.
const MAX_ARGS: usize = 25_000;
const BLANKS: &str = " \t\n";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    /// Unquoted text, in which braces, a tilde and wildcards count.
    Bare(String),
    Quoted(String),
    /// The value of an unquoted expansion, which is split into words. In bash it may hold wildcards.
    Value(String),
    Unknown,
    /// Between two values of `"$@"`.
    Gap,
}

pub fn push_value(pieces: &mut Vec<Piece>, value: &Arg, is_quoted: bool) {
    let text = value.text.clone();
    pieces.push(if is_quoted { Piece::Quoted(text) } else { Piece::Value(text) });
    if !value.is_known {
        pieces.push(Piece::Unknown);
    }
}

/// A pattern matches no file, which in zsh is an error.
pub struct NoMatch;

/// One word after splitting, and the same as a pattern.
struct Field {
    arg: Arg,
    pattern: String,
}

impl Shell<'_> {
    pub fn expand_all(&mut self, words: &[Word]) -> Result<Vec<Arg>, NoMatch> {
        let (mut args, mut matched) = (Vec::new(), Ok(()));
        // The parser cuts a word that starts with a brace into several.
        for word in words.chunk_by(|a, b| a.span.end.offset() == b.span.start.offset()) {
            let mut pieces: Vec<_> = word.iter().flat_map(|part| self.pieces(part)).collect();
            let text = |part: &Word| slice(&self.source, part.span);
            // A cut through an expansion leaves the rest of the line misread.
            if text(&word[0]).starts_with('{')
                && word.iter().any(|it| text(it).ends_with(['$', '\\']))
            {
                self.opaque();
                self.output_is_inexact = true;
                pieces = vec![Piece::Unknown];
            }
            // The parser ends a word at a group such as the `(a|b)` of `d/(a|b)`.
            let end = word.last().map_or(0, |last| last.span.end.offset());
            if self.is_zsh() && self.source.as_bytes().get(end) == Some(&b'(') {
                pieces.push(Piece::Unknown);
            }
            matched = self.expand(pieces, &mut args).and(matched);
        }
        matched.map(|()| args)
    }

    fn expand(&mut self, pieces: Vec<Piece>, args: &mut Vec<Arg>) -> Result<(), NoMatch> {
        let words = braces::expand(pieces, &self.reader);
        let keeps_empty_words = self.is_zsh() && words.len() > 1;
        for mut pieces in words {
            let qualifiers = self.is_zsh().then(|| self.read_as_zsh(&mut pieces)).flatten();
            self.expand_tilde(&mut pieces);
            pieces.extend(keeps_empty_words.then(|| Piece::Quoted(String::new())));
            let is_wild = |piece: &Piece| match piece {
                Piece::Bare(text) | Piece::Value(text) => text.contains(['*', '?', '[']),
                _ => false,
            };
            let is_pattern = qualifiers.is_some() || pieces.iter().any(is_wild);
            let is_pattern = is_pattern && !self.state.scope.settings.noglob;
            for field in self.split(&pieces, is_pattern) {
                let is_qualified = is_pattern && qualifiers.is_some();
                if field.arg.is_known && (is_qualified || glob::has_wildcards(&field.pattern)) {
                    self.glob(&field.pattern, qualifiers.unwrap_or_default(), field.arg, args)?;
                } else {
                    args.push(field.arg);
                }
            }
            if args.len() > MAX_ARGS {
                args.truncate(MAX_ARGS);
                args.push(Arg::unknown());
                break;
            }
        }
        Ok(())
    }

    /// Expands a word that is neither split nor matched against files, as in an assignment.
    pub fn expand_one(&mut self, word: &Word) -> Arg {
        let mut pieces = self.pieces(word);
        self.expand_tilde(&mut pieces);
        concatenate(&pieces)
    }

    fn pieces(&mut self, word: &Word) -> Vec<Piece> {
        let mut pieces = Vec::new();
        if is_wholly_parsed(&self.source, word) {
            word.parts.iter().for_each(|part| self.piece(part, false, &mut pieces));
        } else {
            push_value(&mut pieces, &self.unknown_expansion(word.span), true);
        }
        pieces
    }

    pub fn piece(&mut self, part: &WordPartNode, is_quoted: bool, pieces: &mut Vec<Piece>) {
        let source = self.source.clone();
        let raw = slice(&source, part.span);
        match &part.kind {
            // A word that the parser made up, such as the `1` that `&>>` stands for.
            WordPart::Literal(LiteralText::Owned(text)) if raw.is_empty() => {
                push_bare(text, pieces)
            }
            WordPart::Literal(_) if is_quoted => {
                pieces.push(Piece::Quoted(unescape(raw, QUOTE_ESCAPES)));
            }
            WordPart::Literal(_) | WordPart::ZshQualifiedGlob(_) if self.is_plain(raw) => {
                push_bare(raw, pieces)
            }
            // A pattern that is not followed, such as `d/!(keep)`, still starts in a known folder.
            WordPart::Literal(_) | WordPart::ZshQualifiedGlob(_) => {
                let special = raw.find(|c| "*?[(<{$`'\"\\".contains(c)).unwrap_or(0);
                push_bare(&raw[..special], pieces);
                push_value(pieces, &self.unknown_expansion(part.span), true);
            }
            WordPart::SingleQuoted { dollar: false, .. } => {
                let text = raw.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
                push_value(pieces, &text.map(str::to_owned).into(), true);
            }
            WordPart::SingleQuoted { value, .. } => {
                let by_number = |rest: &str| rest.starts_with(|c| "01234567xuUc".contains(c));
                let text = match raw.split('\\').skip(1).any(by_number) {
                    true => unescape_bytes(raw),
                    false => Some(value.slice(&source).to_owned()),
                };
                push_value(pieces, &text.into(), true);
            }
            WordPart::DoubleQuoted { parts, .. } => self.double_quoted(part.span, parts, pieces),
            WordPart::Variable(name) => self.variable(name, part.span, is_quoted, pieces),
            WordPart::Parameter(expansion) => self.parameter(expansion, is_quoted, pieces),
            WordPart::CommandSubstitution { .. } => {
                let value = self.substitution(raw, is_quoted);
                push_value(pieces, &value, is_quoted);
            }
            WordPart::ProcessSubstitution { .. } => {
                self.process_substitution(part.span);
                pieces.push(Piece::Quoted("/dev/fd/63".to_owned()));
            }
            other => {
                // `$((a; b) | c)` is a command, which the parser takes for faulty arithmetic.
                if matches!(other, WordPart::ArithmeticExpansion { expression_ast: None, .. }) {
                    self.opaque();
                }
                push_value(pieces, &self.unknown_expansion(part.span), is_quoted);
            }
        }
    }

    /// `$(...)` or the same in backticks.
    pub fn substitution(&mut self, raw: &str, is_quoted: bool) -> Arg {
        let backticked = || {
            let body = raw.strip_prefix('`')?.strip_suffix('`')?;
            Some(unescape(body, if is_quoted { QUOTE_ESCAPES } else { DOCUMENT_ESCAPES }))
        };
        let body = raw.strip_prefix("$(").and_then(|rest| rest.strip_suffix(')'));
        let Some(mut body) = body.map(str::to_owned).or_else(backticked) else {
            self.opaque();
            return Arg::unknown();
        };
        if body.trim_start().starts_with('<') && body.split_whitespace().count() <= 2 {
            body.insert_str(0, "cat ");
        }
        let input = self.state.stdin.origin().cloned();
        let (output, status) = self.capture(|shell| {
            shell.state.scope.settings.errexit &= shell.is_zsh();
            shell.script(&body)
        });
        // Whatever the substitution has left of the input still comes from the same place.
        self.state.stdin = self.take_stdin().with_origin(input);
        self.substitution_status = status;
        let text = self.as_words(&output).filter(|text| !text.contains('\0'));
        text.map_or_else(|| output.any_line(), |text| Arg::new(text.trim_end_matches('\n')))
    }

    /// Follows `<(...)` or `>(...)`, and gives what it prints.
    pub fn process_substitution(&mut self, span: Span) -> Content {
        let source = self.source.clone();
        let raw = slice(&source, span);
        if !raw.starts_with('<') {
            self.use_streams_unseen();
        }
        match raw.get(2..).and_then(|rest| rest.strip_suffix(')')) {
            Some(body) => self.capture(|shell| shell.script(body)).0,
            None => {
                self.opaque();
                Content::Unknown
            }
        }
    }

    /// A pattern of `case`, `[[ ]]` or `${name%...}`, with quoted characters escaped.
    pub fn pattern(&mut self, pattern: &Pattern) -> Option<String> {
        let mut pieces = Vec::new();
        let source = self.source.clone();
        for part in &pattern.parts {
            match &part.kind {
                PatternPart::Word(word) => pieces.extend(self.pieces(word)),
                PatternPart::Group { .. } => {
                    push_value(&mut pieces, &self.unknown_expansion(part.span), true);
                }
                _ => match slice(&source, part.span) {
                    raw if raw.contains(['$', '`', '\'', '"', '~', '(', '<']) => {
                        push_value(&mut pieces, &self.unknown_expansion(part.span), true);
                    }
                    raw => push_bare(raw, &mut pieces),
                },
            }
        }
        let as_pattern = pieces.iter().map(|piece| match piece {
            Piece::Value(text) if self.is_zsh() => Some(glob::escape(text)),
            Piece::Bare(text) | Piece::Value(text) => Some(text.clone()),
            Piece::Quoted(text) => Some(glob::escape(text)),
            Piece::Unknown | Piece::Gap => None,
        });
        as_pattern.collect()
    }

    /// Expands `~` at the start of a word, or in bash after the `=` of what looks like an assignment.
    fn expand_tilde(&self, pieces: &mut Vec<Piece>) {
        let Some(Piece::Bare(text)) = pieces.first() else { return };
        let Some((before, after)) = text.split_once('~') else { return };
        let is_name = |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        if !before.is_empty() && (self.is_zsh() || !before.strip_suffix('=').is_some_and(is_name)) {
            return;
        }
        let (user, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
        if rest.is_empty() && pieces.len() > 1 {
            return;
        }
        let folder = match user {
            "" => self.state.scope.text("HOME"),
            "+" => self.state.scope.text("PWD"),
            _ => None,
        };
        let folder = folder.map_or(Piece::Unknown, |folder| Piece::Quoted(folder.to_owned()));
        let expanded = [Piece::Bare(before.to_owned()), folder, Piece::Bare(rest.to_owned())];
        pieces.splice(..1, expanded);
    }

    /// Whether unquoted text holds nothing but characters, wildcards and known qualifiers.
    fn is_plain(&self, text: &str) -> bool {
        let qualified = Qualifiers::split(text).filter(|_| self.is_zsh());
        let text = qualified.map_or(text, |(pattern, _)| pattern);
        let mut bytes = text.bytes();
        while let Some(byte) = bytes.next() {
            // `(` would start a group of patterns, and `<` a range of numbers.
            if b"(<'\"".contains(&byte) || (byte == b'\\' && bytes.next().is_none()) {
                return false;
            }
        }
        !holds_expansion(text)
    }

    fn split(&self, pieces: &[Piece], with_patterns: bool) -> Vec<Field> {
        let separators = match self.state.scope.values("IFS") {
            None | Some([]) => Some(BLANKS),
            Some([value, ..]) => value.known(),
        };
        let (mut fields, mut open) = (Vec::new(), None::<Field>);
        let extend = |open: &mut Option<Field>, text: &str, is_quoted: bool| {
            let field = open.get_or_insert(Field { arg: Arg::new(""), pattern: String::new() });
            if field.arg.is_known {
                field.arg.text.push_str(text);
            }
            if with_patterns {
                field.pattern += &if is_quoted { glob::escape(text) } else { text.to_owned() };
            }
        };
        for piece in pieces {
            match (piece, separators) {
                (Piece::Bare(text), _) if text.is_empty() => {}
                (Piece::Bare(text), _) => extend(&mut open, text, false),
                (Piece::Quoted(text), _) => extend(&mut open, text, true),
                (Piece::Gap, _) => fields.extend(open.take()),
                (Piece::Value(text), Some(separators))
                    if !text.contains(|c| separators.contains(c) && !BLANKS.contains(c)) =>
                {
                    let parts = text.split(|c| separators.contains(c)).take(MAX_ARGS * 2);
                    for (index, part) in parts.enumerate() {
                        if index > 0 {
                            fields.extend(open.take());
                        }
                        if !part.is_empty() {
                            extend(&mut open, part, self.is_zsh());
                        }
                    }
                }
                (Piece::Value(_) | Piece::Unknown, _) => {
                    extend(&mut open, "", true);
                    open.iter_mut().for_each(|field| field.arg.is_known = false);
                }
            }
        }
        fields.extend(open);
        fields
    }
}

/// Whether the word's parts leave out nothing but line continuations.
fn is_wholly_parsed(source: &str, word: &Word) -> bool {
    let starts = word.parts.iter().map(|part| part.span.start).chain([word.span.end]);
    let ends = [word.span.start].into_iter().chain(word.parts.iter().map(|part| part.span.end));
    ends.zip(starts).all(|(end, start)| {
        let gap = source.get(end.offset()..start.offset());
        gap.is_some_and(|gap| gap.split("\\\n").all(str::is_empty))
    })
}

pub fn concatenate(pieces: &[Piece]) -> Arg {
    let mut arg = Arg::new("");
    for piece in pieces {
        match piece {
            Piece::Bare(text) | Piece::Quoted(text) | Piece::Value(text) => arg.text.push_str(text),
            Piece::Gap => arg.text.push(' '),
            Piece::Unknown => return Arg::starting_with(arg.text),
        }
    }
    arg
}

/// Adds unquoted source text, in which a backslash quotes the next character.
fn push_bare(mut text: &str, pieces: &mut Vec<Piece>) {
    while !text.is_empty() {
        let (plain, rest) = text.split_once('\\').unwrap_or((text, ""));
        match pieces.last_mut() {
            Some(Piece::Bare(last)) => last.push_str(plain),
            _ if plain.is_empty() => {}
            _ => pieces.push(Piece::Bare(plain.to_owned())),
        }
        let mut characters = rest.chars();
        if let Some(escaped) = characters.next().filter(|escaped| *escaped != '\n') {
            pieces.push(Piece::Quoted(escaped.to_string()));
        }
        text = characters.as_str();
    }
}
