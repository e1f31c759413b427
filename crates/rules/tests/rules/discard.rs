use unclobber_config::Rule::{Discard, Shrink};
use unclobber_model::Manner::{Displace, Replace, Unknown};
use unclobber_model::Owner::{EndedSession, LiveSession, Someone, ThisSession};
use unclobber_model::{Call, Stake, Standing, Survivor, Transition, Work};
use unclobber_predict::Prediction;

use crate::changes::*;
use crate::world::{World, path};
use crate::{lines, other_lines};

const MB: u64 = 1 << 20;

fn draft() -> World {
    World::with("draft.md", lines(8))
}

#[test]
fn the_reason_counts_what_is_lost_and_offers_a_way_to_save_it() {
    let world = World::with("b", "12345").and("a", "123");
    let verdict = world.before([delete("b"), delete("a")]);
    verdict
        .assert_denied(Discard)
        .assert_says("destroys content that this session did not make and that is nowhere else")
        .assert_says("(2 files, 8 bytes): /home/me/project/a, /home/me/project/b.")
        .assert_says("git stash -u");
    assert!(verdict.only().is_confirmable);
    world.before([revert("a")]).assert_says("destroys uncommitted changes");
    world.after([delete("a")]).assert_says("(discard) This destroyed content");
}

#[test]
fn a_stash_is_not_advised_for_what_it_would_leave_out() {
    for world in [draft().ignored(), World::with("/home/me/vault/a.md", "x")] {
        world.before([delete(world.name)]).assert_says("Leave those files out, or move them aside");
    }
}

#[test]
fn what_is_elsewhere_or_was_given_up_may_go() {
    for world in [
        draft().committed(),
        draft().confirmed(),
        draft().allowing("draft.md"),
        World { is_stashed: true, ..draft() },
        World { standing: Some(Standing::Conflicted), ..draft() },
        World::with("draft.md", ""),
        draft().configured("paths.scratch = ['*.md']"),
        World::with("/tmp/draft.md", "x"),
        World::with("/home/me/.cache/draft.md", "x"),
    ] {
        world.before([by_git(delete(world.name))]).assert_passes();
    }
    let copied = Some(Survivor::CopiedTo(path("copy")));
    draft().before([Transition { survivor: copied, ..delete("draft.md") }]).assert_passes();
    draft().before([saved(delete("draft.md"))]).assert_passes();
    draft().before([rename("draft.md", "final.md")]).assert_passes();
    World::with("target/app", "x").after([delete("target/app")]).assert_passes();
}

#[test]
fn the_index_holds_a_file_unless_a_git_command_is_about_to_run() {
    let world = World { is_staged: true, ..draft() };
    world.before([delete("draft.md")]).assert_passes();
    world.before([revert("draft.md")]).assert_denied(Discard);
    world.after([by_git(delete("draft.md"))]).assert_passes();
}

#[test]
fn whose_work_it_is_decides_what_rm_and_git_may_take() {
    let presumed = Work { is_presumed: true, ..CREATED };
    for (owner, may_name, may_sweep) in [
        (ThisSession(CREATED), true, true),
        (ThisSession(CHANGED), true, true),
        (ThisSession(presumed), true, false),
        (EndedSession(CREATED), true, false),
        (EndedSession(CHANGED), false, false),
        (LiveSession(CREATED), false, false),
        (Someone, false, false),
    ] {
        let passes = |file| draft().owned_by(owner).before([file]).0.is_empty();
        let found = (passes(delete("draft.md")), passes(by_git(delete("draft.md"))));
        assert_eq!(found, (may_name, may_sweep), "{owner:?}");
    }
}

#[test]
fn one_named_file_that_was_read_may_go() {
    let world = World::with("other.md", lines(3)).and("draft.md", lines(8)).read();
    world.before([delete("draft.md")]).assert_passes();
    for harmless in
        [delete("missing"), rename("other.md", "x"), write("other.md", Replace, lines(4))]
    {
        world.before([delete("draft.md"), harmless]).assert_passes();
    }
    world.before([delete("draft.md"), delete("other.md")]).assert_denied(Discard);
    world.before([by_git(delete("draft.md"))]).assert_denied(Discard);
    world.after([delete("draft.md")]).assert_denied(Discard);
    draft().having_seen(&lines(7)).before([delete("draft.md")]).assert_denied(Discard);
    World::with("a.bin", "\0").read().before([delete("a.bin")]).assert_denied(Discard);
}

