//! Takes one change out of a text that others have changed since.

use git2::MergeFileInput;
use unclobber_base::text::{self, Encoding};

/// `present` without the change from `before` to `after`. `None` where that change and a later one
/// touch the same lines, or the content is not text.
pub fn revert(present: &[u8], after: &[u8], before: &[u8]) -> Option<Vec<u8>> {
    if [present, after, before].into_iter().any(text::is_binary) {
        return None;
    }
    let is_wide =
        [present, after, before].iter().any(|side| Encoding::of(side) == Encoding::Utf16Le);
    let as_bytes = (!is_wide).then(|| merge(present, after, before)).flatten();
    as_bytes.or_else(|| merge_as_text(present, after, before))
}

fn merge(present: &[u8], after: &[u8], before: &[u8]) -> Option<Vec<u8>> {
    let [base, ours, theirs] = [after, present, before].map(|content| {
        let mut input = MergeFileInput::new();
        input.content(content);
        input
    });
    let merged = git2::merge_file(&base, &ours, &theirs, None).ok()?;
    match merged.is_automergeable() {
        true => Some(merged.content().to_vec()),
        false => keep_additions(present, after, before),
    }
}

/// git calls changes on neighbouring lines a conflict. Lines that were only added above or below
/// the whole text, as in a log that several people write, cannot be one.
fn keep_additions(present: &[u8], after: &[u8], before: &[u8]) -> Option<Vec<u8>> {
    let ends_a_line = |part: &[u8]| part.last().is_none_or(|last| *last == b'\n');
    let below = present.strip_prefix(after).filter(|_| ends_a_line(after) && ends_a_line(before));
    let above = || present.strip_suffix(after).filter(|added| ends_a_line(added));
    below.map(|added| [before, added].concat()).or_else(|| Some([above()?, before].concat()))
}

/// How a text is saved.
#[derive(Clone, Copy, PartialEq)]
struct Style {
    encoding: Encoding,
    has_crlf: bool,
}

impl Style {
    /// The style and the bare text, if the bytes can be made again from those two.
    fn split(bytes: &[u8]) -> Option<(Self, String)> {
        let decoded = text::decode(bytes);
        let has_crlf = text::line_ending(&decoded) == Some("\r\n");
        let style = Self { encoding: Encoding::of(bytes), has_crlf };
        let bare = decoded.replace("\r\n", "\n");
        (style.apply(&bare) == bytes).then_some((style, bare))
    }

    fn apply(self, bare: &str) -> Vec<u8> {
        self.encoding.encode(&if self.has_crlf { bare.replace('\n', "\r\n") } else { bare.into() })
    }
}

/// An editor that saves with other line endings or another encoding seems to change every line.
fn merge_as_text(present: &[u8], after: &[u8], before: &[u8]) -> Option<Vec<u8>> {
    let [present, after, before] =
        [Style::split(present)?, Style::split(after)?, Style::split(before)?];
    let merged = merge(present.1.as_bytes(), after.1.as_bytes(), before.1.as_bytes())?;
    let style = if present.0 == after.0 { before.0 } else { present.0 };
    Some(style.apply(&String::from_utf8(merged).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reverted(present: &str, after: &str, before: &str) -> Option<String> {
        let merged = revert(present.as_bytes(), after.as_bytes(), before.as_bytes());
        merged.map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn a_later_change_elsewhere_stays_and_one_to_the_same_line_is_a_conflict() {
        assert_eq!(reverted("A\nb\nC\n", "A\nb\nc\n", "a\nb\nc\n").unwrap(), "a\nb\nC\n");
        assert_eq!(reverted("AA\nb\nc\n", "A\nb\nc\n", "a\nb\nc\n"), None);
    }

    #[test]
    fn lines_added_at_either_end_stay() {
        assert_eq!(reverted("a\nagent\nmine\n", "a\nagent\n", "a\n").unwrap(), "a\nmine\n");
        assert_eq!(reverted("mine\nagent\na\n", "agent\na\n", "a\n").unwrap(), "mine\na\n");
        assert_eq!(reverted("a\nagent, more", "a\nagent", "a\n"), None);
    }

    #[test]
    fn a_text_that_was_saved_in_another_style_keeps_that_style() {
        let (after, before) = ("A\nb\nc\n", "a\nb\nc\n");
        let merged = reverted("\u{FEFF}A\r\nb\r\nC\r\n", after, before);
        assert_eq!(merged.unwrap(), "\u{FEFF}a\r\nb\r\nC\r\n");
        let wide = |text| Encoding::Utf16Le.encode(text);
        assert_eq!(
            revert(&wide("A\nb\nC\n"), &wide(after), &wide(before)),
            Some(wide("a\nb\nC\n"))
        );
    }

    #[test]
    fn a_text_with_mixed_line_endings_merges_byte_by_byte() {
        let merged = reverted("A\r\nb\nC\r\n", "A\r\nb\nc\r\n", "a\r\nb\nc\r\n");
        assert_eq!(merged.unwrap(), "a\r\nb\nC\r\n");
    }

    #[test]
    fn an_empty_side_merges_and_a_binary_one_does_not() {
        assert_eq!(reverted("agent\nmine\n", "agent\n", "").unwrap(), "mine\n");
        assert_eq!(reverted("", "a\n", "").unwrap(), "");
        assert_eq!(reverted("\0A\nb\nC\n", "\0A\nb\nc\n", "\0a\nb\nc\n"), None);
    }
}
