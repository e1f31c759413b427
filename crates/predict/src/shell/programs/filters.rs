//! Programs that turn input into output.
//!
//! Even where the output is not worked out, an empty input is known to give an empty output. That
//! is what makes `sort f > f` a known loss.

use bstr::ByteSlice;

use super::Exit;
use crate::Change;
use crate::shell::arg::Arg;
use crate::shell::content::{Content, Origin, join_lines, lines, without_newline};
use crate::shell::options::{Options, Syntax};
use crate::shell::state::Status;
use crate::shell::{Shell, glob};

pub const GREP: Syntax = "v|invert-match q|quiet|silent x|line-regexp F|fixed-strings e|regexp= \
    E|extended-regexp s i|ignore-case w|word-regexp n o P \
    l|L|files-with-matches|files-without-match r|R|recursive I Z|null include|exclude|exclude-dir=";
pub const SORT: Syntax = "u|unique r|reverse o|output= n|numeric-sort h|human-numeric-sort g \
    V|version-sort f|ignore-case b d s|stable z M R k|key= t|field-separator= S= c C m";

impl Exit {
    fn map(self, filter: impl Fn(Vec<u8>) -> Option<Vec<u8>> + 'static) -> Self {
        Self { status: self.status, output: self.output.map(filter) }
    }

    /// After a filter whose output is known only for an empty input.
    pub(super) fn only_if_empty(self) -> Self {
        let filtered = self.map(|bytes| bytes.is_empty().then_some(bytes));
        Self { status: Status::Unknown, ..filtered }
    }
}

/// The input of a filter that does not simply join several files, so that only one is followed.
fn single_input(shell: &mut Shell, operands: &[Arg]) -> Exit {
    if operands.len() > 1 { shell.reader_program() } else { shell.input(operands) }
}

pub fn cat(shell: &mut Shell, options: &Options) -> Exit {
    shell.input(&options.operands)
}

pub fn unknown_lines(shell: &mut Shell, options: &Options) -> Exit {
    shell.input(&options.operands).only_if_empty()
}

pub fn tr(shell: &mut Shell, _: &Options) -> Exit {
    shell.input(&[]).only_if_empty()
}

pub fn jq(shell: &mut Shell, options: &Options) -> Exit {
    shell.input(options.operands.get(1..).unwrap_or_default()).only_if_empty()
}

pub fn xxd(shell: &mut Shell, options: &Options) -> Exit {
    shell.reader_if(options.operands.len() < 2 && options.operands.iter().all(|it| it.is_known))
}

pub fn head(shell: &mut Shell, options: &Options) -> Exit {
    cut(shell, options, |sign, count, total| match sign {
        Some('-') => 0..total.saturating_sub(count),
        _ => 0..count.min(total),
    })
}

pub fn tail(shell: &mut Shell, options: &Options) -> Exit {
    cut(shell, options, |sign, count, total| match sign {
        Some('+') => count.saturating_sub(1).min(total)..total,
        _ => total.saturating_sub(count)..total,
    })
}

/// Keeps the lines or bytes that `kept` picks, given the count's sign and the total.
fn cut(
    shell: &mut Shell,
    options: &Options,
    kept: fn(Option<char>, usize, usize) -> std::ops::Range<usize>,
) -> Exit {
    let text = options.value("# n c").map_or(Some("10"), Arg::known).unwrap_or_default();
    let (sign, in_bytes) = (text.chars().next(), options.last_of("# n c") == Some("c"));
    let mut input = single_input(shell, &options.operands);
    // To keep a file's start or end is to cut it short, and no edit.
    if let Some(Origin::File(_)) = input.output.origin() {
        input.output = input.output.with_origin(None);
    }
    let Ok(count) = text.strip_prefix(['-', '+']).unwrap_or(text).parse() else {
        return input.only_if_empty();
    };
    input.map(move |bytes| {
        if in_bytes {
            return Some(bytes[kept(sign, count, bytes.len())].to_vec());
        }
        let lines: Vec<_> = lines(&bytes).collect();
        Some(lines[kept(sign, count, lines.len())].concat())
    })
}

/// A regular expression that is plain text, perhaps tied to the start or end of a line.
#[derive(Clone)]
pub struct PlainPattern {
    pub text: String,
    pub at_start: bool,
    pub at_end: bool,
}

impl PlainPattern {
    pub fn parse(pattern: &str) -> Option<Self> {
        let body = pattern.strip_prefix('^').unwrap_or(pattern);
        let (mut text, mut at_end, mut rest) = (String::new(), false, body.chars());
        while let Some(character) = rest.next() {
            match character {
                '\\' => text.push(rest.next().filter(|escaped| ".*[]^$/\\".contains(*escaped))?),
                '$' if rest.as_str().is_empty() => at_end = true,
                _ if ".*[]^$+?(){}|\n".contains(character) => return None,
                _ => text.push(character),
            }
        }
        Some(Self { text, at_start: pattern.starts_with('^'), at_end })
    }

