use unclobber_config::Level::{Ask, Deny, Warn};
use unclobber_config::Rule::{Locked, Zone};
use unclobber_model::Manner::{Fill, Git, Replace, Touch, Undo, Unknown};
use unclobber_model::Transition;

use crate::changes::{delete, named, write};
use crate::world::{World, path};

const ZONES: &str = "[paths]
    read_only = ['raw/', 'docs/b.pdf', '/tmp/**']
    ask = ['docs/a.md', 'wiki/']
    locked = ['limits.json', 'shared/', '~/board.md']";

fn world() -> World {
    World::new().configured(ZONES)
}

#[test]
fn each_list_has_its_answer_and_the_pattern_is_named() {
    for (name, level, rule, words) in [
        ("raw/a", Deny, Zone, "is read-only (raw/ in paths.read_only"),
        ("wiki/a", Ask, Zone, "needs the user's approval (wiki/ in paths.ask"),
        ("limits.json", Deny, Locked, "`unclobber lock /home/me/project/limits.json -- COMMAND`"),
    ] {
        world().before([write(name, Replace, "x")]).assert_is(level, rule).assert_says(words);
        world().after([write(name, Unknown, "x")]).assert_is(level, rule);
        world().after([named(write(name, Unknown, "x"))]).assert_passes();
    }
    world().before([write("src/a", Replace, "x")]).assert_passes();
}

#[test]
fn a_lower_level_holds_for_both_kinds_of_zone() {
    let world = World::new().configured(&format!("levels.zone = 'warn'\n{ZONES}"));
    for name in ["raw/a", "wiki/a"] {
        world.before([write(name, Replace, "x")]).assert_is(Warn, Zone);
    }
}

#[test]
fn a_lock_opens_what_it_holds_even_outside_the_project_but_no_zone() {
    let inside = |lock, name| [Transition { locks: vec![path(lock)], ..write(name, Replace, "x") }];
    world().before(inside("shared", "shared/a")).assert_passes();
    world().before(inside("/home/me/board.md", "/home/me/board.md")).assert_passes();
    world().before(inside("shared", "limits.json")).assert_denied(Locked);
    world().before(inside("raw", "raw/a")).assert_denied(Zone);
}

#[test]
fn a_folder_that_goes_gets_the_strictest_answer_of_its_files() {
    let world = world().and("docs/a.md", "").and("docs/b.pdf", "").and("raw/a", "");
    world.before([delete("docs")]).assert_denied(Zone).assert_says("b.pdf");
    world.before([delete("raw")]).assert_says("project/raw");
    world.before([Transition::new(path("docs"), Touch)]).assert_passes();
    world.before([Transition::new(path("wiki"), Fill)]).assert_is(Ask, Zone);
    world.before([write("wiki", Replace, "a file")]).assert_passes();
}

#[test]
fn git_an_undo_and_temp_are_exempt() {
    for (name, manner) in [("raw/a", Git), ("raw/a", Undo), ("/tmp/a", Replace)] {
        world().before([write(name, manner, "x")]).assert_passes();
    }
}

#[test]
fn an_ignored_file_that_turns_up_needs_no_approval() {
    let world = world().ignored();
    world.after([write("wiki/cache", Unknown, "x")]).assert_passes();
    world.after([write("raw/cache", Unknown, "x")]).assert_denied(Zone);
    world.and("wiki/cache", "").before([delete("wiki/cache")]).assert_is(Ask, Zone);
}

#[test]
fn many_files_of_one_zone_are_three_findings() {
    let names = ["raw/a", "raw/a", "wiki/a", "raw/b", "raw/c", "raw/d", "raw/e"];
    let verdict = world().before(names.map(|name| write(name, Replace, "x")));
    assert_eq!(Vec::from_iter(verdict.0.iter().map(|it| it.paths.len())), [1, 1, 1, 3]);
}

#[test]
fn a_jobs_step_writes_only_what_it_names() {
    let world = World { step_writes: Some(vec![path("wiki")]), ..World::new() };
    world.before([write("a", Replace, "x")]).assert_denied(Zone).assert_says("this job's step");
    for (name, manner) in [("wiki/a", Replace), ("a", Touch), ("/tmp/a", Replace)] {
        world.before([write(name, manner, "x")]).assert_passes();
    }
    world.after([write("a", Unknown, "x")]).assert_passes();
}
