//! Takes one change out of a text that others have changed since.

use std::array::from_fn;

use git2::MergeFileInput;
use memchr::{memchr, memchr_iter, memmem};
use unclobber_base::text::{self, Encoding};

/// How many lines libgit2 is given at a time.
const MAX_LINES: usize = 100_000;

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
    let mut merged = Vec::with_capacity((present.len() + before.len()).saturating_sub(after.len()));
    let is_merged = merge_into(&mut merged, [present, after, before]).is_some();
    is_merged.then_some(merged).or_else(|| keep_additions(present, after, before))
}

/// A long text is merged in parts, since libgit2 takes some hundred bytes for each line.
fn merge_into(merged: &mut Vec<u8>, sides: [&[u8]; 3]) -> Option<()> {
    let [present, after, before] = sides;
    if present == after || before == after || present == before {
        merged.extend(if present == after { before } else { present });
        return Some(());
    }
    let is_long = sides.iter().any(|side| memchr_iter(b'\n', side).nth(MAX_LINES).is_some());
    if is_long {
        let cuts = common_cut(sides)?;
        merge_into(merged, from_fn(|side| &sides[side][..cuts[side]]))?;
        return merge_into(merged, from_fn(|side| &sides[side][cuts[side]..]));
    }
    let [ours, base, theirs] = sides.map(|content| {
        let mut input = MergeFileInput::new();
        input.content(content);
        input
    });
    let result = git2::merge_file(&base, &ours, &theirs, None).ok()?;
    result.is_automergeable().then(|| merged.extend(result.content()))
}

/// Where each side can be cut: between two lines that neither change has touched.
fn common_cut(sides: [&[u8]; 3]) -> Option<[usize; 3]> {
    let base = sides[1];
    let line_from = |at: usize| Some(at + memchr(b'\n', base.get(at..)?)? + 1);
    // Some lines that each side has exactly once, with the line break before them.
    let in_passage = |start: usize, length: usize| {
        let cut = line_from(start)?;
        let passage = &base[start - 1..line_from(cut + length)?];
        let find = |side: &[u8]| {
            let at = memmem::find(side, passage)?;
            memmem::find(&side[at + 1..], passage).is_none().then_some(at + 1 + cut - start)
        };
        Some([find(sides[0])?, find(base)?, find(sides[2])?])
    };
    let starts = [8, 7, 9, 6, 10, 5, 11, 4, 12].map(|part| line_from(base.len() / 16 * part));
    let mut attempts = [0, 64, 4096].into_iter().flat_map(|it| starts.map(|start| (start, it)));
    attempts.find_map(|(start, length)| in_passage(start?, length)).or_else(|| cut_at_an_end(sides))
}

/// In a text that repeats itself, only what all sides begin or end with is known to be untouched.
fn cut_at_an_end(sides: [&[u8]; 3]) -> Option<[usize; 3]> {
    let lines = sides.map(|side| side.split_inclusive(|byte| *byte == b'\n'));
    let [a, b, c] = lines.clone();
    let start = shared_bytes(a.zip(b).zip(c));
    let [a, b, c] = lines.map(Iterator::rev);
    match (start, shared_bytes(a.zip(b).zip(c))) {
        (0, 0) => None,
        (0, end) => Some(sides.map(|side| side.len() - end)),
        _ => Some([start; 3]),
    }
}

fn shared_bytes<'a>(lines: impl Iterator<Item = ((&'a [u8], &'a [u8]), &'a [u8])>) -> usize {
    lines.take_while(|((a, b), c)| a == b && b == c).map(|(_, line)| line.len()).sum()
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
    fn a_long_text_is_merged_in_parts() {
        let text = |line: &dyn Fn(usize) -> String, changes: &[(usize, &str)]| {
            let changed = |n: usize| changes.iter().find(|(at, _)| *at == n).map(|it| it.1.into());
            (0..3 * MAX_LINES).map(|n| changed(n).unwrap_or_else(|| line(n))).collect::<String>()
        };
        let middle = 3 * MAX_LINES / 2;
        let agents = [(0, "agent\n"), (middle, ""), (middle + 9, "agent\n")];
        let mine = [(5, "mine\nmore\n"), (middle + 4, "mine\n"), (3 * MAX_LINES - 1, "")];
        let numbered = |n: usize| format!("{n}\n");
        let (after, before) = (text(&numbered, &agents), text(&numbered, &[]));
        let present = text(&numbered, &[agents, mine].concat());
        assert!(reverted(&present, &after, &before) == Some(text(&numbered, &mine)));
        assert!(reverted(&text(&numbered, &[(0, "mine\n")]), &after, &before).is_none());

        let repeated = |n: usize| format!("{}\n", n % 3);
        let [present, after, before, mine] =
            [&[agents[2], mine[1]][..], &agents[2..], &[], &mine[1..2]]
                .map(|changes| text(&repeated, changes));
        assert!(reverted(&present, &after, &before) == Some(mine));
    }

    #[test]
    fn an_empty_side_merges_and_a_binary_one_does_not() {
        assert_eq!(reverted("agent\nmine\n", "agent\n", "").unwrap(), "mine\n");
        assert_eq!(reverted("", "a\n", "").unwrap(), "");
        assert_eq!(reverted("\0A\nb\nC\n", "\0A\nb\nc\n", "\0a\nb\nc\n"), None);
    }
}
