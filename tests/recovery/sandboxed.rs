//! The advised commands, in a sandbox in which the state folder and `.git` are read-only.

use serde_json::json;
use unclobber_testkit::{DRIFT, Sandbox, Session, eventually, lines, opaque};

use crate::support::{lose, state_files};

fn sandboxed<'a>(sandbox: &'a Sandbox, id: &str) -> Session<'a> {
    let mut session = sandbox.session(id);
    session.is_sandboxed = true;
    session
}

fn has_brokers(sandbox: &Sandbox) -> bool {
    state_files(sandbox).iter().any(|file| file.parent().unwrap().ends_with("brokers"))
}

#[test]
fn a_confirmed_loss_passes_and_comes_back_within_one_command_line() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/my draft.md", lines(30));
    let session = sandboxed(&sandbox, "s");
    let confirm = session.bash("rm 'docs/my draft.md'").advice("unclobber confirm");
    let confirmed = session.output_of(&confirm);
    let id = confirmed.assert_success().stdout.split_whitespace().last().unwrap();
    session.output_of("rm 'docs/my draft.md'").assert_success();

    let restored = session.output_of(&format!("cd docs && unclobber restore {id} && cat my*"));
    assert!(restored.assert_success().stdout.ends_with(&lines(30)), "{restored:#?}");
    assert!(sandbox.log().iter().any(|it| it["decision"] == "confirm" && it["session"] == "s"));
    assert!(!has_brokers(&sandbox));
}

#[test]
fn confirm_applies_a_denied_write() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.md", lines(30));
    let session = sandboxed(&sandbox, "s");
    session.read("plan.md");
    let confirm = session.write("plan.md", &lines(2)).advice("unclobber confirm");
    assert!(confirm.contains("--apply"), "{confirm}");
    session.output_of(&confirm).assert_success();
    assert_eq!(sandbox.read("plan.md"), lines(2));
}

#[test]
fn a_failure_has_the_output_and_exit_code_that_it_has_outside() {
    let sandbox = Sandbox::new();
    let outside = sandbox.unclobber(&["restore", "0123456789"]);
    let inside = sandboxed(&sandbox, "s").output_of("unclobber restore 0123456789");
    assert_eq!((inside.code, inside.stdout, inside.stderr), (1, String::new(), outside.stderr));
}

#[test]
fn a_script_can_neither_write_the_state_nor_use_a_broker_for_a_command_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write("a.md", lines(30));
    sandbox.write("b.md", lines(40));
    let session = sandboxed(&sandbox, "s");
    let script = opaque(&sandbox, "unclobber confirm b.md --reason x");
    let refused = session.output_of(&format!("unclobber confirm a.md --reason x; {script}"));
    assert_eq!(refused.assert_says("as a foreground call of its own").code, 1);
    assert_eq!(session.bash("rm a.md").code, 0);
    session.bash("rm b.md").assert_denied("discard");
}

#[test]
fn a_broker_does_nothing_for_a_command_that_does_not_run_and_ends_with_its_call() {
    let sandbox = Sandbox::new();
    sandbox.write("a.md", lines(30));
    let session = sandboxed(&sandbox, "s");
    session.output_of("grep -q nothing a.md && unclobber confirm a.md --reason x");
    eventually(|| !has_brokers(&sandbox));

    let input = json!({ "command": "unclobber confirm a.md --reason x" });
    let refused = json!({ "tool_name": "Bash", "tool_input": input, "tool_use_id": "refused" });
    session.send(&[DRIFT], "PreToolUse", refused);
    assert!(has_brokers(&sandbox));
    session.stop();
    eventually(|| !has_brokers(&sandbox));
    session.bash("rm a.md").assert_denied("discard");
}

