//! `drift` and `no-baseline`: changes in watched repositories outside the boundary.

use std::time::Duration;

use serde_json::json;
use unclobber_testkit::{DRIFT, SHRINK, Sandbox, Session, lines, opaque};

#[test]
fn a_python_here_document_that_writes_into_21_siblings_is_caught_once() {
    let sandbox = Sandbox::new();
    (1..=21).for_each(|n| drop(sandbox.repo(&format!("repo{n}"))));
    let session = sandbox.session("s");
    let script = "python3 - <<'EOF'\nimport glob\nfor repo in glob.glob('../repo*'):\n    open(repo + '/AGENTS.md', 'w').write('x')\nEOF";
    let notice = session.run(script);
    notice
        .assert_notice("drift")
        .assert_says("21 repositories")
        .assert_says("while this call ran")
        .assert_says("Do not clean up by reverting");
    (1..=21).for_each(|n| _ = notice.assert_says(&format!("repo{n} (AGENTS.md)")));
    assert_eq!(sandbox.log()[0]["paths"].as_array().unwrap().len(), 21);
    session.run("python3 -c pass").assert_silent();
    session.stop().assert_silent();
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "APFS takes only UTF-8 names")]
fn every_kind_of_change_is_named() {
    let sandbox = Sandbox::new();
    let other = sandbox.repo("other");
    sandbox.sh_in(&other, "echo dirty >> README.md; echo loose > loose.txt; mkdir sub; echo x > sub/x; echo '*.log' > .gitignore");
    let session = sandbox.session("s");
    for (script, named) in [
        ("echo again >> README.md", "(README.md)"),
        ("echo LOOSE > loose.txt", "(loose.txt)"),
        (
            "touch -r loose.txt ref.log; echo loosE > loose.txt; touch -r ref.log loose.txt",
            "(loose.txt)",
        ),
        ("chmod +x loose.txt; exit 3", "(loose.txt)"),
        ("mv sub moved", "(moved/x, sub/x)"),
        ("rm loose.txt", "(loose.txt)"),
        ("printf x > $'bad\\xff\\nname'", "bad\u{FFFD}\\\\nname"),
        ("git add README.md", "what is staged changed"),
        ("git commit -qm x", "branch main moved"),
        ("git branch side/b", "branch side/b was created"),
        ("git tag v1", "tag v1 was created"),
        ("git pack-refs --all; git tag -d v1", "tag v1 was deleted"),
        ("git switch -q side/b", "HEAD moved to side/b"),
        ("git config x.y z", "settings changed"),
        ("cd ..; rm -rf other", "the repository was deleted"),
    ] {
        session
            .run(&opaque(&sandbox, &format!("cd ../other; {script}")))
            .assert_notice("drift")
            .assert_says(named);
    }
    session.run("python3 -c pass").assert_silent();
}

#[test]
fn what_changes_nobodys_work_passes() {
    let sandbox = Sandbox::new();
    let other = sandbox.repo("other");
    sandbox.commit(other.join(".gitignore"), "*.log\ncache/\n");
    sandbox.sh_in(&other, "echo dirty > dirty.txt");
    let session = sandbox.session("s");
    for script in [
        "true",
        "touch README.md dirty.txt",
        "cp README.md t; mv t README.md",
        "mkdir cache; echo x > cache/x; echo x > run.log",
        "git status; git gc -q",
        "git update-ref refs/remotes/origin/main HEAD",
    ] {
        session.run(&opaque(&sandbox, &format!("cd ../other; {script}"))).assert_silent();
    }
}

#[test]
fn a_persons_work_between_calls_is_nobodys_business_and_makes_later_blame_doubtful() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    let session = sandbox.session("s");
    sandbox.sh("echo typed >> ../other/README.md");
    session.run("python3 -c pass").assert_silent();

    let unnamed = opaque(&sandbox, "echo x >> ../other/a.txt");
    let doubt = session.run(&unnamed);
    assert!(doubt.assert_success().assert_says("may not be this session's").reason().is_empty());
    session.run(&unnamed).assert_silent();
    session.run("python3 -c \"open('../other/b.txt', 'w')\"").assert_notice("drift");
    let decisions: Vec<_> = sandbox.log().iter().map(|entry| entry["decision"].clone()).collect();
    assert_eq!(decisions, ["warn", "note", "notice"]);

    sandbox.sh("echo typed >> ../other/README.md");
    session.stop().assert_silent();
}

