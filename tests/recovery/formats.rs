//! State that an earlier version wrote must go on opening. A new format gets a new folder of
//! samples, and the old ones are never edited.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use unclobber_base::Env;
use unclobber_journal::Store;
use unclobber_journal::audit::Kind;
use unclobber_testkit::{Sandbox, repository_root};

use crate::support::tree;

/// A sandbox whose state is the sample, with the sample's paths moved into it.
fn with_sample(version: &str) -> (Sandbox, Store) {
    let (sandbox, samples) = (Sandbox::new(), repository_root().join("tests/recovery/samples"));
    let sample = samples.join(version);
    for path in tree(&sample).into_keys().filter(|path| path.is_file()) {
        let text = fs::read_to_string(&path).unwrap();
        sandbox.write(
            sandbox.state_dir().join(path.strip_prefix(&sample).unwrap()),
            text.replace("/home/user/project", sandbox.project.to_str().unwrap()),
        );
    }
    let store = Store::new(&Env::under(&sandbox.home));
    (sandbox, store)
}

#[test]
fn a_record_of_format_1_restores_from_its_copies() {
    let (sandbox, _) = with_sample("v1");
    sandbox.unclobber(&["restore", "5b24ac5038"]).assert_success();
    assert_eq!(sandbox.read("drafts/idea.md"), "An idea\r\nworth keeping");
    assert_eq!(tree(&sandbox.project)[&sandbox.path("drafts/idea.md")].0, "100640");
    assert_eq!(fs::read_link(sandbox.path("drafts/latest")).unwrap(), Path::new("idea.md"));
}

#[test]
fn a_record_of_format_1_is_the_last_loss_and_can_be_shown_and_undone() {
    let (sandbox, _) = with_sample("v1");
    sandbox.unclobber(&["restore", "last", "--dry-run"]).assert_success().assert_says("+An idea");
    sandbox.unclobber(&["history", "drafts"]).assert_success().assert_says("idea.md");
    sandbox.unclobber(&["diff", "5b24ac5038"]).assert_success().assert_says("--- a/drafts/idea.md");
    sandbox.unclobber(&["undo", "5b24ac5038"]).assert_success();
    assert_eq!(sandbox.read("drafts/idea.md"), "An idea\r\nworth keeping");
    sandbox.unclobber(&["redo"]).assert_success();
    assert!(!sandbox.path("drafts").exists());
}

#[test]
fn a_record_of_format_1_names_a_commit_and_a_path_that_is_not_utf8() {
    let (_sandbox, store) = with_sample("v1");
    let files = store.find_operation("2b4ce919f4").unwrap().unwrap().files;
    let commit = files[0].before.clone().unwrap().commit.unwrap();
    assert_eq!((&commit.id[..8], &*commit.path), ("d6e9c427", Path::new("README.md")));
    assert_eq!(files[1].path.as_os_str(), OsStr::from_bytes(b"/home/user/project/caf\xE9"));
}

#[test]
fn the_log_of_format_1_opens() {
    let (sandbox, store) = with_sample("v1");
    let mut entries = Vec::new();
    assert_eq!(store.read_log(|entry| entries.push(entry)).unwrap(), 0);
    let kinds: Vec<_> = entries.iter().map(|entry| (entry.decision, &*entry.rule)).collect();
    assert_eq!(kinds, [(Kind::Notice, "loss"), (Kind::Allow, "allow")]);
    assert_eq!(entries[0].paths, [sandbox.path("drafts/idea.md").to_str().unwrap()]);
}

#[test]
fn the_grants_of_format_1_still_hold() {
    let (sandbox, store) = with_sample("v1");
    let grants = store.grants().unwrap();
    let [grant] = &grants[..] else { panic!("{grants:#?}") };
    assert_eq!(
        (&*grant.project, &*grant.covers, grant.until),
        (&*sandbox.project, Path::new("/home/user/shared"), None)
    );
}

#[test]
fn operations_of_format_2_are_listed_and_undone() {
    let (sandbox, store) = with_sample("v2");
    sandbox.write("notes/plan.md", "one\ntwo\n");
    sandbox
        .unclobber(&["timeline"])
        .assert_says("Tidy the plan")
        .assert_says("R plan.md → notes/plan.md");
    sandbox.unclobber(&["undo", "."]).assert_success();
    assert_eq!(sandbox.read("plan.md"), "one\n");

    let all = store.timeline(&sandbox.project, jiff::Timestamp::MIN).unwrap().operations;
    let moved = all.iter().flat_map(|operation| &operation.refs).map(|moved| &*moved.name);
    assert_eq!(Vec::from_iter(moved), ["HEAD", "refs/heads/tidy", "refs/stash", "index"]);
}
