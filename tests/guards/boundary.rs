//! `outside`, `zone`, `locked` and the user's own rules.

use std::path::Path;

use serde_json::json;
use unclobber_testkit::{BOUNDARY, DRIFT, Outcome, Sandbox, Session, binary};

fn write(session: &Session, path: impl AsRef<Path>) -> Outcome {
    let input = json!({ "file_path": path.as_ref(), "content": "x" });
    session.send(&[BOUNDARY], "PreToolUse", json!({ "tool_name": "Write", "tool_input": input }))
}

#[test]
fn paths_are_compared_after_links_and_dots() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    sandbox.sh("ln -s ../other out; ln -s ../other/new dangling; ln -s project ../alias");
    let session = sandbox.session("s");
    for path in [
        "../other/a",
        "new/../../other/a",
        "out/deep/new/a",
        "dangling",
        "../project2/a",
        "~/.zshrc",
        "/etc/a",
    ] {
        write(&session, path).assert_denied("outside");
    }
    for path in ["a", "deep/new/a", "../project/a", "../alias/a", "/dev/null"] {
        write(&session, path).assert_silent();
    }
}

#[test]
fn home_is_the_repository_around_the_launch_folder_wherever_cwd_goes() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir sub");
    let mut session = Session::start(&sandbox, "s", &sandbox.path("sub"));
    for cwd in [sandbox.path("sub"), sandbox.path("deleted/since"), sandbox.repo("other")] {
        session.cwd = cwd;
        write(&session, sandbox.path("a")).assert_silent();
        write(&session, sandbox.path("../other/a")).assert_denied("outside");
    }
}

#[test]
fn without_git_home_is_the_launch_folder_even_under_a_dotfiles_repository() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q ~; mkdir ~/plain");
    let session = Session::start(&sandbox, "s", &sandbox.home.join("plain"));
    write(&session, "a").assert_silent();
    write(&session, "../a").assert_denied("outside");
}

#[test]
fn a_worktree_is_home_only_for_the_session_that_made_or_entered_it() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q ../theirs; git worktree add -q ../entered");
    let session = sandbox.session("s");
    write(&session, "../theirs/a").assert_denied("outside");
    session.run("git worktree add -q ../ours && touch ../ours/a").assert_silent();
    session.write("../ours/b", "x").assert_silent();
    session
        .run("cd ../ours && python3 -c \"open('c', 'w')\" && git add . && git commit -qm x")
        .assert_silent();

    let entered = sandbox.home.join("code/entered");
    let call = json!({ "tool_name": "EnterWorktree", "tool_input": {}, "tool_response": { "worktreePath": entered } });
    session.send(&[DRIFT], "PostToolUse", call).assert_silent();
    write(&session, "../entered/a").assert_silent();

    let tenant = Session::start(&sandbox, "tenant", &sandbox.home.join("code/theirs"));
    write(&tenant, "a").assert_silent();
    write(&tenant, "../project/a").assert_denied("outside");
    write(&tenant, "../ours/a").assert_denied("outside");
}

#[test]
fn the_hosts_own_folders_and_those_added_to_it_are_writable() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    for path in [
        "plans/a.md",
        "projects/-x/memory/MEMORY.md",
        "agent-memory/a/b.md",
        "projects/-x/s/flow.js",
    ] {
        write(&session, sandbox.home.join(".claude").join(path)).assert_silent();
    }
    for path in ["skills/a.md", "projects/-x/other-session/a", "projects/-x/a.jsonl"] {
        write(&session, sandbox.home.join(".claude").join(path)).assert_denied("outside");
    }
    let snapshot =
        |folder: &str| json!({ "additionalWorkingDirectories": [sandbox.home.join(folder)] });
    let added = json!({ "attachment": { "type": "environment", "snapshot": snapshot("added") } });
    let quoted = json!({ "toolUseResult": { "attachment": { "type": "environment", "snapshot": snapshot("quoted") } } });
    sandbox.write(session.transcript(), format!("{added}\nnot json\n{quoted}\n"));
    sandbox.write(
        ".claude/settings.local.json",
        r#"{"permissions":{"additionalDirectories":["../set"]},"plansDirectory":"~/plans"}"#,
    );
    ["~/added/a", "../set/a", "~/plans/a"]
        .iter()
        .for_each(|path| write(&session, path).assert_silent());
    write(&session, "~/quoted/a").assert_denied("outside");
}

#[test]
fn temp_is_writable_but_not_around_a_project_that_lives_there() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p $TMPDIR/x; for r in x/repo top sibling; do git init -q $TMPDIR/$r; done");
    let temp = sandbox.root.join("tmp");
    let nested = Session::start(&sandbox, "nested", &temp.join("x/repo"));
    write(&nested, temp.join("out.log")).assert_silent();
    write(&nested, "/tmp/out.log").assert_silent();
    write(&nested, temp.join("x/a")).assert_denied("outside");

    let top = Session::start(&sandbox, "top", &temp.join("top"));
    write(&top, temp.join("sibling/a")).assert_denied("outside");
    top.run("git init -q $TMPDIR/trial").assert_silent();
    write(&top, temp.join("trial/a")).assert_silent();
}

