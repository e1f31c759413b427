//! Variables and the `${...}` operators.

use shuck_ast::{
    BourneParameterExpansion, ParameterExpansion, ParameterExpansionSyntax, ParameterOp, Span,
    VarRef, Word,
};

use super::arg::Arg;
use super::expand::{Piece, push_value};
use super::state::PARAMETERS;
use super::{Shell, glob, slice};

/// Trimming tries every start or end of a value, which is only cheap for a short one.
const MAX_TRIMMED_BYTES: usize = 1024;

impl Shell<'_> {
    /// A variable's values: none if it is unset, and one that is unknown if nothing is known.
    fn lookup(&mut self, name: &str, subscript: Option<&str>) -> Vec<Arg> {
        let (name, subscript) = match (name, name.parse::<usize>()) {
            ("@" | "*", _) => (PARAMETERS, Some(name.to_owned())),
            (_, Ok(position @ 1..)) => (PARAMETERS, Some((position - 1).to_string())),
            _ => (name, subscript.map(str::to_owned)),
        };
        if self.state.scope.values(name).is_none() {
            self.unset.note_read(name);
        }
        // A host's sandbox gives commands a temp folder of their own.
        self.has_guessed_path |= name == "TMPDIR";
        let values = self.state.scope.values(name).filter(|values| {
            self.reader.affords(values.iter().map(|value| value.text.len() + 32).sum())
        });
        let Some(values) = values else { return vec![Arg::unknown()] };
        match subscript.as_deref().unwrap_or("0") {
            "@" => values.to_vec(),
            "*" if self.state.scope.values("IFS").is_none() => {
                let mut joined = Arg::new("");
                for (index, value) in values.iter().enumerate() {
                    joined.push(&Arg::new(if index > 0 { " " } else { "" }));
                    joined.push(value);
                }
                vec![joined]
            }
            // An unknown value may stand for several, which shifts all that follow.
            index => match index.parse::<usize>() {
                Ok(index) if values.iter().take(index).all(|value| value.is_known) => {
                    values.get(index).cloned().into_iter().collect()
                }
                _ => vec![Arg::unknown()],
            },
        }
    }

    pub fn variable(&mut self, name: &str, is_quoted: bool, pieces: &mut Vec<Piece>) {
        push_values(&self.lookup(name, None), name == "@", is_quoted, pieces);
    }

    pub fn parameter(&mut self, it: &ParameterExpansion, is_quoted: bool, pieces: &mut Vec<Piece>) {
        use BourneParameterExpansion::{Access, Operation};
        match &it.syntax {
            ParameterExpansionSyntax::Bourne(Access { reference }) => {
                self.unknown_expansion(it.span);
                let source = self.source.clone();
                let subscript = reference.subscript.as_ref().map(|it| it.text.slice(&source));
                let is_list = reference.name == "@" || subscript == Some("@");
                push_values(&self.lookup(&reference.name, subscript), is_list, is_quoted, pieces);
            }
            ParameterExpansionSyntax::Bourne(Operation {
                reference,
                operator,
                operand_word_ast,
                colon_variant,
                ..
            }) if reference.subscript.is_none() && reference.name != "@" => {
                let operand = operand_word_ast.as_deref();
                let operation = (&**operator, operand, *colon_variant);
                if self.operate(reference, operation, is_quoted, pieces).is_none() {
                    push_value(pieces, &self.unknown_expansion(it.span), is_quoted);
                }
            }
            _ => push_value(pieces, &self.unknown_expansion(it.span), is_quoted),
        }
    }

    fn operate(
        &mut self,
        reference: &VarRef,
        (operator, operand, counts_empty): (&ParameterOp, Option<&Word>, bool),
        is_quoted: bool,
        pieces: &mut Vec<Piece>,
    ) -> Option<()> {
        if matches!(operator, ParameterOp::Error | ParameterOp::AssignDefault) {
            self.unset.rule_out(&reference.name);
        }
        let values = self.lookup(&reference.name, None);
        let value = values.first().map_or(Some(""), Arg::known)?;
        let is_missing = values.is_empty() || (counts_empty && value.is_empty());
        if let Some(operand) = operand {
            self.skip(|shell| shell.expand_one(operand));
        }
        let result = match operator {
            ParameterOp::UseDefault | ParameterOp::AssignDefault | ParameterOp::Error
                if !is_missing =>
            {
                value.to_owned()
            }
            ParameterOp::UseReplacement if is_missing => String::new(),
            ParameterOp::UseDefault | ParameterOp::UseReplacement => {
                let raw = slice(&self.source, operand?.span);
                // How these are read here depends on the quotes around the whole.
                if raw.contains(['\'', '\\', '~', '{', ' ', '(', '`']) {
                    return None;
                }
                pieces.extend(is_quoted.then(|| Piece::Quoted(String::new())));
                operand?.parts.iter().for_each(|part| self.piece(part, is_quoted, pieces));
                return Some(());
            }
            ParameterOp::RemovePrefixShort { pattern } => {
                trim(value, &self.pattern(pattern)?, true, false)?
            }
            ParameterOp::RemovePrefixLong { pattern } => {
                trim(value, &self.pattern(pattern)?, true, true)?
            }
            ParameterOp::RemoveSuffixShort { pattern } => {
                trim(value, &self.pattern(pattern)?, false, false)?
            }
            ParameterOp::RemoveSuffixLong { pattern } => {
                trim(value, &self.pattern(pattern)?, false, true)?
            }
            ParameterOp::ReplaceFirst { pattern, replacement, .. }
            | ParameterOp::ReplaceAll { pattern, replacement, .. } => {
                let old = slice(&self.source, pattern.span);
                let new = replacement.slice(&self.source);
                let is_plain = |text: &str| !text.contains(|c| "*?[\\$`'\"&~#%(".contains(c));
                let is_short = value.len().max(new.len()) <= MAX_TRIMMED_BYTES;
                if old.is_empty() || !is_plain(old) || !is_plain(new) || !is_short {
                    return None;
                }
                let all = matches!(operator, ParameterOp::ReplaceAll { .. });
                value.replacen(old, new, if all { usize::MAX } else { 1 })
            }
            _ => return None,
        };
        push_value(pieces, &Arg::new(result), is_quoted);
        Some(())
    }

    /// An expansion that is not worked out. It may still run a command or assign a variable.
    pub fn unknown_expansion(&mut self, span: Span) -> Arg {
        let source = self.source.clone();
        let raw = slice(&source, span);
        let runs_a_command =
            ["$(", "<(", ">(", "=(", "`", "${ ", "${|", "@P"].iter().any(|start| {
                raw.match_indices(start).any(|(at, _)| !(at == 0 && raw.starts_with("$((")))
            });
        if runs_a_command {
            self.opaque();
        }
        if raw.contains('=') || raw.contains("++") || raw.contains("--") {
            for name in assigned_names(raw) {
                self.assign(name, vec![Arg::unknown()]);
            }
        }
        Arg::unknown()
    }
}

/// The names in an expression that may be assigned to: all but those behind a bare `$`.
fn assigned_names(raw: &str) -> impl Iterator<Item = &str> {
    let words = raw.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || c == '$'));
    words.filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'))
}

fn push_values(values: &[Arg], is_list: bool, is_quoted: bool, pieces: &mut Vec<Piece>) {
    if values.is_empty() && !is_list {
        push_value(pieces, &Arg::new(""), is_quoted);
    }
    for (index, value) in values.iter().enumerate() {
        pieces.extend((index > 0).then_some(Piece::Gap));
        push_value(pieces, value, is_quoted);
    }
}

fn trim(value: &str, pattern: &str, from_start: bool, longest: bool) -> Option<String> {
    if value.len() > MAX_TRIMMED_BYTES {
        return None;
    }
    let mut cuts: Vec<_> = (0..=value.len()).filter(|cut| value.is_char_boundary(*cut)).collect();
    if from_start == longest {
        cuts.reverse();
    }
    for cut in cuts {
        let (start, end) = value.split_at(cut);
        let (removed, kept) = if from_start { (start, end) } else { (end, start) };
        if glob::matches(pattern, removed)? {
            return Some(kept.to_owned());
        }
    }
    Some(value.to_owned())
}
