use unclobber_config::Level::Warn;
use unclobber_config::Rule::{Discard, Receipt};
use unclobber_model::Manner::{Replace, Unknown};
use unclobber_model::Owner::{EndedSession, ThisSession};
use unclobber_model::{Transition, Work};

use crate::changes::*;
use crate::lines;
use crate::world::{World, path};

const EARLIER: Work = Work { is_earlier: true, ..CREATED };

fn earlier(name: &'static str, content: impl AsRef<[u8]>) -> World {
    World::with(name, content).owned_by(ThisSession(EARLIER))
}

#[test]
fn discarding_the_work_of_an_earlier_prompt_or_an_ended_session_earns_one() {
    let verdict = earlier("a", "x").after([delete("a")]);
    verdict.assert_is(Warn, Receipt).assert_says("discarded earlier, uncommitted work in");
    assert_eq!(
        (verdict.only().cause, &verdict.only().paths[..]),
        (Some(Discard), &[path("a")][..])
    );
    let ended = World::with("a", "x").owned_by(EndedSession(CREATED));
    ended.after([passed(delete("a"))]).assert_is(Warn, Receipt);
    ended.after([delete("a")]).assert_denied(Discard);
}

#[test]
fn second_thoughts_and_what_is_not_lost_earn_none() {
    for world in [
        earlier("a", "x").owned_by(ThisSession(CREATED)),
        earlier("a", "x").committed(),
        earlier("a", "x").confirmed(),
        earlier("a", "x").configured("levels.receipt = 'off'"),
        World { is_stashed: true, ..earlier("a", "x") },
        earlier("/tmp/a", "x"),
        earlier("target/a", "x"),
    ] {
        world.after([delete(world.name)]).assert_passes();
    }
    earlier("a", "x").after([saved(delete("a"))]).assert_passes();
    earlier("a", "x").after([delete("a"), write("b", Unknown, "x")]).assert_passes();
}

#[test]
fn earlier_work_is_gutted_when_half_of_twenty_lines_go() {
    for (before, after, is_gutted) in [(20, 9, true), (20, 10, false), (19, 1, false)] {
        let rules = earlier("a.md", lines(before)).rules(Unknown, lines(after));
        assert_eq!(rules == [Receipt], is_gutted, "{before} to {after}");
    }
    let world = || earlier("a.md", lines(40));
    world()
        .after([write("a.md", Unknown, lines(1)), write("b.md", Unknown, lines(40))])
        .assert_passes();
    world().confirmed().verdict(Unknown, lines(1)).assert_passes();
    let changed = ThisSession(Work { is_earlier: true, ..CHANGED });
    world().owned_by(changed).changed_from(lines(1)).verdict(Unknown, lines(2)).assert_passes();
}

#[test]
fn earlier_work_that_cannot_be_read_is_gutted_when_it_is_halved() {
    for (size, is_gutted) in [(49, true), (50, false), (150, false)] {
        let file =
            Transition { before: of_size(100), after: of_size(size), ..write("a", Unknown, "") };
        assert_eq!(earlier("a", "").after([file]).rules() == [Receipt], is_gutted, "{size}");
    }
}

#[test]
fn a_formatter_guts_nothing_and_neither_does_a_script_that_writes_an_ignored_file() {
    let padded = lines(40).replace('\n', &format!("{}\n", " ".repeat(80)));
    earlier("a.md", padded).verdict(Unknown, lines(40).replace('\n', " ")).assert_passes();
    let ignored = earlier("a.md", lines(40)).ignored();
    ignored.verdict(Unknown, lines(1)).assert_passes();
    ignored.after([write("a.md", Replace, lines(1))]).assert_is(Warn, Receipt);
}

#[test]
fn changing_someones_binary_file_earns_one() {
    let world = || World::with("a.db", "\0old");
    world().verdict(Unknown, "\0new").assert_says("which git does not have");
    world().confirmed().verdict(Unknown, "\0new").assert_passes();
    world().owned_by(ThisSession(CREATED)).verdict(Unknown, "\0new").assert_passes();
    world().after([by_git(write("a.db", Unknown, "\0new"))]).assert_passes();
}

#[test]
fn a_file_over_a_mebibyte_that_cannot_be_read_is_taken_for_binary() {
    let large = |size| Transition {
        before: of_size(size),
        after: of_size(size),
        ..write("a", Unknown, "")
    };
    World::new().after([large((1 << 20) + 1)]).assert_is(Warn, Receipt);
    World::new().after([large(1 << 20)]).assert_passes();
    World::new().after([passed(large(2 << 20))]).assert_passes();
}

#[test]
fn commits_left_on_no_branch_earn_one() {
    let verdict = World { abandoned_commits: 2, ..World::new() }.after([]);
    verdict.assert_says("This left 2 commits on no branch.");
    assert!(verdict.only().paths.is_empty());
}
