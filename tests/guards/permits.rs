//! `confirm`, `allow`, `lock` and `baseline`.

use std::process::Stdio;

use serde_json::json;
use unclobber_testkit::{DRIFT, Outcome, Sandbox, Session, binary, eventually, lines, opaque};

/// Runs `unclobber` with a terminal for its input.
fn in_terminal(sandbox: &Sandbox, arguments: &str) -> Outcome {
    sandbox.in_terminal(&arguments.split(' ').collect::<Vec<_>>())
}

#[test]
fn confirm_as_advised_keeps_a_copy_tells_the_user_and_holds_for_that_content_only() {
    let sandbox = Sandbox::new();
    sandbox.write("it's $here.md", lines(30));
    let session = sandbox.session("s");
    session.read("it's $here.md");
    let advice = session.write("it's $here.md", &lines(10)).advice("unclobber confirm");
    session.bash(&format!("{advice} && : > \"it's \\$here.md\"")).assert_denied("shrink");
    session.run(&advice).assert_success().assert_says("the agent confirms a loss");
    session.write("it's $here.md", &lines(10)).assert_silent();
    session.write("it's $here.md", &lines(5)).assert_denied("shrink");

    let entry = sandbox.log().into_iter().find(|entry| entry["decision"] == "confirm").unwrap();
    assert_eq!((&entry["reason"], &entry["session"]), (&json!("why"), &json!("s")));
    sandbox.unclobber(&["restore", entry["id"].as_str().unwrap()]).assert_success();
    assert_eq!(sandbox.read("it's $here.md"), lines(30));
}

#[test]
fn confirm_takes_the_id_of_a_block_of_many_files() {
    let sandbox = Sandbox::new();
    (0..80).for_each(|n| drop(sandbox.write(format!("d/{n}"), format!("{n}\n"))));
    let session = sandbox.session("s");
    session.run(&session.bash("rm -r d").advice("unclobber confirm")).assert_success();
    sandbox.write("d/later", "x\n");
    session.bash("rm -r d").assert_denied("discard").assert_says("(1 file");
    sandbox.unclobber(&["confirm", "d", "--reason", "all of it"]).assert_success();
    session.run("rm -r d").assert_silent();
}

#[test]
fn confirm_needs_a_target_and_a_reason_and_does_not_lift_append_only() {
    let sandbox = Sandbox::new();
    sandbox.write("memory/2027-01-01.md", lines(3));
    sandbox
        .unclobber(&["confirm", "missing", "--reason", "x"])
        .assert_says("neither a file")
        .assert()
        .code(1);
    sandbox.unclobber(&["confirm", "README.md", "--reason", " "]).assert().code(1);
    sandbox.unclobber(&["confirm", "memory/2027-01-01.md", "--reason", "x"]).assert_success();
    let session = sandbox.session("s");
    let advice = session
        .edit("memory/2027-01-01.md", "fact1", "x")
        .assert_denied("append-only")
        .advice("unclobber allow");
    session.run_approved(&advice).assert_success();
    session.edit("memory/2027-01-01.md", "fact1", "x").assert_silent();
}

#[test]
fn an_approved_allow_opens_the_whole_repository_for_this_project_only() {
    let sandbox = Sandbox::new();
    let (other, third) = (sandbox.repo("other"), sandbox.repo("third"));
    sandbox.write(other.join("theirs.txt"), "x\n");
    let session = sandbox.session("s");
    let advice = session.write("../other/deep/a", "x").advice("unclobber allow");
    session.run(&advice).assert_asked("allow");
    session.write("../other/b", "x").assert_denied("outside");
    session.run_approved(&advice).assert_says("may change");
    session.write("../other/b", "x").assert_silent();
    session.run(&opaque(&sandbox, "touch ../other/c")).assert_silent();
    sandbox.session("after clear").write("../other/d", "x").assert_silent();

    session.bash("git -C ../other clean -f").assert_denied("discard");
    session.write("../third/a", "x").assert_denied("outside");
    Session::start(&sandbox, "elsewhere", &third).write("../other/e", "x").assert_denied("outside");
}