    /// Where in the line the first match starts.
    pub fn find(&self, line: &[u8]) -> Option<usize> {
        let text = self.text.as_bytes();
        match (self.at_start, self.at_end) {
            (true, true) => (line == text).then_some(0),
            (true, false) => line.starts_with(text).then_some(0),
            (false, true) => line.strip_suffix(text).map(<[u8]>::len),
            (false, false) => line.find(text),
        }
    }
}

pub fn grep(shell: &mut Shell, options: &Options) -> Exit {
    let given: Vec<_> = options.values("e").collect();
    let (pattern, files) = match (&given[..], &options.operands[..]) {
        ([pattern], files) => (*pattern, files),
        ([], [pattern, files @ ..]) => (pattern, files),
        _ => return shell.reader_program(),
    };
    if options.has("l r") {
        return if options.has("l") { shell.lists(files) } else { shell.reader_program() };
    }
    let input = single_input(shell, files);
    let pattern = pattern.known().filter(|_| options.has_only("v q x F e E s")).and_then(|text| {
        let mut pattern = match options.has("F") {
            true if text.contains(['\n', '\\']) => return None,
            true => PlainPattern { text: text.to_owned(), at_start: false, at_end: false },
            false => PlainPattern::parse(text)?,
        };
        pattern.at_start |= options.has("x");
        pattern.at_end |= options.has("x");
        Some(pattern)
    });
    let Some(pattern) = pattern else { return input.only_if_empty() };
    let inverts = options.has("v");
    let output = input.output.map_lines(move |bytes| {
        let is_kept = |line: &&[u8]| pattern.find(without_newline(line)).is_some() != inverts;
        // Of anything else, grep says only that it is binary.
        (bytes.is_utf8() && !bytes.contains(&0)).then(|| join_lines(lines(&bytes).filter(is_kept)))
    });
    if !options.has("q") {
        return Exit { status: Status::Unknown, output };
    }
    Exit::silent(output.bytes_in_any_order(&shell.reader).map(|found| !found.is_empty()).into())
}

pub fn sort(shell: &mut Shell, options: &Options) -> Exit {
    let input = single_input(shell, &options.operands);
    let (is_plain, unique, reverse) =
        (options.has_only("u r o"), options.has("u"), options.has("r"));
    let sorted = input.output.shuffled(false).map(move |bytes| {
        let mut sorted: Vec<_> = lines(&bytes).map(without_newline).collect();
        sorted.sort_unstable();
        if !(is_plain || sorted.is_empty()) || !glob::sorts_alike_everywhere(sorted.iter().copied())
        {
            return None;
        }
        if unique {
            sorted.dedup();
        }
        if reverse {
            sorted.reverse();
        }
        Some(join_lines(sorted))
    });
    let status = if is_plain { input.status } else { Status::Unknown };
    match options.value("o") {
        Some(_) if input.status == Status::Failure => shell.unknown_program(),
        Some(target) => {
            // Sorting a file in place keeps its lines.
            let change =
                if options.operands.contains(target) { Change::Edit } else { Change::Replace };
            let attempt = shell.write_file(target, sorted, change);
            shell.exit_after(attempt)
        }
        None => Exit { status, output: sorted },
    }
}

pub fn uniq(shell: &mut Shell, options: &Options) -> Exit {
    if options.operands.len() > 1 || options.operands.iter().any(|operand| !operand.is_known) {
        return shell.unknown_program();
    }
    let input = shell.input(&options.operands);
    if !options.has_only("") {
        return input.only_if_empty();
    }
    input.map(|bytes| {
        let mut kept: Vec<_> = lines(&bytes).map(without_newline).collect();
        kept.dedup();
        bytes.last().is_none_or(|last| *last == b'\n').then(|| join_lines(kept))
    })
}

pub fn awk(shell: &mut Shell, options: &Options) -> Exit {
    let [Arg { text: program, is_known: true }, files @ ..] = &options.operands[..] else {
        return shell.unknown_program();
    };
    if options.value("i").is_some_and(|library| library.is("inplace")) {
        shell.prediction.opaque = true;
        return Exit::with(
            shell.each(files, |shell, file| shell.edit_in_place(file, "", |_| Content::Unknown)),
        );
    }
    if options.has("i") || awk_may_write(program) {
        return shell.unknown_program();
    }
    if program.contains("BEGIN")
        || program.contains("END")
        || files.iter().any(|it| it.text.contains('='))
    {
        return shell.reader_program();
    }
    shell.input(files).only_if_empty()
}

/// Before the first `print`, a `>` can only compare and a `|` only feed `getline`. After it, no
/// attempt is made to tell those from a redirection.
fn awk_may_write(program: &str) -> bool {
    let printing = program.find("print").map_or("", |start| &program[start..]);
    ["system", "getline", "@"].iter().any(|word| program.contains(word))
        || printing.replace(">=", "").replace("||", "").contains(['>', '|'])
}
