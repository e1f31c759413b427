use unclobber_config::Level::{Ask, Deny};
use unclobber_config::Rule::{Allow, SelfProtection};
use unclobber_model::Call;
use unclobber_model::Manner::{Edit, Git, Replace, Touch, Unknown};
use unclobber_predict::{Prediction, Request};

use crate::changes::{delete, named, write, write_blindly};
use crate::verdict::Verdict;
use crate::world::{SETTINGS, World, path};

fn requesting(request: Request) -> Verdict {
    let prediction = Prediction { requests: vec![request], ..Prediction::default() };
    World::new().asked(&Call::default(), &prediction)
}

#[test]
fn a_change_to_the_guards_files_is_one_question_wherever_they_lie() {
    for (name, what) in [
        (".unclobber.toml", "configuration"),
        ("/home/me/.config/unclobber/config.toml", "configuration"),
        ("/home/me/.local/state/unclobber/log", "state"),
        ("/home/me/.config/unclobber/other", "configuration"),
        ("dotfiles/config.toml", "configuration"),
        ("bin/guard-repo-drift", "binaries"),
    ] {
        let world = World::new();
        let verdict = world.before([write(name, Replace, "x")]);
        verdict.assert_is(Ask, SelfProtection).assert_says(&format!("changes the guards' {what}"));
        world.after([write(name, Unknown, "x")]).assert_says("changed the guards'");
        world.after([named(write(name, Unknown, "x"))]).assert_passes();
    }
}

#[test]
fn namesakes_elsewhere_are_ordinary_files() {
    for name in ["config.toml", "target/unclobber", "/tmp/.unclobber.toml", "bin"] {
        World::new().before([write(name, Replace, "x")]).assert_passes();
    }
    World::new().before([write(".unclobber.toml", Git, "x")]).assert_passes();
}

#[test]
fn they_are_found_inside_a_project_that_holds_the_home_or_the_state_folder() {
    let at_home = World { project: "/home/me".into(), ..World::new() };
    let other = write("/home/me/.config/unclobber/other", Replace, "x");
    at_home.before([other]).assert_is(Ask, SelfProtection);
    let mut world = World::new();
    world.env.state_dir = path("state");
    world.before([write("state/log", Replace, "x")]).assert_is(Ask, SelfProtection);
}

#[test]
fn removing_a_folder_asks_only_if_one_of_them_is_in_it() {
    let world = World::with("bin/guard-repo-drift", "x").and("src/a", "");
    world
        .before([delete("bin")])
        .assert_says("guard-repo-drift: this removes the guards' binaries");
    world.before([delete("src")]).assert_passes();
    world.before([delete("dotfiles")]).assert_passes();
    world.after([delete("bin")]).assert_passes();
}

#[test]
fn a_hosts_settings_may_change_unless_they_protect_less() {
    let world = World::with(SETTINGS, "guard\n").committed();
    world.verdict(Edit, "guard\ntheme\n").assert_passes();
    world.verdict(Edit, "theme\n").assert_is(Ask, SelfProtection).assert_says("registration");
    world.verdict(Edit, "guard\nnoHooks\n").assert_says("this sets noHooks");
    world.after([named(write(SETTINGS, Unknown, "theme\n"))]).assert_is(Ask, SelfProtection);
    world.before([delete(SETTINGS)]).assert_is(Ask, SelfProtection);
    world.before([delete(".host")]).assert_says(SETTINGS);
}

#[test]
fn a_rewrite_that_cannot_be_checked_asks_only_where_the_guards_are_registered() {
    let world = World::with(SETTINGS, "guard\n");
    world.before([write_blindly(SETTINGS, Replace)]).assert_says("cannot be checked");
    world.before([write_blindly(SETTINGS, Touch)]).assert_passes();
    world.after([write_blindly(SETTINGS, Unknown)]).assert_passes();
    World::with(SETTINGS, "").before([write_blindly(SETTINGS, Replace)]).assert_passes();
}

#[test]
fn allow_is_a_question_of_its_own_that_says_what_it_opens() {
    let allow =
        |name, always, alone| requesting(Request::Allow { path: path(name), always, alone });
    allow("a", false, true).assert_is(Ask, Allow).assert_says("for 12 hours. Only the user");
    allow("/opt/a", true, true).assert_says("for good. That opens its whole repository");
    allow("a", false, false).assert_is(Deny, Allow).assert_says("as a call of its own");
}

#[test]
fn forgetting_and_uninstalling_are_asked_and_restoring_is_not() {
    requesting(Request::Forget).assert_is(Ask, SelfProtection).assert_says("for good");
    requesting(Request::Uninstall).assert_is(Ask, SelfProtection).assert_says("removes the guards");
    requesting(Request::Undo(Default::default())).assert_passes();
}
