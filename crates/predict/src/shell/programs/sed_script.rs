//! `sed` scripts: whether one can write, and the result of a simple one.

use bstr::ByteSlice;

use super::filters::PlainPattern;
use crate::shell::content::{lines, without_newline};

const MAX_GROWTH_BYTES: usize = 1 << 20;

#[derive(Clone)]
enum Address {
    Line(usize),
    Last,
    Matching(PlainPattern),
}

#[derive(Clone)]
enum Action {
    Delete,
    Print,
    Quit,
    Substitute { old: PlainPattern, new: String, all: bool },
}

#[derive(Clone)]
pub struct Command {
    addresses: Vec<Address>,
    is_negated: bool,
    action: Action,
}

/// The commands of a script that provably writes no file and runs no program. A command whose
/// result is not worked out is `None`.
pub fn parse(script: &str) -> Option<Vec<Option<Command>>> {
    let (mut commands, mut scanner) = (Vec::new(), Scanner(script));
    loop {
        scanner.take_while(|c| c == ';' || c.is_ascii_whitespace());
        if scanner.0.is_empty() {
            return Some(commands);
        }
        let mut addresses = Vec::new();
        while scanner.0.starts_with(|c: char| c.is_ascii_digit() || "$/+".contains(c)) {
            addresses.push(scanner.address()?);
            if scanner.take_while(|c| c == ',').is_empty() {
                break;
            }
        }
        let is_negated = scanner.take_while(|c| c == '!' || c == ' ').contains('!');
        let action = scanner.action()?;
        let addresses: Option<Vec<_>> = addresses.into_iter().collect();
        commands.push(addresses.zip(action).map(|(addresses, action)| Command {
            addresses,
            is_negated,
            action,
        }));
    }
}

/// In its methods an outer `None` is text that is not understood, and an inner one is text that
/// is harmless but not worked out.
struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    fn next(&mut self) -> Option<char> {
        let mut rest = self.0.chars();
        let next = rest.next();
        self.0 = rest.as_str();
        next
    }

    fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.find(|c| !accepts(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    fn until(&mut self, delimiter: char, is_pattern: bool) -> Option<&'a str> {
        let start = self.0;
        loop {
            match self.next()? {
                '\\' => drop(self.next()),
                found if found == delimiter => {
                    return Some(&start[..start.len() - self.0.len() - delimiter.len_utf8()]);
                }
                // Systems differ on whether a delimiter in brackets ends the pattern.
                '[' if is_pattern => {
                    let end = self.0.char_indices().skip(1).find(|(_, c)| *c == ']')?.0;
                    if self.0[..end].contains(delimiter) && delimiter != '/' {
                        return None;
                    }
                    self.0 = &self.0[end..];
                }
                _ => {}
            }
        }
    }

    fn address(&mut self) -> Option<Option<Address>> {
        let number = self.take_while(|c| c.is_ascii_digit() || c == '~' || c == '+');
        if !number.is_empty() {
            let line = number.parse().ok().filter(|line| *line > 0 && !number.starts_with('+'));
            return Some(line.map(Address::Line));
        }
        if self.next()? == '$' {
            return Some(Some(Address::Last));
        }
        let text = self.until('/', true)?;
        let is_plain = self.take_while(|c| c == 'I' || c == 'M').is_empty() && !text.is_empty();
        Some(PlainPattern::parse(text).filter(|_| is_plain).map(Address::Matching))
    }

    fn action(&mut self) -> Option<Option<Action>> {
        let action = match self.next()? {
            'd' => Some(Action::Delete),
            'p' => Some(Action::Print),
            'q' => Some(Action::Quit),
            letter @ ('s' | 'y') => {
                let delimiter = self.next().filter(|c| !"\\\n[".contains(*c))?;
                let (old, new) =
                    (self.until(delimiter, letter == 's')?, self.until(delimiter, false)?);
                let flags = self.take_while(|c| "gpiImM".contains(c) || c.is_ascii_digit());
                let is_plain = letter == 's'
                    && matches!(flags, "" | "g")
                    && !old.is_empty()
                    && !new.contains(['\\', '&', '\n']);
                let old = PlainPattern::parse(old).filter(|_| is_plain && !old.contains(delimiter));
                old.map(|old| Action::Substitute { old, new: new.to_owned(), all: flags == "g" })
            }
            '{' => return Some(None),
            '}' | '=' | 'n' | 'N' | 'D' | 'P' | 'g' | 'G' | 'h' | 'H' | 'x' | 'l' | 'Q' => None,
            ':' | 'b' | 't' => {
                self.take_while(|c| c.is_ascii_alphanumeric());
                None
            }
            'a' | 'i' | 'c' => {
                if self.until('\n', false).is_none() {
                    self.0 = "";
                }
                return Some(None);
            }
            _ => return None,
        };
        self.take_while(|c| c == ' ');
        (self.0.is_empty() || self.0.starts_with([';', '\n', '}'])).then_some(action)
    }
}