#[test]
fn a_change_while_the_call_waited_for_permission_or_was_refused_is_not_ours() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    let session = sandbox.session("s");
    let call = |id| json!({ "tool_name": "Bash", "tool_input": { "command": "make" }, "tool_use_id": id, "duration_ms": 5 });
    session.send(&[DRIFT], "PreToolUse", call("waited")).assert_silent();
    sandbox.sh("echo typed >> ../other/README.md");
    // The user takes longer to answer than a hook may take to start. No change time can be set.
    let typed = sandbox.path("../other/README.md").metadata().unwrap().modified().unwrap();
    unclobber_testkit::eventually(|| {
        typed.elapsed().is_ok_and(|age| age > Duration::from_millis(900))
    });
    session.send(&[DRIFT], "PostToolUse", call("waited")).assert_silent();

    session.send(&[DRIFT], "PreToolUse", call("refused")).assert_silent();
    sandbox.sh("echo typed >> ../other/README.md");
    session
        .send(&[SHRINK], "PostToolBatch", json!({ "tool_calls": [call("refused")] }))
        .assert_silent();
    session.stop().assert_silent();
}

#[test]
fn stop_reports_what_no_check_after_a_call_did_and_speaks_once() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    let session = sandbox.session("s");
    let call =
        json!({ "tool_name": "Bash", "tool_input": { "command": "make" }, "tool_use_id": "t" });
    session.send(&[DRIFT], "PreToolUse", call.clone()).assert_silent();
    sandbox.sh("echo stray > ../other/a.txt");
    session.stop().assert_notice("drift").assert_says("a.txt");
    session.stop().assert_silent();

    session.send(&[DRIFT], "PreToolUse", call).assert_silent();
    sandbox.sh("echo stray > ../other/b.txt");
    session
        .send(&[DRIFT], "Stop", json!({ "stop_hook_active": true }))
        .assert_success()
        .assert_says("b.txt");
}

#[test]
fn a_background_commands_change_goes_to_the_user_and_not_the_model() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    let session = sandbox.session("s");
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": "make" }, "tool_response": { "backgroundTaskId": "b" } });
    session.send(&[DRIFT], "PreToolUse", call.clone()).assert_silent();
    session.send(&[DRIFT], "PostToolUse", call).assert_silent();
    sandbox.sh("echo late > ../other/a.txt");
    assert!(session.stop().assert_success().assert_says("a.txt").reason().is_empty());
    sandbox.sh("echo typed > ../other/b.txt");
    session.stop().assert_silent();
    assert_eq!(sandbox.log().len(), 1);
}

#[test]
fn another_sessions_work_in_its_home_is_not_ours_but_our_stray_there_is() {
    let sandbox = Sandbox::new();
    let far = sandbox.home.join("far");
    std::fs::rename(sandbox.repo("far"), &far).unwrap();
    let ours = sandbox.session("ours");
    let theirs = unclobber_testkit::Session::start(&sandbox, "theirs", &far);
    let during = || {
        theirs.write("written.md", "x\n").assert_silent();
        theirs
            .run(&opaque(&sandbox, "echo x > made.txt; git add .; git commit -qm x"))
            .assert_silent();
        Ok(String::new())
    };
    ours.call("Bash", json!({ "command": "make" }), during).assert_silent();
    ours.run(&opaque(&sandbox, "echo x > ~/far/stray.txt"))
        .assert_notice("drift")
        .assert_says("(stray.txt)");
}

#[test]
fn one_sessions_check_hides_nothing_from_another() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    let (first, second) = (sandbox.session("first"), sandbox.session("second"));
    let stray = || {
        sandbox.sh("echo x > ../other/stray.txt");
        second.run("python3 -c pass").assert_silent();
        sandbox.session("third");
        Ok(String::new())
    };
    first.call("Bash", json!({ "command": "make" }), stray).assert_notice("drift");
}

#[test]
fn work_in_a_linked_worktree_is_no_drift_of_the_main_checkout() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q ../../trees/one");
    let session = unclobber_testkit::Session::start(&sandbox, "s", &sandbox.home.join("trees/one"));
    session
        .run(&opaque(
            &sandbox,
            "echo x > a; git add a; git commit -qm x; git tag v1; git config x.y z",
        ))
        .assert_silent();
    session.run(&opaque(&sandbox, "touch ~/code/project/stray")).assert_notice("drift");
}

#[test]
fn writable_folders_are_not_drift_and_watched_ones_are() {
    let sandbox = Sandbox::new();
    sandbox.repo("open");
    sandbox.sh("mkdir ~/work && git clone -q . ~/work/far");
    sandbox.user_config("[boundary]\nwritable = ['~/code/open']\nwatch = ['~/work/*']");
    let session = sandbox.session("s");
    session.run(&opaque(&sandbox, "touch ../open/a")).assert_silent();
    session.run(&opaque(&sandbox, "touch ~/work/far/a")).assert_notice("drift");
}