#[test]
fn an_agent_cannot_grant_to_itself() {
    let mut sandbox = Sandbox::new();
    sandbox.repo("other");
    sandbox.vars.push(("CLAUDE_PID".into(), std::process::id().to_string()));
    let session = sandbox.session("s");
    session.bash("unclobber allow ../other && touch ../other/a").assert_denied("allow");
    session.run(&opaque(&sandbox, "unclobber allow ../other")).assert_silent();
    session
        .run(&opaque(&sandbox, "unset CLAUDECODE CLAUDE_CODE_SESSION_ID; unclobber allow ../other"))
        .assert_silent();
    in_terminal(&sandbox, "allow ../other")
        .assert_says("started by an agent's session")
        .assert()
        .code(1);
    let unasked = json!({ "tool_name": "Bash", "tool_input": { "command": "unclobber allow ../other" }, "tool_use_id": "x" });
    session.send(&[DRIFT], "PostToolUse", unasked).assert_silent();
    session.write("../other/a", "x").assert_denied("outside");
    sandbox.unclobber(&["allow", "--list"]).assert_says("No grants");
}

#[test]
fn in_a_terminal_allow_grants_at_once_and_can_be_listed_and_revoked() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    in_terminal(&sandbox, "allow ~/.zshrc --always").assert_success().assert_says("for good");
    in_terminal(&sandbox, "allow ~/docs/new.md").assert_success().assert_says("until");
    for (path, is_open) in [(".zshrc", true), (".bashrc", false), ("docs/other.md", true)] {
        assert_eq!(session.write(sandbox.home.join(path), "x").is_silent(), is_open, "{path}");
    }
    assert_eq!(sandbox.unclobber(&["allow", "--list", "--json"]).stdout.lines().count(), 2);
    sandbox.unclobber(&["allow", "--revoke", "~/docs"]).assert_success();
    sandbox.unclobber(&["allow", "--revoke", "~/docs"]).assert().code(1);
    session.write(sandbox.home.join("docs/third.md"), "x").assert_denied("outside");
}

#[test]
fn lock_serialises_writers_and_passes_the_exit_code() {
    let sandbox = Sandbox::new();
    sandbox.write("n", "0");
    sandbox.sh("for i in $(seq 20); do unclobber lock n -- sh -c 'n=$(cat n); sleep 0.01; echo $((n + 1)) > n' 2>/dev/null & done; wait");
    assert_eq!(sandbox.read("n"), "20\n");
    sandbox
        .unclobber(&["lock", "n", "--", "unclobber", "lock", "./n", "--", "sh", "-c", "exit 7"])
        .assert()
        .code(7);
    sandbox.unclobber(&["lock", "n", "--", "no-such-program"]).assert().code(127);
    assert_eq!(sandbox.log().iter().filter(|entry| entry["decision"] == "lock").count(), 23);
}

#[test]
fn a_waiter_names_the_holder_and_a_dead_holder_blocks_nobody() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(binary("unclobber"));
    let mut holder = command
        .args(["lock", "n", "--", "sh", "-c", "touch held; read x"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    eventually(|| sandbox.path("held").exists());
    let waiter = sandbox.unclobber(&["lock", "n", "--wait", "0.5", "--", "touch", "ran"]);
    waiter
        .assert_says("waiting for")
        .assert_says(&format!("process {}", holder.id()))
        .assert()
        .code(75);
    assert!(!sandbox.path("ran").exists());
    holder.kill().unwrap();
    sandbox.unclobber(&["lock", "n", "--wait", "5s", "--", "true"]).assert_success();
    holder.wait().unwrap();
}

#[test]
fn baseline_by_hand_finds_drift_and_loss_and_fails_closed() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    sandbox.write("notes.md", lines(3));
    let baseline = |action| sandbox.unclobber(&["baseline", action]);
    baseline("check").assert_says("[no-baseline]").assert().code(1);
    baseline("take").assert_success().assert_says("2 folders");
    baseline("check").assert_success();
    sandbox.sh("touch ../other/a; rm notes.md");
    for _ in 0..2 {
        baseline("check")
            .assert_says("[drift]")
            .assert_says("[loss]")
            .assert_says("unclobber restore")
            .assert()
            .code(1);
    }
    baseline("take").assert_success();
    baseline("check").assert_success();
    std::fs::remove_file(baseline("path").stdout.trim_end()).unwrap();
    baseline("check").assert_says("[no-baseline]").assert().code(1);
}

#[test]
fn last_confirms_the_sessions_own_latest_denial() {
    let sandbox = Sandbox::new();
    let (session, other) = (sandbox.session("s"), sandbox.session("other"));
    for (session, name) in [(&session, "a.md"), (&other, "b.md")] {
        sandbox.write(name, lines(30));
        session.bash(&format!("rm {name}")).assert_denied("discard");
    }
    session.run("unclobber confirm last --reason 'it is obsolete'").assert_success();
    session.bash("rm a.md").assert_silent();
    session.bash("rm b.md").assert_denied("discard");
}
