use unclobber_journal::history::After;
use unclobber_undo::OnConflict::{Force, Skip, Stop};

use crate::project::Project;

#[test]
fn each_conflict_has_its_reason_and_both_ways_past_it() {
    for (script, later, why) in [
        ("echo agent > a", "echo mine > a", "a: has changed since, in the same lines"),
        (
            "echo agent > a",
            "printf '\\0' > a",
            "a: has changed since, and cannot be merged: it is not text",
        ),
        ("echo agent > a", "rm a", "a: has been deleted or moved since"),
        ("echo agent > a", "rm a; ln -s x a", "a: has been replaced since"),
        ("rm a", "echo mine > a", "a: was deleted, and has been made anew since"),
        ("echo agent > b", "echo mine >> b", "b: was created, and has changed since"),
        ("rm d/f", "rmdir d; echo mine > d", "d: was a folder, and is a file now"),
        ("rm d/f", "rmdir d; ln -s . d", "d: was a folder, and is a link now"),
        ("rm a; mkdir a", "echo mine > a/mine", "a: is a folder now, with files in it"),
    ] {
        let mut project = Project::new("echo old > a; mkdir d; echo old > d/f", &[]);
        let before = project.tree();
        project.call(&format!("{script}; echo agent > other"));
        project.sh(later);
        assert_eq!(project.conflicts(), format!("{why}\n"));
        let mut rest = project.tree();
        rest.remove(&project.root.join("other"));
        assert_eq!((project.undo(Skip), project.tree()), (format!("{why}\n"), rest));
        project.undo(Force);
        assert_eq!(project.tree(), before, "{why}");
    }
}

#[test]
fn a_later_mode_stays_with_the_old_content_and_later_content_with_the_old_mode() {
    for (script, later, expected) in [
        ("echo new > a", "chmod 700 a", "-rwx------\nold\n"),
        ("chmod 700 a", "echo mine > a", "-rw-r--r--\nmine\n"),
        ("chmod 700 a", "chmod 600 a", "-rw-------\nold\n"),
    ] {
        let project = Project::new("echo old > a", &[script]);
        project.sh(later);
        project.undo(Stop);
        assert_eq!(project.sh("ls -l a | cut -c-10; cat a"), expected);
    }
}

#[test]
fn several_calls_are_taken_out_of_a_file_that_was_edited_since() {
    let project = Project::new("seq 9 > a", &["seq 0 9 > a", "seq 0 10 > a"]);
    project.sh("seq 0 10 | tr 5 x > a");
    project.undo(Stop);
    assert_eq!(project.sh("cat a"), project.sh("seq 9 | tr 5 x"));
}

#[test]
fn a_moved_file_takes_later_edits_back_and_a_copy_of_it_does_not() {
    let project = Project::new("echo old > a", &["cp a c; mv a b"]);
    project.sh("echo mine >> b");
    project.undo(Stop);
    assert_eq!(project.sh("ls; cat a"), "a\nold\nmine\n");

    let project = Project::new("echo old > a", &["cp a c; mv a b"]);
    project.sh("echo mine | tee -a b c");
    assert_eq!(project.conflicts(), "c: was created, and has changed since\n");
}

#[test]
fn files_that_were_moved_back_by_hand_stay_as_they_are() {
    let project = Project::new("echo a > a; echo b > b", &["mv a c; mv b a"]);
    project.sh("mv a b; mv c a");
    assert!(project.plan(Stop).is_empty());
}

#[test]
fn a_link_that_took_a_moved_files_place_is_not_carried_back() {
    let project = Project::new("echo old > a", &["mv a b"]);
    project.sh("rm b; ln -s x b");
    assert_eq!(project.conflicts(), "b: was created, and has changed since\n");
}

#[test]
fn a_file_stays_where_it_was_moved_if_its_old_place_is_taken() {
    let project = Project::new("echo old > a", &["mv a b"]);
    project.sh("echo mine > a");
    project.undo(Skip);
    assert_eq!(project.sh("cat a b"), "mine\nold\n");
}

#[test]
fn a_new_folder_stays_for_what_was_put_into_it() {
    let project = Project::new("", &["mkdir -p d/e; echo x > d/e/a"]);
    project.sh("echo mine > d/mine");
    assert_eq!((project.undo(Stop), project.sh("find d")), ("".into(), "d\nd/mine\n".into()));
}

#[test]
fn a_doubtful_file_goes_back_only_by_name() {
    let mut project = Project::new("", &["mkdir d; echo x > d/a; echo x > b"]);
    for name in ["d", "d/a"] {
        project.change(name).doubtful = true;
    }
    assert!(project.undo(Stop).starts_with("d/a: may have been changed by someone else"));
    assert_eq!(project.sh("ls . d"), ".:\nd\n\nd:\na\n");
    project.named = vec![project.root.join("d")];
    assert_eq!((project.undo(Stop), project.sh("ls")), Default::default());
}

#[test]
fn a_result_that_the_journal_lacks_is_taken_from_a_file_that_is_untouched() {
    let blurred = || {
        let mut project = Project::new("echo old > a", &["echo new > a"]);
        project.change("a").after = After::Unknown;
        project
    };
    let project = blurred();
    project.undo(Stop);
    assert_eq!(project.sh("cat a"), "old\n");

    let mut project = blurred();
    project.calls[0].time = jiff::Timestamp::UNIX_EPOCH;
    assert!(project.conflicts().starts_with("a: has changed since, and cannot be merged"));
}

#[test]
fn a_result_of_which_only_the_digest_is_known_is_merged_from_its_copy() {
    let mut project = Project::new("seq 9 > a", &["seq 10 > a"]);
    let change = project.change("a");
    change.after = After::Content(change.after.digest().unwrap());
    project.sh("seq 0 10 > a");
    project.undo(Stop);
    assert_eq!(project.sh("cat a"), project.sh("seq 0 9"));
}
