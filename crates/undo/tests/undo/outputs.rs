//! Build output, of which the journal has only the top folder.

use std::time::{Duration, SystemTime};

use unclobber_undo::OnConflict::Stop;

use crate::project::Project;

fn built(setup: &str, script: &str) -> Project {
    let mut project = Project::new(setup, &[script]);
    project.change("out").is_output = true;
    project.calls[0].files.retain(|file| file.is_output);
    project
}

#[test]
fn only_what_a_person_put_near_its_top_since_stays() {
    let project = built("", "mkdir -p out/a/b; echo x > out/built");
    for name in ["mine", "a/mine", "a/b/cache", ".cache"] {
        let file = std::fs::File::create(project.root.join("out").join(name)).unwrap();
        file.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    }
    let why = "was put into that folder later";
    assert_eq!(project.undo(Stop), format!("out/a/mine: {why}\nout/mine: {why}\n"));
    assert_eq!(project.sh("find out | sort"), "out\nout/a\nout/a/mine\nout/mine\n");
}

#[test]
fn output_that_was_there_before_or_is_too_large_is_named_and_left() {
    let changed = built("mkdir out", "chmod 700 out");
    assert!(changed.undo(Stop).ends_with("install or build again\n"));
    let large = built("", "mkdir out");
    std::fs::File::create(large.root.join("out/a")).unwrap().set_len((1 << 30) + 1).unwrap();
    assert!(large.undo(Stop).ends_with("delete it yourself\n"));
    assert_eq!(changed.sh("ls") + &large.sh("ls out"), "out\na\n");
}

#[test]
fn output_that_may_be_someone_elses_goes_only_by_name() {
    let mut project = built("", "mkdir out");
    project.change("out").doubtful = true;
    assert!(project.plan(Stop).is_empty());
    project.named = vec![project.root.join("out")];
    assert_eq!((project.undo(Stop), project.sh("ls")), Default::default());
}
