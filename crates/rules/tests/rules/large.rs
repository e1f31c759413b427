//! Files whose lines are too many to compare in memory.

use unclobber_base::file::{MAX_FILE_BYTES, MAX_TEXT_BYTES};
use unclobber_config::Rule::{AppendOnly, Shrink, Unseen};
use unclobber_model::Manner::{self, Filter, Replace, Unknown};
use unclobber_model::Transition;

use crate::changes::{of_size, write, write_blindly};
use crate::world::World;

const RECORD: &str = "memory/2026-01-31.md";
const MANY: usize = 530_000;

/// Neither content can be had.
fn resized(name: &str, manner: Manner, old: u64, new: u64) -> [Transition<'static>; 1] {
    [Transition { before: of_size(old), after: of_size(new), ..write(name, manner, "") }]
}

#[test]
fn a_replacement_may_lose_a_tenth_and_a_filter_a_half() {
    let world = World::new();
    world.before(resized("a", Replace, 100, 89)).assert_denied(Shrink);
    world.before(resized("a", Filter, 100, 50)).assert_passes();
    world.before(resized("a", Filter, 100, 49)).assert_denied(Shrink);
}

#[test]
fn a_replacement_must_keep_the_lines_that_were_not_seen() {
    let (old, new) = ("x\n".repeat(MANY), "y\n".repeat(MANY));
    let world = World::with("a.txt", &old);
    world.verdict(Replace, &new).assert_denied(Unseen).assert_says("at least 530000 lines");
    world.verdict(Replace, old.replace('x', " x")).assert_passes();
    World::with("/tmp/a.txt", &old).verdict(Replace, &new).assert_passes();
    world.having_seen("x").verdict(Replace, &new).assert_passes();
}

#[test]
fn a_replacement_that_cannot_be_compared_at_all_is_denied() {
    World::new().before(resized("a", Replace, 100, 100)).assert_says("replaces 100 bytes");
    let huge = |size| Transition { before: of_size(size), ..write("a", Replace, "") };
    let limited = World::new().configured("copies.max_file_mb = 1");
    limited.before([huge(MAX_FILE_BYTES + 1)]).assert_says("too large to keep a copy of");
}

#[test]
fn a_record_may_gain_lines_and_lose_none() {
    let old = "x\n".repeat(MANY);
    let world = World::with(RECORD, &old).having_seen("x");
    world.verdict(Filter, old.replace('x', "x\ny")).assert_passes();
    world.verdict(Filter, old.replace('x', "yy")).assert_denied(AppendOnly);
    for (new, is_objected_to) in [(99, true), (100, false), (101, false)] {
        let verdict = World::new().after(resized(RECORD, Unknown, 100, new));
        assert_eq!(verdict.rules() == [AppendOnly], is_objected_to, "{new}");
    }
}

#[test]
fn a_filter_is_refused_for_a_record_too_large_to_check_afterwards() {
    let filter = |size| [Transition { before: of_size(size), ..write_blindly(RECORD, Filter) }];
    World::new().before(filter(MAX_TEXT_BYTES)).assert_passes();
    World::new().before(filter(MAX_TEXT_BYTES + 1)).assert_denied(AppendOnly);
}

#[test]
fn a_small_change_to_a_long_text_is_still_compared_line_by_line() {
    let old = "x\n".repeat(MANY);
    let world = World::with("a.txt", format!("{old}mine\n{old}"));
    world.verdict(Replace, old.repeat(2)).assert_says("non-blank lines");
}