#[test]
fn vaults_and_declared_folders_are_writable() {
    let mut sandbox = Sandbox::new();
    let vault = sandbox.vault();
    sandbox.user_config("[boundary]\nwritable = ['~/dotfiles']\nvaults = ['~/notes']");
    let session = sandbox.session("s");
    [vault.join("a.md"), "~/dotfiles/a".into(), "~/notes/a.md".into()]
        .iter()
        .for_each(|path| write(&session, path).assert_silent());
    write(&session, "~/dotfiles2/a").assert_denied("outside");
}

#[test]
fn a_project_cannot_widen_its_boundary_or_govern_what_is_outside() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    let session = sandbox.session("s");
    sandbox.project_config("paths.locked = ['a']\npaths.scratch = ['*', '../other/']");
    session.bash("unclobber lock ../other/a -- touch ../other/a").assert_denied("outside");
    sandbox.write(".unclobber.toml", "boundary.writable = ['~']");
    write(&session, "~/a").assert_denied("error").assert_says("only be set in the user's");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs GNU tools")]
fn zones_deny_or_ask() {
    let sandbox = Sandbox::new();
    sandbox.commit("data/raw/a.md", "a\n");
    sandbox.write(".unclobber.toml", "[paths]\nask = ['/*', '!/wiki']\nread_only = ['raw/']");
    let session = sandbox.session("s");
    write(&session, "wiki/deep/a.md").assert_silent();
    write(&session, "index.md").assert_asked("zone").assert_says("paths.ask");
    write(&session, "data/raw/b.md").assert_denied("zone").assert_says("read-only");
    session.bash("mv data/raw/a.md wiki/").assert_success();
    sandbox.sh("mkdir wiki");
    for command in ["mv data/raw/a.md wiki/", "rm -r data", "sed -i s/a/b/ data/raw/a.md"] {
        session.bash(command).assert_denied("zone");
    }
    for command in ["cp data/raw/a.md wiki/", "git add -A && git commit -m x", "make > /tmp/log"] {
        session.bash(command).assert_silent();
    }
}

#[test]
fn a_locked_file_is_written_only_inside_its_own_lock() {
    let sandbox = Sandbox::new();
    sandbox.user_config("paths.locked = ['limits.json']");
    sandbox.write(sandbox.home.join("shared/limits.json"), "1\n");
    let session = sandbox.session("s");
    for path in ["limits.json", "~/shared/limits.json"] {
        write(&session, path).assert_denied("locked").assert_says("unclobber lock");
        session
            .bash(&format!("unclobber lock other -- sh -c 'echo 2 >> {path}'"))
            .assert_denied("locked");
        session.bash(&format!("unclobber lock {path} -- true >> {path}")).assert_denied("locked");
        session.run(&format!("unclobber lock {path} -- sh -c 'echo 2 >> {path}'")).assert_silent();
    }
    session
        .run("unclobber lock limits.json -- python3 -c \"open('limits.json', 'a').write('3')\"")
        .assert_silent();
    session
        .run("python3 -c \"open('limits.json', 'a').write('4')\"")
        .assert_notice("loss")
        .assert_says("(locked)");
}

#[test]
fn the_users_rules_match_arguments_of_any_tool() {
    let sandbox = Sandbox::new();
    sandbox.user_config(
        r#"rule = [
            { tool = "Bash", field = "command", matches = 'mysqldump .*--compact', decision = "deny", reason = "It corrupts dumps." },
            { tool = "Bash", field = "command", matches = '^cat prod', decision = "ask", reason = "Production." },
            { tool = "send_*", field = "to.all", matches = 'true', reason = "Never to all." },
            { tool = "Bash", field = "command", matches = '', decision = "off", reason = "Unused." },
        ]"#,
    );
    let session = sandbox.session("s");
    session.bash("mysqldump db --compact").assert_denied("rule").assert_says("It corrupts dumps.");
    session.check("Monitor", json!({ "command": "mysqldump db --compact" })).assert_denied("rule");
    session.bash("cat prod.env").assert_asked("rule");
    session.check("mcp__mail__send_note", json!({ "to": { "all": true } })).assert_denied("rule");
    session.check("mcp__mail__read_note", json!({ "to": { "all": true } })).assert_silent();
    session.bash("mysqldump db").assert_silent();
}

