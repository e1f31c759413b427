use std::os::unix::fs::MetadataExt;

use unclobber_undo::OnConflict::Stop;
use unclobber_undo::{Error, Plan, Source, Wanted};

use crate::project::Project;

const FILES: &str = "seq 9 > a; seq 20 > b; : > empty; ln -s a link; mkdir -p d/e; seq 5 > d/e/f";

#[test]
fn every_kind_of_change_goes_back_and_forth() {
    for script in [
        "echo x >> a; rm b empty; echo new > new",
        "mv a c; mv b a",
        "mv a t; mv b a; mv t b",
        "chmod 600 a; chmod 750 d",
        "chmod 2750 d/e; echo x > d/e/g",
        "rm link; ln -s b link; rm a; ln -s b a",
        "rm link; printf a > link",
        "rm -r d; echo x > d; rm a; mkdir a; echo x > a/x",
        "mv d g; ln -s g d",
        "mkdir -p new/deep/er",
        "mv a A; mv link LINK",
        "echo x > d/e/f; chmod 555 d/e",
    ] {
        let mut project = Project::new(FILES, &[]);
        let before = project.tree();
        project.call(script);
        let after = project.tree();
        assert!(!project.plan(Stop).is_empty(), "{script}");
        let undo = project.apply(&project.plan(Stop));
        assert_eq!(project.tree(), before, "{script}");
        assert!(project.plan(Stop).is_empty(), "{script}");
        project.redo(undo);
        assert_eq!(project.tree(), after, "{script}");
        project.sh("chmod -R u+w .");
    }
}

#[test]
fn a_deleted_folder_returns_with_its_mode_and_one_that_is_there_keeps_its_own() {
    let project =
        Project::new("mkdir -p d/e; echo x > d/e/f; chmod 570 d/e", &["chmod 700 d/e; rm -r d/e"]);
    project.sh("chmod 711 d");
    project.undo(Stop);
    assert_eq!(project.sh("ls -ld d d/e | cut -c-10; chmod 700 d/e"), "drwx--x--x\ndr-xrwx---\n");
}

#[test]
fn a_folder_that_someone_removed_is_made_again_for_a_file_that_returns() {
    let project = Project::new("mkdir d; echo x > d/a", &["rm d/a"]);
    project.sh("rmdir d");
    let undo = project.apply(&project.plan(Stop));
    assert_eq!(project.sh("cat d/a"), "x\n");
    project.redo(undo);
    assert_eq!(project.sh("ls"), "");
}

#[test]
fn a_mode_goes_back_without_the_file_being_written() {
    let project = Project::new("echo x > a", &["chmod 755 a"]);
    let inode = || project.root.join("a").metadata().unwrap().ino();
    let before = inode();
    project.undo(Stop);
    assert_eq!(inode(), before);
}

#[test]
fn what_is_replaced_is_saved_first() {
    let project = Project::new("seq 9 > a", &["echo agent >> a"]);
    project.sh("(echo mine; cat a) > t; mv t a");
    let undo = project.apply(&project.plan(Stop));
    let saved = undo.files[0].versions().map(|it| project.archive.content(it).unwrap());
    let [replaced, merged] = &Vec::from_iter(saved)[..] else { panic!() };
    assert!(replaced.starts_with(b"mine\n") && replaced.ends_with(b"agent\n"));
    assert_eq!(merged, project.sh("echo mine; seq 9").as_bytes());
}

#[test]
fn a_file_that_changes_while_the_undo_runs_is_not_overwritten() {
    for (script, meanwhile) in [
        ("echo x >> a", "echo mine > a"),
        ("rm a", "echo mine > a"),
        ("echo x > b", "echo mine > b"),
    ] {
        let project = Project::new("seq 9 > a", &[script]);
        let plan = project.plan(Stop);
        plan.prepare("undo").unwrap();
        project.sh(meanwhile);
        assert!(matches!(plan.apply(&project.store, "id", || {}), Err(Error::Busy(_))), "{script}");
        assert_eq!(project.sh("grep -h mine *"), "mine\n");
    }
}

#[test]
fn a_file_that_is_only_touched_meanwhile_is_no_obstacle() {
    let project = Project::new("echo old > a", &["echo new > a"]);
    let plan = project.plan(Stop);
    project.sh("cp a t; mv t a");
    project.apply(&plan);
    assert_eq!(project.sh("cat a"), "old\n");
}

#[test]
fn what_cannot_be_saved_stops_the_undo_before_it_writes() {
    let project = Project::new("echo old > a", &["echo new > a"]);
    project.sh("rm a; mkfifo a");
    let plan = project.plan(unclobber_undo::OnConflict::Force);
    assert!(matches!(plan.prepare("undo"), Err(Error::NotAFile(_))));
}

#[test]
fn an_interrupted_undo_is_finished_around_what_changed_since() {
    let project =
        Project::new("for f in a b c; do echo old > $f; done", &["echo new | tee a b c d"]);
    let undo = project.plan(Stop).prepare("undo").unwrap();
    project.sh(&format!(
        "echo old > a; echo mine > b; : > .unclobber-{}-half; : > .unclobber-other",
        undo.id
    ));
    Plan::clean_up_after(&undo).unwrap();
    let plan = Plan::finish(&undo, &project.archive).unwrap();
    project.apply(&plan);
    assert_eq!(project.said(&plan.left), "b: has changed since\n");
    assert_eq!(project.sh("LC_ALL=C ls -A; cat *"), ".unclobber-other\na\nb\nc\nold\nmine\nold\n");
}

#[test]
fn a_file_too_large_to_hold_in_memory_returns() {
    let project = Project::new("head -c 17000000 /dev/zero > a", &["echo > a"]);
    let undo = project.apply(&project.plan(Stop));
    assert_eq!(project.sh("wc -c < a").trim(), "17000000");
    assert_eq!(undo.files[0].after.version(), project.calls[0].files[0].before.as_ref());
}

#[test]
fn a_redo_takes_later_edits_along_with_a_file_that_it_moves() {
    let project = Project::new("echo old > a", &["mv a b"]);
    let undo = project.apply(&project.plan(Stop));
    project.sh("echo mine >> a");
    project.redo(undo);
    assert_eq!(project.sh("ls; cat b"), "b\nold\nmine\n");
}

#[test]
fn each_step_says_where_its_content_comes_from() {
    let project = Project::new("seq 9 | tee a b c", &["seq 10 | tee a b; chmod 600 c"]);
    project.sh("seq 0 10 > b");
    let sources = project.plan(Stop).steps.into_values().map(|step| match step.wanted {
        Wanted::Content(_, source) => source,
        _ => panic!("no file"),
    });
    assert_eq!(Vec::from_iter(sources), [Source::Saved, Source::Merged, Source::InPlace]);
}
