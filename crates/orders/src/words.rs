//! Finding words in what people write, whatever its language, case and Unicode form.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

/// The text with its letters folded and with single spaces.
pub(crate) fn fold(text: &str) -> String {
    fold_letters(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The text in lower case, and without accents or invisible characters.
pub(crate) fn fold_letters(text: &str) -> String {
    let is_ignored = |c: &char| matches!(c, '\u{AD}' | '\u{300}'..='\u{36F}' | '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}');
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        // By way of upper case, `ß` meets `SS` and each form of sigma the other.
        let bare = text.nfkd().filter(|c| !is_ignored(c));
        bare.flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
    }
}

/// Scripts without case are mostly written without spaces, or with particles joined to a name.
fn continues_a_word(c: char) -> bool {
    c.is_lowercase() || c.is_numeric()
}

/// Where a folded name stands on its own in a folded text, and not inside a word, a longer name
/// such as `name-docs`, or a mail address.
pub(crate) fn mentions<'a>(
    text: &'a str,
    name: &'a str,
) -> impl Iterator<Item = Range<usize>> + 'a {
    fn is_joined(mut outward: impl Iterator<Item = char>) -> bool {
        match outward.next() {
            Some('-' | '_' | '.' | '@') => outward.next().is_some_and(continues_a_word),
            next => next.is_some_and(continues_a_word),
        }
    }
    text.match_indices(name).map(|(at, found)| at..at + found.len()).filter(|found| {
        !is_joined(text[..found.start].chars().rev()) && !is_joined(text[found.end..].chars())
    })
}
