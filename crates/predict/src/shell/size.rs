//! A rough look at a command before it is parsed.
//!
//! The parser limits most nesting itself, but overflows its stack on some kinds and takes
//! quadratic time on others. This looks at lines and brackets only, and knows nothing of quotes.

use std::collections::HashSet;

use super::is_among;
use super::programs::destroys_data;

const MAX_COMMAND_BYTES: usize = 16 << 20;
/// Outside here-documents.
const MAX_CODE_BYTES: usize = 256 << 10;
const MAX_OPEN_BRACKETS: usize = 150;
const MAX_BRACKETS: usize = 4000;
const MAX_PREFIX_WORDS: usize = 50;

pub fn is_reasonable(command: &str) -> bool {
    if command.len() <= MAX_OPEN_BRACKETS {
        return true;
    }
    if command.len() > MAX_COMMAND_BYTES {
        return false;
    }
    let (mut nesting, mut code_bytes) = (Nesting::default(), 0);
    let mut document: Option<Document> = None;
    command.split('\n').all(|line| match &document {
        Some(open) if line.trim_start_matches('\t') == open.delimiter => {
            document = None;
            true
        }
        Some(open) => open.is_literal || !line.contains('$') || Nesting::default().takes(line),
        None => {
            code_bytes += line.len() + 1;
            document = Document::opened_by(line);
            code_bytes <= MAX_CODE_BYTES && nesting.takes(line)
        }
    })
}

/// Whether a command that cannot be read could hold anything that the rules would object to. A
/// program that is not known passes even in a short command.
pub fn names_a_writer(command: &str) -> bool {
    const WRITERS: &str = "rm unlink shred mv cp ln install rsync find fd git sed perl tee sponge \
                           truncate dd tar unzip curl wget apply_patch unclobber";
    let mut redirects = command.split('>').skip(1).map(str::trim_start);
    let words = command.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c));
    let words: HashSet<_> = words.collect();
    redirects.any(|target| !target.starts_with('&') && !target.starts_with("/dev/null"))
        || words.iter().any(|word| is_among(word, WRITERS) || destroys_data(word))
}

struct Document<'a> {
    delimiter: &'a str,
    is_literal: bool,
}

impl<'a> Document<'a> {
    fn opened_by(line: &'a str) -> Option<Self> {
        let word = line.split_once("<<")?.1.trim_start_matches(['-', ' ']);
        let bare = word.trim_start_matches(['\'', '"', '\\']);
        let delimiter = bare.split(|c| " \t'\";&|<>()".contains(c)).next()?;
        (!delimiter.is_empty()).then_some(Self { delimiter, is_literal: bare.len() < word.len() })
    }
}

#[derive(Default)]
struct Nesting {
    open: usize,
    brackets: usize,
    /// Words such as `time` in a row, each of which wraps the command after it.
    prefixes: usize,
}

impl Nesting {
    fn takes(&mut self, line: &str) -> bool {
        let brackets_fit = line.bytes().all(|byte| {
            match byte {
                b'(' | b'{' | b'[' => {
                    (self.open, self.brackets) = (self.open + 1, self.brackets + 1)
                }
                b')' | b'}' | b']' => self.open = self.open.saturating_sub(1),
                _ => {}
            }
            self.open <= MAX_OPEN_BRACKETS && self.brackets <= MAX_BRACKETS
        });
        brackets_fit
            && line.split_ascii_whitespace().all(|word| {
                let is_prefix = matches!(word, "time" | "coproc" | "!" | "-p" | "\\");
                self.prefixes = if is_prefix { self.prefixes + 1 } else { 0 };
                self.prefixes <= MAX_PREFIX_WORDS
            })
    }
}
