//! Comparing texts by their lines and words, as multisets of hashes. A real diff of a large
//! rewritten file takes seconds, and order does not matter here: moved lines are not lost.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use unclobber_base::file::MAX_TEXT_BYTES;
use unclobber_base::text;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A line's identity. Spacing is left out, so that a line that was only re-indented is the same.
/// A blank line has none.
pub fn hash(line: &str) -> Option<u64> {
    hash_bytes(line.as_bytes())
}

pub(crate) fn hash_bytes(line: &[u8]) -> Option<u64> {
    let (mut hash, mut packed, mut length) = (0, [0; 256], 0);
    for &byte in line {
        packed[length] = byte;
        length += usize::from(byte > b' ');
        if length == packed.len() {
            (hash, length) = (xxh3_64_with_seed(&packed, hash), 0);
        }
    }
    (hash != 0 || length > 0).then(|| xxh3_64_with_seed(&packed[..length], hash))
}

pub fn hashes(text: &str) -> impl Iterator<Item = u64> {
    text.lines().filter_map(hash)
}

pub fn non_blank(text: &str) -> usize {
    text.lines().filter(|line| !line.trim_ascii().is_empty()).count()
}

/// Words and numbers. Formatting changes none of them.
pub fn words(text: &str) -> impl Iterator<Item = u64> {
    let words = text.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).map(xxh3_64)
}

/// Whether these words, of all that a text had, are mostly missing from what took its place.
pub(crate) fn are_mostly_gone(
    lost: impl Iterator<Item = u64>,
    before: &str,
    kept: &Multiset,
) -> bool {
    lost.filter(|word| !kept.contains(*word)).count() * 4 > words(before).count() * 3
}

/// Whether a content has given way to one that has next to nothing to do with it.
pub fn is_replaced(before: &[u8], after: &[u8]) -> bool {
    let (before, after) = (text::decode(before), text::decode(after));
    are_mostly_gone(words(&before), &before, &words(&after).collect())
}

/// Each run of three words. Formatting changes none of these either, and unrelated texts share few.
pub(crate) fn phrases(text: &str) -> impl Iterator<Item = u64> {
    let latest = words(text).scan([0; 3], |run: &mut [u64; 3], word| {
        *run = [run[1], run[2], word];
        Some(run[0].rotate_left(2) ^ run[1].rotate_left(1) ^ run[2])
    });
    latest.skip(2)
}

/// For keys that are hashes already.
#[derive(Default)]
pub struct IdentityHasher(u64);

impl Hasher for IdentityHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 ^= xxh3_64(bytes);
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }
}

#[derive(Default)]
pub struct Multiset(HashMap<u64, u32, BuildHasherDefault<IdentityHasher>>);

impl Multiset {
    /// Removes one of this hash, if there is one left.
    pub fn take(&mut self, hash: u64) -> bool {
        self.0.get_mut(&hash).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }

    pub fn count(&self, hash: u64) -> usize {
        self.0.get(&hash).map_or(0, |count| *count as usize)
    }

    /// Each distinct hash.
    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.0.keys().copied()
    }

    pub fn contains(&self, hash: u64) -> bool {
        self.0.contains_key(&hash)
    }
}

impl FromIterator<u64> for Multiset {
    fn from_iter<I: IntoIterator<Item = u64>>(hashes: I) -> Self {
        // A table that grows is copied over and over, so the first ones are counted beforehand. Of
        // more than those, most are words that repeat.
        let mut hashes = hashes.into_iter();
        let first: Vec<_> = hashes.by_ref().take(100_000).collect();
        let mut set = Self(HashMap::with_capacity_and_hasher(first.len(), Default::default()));
        first.into_iter().chain(hashes).for_each(|hash| *set.0.entry(hash).or_default() += 1);
        set
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub text: &'a str,
    pub hash: u64,
}

/// The non-blank lines that one text has and the other lacks.
#[derive(Debug, Default)]
pub struct LineDiff<'a> {
    pub lost: Vec<Line<'a>>,
    pub added: Vec<Line<'a>>,
}

impl<'a> LineDiff<'a> {
    pub fn new(before: &'a str, after: &'a str) -> Self {
        let (skipped, before, after) = trim_common_lines(before, after);
        let numbered = |text: &'a str| {
            let lines = text.lines().zip(skipped + 1..);
            lines.filter_map(|(text, number)| Some(Line { number, text, hash: hash(text)? }))
        };
        let mut unmatched: Multiset = hashes(after).collect();
        let lost = numbered(before).filter(|line| !unmatched.take(line.hash)).collect();
        Self { lost, added: numbered(after).filter(|line| unmatched.take(line.hash)).collect() }
    }
}

