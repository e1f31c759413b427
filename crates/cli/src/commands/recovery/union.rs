//! Merges two versions of a record so that each is still there, whole and in order.
//!
//! A plain diff would pair the blank lines and `- done` lines of unrelated entries, and so shuffle
//! those entries together. Only a line that each version has exactly once ties the two, and
//! not even that if it stands in an entry that is new.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use super::entries::{Layout, is_blank};
use super::text_file::bare;

/// An entry with a new first line is still an old one, renamed, if it shares this many lines.
const MIN_SHARED_LINES: usize = 3;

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

/// Whether `whole` has all of `part`, in order.
fn holds(whole: Lines, part: Lines) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|line| rest.any(|other| bare(other) == bare(line)))
}

/// The places of the lines that tie the two versions, in the order of both.
fn anchors<'a>(old: Lines<'a, '_>, new: Lines<'a, '_>) -> Vec<(usize, usize)> {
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
    let mut in_old = vec![None; new.len()];
    for Seen { at: [old_at, new_at], .. } in seen.values().filter(|seen| seen.times == [1, 1]) {
        in_old[*new_at] = Some(*old_at);
    }
    let is_new = |line| seen.get(bare(line)).is_some_and(|seen| seen.times[0] == 0);
    untie_new_entries(old, new, is_new, &mut in_old);
    let pairs = in_old.iter().enumerate().filter_map(|(new_at, old_at)| Some([(*old_at)?, new_at]));
    let mut by_old: Vec<_> = pairs.collect();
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

/// Forgets the place in the old version of each line that a new entry has by chance.
fn untie_new_entries<'a>(
    old: Lines,
    new: Lines<'a, '_>,
    is_new: impl Fn(&'a [u8]) -> bool,
    in_old: &mut [Option<usize>],
) {
    let layout = Layout::of(old);
    let outermost = layout.outermost(old);
    let opened = (0..new.len()).filter(|&at| is_new(new[at]));
    for entry in opened.filter_map(|at| layout.entry(new, at)) {
        let mut tied = in_old[entry.clone()].iter().flatten();
        let holds_old_entry = tied.any(|old_at| outermost.binary_search(old_at).is_ok());
        let is_text = |&at: &usize| !is_blank(new[at]) && layout.depth(new, at).is_none();
        let text = entry.clone().filter(is_text);
        let shared = text.clone().filter(|&at| in_old[at].is_some()).count();
        let is_renamed = shared >= MIN_SHARED_LINES && shared * 2 > text.count();
        if !holds_old_entry && !is_renamed {
            in_old[entry].fill(None);
        }
    }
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