#[test]
fn session_start_lets_advised_commands_work_and_speaks_only_where_it_helps() {
    let mut sandbox = Sandbox::new();
    let env_file = sandbox.root.join("env");
    let start = |sandbox: &Sandbox| {
        let mut guard = sandbox.command(binary(unclobber_testkit::SHRINK));
        guard
            .env("CLAUDE_ENV_FILE", &env_file)
            .env("XDG_STATE_HOME", sandbox.home.join("it's $here"));
        Outcome::of(&mut guard, r#"{"hook_event_name":"SessionStart"}"#)
    };
    start(&sandbox).assert_silent();
    let found = sandbox
        .sh(&format!("PATH=/usr/bin:/bin; . {}; unclobber baseline path", env_file.display()));
    assert!(found.contains("it's $here/unclobber/"), "{found}");
    sandbox.vault();
    assert!(!start(&sandbox).assert_says("section inject").stdout.contains("unclobber lock"));
    sandbox.user_config("[paths]\nlocked = ['a']\nappend_only = ['b']");
    start(&sandbox).assert_says("unclobber lock").assert_says("unclobber append");
}

#[test]
fn a_directory_is_writable_although_the_transcript_tells_of_it_late() {
    let sandbox = Sandbox::new();
    let (added, transcript) = (sandbox.repo("added"), sandbox.root.join("late.jsonl"));
    let payload = json!({
        "session_id": "s", "transcript_path": transcript, "cwd": sandbox.project, "tool_use_id": "toolu_late",
        "tool_name": "Write", "tool_input": { "file_path": added.join("new.md"), "content": "x" },
    });
    let snapshot = json!({ "additionalWorkingDirectories": [added] });
    let line = json!({ "attachment": { "type": "environment", "snapshot": snapshot } });
    let text = format!("{line}\n{{\"id\":\"toolu_late\"}}\n");
    let written = sandbox.write(sandbox.root.join("written.jsonl"), text);
    // Opening a FIFO returns when the guard does so too, so its first look finds nothing.
    sandbox.sh_in(&sandbox.root, "mkfifo late.jsonl");
    std::thread::spawn(move || {
        std::fs::File::options().write(true).open(&transcript).unwrap();
        std::fs::rename(written, transcript).unwrap();
    });
    let mut guard = sandbox.command(binary(BOUNDARY));
    Outcome::of(guard.env("CLAUDE_PID", "1"), payload.to_string()).assert_silent();
}

#[test]
fn a_zone_concerns_the_files_in_it_and_not_the_folder_around_them() {
    let sandbox = Sandbox::new();
    sandbox.commit(
        ".unclobber.toml",
        "paths.read_only = ['*.csv', 'raw/']\npaths.ask = ['/*', '!/data', '!/app', '!/raw']",
    );
    sandbox.commit("data/a.csv", "a\n");
    sandbox.write("app/node_modules/x/a.csv", "a\n");
    let session = sandbox.session("s");
    session.bash("touch data").assert_silent();
    session.bash("rm -r app").assert_silent();
    session.bash("rm -r data").assert_denied("zone");
    session.bash("touch raw").assert_silent();
    session.bash("git -C data commit -m x").assert_silent();
}

#[test]
fn a_users_zone_does_not_stop_git_from_running_in_it() {
    let sandbox = Sandbox::new();
    sandbox.user_config("paths.read_only = ['raw/']");
    sandbox.commit("raw/a", "a\n");
    sandbox.session("s").bash("git -C raw commit -m x").assert_silent();
}

#[test]
fn every_stray_path_is_logged() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.bash("touch ../a ../b").assert_denied("outside").assert_says("b are outside");
    assert_eq!(sandbox.log()[0]["paths"].as_array().unwrap().len(), 2);
}

#[test]
fn where_the_host_really_asks_one_approval_opens_the_file_or_its_repository() {
    let sandbox = Sandbox::new();
    let other = sandbox.repo("other");
    sandbox.write(other.join("theirs.txt"), "not committed\n");
    sandbox.write(sandbox.home.join(".claude/CLAUDE.md"), "# Rules\n");
    let mut session = sandbox.session("s");
    session.permission_mode = Some("bypassPermissions");
    session.bash("echo more >> ~/.claude/CLAUDE.md").assert_denied("outside");
    session.permission_mode = Some("acceptEdits");
    session.run("echo more >> ~/.claude/CLAUDE.md").assert_asked("outside");
    session.bash("echo more >> ~/.claude/CLAUDE.md").assert_asked("outside");

    session.run_approved("echo more >> ~/.claude/CLAUDE.md").assert_says("the user approved");
    session.run("echo again >> ~/.claude/CLAUDE.md").assert_silent();
    session.bash("touch ~/.claude/commands/x.md ~/.claude/y").assert_asked("outside");

    assert!(!session.run_approved("touch ../other/a").stdout.contains("[drift]"));
    session.run("touch ../other/b").assert_silent();
    session.bash("rm -rf ../other").assert_denied("discard");
}

#[test]
fn a_level_that_the_user_set_for_outside_is_not_softened() {
    let sandbox = Sandbox::new();
    sandbox.user_config("levels.outside = 'deny'");
    let mut session = sandbox.session("s");
    session.permission_mode = Some("default");
    session.bash("touch ../x").assert_denied("outside");
}

#[test]
fn package_caches_are_scratch() {
    let sandbox = Sandbox::new();
    for file in [".npm/_npx/1/package.json", ".cache/pip/wheel", ".cargo/credentials.toml"] {
        sandbox.write(sandbox.home.join(file), "x\n");
    }
    let session = sandbox.session("s");
    session.bash("rm -rf ~/.npm/_npx ~/.cache/pip").assert_silent();
    session.bash("rm -rf ~/.cargo").assert_denied("outside");
}
