//! Undoing without a copy of the old content.

use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_engine::keeping::Archive;
use unclobber_journal::Store;
use unclobber_undo::OnConflict::Stop;
use unclobber_undo::{Source, Wanted};

use crate::project::Project;

/// The call's copies are all in a store that is no longer used.
fn without_copies(setup: &str, script: &str) -> Project {
    let mut project = Project::new(setup, &[script]);
    let env = Env::under(&project.root.with_file_name("other"));
    project.archive = Archive::open(&Store::new(&env), &Config::defaults(&env));
    project
}

#[test]
fn the_file_is_named_and_the_others_return() {
    let mut project = Project::new("echo a > a; echo b > b", &["rm a b"]);
    project.forget_old("a");
    assert!(project.undo(Stop).starts_with("a: "));
    assert_eq!(project.sh("ls"), "b\n");
}

#[test]
fn a_moved_file_is_renamed_back_and_needs_no_copy() {
    let project = without_copies("mkdir d; echo old > d/a", "mv d/a b; rmdir d");
    let plan = project.plan(Stop);
    let wanted = &plan.steps[&project.root.join("d/a")].wanted;
    assert!(matches!(wanted, Wanted::Content(_, Source::Moved(_))));
    let undo = project.apply(&plan);
    assert!(project.archive.content(undo.files[0].before.as_ref().unwrap()).is_err());
    assert_eq!(project.sh("ls; cat d/a"), "d\nold\n");
}

#[test]
fn content_that_cannot_be_renamed_into_place_is_copied_from_where_it_lies() {
    for (setup, script) in [
        ("echo a > a; echo b > b", "mv a t; mv b a; mv t b"),
        ("echo a > a", "mv a b; chmod 700 b"),
        ("echo a | tee a c", "mv a b; rm c"),
        ("echo a > a", "mv a b; echo x > a"),
        ("echo a > a", "mv a b; mkdir a"),
        ("mkdir d; echo a > d/a", "mv d/a b; rmdir d; echo x > d"),
    ] {
        let project = without_copies(setup, script);
        assert_eq!(project.undo(Stop), "", "{script}");
        let state = "ls -lR | cut -c-10; grep -r . | sort";
        assert_eq!(project.sh(state), Project::new(setup, &[]).sh(state), "{script}");
    }
}
