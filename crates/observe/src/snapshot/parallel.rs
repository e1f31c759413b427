//! Work that is spread over threads only if there is enough of it.

use rayon::prelude::*;

/// Maps items in order, with at least `per_thread` of them for each thread. rayon alone would start
/// its threads even for one item, which takes longer than a look at a small project.
pub fn map<'a, T: Sync, R: Send>(
    items: &'a [T],
    per_thread: usize,
    work: impl Fn(&'a T) -> R + Send + Sync,
) -> Vec<R> {
    match items.len() < 2 * per_thread {
        true => items.iter().map(work).collect(),
        false => items.par_iter().with_min_len(per_thread).map(work).collect(),
    }
}