#[test]
fn records_and_notes_are_added_to_mended_and_read() {
    let mut sandbox = Sandbox::new();
    let note = sandbox.vault().join("Atlas.md");
    sandbox.write(&note, "# Atlas\n\n## Links\n- a\n\n## End\n");
    sandbox.commit("plan.md", "# Plan\n\n## Steps\n- a\n");
    sandbox.commit("memory/2026-03-01.md", "one\ntwo\n");
    sandbox.write("memory/2026-03-01.md", "two\n");
    let session = sandboxed(&sandbox, "s");
    for (command, says) in [
        ("date | tr -d '\\n' | wc -l | unclobber append memory/2026-03-01.md", "Added 1 line"),
        (
            "unclobber lock memory/2026-03-01.md -- unclobber recover memory/2026-03-01.md",
            "restore",
        ),
        ("unclobber section inject plan.md --heading Steps --text '- b'", "Not committed"),
        ("unclobber section inject Atlas --heading Links <<'END'\n- b\nEND", "Added to"),
        ("unclobber history plan.md", "plan.md"),
        ("unclobber log", "recover"),
    ] {
        session.output_of(command).assert_success().assert_says(says);
    }
    assert_eq!(sandbox.read("memory/2026-03-01.md"), "one\ntwo\n0\n");
    assert_eq!(sandbox.read("plan.md"), "# Plan\n\n## Steps\n- a\n- b\n");
    assert_eq!(sandbox.read(note), "# Atlas\n\n## Links\n- a\n- b\n\n## End\n");
}

#[test]
fn the_agents_own_text_does_not_leave_the_sandbox_through_a_broker() {
    let sandbox = Sandbox::new();
    sandbox.user_config("boundary.writable = ['~/shared']");
    let file = sandbox.write(sandbox.home.join("shared/list.md"), "a\n");
    let appended = sandboxed(&sandbox, "s").output_of("echo b | unclobber append ~/shared/list.md");
    assert_eq!((appended.code, sandbox.read(file)), (1, "a\n".into()));
}

#[test]
fn a_lock_in_the_sandbox_excludes_others_whether_or_not_the_guards_saw_it_coming() {
    let sandbox = Sandbox::new();
    let session = sandboxed(&sandbox, "s");
    let holding = |file: &str| {
        let rival =
            format!("env -u UNCLOBBER_LOCKS unclobber lock {file} --wait 0 -- true; echo $?");
        let nested = format!("unclobber lock {file} --wait 0 -- true; echo $?");
        let inside = opaque(&sandbox, &format!("{rival}; {nested}; exit 3"));
        format!("unclobber lock {file} -- {inside}")
    };
    for command in [holding("seen.json"), opaque(&sandbox, &holding("unseen.json"))] {
        let ran = session.output_of(&command);
        assert_eq!((ran.code, &*ran.stdout), (3, "75\n0\n"), "{ran:#?}");
        assert_eq!(ran.stderr.lines().filter(|line| !line.contains("locked by")).count(), 0);
    }
}

#[test]
fn a_notices_restore_works() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.md", lines(30));
    let session = sandboxed(&sandbox, "s");
    let id = lose(&sandbox, &session, ": > mine.md");
    session.output_of(&format!("unclobber restore {id} --dry-run")).assert_success();
    session.output_of(&format!("unclobber restore {id}")).assert_success();
    assert_eq!(sandbox.read("mine.md"), lines(30));
}

#[test]
fn undo_and_redo_move_refs_although_the_sandbox_cannot() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session("s");
    session.run("echo new > new.md && git add . && git commit -qm new").assert_silent();
    session.is_sandboxed = true;
    for reader in ["timeline", "diff", "undo --dry-run"] {
        session.output_of(&format!("unclobber {reader}")).assert_success().assert_says("new.md");
    }
    let commits = "git rev-list --count HEAD; ls";
    let undone = session.output_of(&format!("unclobber undo >/dev/null && {commits}"));
    assert_eq!(undone.stdout, "1\nREADME.md\n", "{undone:#?}");
    let redone = session.output_of(&format!("unclobber redo >/dev/null && {commits}"));
    assert_eq!(redone.stdout, "2\nREADME.md\nnew.md\n", "{redone:#?}");
}

#[test]
fn doctor_and_the_other_readers_find_nothing_wrong() {
    let sandbox = Sandbox::new();
    sandbox.unclobber(&["install"]).assert_success();
    let session = sandboxed(&sandbox, "s");
    for reader in ["doctor", "config", "explain -c ls", "allow --list", "job status"] {
        let ran = session.output_of(&format!("unclobber {reader}"));
        assert!(!ran.assert_success().stderr.contains("os error"), "{reader}: {ran:#?}");
    }
}

#[test]
fn an_order_is_filed_as_the_agents() {
    let sandbox = Sandbox::new();
    sandbox.user_config("orders.projects = ['~/code/*']");
    let add = "unclobber order add --trigger defect - <<'END'\nparse() panics\nEND";
    sandboxed(&sandbox, "s").output_of(add).assert_success().assert_says("waits for the user");
    sandbox.unclobber(&["order", "list"]).assert_says("parse() panics");
}
