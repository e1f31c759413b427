//! Programs that print what their arguments say.

use super::{Exit, builtins};
use crate::shell::Shell;
use crate::shell::arg::{Arg, all_known};
use crate::shell::content::Content;
use crate::shell::options::Options;
use crate::shell::state::Status;
use crate::shell::writes::last_name;

const MAX_NUMBERS: i64 = 100_000;
const MAX_PRINTF_BYTES: usize = 32 << 20;

pub fn echo(shell: &mut Shell, args: &[Arg]) -> Exit {
    let text = all_known(args).and_then(|words| echoed(&words, shell.is_zsh()));
    let outline = || Content::template(Vec::from_iter(args.iter().map(Arg::outline)).join(" "));
    Exit { status: Status::Success, output: text.map_or_else(outline, Content::of) }
}

fn echoed(words: &[&str], is_zsh: bool) -> Option<Vec<u8>> {
    let is_option = |word: &&&str| {
        word.strip_prefix('-')
            .is_some_and(|it| !it.is_empty() && it.bytes().all(|b| b"neE".contains(&b)))
    };
    let (options, words) = words.split_at(words.iter().take_while(is_option).count());
    let words = words.strip_prefix(&["-"]).filter(|_| is_zsh).unwrap_or(words);
    let (options, text) = (options.concat(), words.join(" "));
    let mut bytes = match options.chars().rfind(|letter| "eE".contains(*letter)) {
        Some('e') => unescape(&text, false)?,
        None if is_zsh => unescape(&text, false)?,
        // sh reads escapes unasked too, and bash does not.
        None if unescape(&text, false)? != text.as_bytes() => return None,
        _ => text.into_bytes(),
    };
    bytes.extend((!options.contains('n')).then_some(b'\n'));
    Some(bytes)
}

/// Reads the escapes on which all shells agree.
fn unescape(text: &str, is_format: bool) -> Option<Vec<u8>> {
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.bytes().peekable());
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        match rest.next()? {
            b'n' => bytes.push(b'\n'),
            b't' => bytes.push(b'\t'),
            b'r' => bytes.push(b'\r'),
            b'\\' => bytes.push(b'\\'),
            b'0' if !rest.peek().is_some_and(u8::is_ascii_digit) => bytes.push(0),
            other if other.is_ascii_alphanumeric() || is_format => return None,
            other => bytes.extend([b'\\', other]),
        }
    }
    Some(bytes)
}

pub fn printf(shell: &mut Shell, args: &[Arg]) -> Exit {
    let args = match args {
        [first, rest @ ..] if first.is("--") => rest,
        [first, ..] if first.may_be_any_option() || first.text.starts_with('-') => {
            return builtins::assign_named(shell, args);
        }
        _ => args,
    };
    let text = all_known(args).and_then(|words| formatted(words.first()?, &words[1..]));
    Exit::printing(text.map_or(Content::Unknown, Content::of))
}

fn formatted(format: &str, values: &[&str]) -> Option<Vec<u8>> {
    let (mut bytes, mut values) = (Vec::new(), values.iter());
    loop {
        let (mut rest, unused) = (format, values.len());
        while let Some((text, conversion)) = rest.split_once('%') {
            bytes.extend(unescape(text, true)?);
            let mut next = || values.next().copied().unwrap_or_default();
            match conversion.bytes().next()? {
                b'%' => bytes.push(b'%'),
                b's' => bytes.extend(next().bytes()),
                b'b' => bytes.extend(unescape(next(), false)?),
                b'd' => bytes.extend(Some(next()).filter(|it| integer(it).is_some())?.bytes()),
                _ => return None,
            }
            rest = &conversion[1..];
        }
        bytes.extend(unescape(rest, true)?);
        if bytes.len() > MAX_PRINTF_BYTES {
            return None;
        }
        if values.len() == 0 || values.len() == unused {
            return Some(bytes);
        }
    }
}

/// A number that is written just as it would be printed.
fn integer(text: &str) -> Option<i64> {
    text.parse::<i32>().ok().filter(|number| number.to_string() == text).map(i64::from)
}

pub fn seq(_: &mut Shell, options: &Options) -> Exit {
    let numbers: Option<Vec<_>> = options.operands.iter().map(|it| integer(it.known()?)).collect();
    let (first, step, last) = match numbers.as_deref() {
        Some(&[last]) => (1, 1, last),
        Some(&[first, last]) => (first, 1, last),
        Some(&[first, step, last]) => (first, step, last),
        _ => return Exit::UNKNOWN,
    };
    // BSD counts down where GNU prints nothing, and turns to exponents from a million on.
    if step < 1 || first > last || last > MAX_NUMBERS || first < -MAX_NUMBERS {
        return Exit::UNKNOWN;
    }
    Exit::printing(Content::lazy(move |_| {
        let lines = (first..=last).step_by(step as usize).map(|number| format!("{number}\n"));
        Some(lines.collect::<String>().into_bytes())
    }))
}

pub fn basename(_: &mut Shell, options: &Options) -> Exit {
    let (path, suffix) = match all_known(&options.operands).as_deref() {
        Some(&[path]) => (path, ""),
        Some(&[path, suffix]) => (path, suffix),
        _ => return Exit::UNKNOWN,
    };
    let name = Some(last_name(path)).filter(|name| !name.is_empty());
    let stem = name.and_then(|name| name.strip_suffix(suffix)).filter(|stem| !stem.is_empty());
    Exit::printing(Content::line(stem.or(name)))
}

pub fn dirname(_: &mut Shell, options: &Options) -> Exit {
    let Some(&[path]) = all_known(&options.operands).as_deref() else { return Exit::UNKNOWN };
    let folder = path.trim_end_matches('/').rsplit_once('/').map(|(folder, _)| folder);
    Exit::printing(Content::line(Some(match folder.map(|it| it.trim_end_matches('/')) {
        Some("") | None if path.starts_with('/') => "/",
        Some(folder) => folder,
        None => ".",
    })))
}
