//! `boundary.one_writer`.

use unclobber_testkit::{Sandbox, Session, opaque};

fn machine() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.user_config("boundary.one_writer = true");
    sandbox.commit(".gitignore", "target/\n");
    sandbox
}

#[test]
fn a_second_session_reads_but_does_not_write_until_the_holder_ends() {
    let sandbox = machine();
    let (first, second) = (sandbox.session("first"), sandbox.session("second"));
    second.run("git log; cat README.md").assert_silent();
    first.write("a.txt", "a").assert_silent();
    first.subagent("helper").write("b.txt", "b").assert_silent();
    second.write("c.txt", "c").assert_denied("one-writer").assert_says("session first");
    for command in ["echo c >> README.md", "git commit -am x", "git switch -c x", "rm README.md"] {
        second.bash(command).assert_denied("one-writer");
    }
    second.run("git status; git diff > $TMPDIR/diff").assert_silent();
    first.end();
    second.write("c.txt", "c").assert_silent();
    sandbox.session("first").write("d.txt", "d").assert_denied("one-writer");
}

#[test]
fn the_offered_worktree_is_the_second_sessions_own() {
    let sandbox = machine();
    let (first, second) = (sandbox.session("first"), sandbox.session("second"));
    first.write("a.txt", "a").assert_silent();
    second.run(&second.write("b.txt", "b").advice("git -C")).assert_silent();
    second.write("../project-2/b.txt", "b").assert_silent();
    second.run("cd ../project-2 && git add . && git commit -qm b").assert_silent();
    first.write("c.txt", "c").assert_silent();
    let third = Session::start(&sandbox, "third", &sandbox.home.join("code/project-2"));
    third.write("d.txt", "d").assert_denied("one-writer").assert_says("session second");
}

#[test]
fn the_hold_ends_when_its_holder_is_killed() {
    let mut sandbox = machine();
    let mut host = sandbox.command("sleep").arg("600").spawn().unwrap();
    sandbox.vars.push(("CLAUDE_PID".into(), host.id().to_string()));
    let held = sandbox.session("first").write("a.txt", "a");
    sandbox.vars.pop();
    let second = sandbox.session("second");
    let denied = second.write("b.txt", "b");
    host.kill().unwrap();
    host.wait().unwrap();
    held.assert_silent();
    denied.assert_denied("one-writer").assert_says(&format!("process {}", host.id()));
    second.write("b.txt", "b").assert_silent();
}

#[test]
fn a_script_takes_or_breaks_the_hold_unless_it_only_builds() {
    let sandbox = machine();
    let (first, second) = (sandbox.session("first"), sandbox.session("second"));
    let build = opaque(&sandbox, "mkdir -p target; date >> target/out");
    second.run(&build).assert_silent();
    second.write(sandbox.home.join("a"), "x").assert_denied("outside");
    first.run(&opaque(&sandbox, "echo a > a.txt")).assert_silent();
    second.write("b.txt", "b").assert_denied("one-writer");
    second.run(&build).assert_silent();
    second.run(&opaque(&sandbox, "echo b > b.txt")).assert_notice("loss").assert_says("one-writer");
}

#[test]
fn of_sessions_that_start_to_write_at_once_one_does() {
    let sandbox = machine();
    let sessions = ["a", "b", "c", "d"].map(|id| sandbox.session(id));
    let passed = std::thread::scope(|scope| {
        let calls = sessions.each_ref().map(|it| scope.spawn(|| it.bash("touch new").is_silent()));
        calls.map(|call| usize::from(call.join().unwrap()))
    });
    assert_eq!(passed.iter().sum::<usize>(), 1);
}

#[test]
fn it_is_off_by_default() {
    let sandbox = Sandbox::new();
    sandbox.session("first").write("a.txt", "a").assert_silent();
    sandbox.session("second").write("b.txt", "b").assert_silent();
}
