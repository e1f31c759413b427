use unclobber_config::Rule::Discard;
use unclobber_model::Manner::{Append, Replace};

use crate::changes::{delete, write};
use crate::world::World;

const HISTORY: &str = "takes the repository's history";

#[test]
fn what_holds_history_settings_or_hooks_may_not_be_deleted() {
    for (file, deleted, words) in [
        (".git/objects/ab/cd", ".git/objects/ab/cd", HISTORY),
        (".git/objects/pack/a.pack", ".git/objects/pack", HISTORY),
        (".git/objects/info/packs", ".git/objects", HISTORY),
        (".git/refs/remotes/origin/main", ".git/refs", HISTORY),
        (".git/refs/heads/main", ".git/refs/heads/main", HISTORY),
        (".git/logs/HEAD", ".git/logs", HISTORY),
        (".git/lfs/objects/a", ".git/lfs", HISTORY),
        (".git/HEAD", ".git/HEAD", HISTORY),
        (".git/config", ".git/config", "the repository's settings"),
        (".git/hooks/pre-commit", ".git/hooks", "the repository's hooks"),
        ("lib/.git/packed-refs", "lib/.git/packed-refs", HISTORY),
    ] {
        World::with(file, "x").before([delete(deleted)]).assert_denied(Discard).assert_says(words);
    }
}

#[test]
fn what_mends_a_stuck_repository_may_be_deleted() {
    for name in [
        ".git/index",
        ".git/MERGE_HEAD",
        ".git/refs/heads/main.lock",
        ".git/refs/remotes/origin/main",
        ".git/objects/pack/tmp_pack_1",
        ".git/lfs/tmp/a",
    ] {
        World::with(name, "x").before([delete(name)]).assert_passes();
    }
    World::with(".git/objects/ab/cd", "").before([delete(".git/objects/ab")]).assert_passes();
}

#[test]
fn one_hook_is_a_file_like_any_other() {
    let world = World::with(".git/hooks/pre-commit", "x");
    assert!(world.before([delete(world.name)]).only().is_confirmable);
    world.read().before([delete(".git/hooks/pre-commit")]).assert_passes();
}

#[test]
fn a_ref_or_a_setting_may_be_written_by_hand_and_an_object_may_not() {
    for name in [".git/HEAD", ".git/refs/heads/main", ".git/config"] {
        World::with(name, "old").verdict(Replace, "new").assert_passes();
    }
    let world = World::with(".git/packed-refs", "old");
    world.verdict(Replace, "new").assert_denied(Discard).assert_says("Overwriting");
    world.verdict(Append, "older").assert_passes();
    world.before([write(".git/objects/ab/new", Replace, "x")]).assert_passes();
}

#[test]
fn a_worktrees_entry_stays_while_the_worktree_does() {
    let entry = || World::with(".git/worktrees/w/gitdir", "/tmp/w/.git\n");
    let live = entry().and("/tmp/w/.git", "gitdir: …");
    live.before([delete(".git/worktrees")]).assert_says("a worktree's link to git");
    live.before([delete(".git/worktrees"), delete("/tmp/w")]).assert_passes();
    entry().before([delete(".git/worktrees")]).assert_passes();
}

#[test]
fn a_submodules_history_stays_while_it_is_checked_out() {
    let removed = || World::with(".git/modules/part/HEAD", "ref");
    let live = removed().and("part/.git", "gitdir: …").and(".git/modules/part/index", "x");
    live.before([delete(".git/modules/part")]).assert_says("a submodule's history");
    live.before([delete(".git/modules/part/index")]).assert_passes();
    removed().before([delete(".git/modules/part")]).assert_passes();
    removed().before([delete(".git/modules")]).assert_denied(Discard);
}

#[test]
fn a_throwaway_repository_is_not_defended_but_the_project_always_is() {
    let own = |name| World { owns_repositories: true, ..World::with(name, "x") };
    own("lib/.git/HEAD").before([delete("lib/.git/HEAD")]).assert_passes();
    own(".git/HEAD").before([delete(".git/HEAD")]).assert_denied(Discard);
    World::with("/tmp/a/.git/HEAD", "x").before([delete("/tmp/a/.git/HEAD")]).assert_passes();
    let nested = World::with("lib/.git/HEAD", "x");
    nested.before([delete("lib"), delete("lib/.git/HEAD")]).assert_passes();
}