/// Cuts off the whole lines with which both texts start and end, and counts those at the start.
pub(crate) fn trim_common_lines<'a>(before: &'a str, after: &'a str) -> (usize, &'a str, &'a str) {
    let (old, new) = (before.as_bytes(), after.as_bytes());
    let (start, end) = common_ends(old, new);
    let skipped = memchr::memchr_iter(b'\n', &old[..start]).count();
    (skipped, &before[start..old.len() - end], &after[start..new.len() - end])
}

/// How many bytes of whole lines both texts start with, and how many they end with.
fn common_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    const BLOCK: usize = 64;
    let same = BLOCK
        * old.chunks_exact(BLOCK).zip(new.chunks_exact(BLOCK)).take_while(|(a, b)| a == b).count();
    let start = memchr::memrchr(b'\n', &old[..same]).map_or(0, |at| at + 1);
    let (old_rest, new_rest) = (&old[start..], &new[start..]);
    let same = BLOCK
        * old_rest
            .rchunks_exact(BLOCK)
            .zip(new_rest.rchunks_exact(BLOCK))
            .take_while(|(a, b)| a == b)
            .count();
    (start, memchr::memchr(b'\n', &old[old.len() - same..]).map_or(0, |at| same - at - 1))
}

/// Whether a [`LineDiff`] of two contents, and the words of each, fit in a hook's memory.
pub(crate) fn are_comparable(old: &[u8], new: &[u8]) -> bool {
    const MAX_DIFFERING_LINES: usize = 100_000;
    const MAX_DIFFERING_BYTES: usize = 4 << 20;
    let differs_little = || {
        let (start, end) = common_ends(old, new);
        [old, new].map(|text| &text[start..text.len() - end]).iter().all(|part| {
            part.len() <= MAX_DIFFERING_BYTES
                && memchr::memchr_iter(b'\n', part).count() <= MAX_DIFFERING_LINES
        })
    };
    let longer = old.len().max(new.len());
    longer <= 1 << 20 || (longer as u64 <= MAX_TEXT_BYTES && differs_little())
}

/// "line 3", or "lines 3-5, 9" with at most six ranges.
pub fn ranges(numbers: impl IntoIterator<Item = usize>) -> String {
    let mut ranges: Vec<(usize, usize)> = Vec::new();
    for number in numbers {
        match ranges.last_mut() {
            // A blank line between two is not worth a break.
            Some(last) if number <= last.1 + 2 => last.1 = number,
            _ => ranges.push((number, number)),
        }
    }
    let spell = |&(first, last): &(usize, usize)| {
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    };
    let shown: Vec<_> = ranges.iter().take(6).map(spell).collect();
    let noun =
        if matches!(ranges[..], [(first, last)] if first == last) { "line" } else { "lines" };
    format!("{noun} {}{}", shown.join(", "), if ranges.len() > 6 { ", …" } else { "" })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn moved_and_respaced_lines_are_not_lost() {
        let diff = LineDiff::new("a = 1\nb\n\nb\nc\n", "c\r\n  a=1\nb\nd");
        let numbers = |lines: &[Line]| lines.iter().map(|line| line.number).collect::<Vec<_>>();
        assert_eq!((numbers(&diff.lost), numbers(&diff.added)), (vec![4], vec![4]));
    }

    #[test]
    fn long_lines_differ_by_any_byte() {
        let long = "x".repeat(512);
        assert_ne!(hash(&format!("a{long}")), hash(&format!("b{long}")));
        assert!(hash(&long).is_some() && hash(" \t\r").is_none());
    }

    #[test]
    fn line_numbers_are_given_as_ranges() {
        assert_eq!(ranges([7]), "line 7");
        assert_eq!(ranges([1, 2, 4, 7]), "lines 1-4, 7");
        assert_eq!(ranges((1..=6).map(|n| n * 10)), "lines 10, 20, 30, 40, 50, 60");
        assert_eq!(ranges((1..=7).map(|n| n * 10)), "lines 10, 20, 30, 40, 50, 60, …");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn trimming_does_not_change_what_is_lost(start in "[aé\n]{0,200}", old in "[aé\n]{0,30}", new in "[aé\n]{0,30}", end in "[aé\n]{0,200}") {
            let (before, after) = (format!("{start}{old}{end}"), format!("{start}{new}{end}"));
            let mut kept: Multiset = hashes(&after).collect();
            let mut expected: Vec<_> = hashes(&before).filter(|hash| !kept.take(*hash)).collect();
            let lost = LineDiff::new(&before, &after).lost;
            prop_assert!(lost.iter().all(|line| before.lines().nth(line.number - 1) == Some(line.text)));
            let mut lost: Vec<_> = lost.iter().map(|line| line.hash).collect();
            expected.sort_unstable();
            lost.sort_unstable();
            prop_assert_eq!(lost, expected);
        }
    }
}
