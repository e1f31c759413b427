//! A user's regular expression. Every hook reads the configuration, and compiling an expression
//! takes longer than all the rest of a hook, so it is only parsed until a text may match it.

use bstr::ByteSlice;
use regex::RegexBuilder;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde::{Deserialize, Serialize};

/// About a second of compiling. Only counted repetitions, as in `\w{5000}`, come near it.
const MAX_SIZE: usize = 1_000_000;

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Expression {
    text: String,
    parsed: Hir,
}

impl Expression {
    pub fn is_found_in(&self, haystack: &str) -> bool {
        let prefixes = Extractor::new().extract(&self.parsed);
        let may_match = prefixes
            .literals()
            .is_none_or(|all| all.iter().any(|prefix| haystack.as_bytes().contains_str(prefix)));
        // With its syntax and size checked, it compiles. Were that wrong, the rule must still hold.
        let compile = || RegexBuilder::new(&self.text).size_limit(usize::MAX).build();
        may_match && compile().map_or(true, |regex| regex.is_match(haystack))
    }
}

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parsed = regex_syntax::parse(&text).map_err(|error| {
            // The error's own display takes several lines to point at the place.
            let cause = match error {
                regex_syntax::Error::Parse(error) => error.kind().to_string(),
                regex_syntax::Error::Translate(error) => error.kind().to_string(),
                other => other.to_string(),
            };
            format!("not a regular expression: {cause}")
        })?;
        if size(&parsed) > MAX_SIZE {
            return Err("this regular expression is too large; use a smaller count".into());
        }
        Ok(Self { text, parsed })
    }
}

impl From<Expression> for String {
    fn from(expression: Expression) -> Self {
        expression.text
    }
}

/// How many bytes and character ranges it has, with its repetitions written out.
fn size(expression: &Hir) -> usize {
    let parts = expression.kind().subs().iter().map(size).fold(1, usize::saturating_add);
    match expression.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Unicode(class)) => class.ranges().len(),
        HirKind::Repetition(times) => {
            parts.saturating_mul(times.max.unwrap_or(times.min).max(1) as usize)
        }
        _ => parts,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Expression, String> {
        text.to_owned().try_into()
    }

    #[test]
    fn it_matches_as_the_compiled_expression_does() {
        let texts = ["", "LÖSCHEN", "rm  -rf x", "form -rf", "DROP table", "b", "한글 1"];
        let patterns =
            ["(?i)löschen", r"\brm\s+-rf\b", "(?i)drop|truncate", "a*", "^$", r"\w+ \d", "a?b"];
        for pattern in patterns {
            let (ours, theirs) = (parse(pattern).unwrap(), regex::Regex::new(pattern).unwrap());
            assert_eq!(
                texts.map(|text| ours.is_found_in(text)),
                texts.map(|text| theirs.is_match(text)),
                "{pattern}"
            );
        }
        assert!(parse("(?i)löschen").unwrap().is_found_in("alles LÖSCHEN"));
    }

    #[test]
    fn what_cannot_be_compiled_is_refused_when_it_is_read() {
        assert_eq!(parse("(a").unwrap_err(), "not a regular expression: unclosed group");
        assert!(parse(r"(\w{100}){100}").unwrap_err().contains("too large"));
    }
}
