use unclobber_config::Rule::Discard;
use unclobber_model::{FileKind, Transition, Version};

use crate::changes::{by_git, delete, rename};
use crate::world::{PROJECT, World};

fn world() -> World {
    World::with(".git/HEAD", "ref")
        .confirmed()
        .configured("levels.discard = 'off'\nlevels.outside = 'off'\nlevels.self = 'off'")
}

#[test]
fn neither_a_confirmation_nor_a_level_lets_the_project_or_home_go() {
    for (name, words) in [
        (PROJECT, "takes the whole project with it. Check the path"),
        ("/home/me", "takes the user's home folder"),
        ("/", "takes the user's home folder"),
        (".git", "takes the project's history with it. Leave `.git` out."),
    ] {
        let verdict = world().before([delete(name)]);
        verdict.assert_denied(Discard).assert_says("Removing").assert_says(words);
        assert!(!verdict.only().is_confirmable);
        world().allowing(name).before([delete(name)]).assert_passes();
    }
}

#[test]
fn a_move_is_a_deletion_only_into_temp() {
    world().before([rename(PROJECT, "/tmp/old")]).assert_denied(Discard);
    world().before([rename(PROJECT, "/home/me/old")]).assert_passes();
}

#[test]
fn a_link_to_the_project_is_not_the_project() {
    let before = Some(Version::at(PROJECT, FileKind::Link));
    world().before([Transition { before, ..delete(PROJECT) }]).assert_passes();
}

#[test]
fn only_what_a_call_itself_is_about_to_delete_counts() {
    world().before([by_git(delete(".git"))]).assert_passes();
    world().after([delete(".git")]).assert_passes();
}

#[test]
fn an_allowed_folder_stands_for_its_files_only_inside_git() {
    let world = || world().and(".git/objects/ab/cd", "blob");
    world().allowing(".git/objects").before([delete(".git/objects/ab")]).assert_passes();
    world().allowing(PROJECT).before([delete(".git/objects/ab")]).assert_denied(Discard);
}