#[test]
fn a_live_sessions_work_may_not_even_be_stashed() {
    let world = draft().owned_by(LiveSession(CREATED)).and("b.md", "b");
    let verdict = world.before([saved(revert("draft.md")), saved(revert("b.md"))]);
    verdict.assert_denied(Discard).assert_says("another session that is at work here");
    assert_eq!(verdict.only().paths, [path("draft.md"), path("b.md")]);
    world.after([saved(delete("draft.md"))]).assert_passes();
    let copied = Some(Survivor::CopiedTo(path("copy")));
    world.before([Transition { survivor: copied, ..delete("draft.md") }]).assert_passes();
}

#[test]
fn a_deleted_file_has_moved_if_over_three_quarters_of_its_lines_are_in_a_lasting_file() {
    for (to, moved, is_lost) in [
        ("final.md", 7, false),
        ("final.md", 6, true),
        ("/tmp/final.md", 8, true),
        ("target/final.md", 8, true),
    ] {
        let verdict = draft().after([delete("draft.md"), write(to, Unknown, lines(moved))]);
        assert_eq!(verdict.rules() == [Discard], is_lost, "{moved} lines to {to}");
    }
    let world = draft().and("twin.md", lines(9));
    world.after([delete("draft.md"), write("twin.md", Unknown, lines(8))]).assert_denied(Discard);
}

#[test]
fn unpushed_commits_stashes_and_uncounted_files_are_named_as_such() {
    let at_stake = |stake| [Transition { stake, ..delete("lib") }];
    let history = || at_stake(Stake::History(path("lib")));
    let world = World::new();
    world.before(history()).assert_says("unpushed commits of").assert_says("Push those commits");
    World { owns_repositories: true, ..World::new() }.before(history()).assert_passes();
    world
        .before(at_stake(Stake::Stash("stash@{0}".into())))
        .assert_says("stash@{0}")
        .assert_says("Leave the stash");
    world
        .before(at_stake(Stake::Uncounted))
        .assert_says("more files than can be counted")
        .assert_says("unclobber allow");
}

#[test]
fn what_is_too_large_to_copy_is_left_to_the_user() {
    let world = World::new().configured("[copies]\nmax_file_mb = 4\nmax_total_mb = 12");
    let large = |name, size| Transition { before: of_size(size), ..delete(name) };
    for (sizes, to_allow) in [
        ([4 * MB, 2 * MB], None),
        ([4 * MB + 1, 1], Some("/home/me/project/data/a`")),
        ([4 * MB, 2 * MB + 1], Some("/home/me/project/data`")),
    ] {
        let verdict = world.before([large("data/a", sizes[0]), large("data/b", sizes[1])]);
        assert_eq!(verdict.only().is_confirmable, to_allow.is_none(), "{sizes:?}");
        verdict.assert_says(to_allow.unwrap_or("save them first"));
    }
}

#[test]
fn a_rewrite_of_a_file_that_is_too_large_to_copy_needs_the_user_too() {
    let world = |name| World::with(name, lines(20_000)).configured("copies.max_total_mb = 1");
    let verdict = world("a.md").verdict(Replace, lines(9));
    verdict.assert_denied(Shrink).assert_says("It is too large to keep a copy of");
    assert!(!verdict.only().is_confirmable);
    world("a.md").allowing("a.md").verdict(Replace, lines(9)).assert_passes();
    let record =
        world("memory/2026-01-01.md").verdict(Replace, lines(20_001).replacen('e', "E", 1));
    assert!(!record.only().advice.contains("too large"));
}

#[test]
fn a_file_may_be_copied_over_only_if_it_is_saved_or_its_lines_stay() {
    draft().verdict(Displace, other_lines(20)).assert_says("other content takes its place");
    draft().verdict(Displace, lines(9)).assert_passes();
    draft().read().verdict(Displace, other_lines(20)).assert_passes();
    draft().committed().verdict(Displace, other_lines(20)).assert_passes();
    World::with("a.bin", "\0a").before([saved(write("a.bin", Displace, "\0b"))]).assert_passes();
}

#[test]
fn a_command_that_cannot_be_read_is_denied() {
    let unread = Prediction { is_unread: true, ..Prediction::default() };
    let verdict = World::new().asked(&Call::default(), &unread);
    assert!(verdict.assert_denied(Discard).only().paths.is_empty());
    World::new().asked(&Call::default(), &Prediction::opaque()).assert_passes();
}
