//! `confirm --apply` carries out a denied write.

use unclobber_testkit::{Sandbox, lines, opaque};

#[test]
fn the_advised_command_makes_the_very_change_and_can_be_undone() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.md", lines(900).replace('\n', "\r\n"));
    let session = sandbox.session("s");
    session.read("notes.md");
    let shorter = lines(400).replace("holds", "keeps").replace('\n', "\r\n");
    let apply =
        session.write("notes.md", &shorter).assert_denied("shrink").advice("unclobber confirm");
    assert!(apply.contains("--apply"), "{apply}");

    session.run(&apply).assert_success().assert_says("confirms a loss in");
    assert_eq!(sandbox.read("notes.md"), shorter);
    // The agent wrote those lines, so it has seen them.
    session.write("notes.md", &shorter.replace("keeps", "stores")).assert_silent();
    session.write("notes.md", &shorter).assert_silent();
    let confirmed = sandbox.log().into_iter().find(|entry| entry["decision"] == "confirm").unwrap();
    sandbox.unclobber(&["restore", confirmed["id"].as_str().unwrap()]).assert_success();
    assert_eq!(sandbox.read("notes.md"), lines(900).replace('\n', "\r\n"));
}

#[test]
fn a_denied_edit_is_carried_out_too() {
    let sandbox = Sandbox::new();
    sandbox.commit("notes.md", lines(30));
    let session = sandbox.session("s");
    session
        .run(&session.edit("notes.md", &lines(25), "").advice("unclobber confirm"))
        .assert_success();
    assert_eq!(sandbox.read("notes.md"), lines(30)[lines(25).len()..]);
}

#[test]
fn nothing_is_written_over_a_file_that_has_changed_since() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.md", lines(30));
    let session = sandbox.session("s");
    session.read("notes.md");
    let apply = session.write("notes.md", &lines(3)).advice("unclobber confirm");
    sandbox.sh("echo typed since >> notes.md");
    assert!(sandbox.sh(&format!("! {apply} 2>&1")).contains("has changed since"));
    assert!(sandbox.read("notes.md").ends_with("typed since\n"));
}

#[test]
fn it_lifts_neither_a_record_nor_the_boundary_even_inside_a_script() {
    let sandbox = Sandbox::new();
    sandbox.commit("memory/2027-01-01.md", lines(3));
    let session = sandbox.session("s");
    for (path, rule) in [("memory/2027-01-01.md", "append-only"), ("../elsewhere.md", "outside")] {
        session.write(path, "x\n").assert_denied(rule);
        let denial = sandbox.log().into_iter().rfind(|entry| entry["rule"] == rule).unwrap();
        let apply =
            format!("unclobber confirm {} --apply --reason x", denial["id"].as_str().unwrap());
        session.bash(&apply).assert_denied(rule);
        session.run(&opaque(&sandbox, &apply)).assert_silent();
    }
    assert_eq!(sandbox.read("memory/2027-01-01.md"), lines(3));
    assert!(!sandbox.path("../elsewhere.md").exists());
}

#[test]
fn a_long_write_outside_need_not_be_sent_again_once_it_is_allowed() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    let session = sandbox.session("s");
    let denied = session.write("../other/docs/new.md", &lines(900));
    session.run_approved(&denied.advice("unclobber allow")).assert_success();
    session.run(&denied.advice("unclobber confirm")).assert_success();
    assert_eq!(sandbox.read("../other/docs/new.md"), lines(900));
}

#[test]
fn only_the_id_of_a_denied_write_can_be_applied() {
    let sandbox = Sandbox::new();
    sandbox.write("draft.md", lines(3));
    sandbox.session("s").bash("rm draft.md").assert_denied("discard");
    for target in ["draft.md", "0123456789", sandbox.log()[0]["id"].as_str().unwrap()] {
        let outcome = sandbox.unclobber(&["confirm", target, "--apply", "--reason", "x"]);
        assert_eq!(outcome.assert_says("is not the id of a write").code, 1);
    }
}
