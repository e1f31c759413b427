//! Two live sessions in one checkout.

use unclobber_testkit::{Sandbox, Session, lines};

fn at_work(sandbox: &Sandbox) -> (Session<'_>, Session<'_>) {
    sandbox.commit("shared.py", lines(9));
    let (first, second) = (sandbox.session("first"), sandbox.session("second"));
    first.write("theirs.py", &lines(3)).assert_silent();
    first.edit("shared.py", "fact1", "edited").assert_silent();
    second.write("ours.py", "print()\n").assert_silent();
    (first, second)
}

#[test]
fn neither_deletes_stashes_nor_resets_the_others_work() {
    let sandbox = Sandbox::new();
    let (first, second) = at_work(&sandbox);
    for command in ["rm theirs.py", "git stash", "git stash -u", "git reset --hard", "git clean -f"]
    {
        second.bash(command).assert_denied("discard").assert_says("another session");
    }
    second.bash("git stash push -u ours.py").assert_silent();
    first.end();
    second.bash("git stash -u").assert_silent();
}

#[test]
fn a_session_whose_process_is_gone_has_ended() {
    let mut sandbox = Sandbox::new();
    let mut host = std::process::Command::new("true").spawn().unwrap();
    host.wait().unwrap();
    sandbox.vars.push(("CLAUDE_PID".into(), host.id().to_string()));
    at_work(&sandbox).1.bash("rm theirs.py").assert_silent();
}

#[test]
fn a_switch_or_a_commit_that_sweeps_up_the_others_work_is_told_to_both() {
    for (command, what) in [
        ("git switch -qc side", "switched to side"),
        ("git add -A && git commit -qm all", "theirs.py"),
    ] {
        let sandbox = Sandbox::new();
        let (first, second) = at_work(&sandbox);
        for told in [second.run(command), first.run("ls")] {
            let context =
                told.assert_success().json()["hookSpecificOutput"]["additionalContext"].to_string();
            assert!(context.contains(what), "{told:#?}");
        }
        first.run("ls").assert_silent();
    }
    let sandbox = Sandbox::new();
    at_work(&sandbox).1.run("git add ours.py && git commit -qm ours").assert_silent();
}
