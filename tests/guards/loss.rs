//! `loss` and `mismatch`: what a call really did in home.

use serde_json::json;
use unclobber_testkit::{Sandbox, lines};

use crate::hidden;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", ".env\ndata/\nout/\n");
    sandbox.commit("clean.txt", lines(30));
    sandbox.commit("dirty.txt", lines(12).replace("entry", "base"));
    sandbox.commit("run.sh", "#!/bin/sh\nif true; then\n  echo hi\nfi\n");
    sandbox.commit("memory/2027-01-01.md", lines(3));
    sandbox.commit("Cargo.lock", lines(40));
    sandbox.write("loose.txt", lines(20).replace("entry", "loose"));
    sandbox.write("small.md", lines(4));
    sandbox.sh("echo typed by a person >> dirty.txt; echo A=1 > .env; mkdir data out; echo rows > data/a.csv; echo x > out/a.js");
    sandbox
}

#[test]
fn each_kind_of_loss_is_noticed_with_its_way_back() {
    for (script, rule, file) in [
        (": > clean.txt", "shrink", "clean.txt"),
        ("sed -i.tmp 10q clean.txt; exit 1", "shrink", "clean.txt"),
        (": > clean.txt; git commit -qm x clean.txt", "shrink", "clean.txt"),
        ("rm loose.txt", "discard", "loose.txt"),
        ("seq 1000 > loose.txt", "discard", "loose.txt"),
        ("git checkout -q -- .", "discard", "dirty.txt"),
        ("git add dirty.txt; git reset -q --hard", "discard", "dirty.txt"),
        ("git reset -q --hard HEAD~1", "discard", "dirty.txt"),
        ("rm .env", "discard", ".env"),
        ("echo B=$RANDOM$RANDOM$RANDOM > .env", "discard", ".env"),
        ("echo x > small.md", "shrink", "small.md"),
        ("rm -r data", "discard", "data/a.csv"),
        ("perl -pi -e 's/\\n/\\r\\n/' clean.txt", "encoding", "clean.txt"),
        ("perl -pi -e s/fact2/fixed/ memory/*", "append-only", "memory/2027-01-01.md"),
    ] {
        let sandbox = project();
        let before = sandbox.read(file);
        let notice = sandbox.session("s").run(&hidden(&sandbox, script));
        assert!(!notice.is_silent(), "{script}");
        notice.assert_notice("loss").assert_says(&format!("({rule})")).assert_says(file);
        sandbox.sh(&notice.advice("unclobber restore"));
        assert_eq!(sandbox.read(file), before, "{script}");
    }
}

#[test]
fn ordinary_work_by_script_passes() {
    for script in [
        "touch * .env",
        "rm clean.txt; rm -r out",
        "mkdir d; mv loose.txt dirty.txt clean.txt d/",
        "git stash -qu",
        "git commit -qam x; git switch -qc side HEAD~5",
        "perl -pi -e s/holds/keeps/ *.txt; git commit -qam x",
        "perl -pi -e 's/\\n/ /' clean.txt loose.txt",
        "tail -n 25 clean.txt > part.txt; sed -i.tmp 5q clean.txt",
        "sed -i.tmp 5q Cargo.lock",
        "echo more >> memory/2027-01-01.md",
        "seq 1000 > clean.txt",
    ] {
        let sandbox = project();
        let outcome = sandbox.session("s").run(&hidden(&sandbox, script));
        assert!(outcome.is_silent(), "{script}: {outcome:#?}");
    }
}

#[test]
fn what_a_person_did_between_calls_is_not_a_loss_but_is_copied() {
    let sandbox = project();
    let session = sandbox.session("s");
    sandbox.sh("rm loose.txt; : > clean.txt; echo just typed > fresh.txt");
    let notice = session.run(&hidden(&sandbox, "rm fresh.txt"));
    assert!(!notice.assert_notice("loss").reason().contains("loose.txt"));
    sandbox.sh(&notice.advice("unclobber restore"));
    assert_eq!(sandbox.sh("cat fresh.txt clean.txt"), "just typed\n");
}

#[test]
fn a_subagents_look_does_not_hide_what_its_parents_call_does() {
    let sandbox = project();
    let session = sandbox.session("s");
    let overlapping = || {
        sandbox.sh("rm loose.txt");
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": "make" }, "tool_use_id": "inner" });
        session
            .subagent("sub")
            .send(&[unclobber_testkit::DRIFT], "PreToolUse", call)
            .assert_silent();
        Ok(String::new())
    };
    session
        .call("Bash", json!({ "command": "make" }), overlapping)
        .assert_notice("loss")
        .assert_says("loose.txt");
}

#[test]
fn another_sessions_write_in_the_same_home_is_not_our_loss() {
    let sandbox = project();
    let (ours, theirs) = (sandbox.session("ours"), sandbox.session("theirs"));
    theirs.write("draft.md", &lines(30)).assert_silent();
    let meanwhile = || {
        theirs.write("draft.md", "x\n").assert_silent();
        Ok(String::new())
    };
    ours.call("Bash", json!({ "command": "make" }), meanwhile).assert_silent();
}

#[test]
fn a_write_that_leaves_something_else_is_a_mismatch_but_a_formatter_is_not() {
    let sandbox = project();
    let session = sandbox.session("s");
    let edit = |lands: String| {
        sandbox.write("clean.txt", lines(30));
        let input = json!({ "file_path": sandbox.path("clean.txt"), "old_string": "fact30", "new_string": "changed" });
        session.call("Edit", input, || {
            Ok(format!("The file {}", sandbox.write("clean.txt", lands).display()))
        })
    };
    let meant = lines(30).replace("fact30", "changed");
    edit(meant.replace(" holds", ",\n  holds")).assert_silent();
    edit(lines(29)).assert_notice("mismatch");
    edit(meant.replace('\n', "\r\n")).assert_notice("mismatch");
    edit(String::new()).assert_notice("mismatch").assert_says("unclobber restore");
}

#[test]
fn a_shell_script_that_stops_parsing_is_noticed_once() {
    let sandbox = project();
    let session = sandbox.session("s");
    session.edit("run.sh", "echo hi", "echo there").assert_silent();
    let notice = session.edit("run.sh", "fi\n", "echo secret\n");
    assert!(!notice.assert_notice("mismatch").assert_says("bash -n").stdout.contains("secret"));
    session.edit("run.sh", "echo there", "echo again").assert_silent();
}

#[test]
fn deleting_the_repository_itself_is_noticed() {
    let sandbox = project();
    sandbox
        .session("s")
        .run(&hidden(&sandbox, "rm -rf .git"))
        .assert_notice("loss")
        .assert_says("with its history");
}
