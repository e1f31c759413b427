//! Commands that have been false alarms in other guards.

use unclobber_testkit::Sandbox;

use crate::with_users_work;

#[test]
fn ordinary_commands_pass_in_silence() {
    let sandbox = with_users_work();
    sandbox.sh("mkdir -p ~/.claude/plans");
    let session = sandbox.session("s");
    for command in [
        "make > /dev/null 2>&1",
        "make > \"$(mktemp -d)/out\"",
        "make > new.log",
        "git commit -m 'never rm -rf ~ or > /etc/x'",
        "gh issue create --title t --body 'rm -rf . && echo > /etc/x'",
        "python3 -c 'print(\"rm -rf ~ > /etc/x\")'",
        "git commit -m \"$(cat <<'EOF'\nDon't drop the ( or \" or > /etc/x\nEOF\n)\"",
        "sed -i '' -e 's|/a|/b|' notes.txt",
        "sed -n '/etc/p' notes.txt",
        "awk '$2 > 5 { print $1 > 3 }' notes.txt",
        "echo '# Plan' > ~/.claude/plans/next.md",
        "eval \"$(ssh-agent)\"; ${RUNNER:-env} $(cat list) > >(logger)",
        "if then fi ((",
        "touch notes.txt",
    ] {
        eprintln!("{command}");
        session.bash(command).assert_silent();
    }
}

#[test]
fn the_hosts_memory_folder_is_writable() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    let memory = session.transcript().with_file_name("memory");
    let command = format!("mkdir -p '{0}' && echo fact >> '{0}/MEMORY.md'", memory.display());
    session.bash(&command).assert_silent();
}

#[test]
fn reverting_a_clean_tree_or_the_sessions_own_edits_passes() {
    let sandbox = Sandbox::new();
    sandbox.commit("code.txt", "first\n");
    let session = sandbox.session("s");
    for _ in ["clean", "edited"] {
        session.bash("git reset --hard").assert_silent();
        session.bash("git checkout -- .").assert_silent();
        session.run("echo more >> code.txt").assert_silent();
    }
}
