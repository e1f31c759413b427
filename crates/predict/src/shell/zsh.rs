//! The syntax that only zsh has. Where zsh gives common syntax another meaning, the module that
//! follows that syntax asks [`Shell::is_zsh`].

use std::borrow::Cow;

use shuck_ast::{ParameterExpansion, Redirect, Span};
use unclobber_model::Dialect;

use super::expand::Piece;
use super::{Shell, slice};
use crate::FileKind;

/// Redirections that the parser does not know, each with one of the same length that it does.
const REDIRECTIONS: &[(&str, &str)] = &[
    (">>!", ">> "),
    (">>|", ">> "),
    ("&>!", "&> "),
    ("&>|", "&> "),
    (">&!", ">& "),
    (">&|", ">& "),
    (">!", ">|"),
];

/// The text to give the parser. Words are read from the original, so a quoted `>!` stays as it is.
pub fn for_parser(text: &str) -> Cow<'_, str> {
    REDIRECTIONS.iter().fold(text.into(), |text, (theirs, known)| {
        if text.contains(theirs) { text.replace(theirs, known).into() } else { text }
    })
}

/// The letters after a pattern, as in `*.md(N.)`, that change what it matches.
#[derive(Clone, Copy, Default)]
pub struct Qualifiers {
    pub may_match_nothing: bool,
    pub matches_hidden: bool,
    pub kind: Option<FileKind>,
}

impl Qualifiers {
    /// Splits off the qualifiers at the end of unquoted text, if all of them are known.
    pub fn split(text: &str) -> Option<(&str, Self)> {
        let (pattern, letters) = text.strip_suffix(')')?.rsplit_once('(')?;
        let mut qualifiers = Self::default();
        for letter in letters.chars() {
            match (letter, qualifiers.kind) {
                ('N', _) => qualifiers.may_match_nothing = true,
                ('D', _) => qualifiers.matches_hidden = true,
                ('.', None) => qualifiers.kind = Some(FileKind::File),
                ('/', None) => qualifiers.kind = Some(FileKind::Folder),
                ('@', None) => qualifiers.kind = Some(FileKind::Link),
                _ => return None,
            }
        }
        (!letters.is_empty() && !pattern.ends_with('\\')).then_some((pattern, qualifiers))
    }
}

/// The variable in `${=name}` or `$=name`, whose value is split into words as in bash.
pub fn split_variable<'a>(source: &'a str, expansion: &ParameterExpansion) -> Option<&'a str> {
    let inside = slice(source, expansion.span).strip_prefix('$')?.trim_matches(['{', '}']);
    let is_name = |name: &&str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    inside.strip_prefix('=').filter(is_name)
}

impl Shell<'_> {
    pub fn is_zsh(&self) -> bool {
        self.dialect == Dialect::Zsh
    }

    /// Whether the value of an unquoted variable is split into words.
    pub fn splits_variables(&self) -> bool {
        !self.is_zsh() || self.state.scope.settings.sh_word_split
    }

    /// Whether zsh reads more than the name into `$name`: a modifier as in `$file:h`, a subscript,
    /// or further digits.
    pub fn variable_goes_on(&self, name: &str, span: Span) -> bool {
        let rest = self.source.as_bytes().get(span.end.offset()..).filter(|_| self.is_zsh());
        match rest.unwrap_or_default() {
            [b':', letter, ..] => b"aAcefFghlpPqQrsStuwWx&".contains(letter),
            [b'[', ..] => true,
            [next, ..] => next.is_ascii_digit() && name.bytes().all(|byte| byte.is_ascii_digit()),
            [] => false,
        }
    }

    /// Whether this is really a pattern such as `<1-5>`, which the parser takes for redirections.
    pub fn is_number_range(&self, redirect: &Redirect) -> bool {
        let rest = self.source.get(redirect.span.start.offset()..).filter(|_| self.is_zsh());
        let rest = rest.and_then(|rest| rest.strip_prefix('<')).unwrap_or_default();
        let is_digit = |character: char| character.is_ascii_digit();
        let end = rest.trim_start_matches(is_digit).strip_prefix('-');
        end.is_some_and(|end| end.trim_start_matches(is_digit).starts_with('>'))
    }

    /// Makes unknown a word that zsh may expand in a way of its own, and takes off its qualifiers.
    pub fn read_as_zsh(&mut self, pieces: &mut Vec<Piece>) -> Option<Qualifiers> {
        let has = |mark| pieces.iter().any(|it| matches!(it, Piece::Bare(it) if it.contains(mark)));
        // `=ls` is the path of `ls`, and the ends of `{1..$n}` are expanded first.
        let start = pieces
            .iter()
            .take_while(|it| matches!(it, Piece::Quoted(it) | Piece::Value(it) if it.is_empty()));
        let names_a_program = matches!(&pieces[start.count()..], [Piece::Bare(first), rest @ ..]
            if first.starts_with('=') && (first.len() > 1 || !rest.is_empty()));
        if names_a_program || (has("{") && has("..") && !has("../")) {
            *pieces = vec![Piece::Unknown];
        }
        let Some(Piece::Bare(last)) = pieces.last_mut() else { return None };
        let (pattern, qualifiers) = Qualifiers::split(last)?;
        last.truncate(pattern.len());
        // Some hosts switch qualifiers off.
        self.has_guessed_path = true;
        Some(qualifiers)
    }
}
