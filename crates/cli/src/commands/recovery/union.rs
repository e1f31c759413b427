//! Merges two versions of a record so that each is still there, whole and in order.
//!
//! A plain diff would pair the blank lines and `- done` lines of unrelated entries, and so shuffle
//! those entries together. Only a line that each version has exactly once ties the two.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use super::text_file::bare;

type Lines<'a, 'b> = &'b [&'a [u8]];

/// Where the two differ, the old lines come first. Line endings do not tell lines apart.
pub fn union<'a>(old: Lines<'a, '_>, new: Lines<'a, '_>) -> Vec<&'a [u8]> {
    if holds(new, old) {
        return new.to_vec();
    }
    let (mut merged, mut old_from, mut new_from) = (Vec::new(), 0, 0);
    for (old_at, new_at) in anchors(old, new) {
        merge_gap(&old[old_from..old_at], &new[new_from..new_at], &mut merged);
        merged.push(new[new_at]);
        (old_from, new_from) = (old_at + 1, new_at + 1);
    }
    merge_gap(&old[old_from..], &new[new_from..], &mut merged);
    merged
}

fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}

/// Whether `whole` has all of `part`, in order.
fn holds(whole: Lines, part: Lines) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|line| rest.any(|other| bare(other) == bare(line)))
}

/// The places of the lines that tie the two versions, in the order of both.
fn anchors(old: Lines, new: Lines) -> Vec<(usize, usize)> {
    #[derive(Default)]
    struct Seen {
        times: [usize; 2],
        at: [usize; 2],
    }
    let mut seen: HashMap<&[u8], Seen> = HashMap::with_capacity(old.len());
    for (side, lines) in [old, new].into_iter().enumerate() {
        for (at, line) in lines.iter().enumerate().filter(|(_, line)| !is_blank(line)) {
            let seen = seen.entry(bare(line)).or_default();
            seen.times[side] += 1;
            seen.at[side] = at;
        }
    }
    let mut by_old: Vec<_> =
        seen.values().filter(|seen| seen.times == [1, 1]).map(|seen| seen.at).collect();
    by_old.sort_unstable();
    let mut by_new = by_old.clone();
    by_new.sort_unstable_by_key(|[_, new_at]| *new_at);
    // Giving up on a shuffled file costs anchors, never lines.
    let deadline = Some(Instant::now() + Duration::from_secs(2));
    let in_both = |op| match op {
        DiffOp::Equal { old_index, len, .. } => &by_old[old_index..old_index + len],
        _ => &[],
    };
    let ops = capture_diff_slices_deadline(Algorithm::Myers, &by_old, &by_new, deadline);
    ops.into_iter().flat_map(in_both).map(|[old_at, new_at]| (*old_at, *new_at)).collect()
}

fn merge_gap<'a>(old: Lines<'a, '_>, new: Lines<'a, '_>, merged: &mut Vec<&'a [u8]>) {
    if holds(new, old) {
        return merged.extend(new);
    } else if holds(old, new) {
        return merged.extend(old);
    }
    // A blank line at the end of what they share opens the next entry of each.
    let same = old.iter().zip(new).take_while(|(old, new)| bare(old) == bare(new)).count();
    let same = new[..same].iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1);
    let (old, (shared, new)) = (&old[same..], new.split_at(same));
    let blanks_meet = old
        .iter()
        .rev()
        .zip(new)
        .next()
        .is_some_and(|(last, first)| is_blank(last) && bare(last) == bare(first));
    merged.extend(shared.iter().chain(old).chain(&new[usize::from(blanks_meet)..]));
}