pub fn run(commands: &[Command], is_quiet: bool, input: &[u8]) -> Option<Vec<u8>> {
    let mut output = Vec::with_capacity(input.len());
    let mut in_range = vec![false; commands.len()];
    let mut rest = lines(input).enumerate().peekable();
    let mut lacks_newline = false;
    while let Some((index, raw)) = rest.next() {
        let mut line = without_newline(raw).to_vec();
        let mut print = |line: &[u8]| {
            output.extend_from_slice(line);
            output.push(b'\n');
            lacks_newline = !raw.ends_with(b"\n");
        };
        let (mut is_kept, mut quits) = (!is_quiet, false);
        for (command, in_range) in commands.iter().zip(&mut in_range) {
            let position = (index + 1, rest.peek().is_none());
            if command.selects(&line, position, in_range)? == command.is_negated {
                continue;
            }
            match &command.action {
                Action::Print => print(&line),
                Action::Delete => {
                    is_kept = false;
                    break;
                }
                Action::Quit => {
                    // Systems differ on the newline after an unfinished last line.
                    quits = Some(true)
                        .filter(|_| raw.ends_with(b"\n") && command.addresses.len() < 2)?;
                    break;
                }
                Action::Substitute { old, new, all } => match old.find(&line) {
                    _ if line.len() * new.len() > MAX_GROWTH_BYTES => return None,
                    Some(_) if *all && !old.at_start && !old.at_end => {
                        line = line.replace(&old.text, new)
                    }
                    Some(at) => drop(line.splice(at..at + old.text.len(), new.bytes())),
                    None => {}
                },
            }
        }
        if is_kept {
            print(&line);
        }
        if output.len() > input.len() * 4 + MAX_GROWTH_BYTES {
            return None;
        }
        if quits {
            break;
        }
    }
    output.truncate(output.len() - usize::from(lacks_newline));
    Some(output)
}

impl Command {
    fn selects(
        &self,
        line: &[u8],
        (number, is_last): (usize, bool),
        in_range: &mut bool,
    ) -> Option<bool> {
        let matches = |address: &Address| match address {
            Address::Line(wanted) => number == *wanted,
            Address::Last => is_last,
            Address::Matching(pattern) => pattern.find(line).is_some(),
        };
        match &self.addresses[..] {
            [] => Some(true),
            [only] => Some(matches(only)),
            // Counted, so that it holds even if an earlier command ate the range's first line.
            [Address::Line(first), Address::Line(last)] => {
                Some((*first..=*last.max(first)).contains(&number))
            }
            [Address::Line(first), Address::Last] => Some(number >= *first),
            [Address::Matching(_), end @ (Address::Matching(_) | Address::Last)] if *in_range => {
                *in_range = !matches(end);
                Some(true)
            }
            [start @ Address::Matching(_), Address::Matching(_) | Address::Last] => {
                *in_range = matches(start);
                Some(*in_range)
            }
            _ => None,
        }
    }
}
