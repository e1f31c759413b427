//! `restore` brings back whole versions, and merges nothing.

use jiff::{SignedDuration, Timestamp};
use unclobber_journal::history::{After, Operation, PathChange};
use unclobber_undo::Plan;

use crate::project::Project;

fn restore<'p>(project: &'p Project, source: &Operation) -> Plan<'p> {
    Plan::restore(source, &project.store, &project.archive).expect("a plan")
}

#[test]
fn only_what_was_lost_returns() {
    let mut project = Project::new("echo old | tee a b", &["echo new | tee a b c"]);
    project.change("a").lost = true;
    project.apply(&restore(&project, &project.calls[0]));
    assert_eq!(project.sh("cat a b c"), "old\nnew\nnew\n");
}

#[test]
fn a_later_change_is_a_conflict_unless_the_old_content_is_back() {
    for (later, why) in [
        ("echo mine >> a", "a: has changed since\n"),
        ("rm a; ln -s b a", "a: has become a link since\n"),
        ("echo old > a; chmod 600 a", ""),
    ] {
        let project = Project::new("echo old > a", &["echo new > a"]);
        project.sh(later);
        assert_eq!(project.said(&restore(&project, &project.calls[0]).conflicts), why);
    }
}

#[test]
fn where_the_result_is_not_known_any_later_write_is_a_conflict() {
    let mut project = Project::new("echo old > a", &["echo new > a"]);
    project.change("a").after = After::Unknown;
    assert!(restore(&project, &project.calls[0]).conflicts.is_empty());
    project.calls[0].time = Timestamp::UNIX_EPOCH;
    assert!(!restore(&project, &project.calls[0]).conflicts.is_empty());
}

#[test]
fn a_chosen_version_is_put_back_over_anything() {
    let project = Project::new("echo old > a", &["echo new > a"]);
    project.sh("echo mine > a");
    let (source, file) = (&project.calls[0], &project.calls[0].files[0]);
    let versions = file.before.iter().map(|old| (&*file.path, old));
    project.apply(&Plan::put_back(versions, source, &project.archive).unwrap());
    assert_eq!(project.sh("cat a"), "old\n");
}

#[test]
fn a_confirmed_file_returns_over_what_the_next_call_left_and_no_later_work() {
    let mut project = Project::new("echo first > a", &["echo old > a"]);
    let (path, old) = (project.root.join("a"), project.change("a").after.version().cloned());
    let confirm = |seconds| Operation {
        time: project.calls[0].time + SignedDuration::from_secs(seconds),
        ..Operation::of_command(
            "confirm",
            vec![PathChange::lost(&path, old.clone(), After::Unknown)],
        )
    };
    let (confirmation, again) = (confirm(100), confirm(200));
    project.call("echo new > a");
    project.calls[1].time += SignedDuration::from_secs(300);
    for operation in project.calls.iter().chain([&confirmation, &again]) {
        project.store.record(operation).unwrap();
    }
    assert!(restore(&project, &confirmation).conflicts.is_empty());
    project.sh("echo mine > a");
    assert_eq!(project.said(&restore(&project, &confirmation).conflicts), "a: has changed since\n");
}

#[test]
fn a_git_folder_that_is_listed_file_by_file_is_never_wound_back() {
    let setup =
        "mkdir -p .git/objects; echo old | tee a .git/HEAD .git/objects/gone .git/objects/there";
    let damage = "rm .git/objects/gone; echo new | tee a .git/HEAD .git/objects/there";
    let mut project = Project::new(setup, &[damage]);
    project.calls[0].files.iter_mut().for_each(|file| file.lost = true);
    project.apply(&restore(&project, &project.calls[0]));
    assert_eq!(project.sh("cat a .git/objects/* .git/HEAD"), "old\nold\nnew\nnew\n");

    let mut project = Project::new(setup, &["rm -r a .git"]);
    project.change("a").lost = true;
    project.apply(&restore(&project, &project.calls[0]));
    assert_eq!(project.sh("cat a .git/objects/* .git/HEAD"), "old\n".repeat(4));
}
