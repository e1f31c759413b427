//! Variables and the `${...}` operators.

use shuck_ast::{
    BourneParameterExpansion, ParameterExpansion, ParameterExpansionSyntax, ParameterOp, Span,
    VarRef, Word,
};

use super::arg::Arg;
use super::expand::{Piece, push_value};
use super::state::PARAMETERS;
use super::{Shell, glob, slice, zsh};

/// Trimming tries every start or end of a value, which is only cheap for a short one.
const MAX_TRIMMED_BYTES: usize = 1024;

impl Shell<'_> {
    /// A variable's values: none if it is unset, and one that is unknown if nothing is known.
    fn lookup(&mut self, name: &str, subscript: Option<&str>) -> Vec<Arg> {
        let counts_from_one = self.is_zsh() && subscript.is_some();
        let (name, subscript) = match (name, name.parse::<usize>()) {
            ("@" | "*", _) => (PARAMETERS, Some(name.to_owned())),
            (_, Ok(position @ 1..)) => (PARAMETERS, Some((position - 1).to_string())),
            _ => (name, subscript.map(str::to_owned)),
        };
        if self.state.scope.values(name).is_none() {
            self.unset.note_read(name);
            self.unknown_variables.push(name.to_owned());
        }
        // A host's sandbox gives commands a temp folder of their own.
        self.has_guessed_path |= name == "TMPDIR";
        let values = self.state.scope.values(name).filter(|values| {
            self.reader.affords(values.iter().map(|value| value.text.len() + 32).sum())
        });
        let Some(values) = values else { return vec![Arg::unknown()] };
        // A bare name is the whole array in zsh, and its first value in bash.
        match subscript.as_deref().unwrap_or(if self.is_zsh() { "@" } else { "0" }) {
            "@" => values.to_vec(),
            "*" if self.is_zsh() => values.to_vec(),
            "*" => vec![self.joined(values)],
            // One value may be text, of which zsh picks a character.
            _ if counts_from_one && values.len() == 1 => vec![Arg::unknown()],
            // An unknown value may stand for several, which shifts all that follow.
            index => {
                let index = index.parse::<usize>().ok();
                let index = index.and_then(|it| it.checked_sub(counts_from_one.into()));
                let index = index.filter(|index| values.iter().take(*index).all(|it| it.is_known));
                index.map_or(vec![Arg::unknown()], |at| Vec::from_iter(values.get(at).cloned()))
            }
        }
    }

    /// Several values as one word.
    fn joined(&self, values: &[Arg]) -> Arg {
        if values.len() > 1 && self.state.scope.values("IFS").is_some() {
            return Arg::unknown();
        }
        let mut joined = Arg::new("");
        for (index, value) in values.iter().enumerate() {
            joined.push(&Arg::new(if index > 0 { " " } else { "" }));
            joined.push(value);
        }
        joined
    }

    /// `is_list` is for `$@` and `${name[@]}`, whose values stay apart even in quotes.
    fn push_values(&self, values: &[Arg], is_list: bool, is_quoted: bool, pieces: &mut Vec<Piece>) {
        if is_quoted && !is_list {
            return push_value(pieces, &self.joined(values), true);
        }
        for (index, value) in values.iter().enumerate() {
            pieces.extend((index > 0).then_some(Piece::Gap));
            let stays_whole = !self.splits_variables() && !value.text.is_empty();
            push_value(pieces, value, is_quoted || stays_whole);
        }
    }

    pub fn variable(&mut self, name: &str, span: Span, is_quoted: bool, pieces: &mut Vec<Piece>) {
        if self.variable_goes_on(name, span) {
            return pieces.push(Piece::Unknown);
        }
        let values = self.lookup(name, None);
        self.push_values(&values, name == "@", is_quoted, pieces);
    }

    pub fn parameter(&mut self, it: &ParameterExpansion, is_quoted: bool, pieces: &mut Vec<Piece>) {
        use BourneParameterExpansion::{Access, Operation};
        let source = self.source.clone();
        if let Some(name) = zsh::split_variable(&source, it).filter(|_| self.is_zsh() && !is_quoted)
        {
            let values = self.lookup(name, None);
            return push_value(pieces, &self.joined(&values), false);
        }
        match &it.syntax {
            ParameterExpansionSyntax::Bourne(Access { reference }) => {
                self.unknown_expansion(it.span);
                let subscript = reference.subscript.as_ref().map(|it| it.text.slice(&source));
                let is_list = reference.name == "@" || subscript == Some("@");
                let values = self.lookup(&reference.name, subscript);
                self.push_values(&values, is_list, is_quoted, pieces);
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
        use ParameterOp::*;
        if matches!(operator, Error | AssignDefault) {
            self.unset.rule_out(&reference.name);
        }
        let values = self.lookup(&reference.name, None);
        let value = match &values[..] {
            [] => "",
            [only] => only.known()?,
            _ => return None,
        };
        let is_missing = values.is_empty() || (counts_empty && value.is_empty());
        if let Some(operand) = operand {
            self.skip(|shell| shell.expand_one(operand));
        }
        let result = match operator {
            UseDefault | AssignDefault | Error if !is_missing => value.to_owned(),
            UseReplacement if is_missing => String::new(),
            UseDefault | UseReplacement => {
                let raw = slice(&self.source, operand?.span);
                // How these are read here depends on the quotes around the whole.
                if raw.contains(['\'', '\\', '~', '{', ' ', '(', '`']) {
                    return None;
                }
                pieces.extend(is_quoted.then(|| Piece::Quoted(String::new())));
                operand?.parts.iter().for_each(|part| self.piece(part, is_quoted, pieces));
                return Some(());
            }
            RemovePrefixShort { pattern } => trim(value, &self.pattern(pattern)?, true, false)?,
            RemovePrefixLong { pattern } => trim(value, &self.pattern(pattern)?, true, true)?,
            RemoveSuffixShort { pattern } => trim(value, &self.pattern(pattern)?, false, false)?,
            RemoveSuffixLong { pattern } => trim(value, &self.pattern(pattern)?, false, true)?,
            ReplaceFirst { pattern, replacement, .. } | ReplaceAll { pattern, replacement, .. } => {
                let old = slice(&self.source, pattern.span);
                let new = replacement.slice(&self.source);
                let is_plain = |text: &str| !text.contains(|c| "*?[\\$`'\"&~#%(".contains(c));
                let is_short = value.len().max(new.len()) <= MAX_TRIMMED_BYTES;
                if old.is_empty() || !is_plain(old) || !is_plain(new) || !is_short {
                    return None;
                }
                let all = matches!(operator, ReplaceAll { .. });
                value.replacen(old, new, if all { usize::MAX } else { 1 })
            }
            _ => return None,
        };
        self.push_values(&[Arg::new(result)], false, is_quoted, pieces);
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
        // In zsh, a qualifier or a flag in parentheses can hold code too.
        let may_hold_code = self.is_zsh() && raw.contains('(') && !raw.contains("((");
        if runs_a_command || (may_hold_code && raw.contains(['e', '+'])) {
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
