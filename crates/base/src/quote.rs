//! Keeps users' text from becoming syntax in a command or on a terminal.

use std::borrow::Cow;
use std::path::Path;

/// One shell word that stands for exactly this text.
pub fn word(text: &str) -> Cow<'_, str> {
    // Plain quotes would hand a terminal the controls as they are.
    if text.contains(|c| acts(c) && !matches!(c, '\n' | '\t')) {
        return Cow::Owned(format!("$'{}'", text.as_bytes().escape_ascii()));
    }
    // Quoting only fails on a zero byte, which no argument or path can hold.
    shlex::try_quote(text).unwrap_or(Cow::Borrowed("''"))
}

/// One shell word that stands for this path.
pub fn path(path: &Path) -> String {
    word(&path.to_string_lossy()).into_owned()
}

fn acts(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// One line that a terminal shows as it is: controls and direction overrides are spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    // Without an early way out, the compiler checks many bytes at once.
    let is_plain = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if is_plain || !text.contains(acts) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if acts(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

/// A path for people to read.
pub fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\nb\u{202E}é"), "a\\u{1b}[2J\\nb\\u{202e}é");
    }
}
