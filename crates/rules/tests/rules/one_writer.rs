use unclobber_config::Rule::OneWriter;
use unclobber_model::Manner::{Git, NewWorktree, Replace, Unknown};
use unclobber_model::Transition;

use crate::changes::{named, write};
use crate::world::{PROJECT, World, path};

fn held() -> World {
    World { is_held_by_another: true, ..World::new() }.configured("boundary.one_writer = true")
}

#[test]
fn writes_in_a_held_checkout_are_one_denial_with_the_command_for_a_worktree() {
    let writes = || [write("a", Replace, "x"), write("b", Replace, "x")];
    held()
        .before(writes())
        .assert_denied(OneWriter)
        .assert_says("session 1234")
        .assert_says("`git -C /home/me/project worktree add /home/me/project-2`");
    held().configured("").before(writes()).assert_passes();
    World { is_held_by_another: false, ..held() }.before(writes()).assert_passes();
}

#[test]
fn git_writes_unless_it_makes_the_worktree() {
    let git = Transition::new(PROJECT.into(), Git);
    held().before([git.clone()]).assert_denied(OneWriter);
    held().before([git, Transition::new(path("/home/me/project-2"), NewWorktree)]).assert_passes();
}

#[test]
fn a_script_is_noticed_unless_it_left_only_ignored_files() {
    held().after([write("a", Unknown, "x")]).assert_denied(OneWriter);
    held().ignored().after([write("a", Unknown, "x")]).assert_passes();
    held().after([named(write("a", Unknown, "x"))]).assert_passes();
}
