//! Parses a command, as far as that is possible.

use shuck_ast::{Stmt, StmtSeq};
use shuck_parser::parser::Parser;
use shuck_parser::{ShellDialect, ShellProfile};
use unclobber_model::Dialect;

use super::content::Reader;
use super::{MAX_STEPS, size, zsh};

const MAX_PARSED_DEPTH: usize = 100;

pub enum Script {
    Whole(StmtSeq),
    /// The lines before a syntax error, which bash runs before it gets there.
    Start(StmtSeq),
    PastLimits,
}

impl Script {
    pub fn parse(text: &str, dialect: Dialect, reader: &Reader) -> Self {
        if !size::is_reasonable(text) || text.contains('\0') || !reader.affords(text.len()) {
            return Self::PastLimits;
        }
        let (text, dialect) = match dialect {
            Dialect::Bash => (text.into(), ShellDialect::Bash),
            Dialect::Zsh => (zsh::for_parser(text), ShellDialect::Zsh),
        };
        let profile = ShellProfile::native(dialect);
        let parse =
            || Parser::with_limits_and_profile(&text, MAX_PARSED_DEPTH, MAX_STEPS, profile).parse();
        // The parser panics on a few valid commands, which must not be denied for that.
        let Ok(parsed) = std::panic::catch_unwind(parse) else { return Self::PastLimits };
        if parsed.is_ok() {
            return Self::Whole(parsed.file.body);
        }
        // The parser tells its limits from syntax errors only in words.
        let is_limit =
            |message: &str| message.contains("exhausted") || message.contains("too deep");
        if parsed.diagnostics.iter().any(|error| is_limit(&error.message)) {
            return Self::PastLimits;
        }
        let error = parsed.diagnostics.iter().map(|error| error.span.start.offset()).min();
        let line = text.get(..error.unwrap_or(0)).and_then(|start| start.trim_end().rfind('\n'));
        let mut list = parsed.file.body;
        list.stmts.retain(|statement| statement.span.end.offset() <= line.map_or(0, |end| end + 1));
        Self::Start(list)
    }

    pub fn statements(&self) -> &[Stmt] {
        match self {
            Self::Whole(list) | Self::Start(list) => &list.stmts,
            Self::PastLimits => &[],
        }
    }
}
