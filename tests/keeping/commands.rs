//! `status`, `forget`, and secrets in what is logged.

use serde_json::json;
use unclobber_testkit::{Sandbox, lines, opaque};

use crate::support::{age_state, noise, state_holds, status, stored_bytes, take_offer};

#[test]
fn status_says_what_is_covered_and_why_the_rest_is_not_and_copies_nothing() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[copies]\nmax_file_mb = 1\nmax_total_mb = 50\n");
    sandbox.write("note.md", "NOTE\n");
    sandbox.write("large.bin", noise(1, 2 << 20));
    assert_eq!(status(&sandbox)["folders"][0]["copied"], 0);
    assert!(!state_holds(&sandbox, "NOTE"));

    sandbox.session("s");
    let found = status(&sandbox);
    let gap = json!({ "reason": "too-large", "text": "larger than copies.max_file_mb", "count": 1, "paths": [sandbox.path("large.bin")] });
    let project = json!({
        "path": sandbox.project, "role": "project", "committed": 1, "copied": 1, "copied_bytes": 5,
        "repository_kept": true, "git_failure": null, "uncovered": [gap],
    });
    assert_eq!(found["folders"][0], project);
    assert_eq!(found["store"]["limit_bytes"], 50 << 20);
    assert_eq!(found["sessions"], json!([{ "id": "s", "project": sandbox.project }]));
    sandbox
        .unclobber(&["status"])
        .assert_says("1 file copied")
        .assert_says("large.bin")
        .assert_says("of 50.0 MB");
}

#[test]
fn doctor_does_not_say_protected_where_work_cannot_be_kept() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[copies]\nmax_total_mb = 2\n");
    let verdict = || {
        let findings = sandbox.unclobber(&["doctor", "--json"]).json()["findings"].clone();
        findings.as_array().unwrap().iter().find(|it| it["check"] == "copies").unwrap()["status"]
            .clone()
    };
    assert_eq!(verdict(), "ok");
    sandbox.write("large.bin", noise(1, 3 << 20));
    assert_eq!(verdict(), "fail");
}

#[test]
fn forget_purges_every_version_of_a_path_and_no_other() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", ".env\n");
    sandbox.write("note.md", lines(30));
    let session = sandbox.session("s");
    // No call replaces these, so the journal does not know them.
    for round in 0..2 {
        sandbox.write(".env", format!("KEY=hunter2-{round}\n"));
        session.run(&opaque(&sandbox, "true")).assert_silent();
    }
    let notice = session.run(&opaque(&sandbox, "shred -u .env; rm note.md"));
    sandbox
        .unclobber(&["forget", ".env", "--dry-run"])
        .assert_says("Would forget 2 stored versions");
    assert!(state_holds(&sandbox, "hunter2"));
    sandbox.unclobber(&["forget", ".env"]).assert_success().assert_says("Forgot 2 stored versions");
    assert!(!state_holds(&sandbox, "hunter2"));
    let advice = notice.advice("unclobber restore");
    sandbox.unclobber(&advice.split(' ').skip(1).collect::<Vec<_>>()).assert_says(".env: no copy");
    assert_eq!(sandbox.read("note.md"), lines(30));
}

#[test]
fn forget_by_age_frees_space_and_spares_what_a_live_session_needs() {
    let sandbox = Sandbox::new();
    sandbox.write("gone.bin", noise(1, 2 << 20));
    sandbox.write("here.md", lines(30));
    let session = sandbox.session("s");
    session.run(&opaque(&sandbox, "rm gone.bin"));
    age_state(&sandbox, 2 * 60 * 60);
    sandbox.unclobber(&["forget", "--older-than", "3h"]).assert_says("Forgot 0");
    sandbox.unclobber(&["forget", "--older-than", "1h"]).assert_says("Forgot 1 stored version (2.");
    assert!(stored_bytes(&sandbox) < 1 << 20 && state_holds(&sandbox, "fact30"));
    take_offer(&sandbox, &session.run(&opaque(&sandbox, ": > here.md")));
    sandbox.unclobber(&["forget"]).assert().code(2);
}

#[test]
fn an_agent_may_look_but_must_ask_to_forget() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session("s");
    session.permission_mode = Some("acceptEdits");
    for command in [
        "unclobber forget .env",
        "true && unclobber forget --older-than 0s",
        "unclobber forget \"$(ls)\"",
    ] {
        session.bash(command).assert_asked("self");
    }
    session.bash("unclobber status; unclobber forget . --dry-run").assert_silent();
}

#[test]
fn forgetting_a_copy_withdraws_its_confirmation() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.md", lines(30));
    let session = sandbox.session("s");
    sandbox.sh("unclobber confirm mine.md --reason obsolete; unclobber forget mine.md");
    session.bash("rm mine.md").assert_denied("discard");
    take_offer(&sandbox, session.run(&opaque(&sandbox, "rm mine.md")).assert_notice("loss"));
    assert_eq!(sandbox.read("mine.md"), lines(30));
}

#[test]
fn an_agent_forgets_only_in_a_call_that_the_user_is_asked_about() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.md", lines(30));
    let session = sandbox.session("s");
    let notice = session.run(&opaque(&sandbox, "unclobber forget plan.md; rm plan.md"));
    take_offer(&sandbox, &notice);
    sandbox.sh("rm plan.md");
    session.run_approved("unclobber forget plan.md").assert_success();
    assert!(!state_holds(&sandbox, &lines(30)));
}
