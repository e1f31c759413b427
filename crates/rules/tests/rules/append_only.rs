use unclobber_config::Origin;
use unclobber_config::Rule::AppendOnly;
use unclobber_model::Manner::{Edit, Filter, Replace, Unknown};
use unclobber_model::Owner::ThisSession;
use unclobber_model::{FileKind, Transition, Version};

use crate::changes::*;
use crate::world::{World, path};
use crate::{lines, other_lines};

const RECORD: &str = "memory/2026-01-31.md";

/// The session's own, so that no other rule has a say.
fn record(content: &str) -> World {
    World::with(RECORD, content).owned_by(ThisSession(CREATED))
}

#[test]
fn lines_may_be_added_anywhere() {
    for (before, after) in [("a\n", "a\nb\n"), ("a", "a and b"), ("a\n\nc\n", "z\na\nb\n  c\n")] {
        record(before).verdict(Replace, after).assert_passes();
    }
}

#[test]
fn the_first_line_that_changes_goes_or_moves_is_named() {
    let world = record(&lines(40));
    let changed = lines(40).replace("fact30", "lie30");
    world.verdict(Edit, &changed).assert_denied(AppendOnly).assert_says("line 30 changes or goes");
    world.verdict(Unknown, &changed).assert_says("line 30 changed or went");
    record("a\nb\n").verdict(Edit, "b\na\n").assert_says("line 2").assert_says("unclobber append");
}

#[test]
fn only_the_user_lifts_it() {
    record("a\n").confirmed().verdict(Edit, "b\n").assert_denied(AppendOnly);
    record("a\n").allowing(RECORD).verdict(Edit, "b\n").assert_passes();
    World::with("/tmp/memory/2026-01-31.md", "a\n").verdict(Edit, "b\n").assert_passes();
}

#[test]
fn the_finding_says_which_file_made_it_a_record() {
    let world = World::with("log.txt", "a\n").configured("paths.append_only = ['*.txt']");
    let verdict = world.verdict(Edit, "b\n");
    assert_eq!(
        verdict.assert_says("*.txt").only().origin,
        Origin::User(world.env.user_config_file())
    );
}

#[test]
fn unknown_content_may_not_replace_a_record_that_has_lines() {
    record("a\n").before([write_blindly(RECORD, Replace)]).assert_says("this writes over it");
    let unsized_and_empty = Transition {
        before: Some(Version::at(path(RECORD), FileKind::File)),
        ..write_blindly(RECORD, Replace)
    };
    record("").before([unsized_and_empty]).assert_passes();
    record("a\n").before([write_blindly(RECORD, Filter)]).assert_passes();
    World::with("a.md", "a\n").before([write_blindly("a.md", Replace)]).assert_passes();
}

#[test]
fn a_record_may_be_renamed_but_not_deleted_or_trashed() {
    let world = record("a\n").committed();
    world.before([rename(RECORD, "memory/old.md")]).assert_passes();
    world.before([rename(RECORD, ".trash/a.md")]).assert_says("this deletes it");
    world.before([saved(delete(RECORD))]).assert_denied(AppendOnly);
    World { is_stashed: true, ..world }.after([delete(RECORD)]).assert_says("this deleted it");
}

#[test]
fn uncommitted_lines_may_go_only_into_a_stash() {
    let world = || record(&(lines(2) + &other_lines(1))).changed_from(lines(2));
    world().before([revert(RECORD)]).assert_says("its uncommitted lines go");
    world().before([saved(revert(RECORD))]).assert_passes();
    world().after([by_git(write(RECORD, Unknown, lines(2)))]).assert_says("lines went");
    world().after([saved(delete(RECORD))]).assert_denied(AppendOnly);
    let stashed = World { is_stashed: true, ..world() };
    stashed.after([by_git(write(RECORD, Unknown, lines(2)))]).assert_passes();
    stashed.after([by_git(delete(RECORD))]).assert_passes();
    stashed.before([delete(RECORD)]).assert_denied(AppendOnly);
}
