//! What holds for all the rules about a file that is there before and after a call.

use serde_json::json;
use unclobber_config::Level::Warn;
use unclobber_config::Rule::{AppendOnly, Discard, Placeholder, Receipt, Shrink, Unseen};
use unclobber_model::Manner::{Edit, Replace, Restart, Unknown};
use unclobber_model::Owner::{EndedSession, LiveSession, Someone, ThisSession};
use unclobber_model::{Standing, Transition};

use crate::changes::*;
use crate::world::World;
use crate::{lines, other_lines};

fn note() -> World {
    World::with("a.md", lines(40))
}

/// Each excuses a loss whose extent cannot be told.
fn excuses(name: &'static str) -> [World; 4] {
    let world = || World::with(name, "x");
    let output = World::with("target/a", "x");
    [world().allowing(name), world().confirmed(), world().owned_by(ThisSession(CREATED)), output]
}

#[test]
fn a_session_may_shrink_its_own_file_but_not_leave_a_placeholder_in_it() {
    let own = note().owned_by(ThisSession(CREATED));
    own.verdict(Replace, "").assert_passes();
    own.verdict(Replace, "<!-- ... rest unchanged -->\n").assert_denied(Placeholder);
}

#[test]
fn in_someone_elses_file_only_what_the_session_added_may_go() {
    let committed = note().changed_from(lines(20)).owned_by(ThisSession(CHANGED));
    let uncommitted = World { as_found: Some(lines(20)), ..note() };
    for world in [committed, uncommitted] {
        world.verdict(Replace, lines(20)).assert_passes();
        world.verdict(Replace, lines(19)).assert_denied(Shrink);
    }
    let unread = World { as_found: Some(lines(20)), ..note().having_seen("") };
    unread.verdict(Replace, lines(19) + &other_lines(2)).assert_denied(Unseen);
}

#[test]
fn a_confirmed_loss_build_output_and_what_git_checks_out_pass() {
    note().confirmed().verdict(Replace, "").assert_passes();
    World::with("target/a.md", lines(40)).verdict(Replace, "").assert_passes();
    note().after([by_git(write("a.md", Unknown, ""))]).assert_passes();
    note().before([by_git(write("a.md", Replace, ""))]).assert_denied(Shrink);
}

#[test]
fn a_saved_file_may_be_emptied_by_a_script_but_not_by_a_write() {
    note().after([saved(write("a.md", Unknown, ""))]).assert_passes();
    note().before([saved(write("a.md", Replace, ""))]).assert_denied(Shrink);
}

#[test]
fn a_conflict_may_be_resolved_into_anything_but_nothing() {
    let world = World { standing: Some(Standing::Conflicted), ..note() };
    world.verdict(Unknown, lines(1)).assert_passes();
    world.verdict(Unknown, "").assert_denied(Shrink);
}

#[test]
fn in_temp_only_shrink_applies_and_only_to_files_that_no_agent_wrote() {
    for (owner, rules) in [
        (Someone, &[Shrink][..]),
        (EndedSession(CHANGED), &[Shrink]),
        (EndedSession(CREATED), &[]),
        (LiveSession(CREATED), &[]),
    ] {
        let world = World::with("/tmp/a.md", lines(40)).having_seen("").owned_by(owner);
        assert_eq!(world.rules(Replace, lines(1)), rules, "{owner:?}");
    }
}

#[test]
fn before_a_call_every_objection_is_raised_and_after_it_the_first() {
    let world = note().having_seen("");
    assert_eq!(world.rules(Replace, lines(1)), [Unseen, Shrink]);
    assert_eq!(world.rules(Unknown, lines(1)), [Shrink]);
}

#[test]
fn the_start_of_a_file_that_is_written_in_parts_may_be_short() {
    note().read().verdict(Restart, lines(1)).assert_passes();
    note().having_seen("").verdict(Restart, lines(1)).assert_denied(Unseen);
}