#[test]
fn a_missing_or_damaged_baseline_fails_closed_even_after_a_read_only_call() {
    let sandbox = Sandbox::new();
    let after_ls = json!({ "tool_name": "Bash", "tool_input": { "command": "ls" } });
    for _ in 0..2 {
        sandbox.pipe(DRIFT, after_ls.to_string()).assert_notice("no-baseline");
    }
    let session = sandbox.session("s");
    for damage in ["rm $state/*/baseline", "echo junk > $(ls $state/*/baseline)"] {
        let damage = format!("state=~/.local/state/unclobber/sessions; {damage}");
        session.run(&opaque(&sandbox, &damage)).assert_notice("no-baseline");
        session.send(&[DRIFT], "PostToolUse", after_ls.clone()).assert_notice("no-baseline");
        session.run("ls").assert_notice("no-baseline");
        session.run("ls").assert_silent();
    }
}

#[test]
fn a_lost_snapshot_is_never_counted_as_clean() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    let session = sandbox.session("s");
    session
        .run(&opaque(&sandbox, "rm -r ~/.local/state/unclobber/sessions/*/snapshots"))
        .assert_notice("no-baseline")
        .assert_says("other");
    session.run(&opaque(&sandbox, "touch ../other/a")).assert_notice("drift");
}

#[test]
fn hand_typed_payloads_compare_with_the_last_check() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    sandbox.pipe(DRIFT, r#"{"hook_event_name":"SessionStart"}"#).assert_silent();
    let after =
        json!({ "tool_name": "Bash", "tool_input": { "command": "python3 x.py" } }).to_string();
    sandbox.pipe(DRIFT, &after).assert_silent();
    for _ in 0..2 {
        sandbox.sh("echo x >> ../other/README.md");
        sandbox.pipe(DRIFT, &after).assert_notice("drift");
    }
    sandbox.pipe(DRIFT, &after).assert_silent();
}

#[test]
fn among_many_repositories_what_the_call_leaves_unchecked_is_found_at_stop() {
    let sandbox = Sandbox::new();
    sandbox.commit("deep/a.txt", "a\n");
    sandbox.sh("for n in $(seq 60); do cp -a . ../copy$n; done");
    let session = sandbox.session("s");
    let after_call =
        session.run(&opaque(&sandbox, "for n in 1 9 60; do echo x >> ../copy$n/deep/a.txt; done"));
    let said = after_call.stdout + &session.stop().stdout;
    assert!(["copy1 (", "copy9 (", "copy60 ("].iter().all(|name| said.contains(name)), "{said}");
}

#[test]
fn a_sibling_that_appears_is_watched_from_the_next_call() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    sandbox.repo("new");
    session.run(&opaque(&sandbox, "echo x > ../new/stray")).assert_notice("drift");
}

#[test]
fn another_sessions_repository_inside_home_is_copied_like_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.md", lines(30));
    sandbox.session("inner");
    let outer = Session::start(&sandbox, "outer", sandbox.project.parent().unwrap());
    let notice = outer.run(&opaque(&sandbox, ": > project/notes.md"));
    assert!(!notice.assert_notice("loss").reason().contains("no-baseline"));
}

#[test]
fn state_that_vanishes_between_calls_is_reported_once() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    sandbox.write(session.transcript(), "{\"type\":\"user\",\"toolUseResult\":{}}\n");
    session.run("touch a").assert_silent();
    std::fs::remove_dir_all(sandbox.state_dir()).unwrap();
    session.run("touch b").assert_notice("no-baseline");
    session.run("touch c").assert_silent();
}

#[test]
fn a_stray_write_that_was_warned_about_is_not_reported_again() {
    let sandbox = Sandbox::new();
    sandbox.user_config("levels.outside = 'warn'");
    sandbox.repo("other");
    let session = sandbox.session("s");
    session.run("echo x > ../other/a; make --version").assert_success();
    session.run("git -C ../other branch new").assert_success();
    assert!(sandbox.log().iter().all(|entry| entry["rule"] == "outside"), "{:#?}", sandbox.log());
    session.run(&opaque(&sandbox, "echo x > ../other/b")).assert_notice("drift");
}

#[test]
fn three_repositories_at_once_are_no_persons_work() {
    let sandbox = Sandbox::new();
    _ = ["r1", "r2", "r3"].map(|name| sandbox.repo(name));
    let session = sandbox.session("s");
    sandbox.sh("for r in ../r?; do echo typed >> $r/README.md; done");
    session.run(&opaque(&sandbox, "true")).assert_silent();
    session.run(&opaque(&sandbox, "touch ../r1/a ../r2/a")).assert_success();
    session.run(&opaque(&sandbox, "touch ../r1/b ../r2/b ../r3/b")).assert_notice("drift");
}

#[test]
fn a_baseline_of_another_version_is_replaced_in_silence() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.run("touch a").assert_silent();
    let store = unclobber_journal::Store::new(&unclobber_base::Env::under(&sandbox.home));
    store.session("s").save_baseline(&u64::MAX).unwrap();
    session.run("touch b").assert_silent();
}
