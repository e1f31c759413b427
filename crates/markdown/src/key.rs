//! When two headings are the same heading.

use unclobber_base::path::nfc;
use unicode_properties::UnicodeEmoji;

/// A heading's text as it is compared: composed, in one case, with single spaces, and without
/// emphasis or a closing colon.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key {
    /// The emoji in front and then those at the end, which one spelling may have and another lack.
    pub(crate) icon: String,
    pub(crate) words: String,
}

impl Key {
    pub fn new(heading: &str) -> Self {
        let folded =
            if heading.contains('%') { fold(&without_comments(heading)) } else { fold(heading) };
        let plain = without_emphasis(folded);
        let (leading, rest) = split_icon(bare_heading(&plain));
        let (words, trailing) = split_closing_icon(without_colon(rest));
        let icon = leading.chars().chain(trailing.chars());
        let icon = icon.filter(|&c| !is_skin_tone(c) && c != ' ').collect();
        match bare_heading(without_colon(words)) {
            "" => Self { icon: String::new(), words: icon },
            words => Self { icon, words: words.to_owned() },
        }
    }

    /// `Tasks` matches both `✅ Tasks` and `❌ Tasks`, which do not match each other.
    pub fn matches(&self, other: &Self) -> bool {
        !self.is_empty()
            && self.words == other.words
            && (self.icon.starts_with(&other.icon) || other.icon.starts_with(&self.icon))
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }
}

/// The text without the `#` marks around it. `#tag` and `C#` keep theirs.
pub fn bare_heading(heading: &str) -> &str {
    let mut text = heading.trim();
    while text.starts_with('#') {
        let rest = text.trim_start_matches('#');
        if !rest.is_empty() && !rest.starts_with([' ', '\t']) {
            break;
        }
        text = rest.trim_start();
    }
    let open = text.trim_end_matches('#');
    if open.ends_with([' ', '\t']) { open.trim_end() } else { text }
}

fn without_comments(text: &str) -> String {
    let mut visible = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, comment)) = rest.split_once("%%")
        && let Some((_, after)) = comment.split_once("%%")
    {
        visible.push_str(before);
        rest = after;
    }
    visible + rest
}

fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !folded.is_empty() {
            folded.push(' ');
        }
        if word.is_ascii() {
            folded.push_str(word);
        } else {
            // The way round through upper case joins `ß` with `ss`, and the two small sigmas.
            let composed = nfc(word);
            let visible = composed.chars().filter(|&c| !is_invisible(c));
            folded.extend(visible.flat_map(char::to_uppercase).flat_map(char::to_lowercase));
        }
    }
    folded.make_ascii_lowercase();
    folded
}

/// Removes each pair of marks that encloses text. Code keeps its own, as in `` `__init__` ``.
fn without_emphasis(mut text: String) -> String {
    if text.contains(['*', '_', '=']) && !text.contains('`') {
        for mark in ["***", "**", "*", "__", "_", "=="] {
            text = without_pairs(&text, mark);
        }
    }
    text
}

fn without_pairs(text: &str, mark: &str) -> String {
    // An underscore inside a word is a letter.
    let joins = |c: char| c.is_alphanumeric() && mark.starts_with('_');
    let (mut plain, mut copied, mut open) = (String::new(), 0, None);
    for (at, _) in text.match_indices(mark) {
        let before = text[..at].chars().next_back().unwrap_or(' ');
        let after = text[at + mark.len()..].chars().next().unwrap_or(' ');
        match open {
            None if after != ' ' && !joins(before) => open = Some(at),
            Some(start) if at > start + mark.len() && before != ' ' && !joins(after) => {
                plain.extend([&text[copied..start], &text[start + mark.len()..at]]);
                (copied, open) = (at + mark.len(), None);
            }
            _ => {}
        }
    }
    plain + &text[copied..]
}

fn without_colon(text: &str) -> &str {
    text.strip_suffix([':', '：']).filter(|rest| !rest.is_empty()).unwrap_or(text).trim_end()
}

fn is_icon(text: &str, (at, c): (usize, char)) -> bool {
    const KEYCAP: char = '\u{20E3}';
    match c {
        ' ' => true,
        // Unicode counts digits, `#` and `*` as emoji, but they only are inside a keycap.
        _ if c.is_ascii() => text[at + 1..].starts_with(KEYCAP),
        _ => c.is_emoji_char_or_emoji_component(),
    }
}

fn split_icon(text: &str) -> (&str, &str) {
    let end = text.char_indices().find(|&place| !is_icon(text, place));
    text.split_at(end.map_or(text.len(), |(at, _)| at))
}

fn split_closing_icon(text: &str) -> (&str, &str) {
    let last = text.char_indices().rfind(|&place| !is_icon(text, place));
    text.split_at(last.map_or(0, |(at, c)| at + c.len_utf8()))
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200B}' | '\u{2060}' | '\u{FE0E}' | '\u{FE0F}' | '\u{FEFF}')
}

fn is_skin_tone(c: char) -> bool {
    matches!(c, '\u{1F3FB}'..='\u{1F3FF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_heading_match() {
        for (one, other) in [
            ("Key Decisions", "## Key Decisions"),
            ("Key Decisions", " key \t decisions "),
            ("Key Decisions", "## ## Key Decisions ##"),
            ("Key Decisions", "Key\u{A0}Decisions %% keep short %%"),
            ("Key Decisions", "🔑 Key Decisions"),
            ("Key Decisions", "## 👩🏽‍💻Key Decisions"),
            ("Key Decisions", "🇰🇷 Key Decisions"),
            ("Key Decisions", "1️⃣ Key Decisions"),
            ("⚠️ Risks", "⚠ Risks"),
            ("결정", "\u{1100}\u{1167}\u{11AF}\u{110C}\u{1165}\u{11BC}"),
            ("ガイド", "カ\u{3099}イト\u{3099}"),
            ("Straße", "STRASSE"),
            ("✅", "✅"),
            ("This Week", "This Week 📋"),
            ("📋 This Week", "This Week📋"),
            ("Key Decisions", "**Key Decisions**"),
            ("Key Decisions", "_Key_ ==Decisions=="),
            ("Key Decisions", "***🔑 Key Decisions:***"),
            ("📋 This Week", "📋 This Week ✅"),
            ("Links", "Links:"),
            ("Links", "**Links**: 🔗"),
            ("Links", "Links 🔗 :"),
            ("リンク", "**リンク**："),
        ] {
            assert!(Key::new(one).matches(&Key::new(other)), "{one:?} {other:?}");
        }
    }

    #[test]
    fn different_headings_do_not_match() {
        for (one, other) in [
            ("C#", "C"),
            ("#tag", "tag"),
            ("1 Step", "2 Step"),
            ("1 Step", "Step"),
            ("1️⃣ Step", "2️⃣ Step"),
            ("✅ Tasks", "❌ Tasks"),
            ("✅", "❌"),
            ("", "##"),
            ("Tasks ✅", "Tasks ❌"),
            ("Step 1️⃣", "Step 2️⃣"),
            ("📋 Tasks ✅", "📋 Tasks ❌"),
            ("Step 1", "Step"),
            ("`__init__`", "`init`"),
            ("_private", "private"),
            ("a_b_c", "abc"),
            ("*args", "args"),
        ] {
            assert!(!Key::new(one).matches(&Key::new(other)), "{one:?} {other:?}");
        }
    }
}