#[test]
fn a_file_may_be_split_if_nine_tenths_of_what_it_loses_are_in_others() {
    let split = |moved| [write("a.md", Replace, "x"), write("b.md", Replace, lines(moved))];
    note().before(split(36)).assert_passes();
    note().before(split(35)).assert_denied(Shrink);
    World { moved_earlier: lines(36), ..note() }.verdict(Replace, "x").assert_passes();
}

#[test]
fn a_notebook_is_judged_by_its_cells_sources() {
    let notebook =
        |source, output| json!({ "cells": [{ "source": source, "outputs": output }] }).to_string();
    let world = World::with("a.ipynb", notebook(json!(["a\n", "b\n"]), lines(99)));
    world.verdict(Replace, notebook(json!("a\nb\n"), lines(0))).assert_passes();
    world.verdict(Replace, notebook(json!("a\n"), lines(200))).assert_denied(Shrink);
}

#[test]
fn a_file_that_cannot_be_read_is_not_overwritten_unless_it_is_excused() {
    let unreadable = |world| World { is_unreadable: true, ..world };
    unreadable(note()).verdict(Replace, lines(99)).assert_says("cannot be read to see what");
    for world in excuses("a.md") {
        unreadable(world).verdict(Replace, "y").assert_passes();
    }
}

#[test]
fn where_contents_cannot_be_had_a_halved_size_is_a_loss() {
    let resized = |name, size| Transition {
        before: of_size(100),
        after: of_size(size),
        ..write(name, Unknown, "")
    };
    let verdict = note().after([resized("a.md", 49)]);
    assert!(
        verdict.assert_says("it went from 100 bytes to 49.").only().problem.starts_with("(shrink)")
    );
    note().after([resized("a.md", 50)]).assert_passes();
    note().after([saved(resized("a.md", 0))]).assert_passes();
    note().owned_by(ThisSession(CHANGED)).after([resized("a.md", 0)]).assert_denied(Shrink);
    for world in excuses("a.md") {
        world.after([resized(world.name, 0)]).assert_passes();
    }
}

#[test]
fn a_very_large_text_that_is_halved_is_judged_by_its_size_unless_it_is_a_record() {
    let large = "x".repeat((10 << 20) + 2);
    World::with("a.txt", &large)
        .verdict(Replace, "x")
        .assert_says("goes from 10485762 bytes to 1.");
    World::with("a.txt", &large).verdict(Replace, &large[..6 << 20]).assert_denied(Shrink);
    assert_eq!(World::with("memory/2026-01-31.md", &large).rules(Edit, "x"), [AppendOnly]);
}

#[test]
fn results_that_programs_write_anew_earn_at_most_a_receipt() {
    let (halved, replaced) = (lines(5), other_lines(40));
    let ended = EndedSession(CREATED);
    for (name, standing, owner, after, rules) in [
        ("a.md", Standing::Ignored, ended, &halved, &[][..]),
        (".env", Standing::Ignored, ended, &halved, &[Shrink]),
        ("a.xml", Standing::Ignored, Someone, &replaced, &[Receipt]),
        ("a.xml", Standing::Ignored, Someone, &halved, &[Shrink]),
        ("a.md", Standing::Ignored, Someone, &replaced, &[Discard]),
        ("a.csv", Standing::Untracked, ended, &halved, &[Receipt]),
        ("a.csv", Standing::Untracked, ended, &String::new(), &[Shrink]),
        ("a.csv", Standing::Untracked, Someone, &halved, &[Shrink]),
        ("a.md", Standing::Untracked, ended, &halved, &[Shrink]),
        ("a.md", Standing::Committed, Someone, &halved, &[Shrink]),
    ] {
        let world = World { standing: Some(standing), owner, ..World::with(name, lines(40)) };
        assert_eq!(world.rules(Unknown, after), rules, "{name} {standing:?} {owner:?}");
    }
    let world = World::with("a.xml", lines(40)).committed();
    let verdict = world.verdict(Unknown, halved);
    assert_eq!(
        verdict.assert_is(Warn, Receipt).only().problem,
        "/home/me/project/a.xml was written anew."
    );
}
