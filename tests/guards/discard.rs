//! `discard`: decided by what would really be lost.

use serde_json::json;
use unclobber_testkit::{Sandbox, lines, opaque};

/// A project in which a person has changed `a.txt` and made `new.txt`.
fn with_users_work() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", ".env\nout/\n*.log\n/tool\n");
    sandbox.commit("a.txt", lines(3));
    sandbox.commit("src/b.txt", lines(4));
    sandbox.sh("echo typed >> a.txt; echo precious > new.txt");
    sandbox
}

#[test]
fn what_is_saved_earlier_in_the_same_command_is_not_lost() {
    let sandbox = with_users_work();
    let session = sandbox.session("s");
    for command in [
        "git stash && git reset --hard",
        "git stash -u && git clean -fd && git stash pop",
        "git add -A && git commit -m x && git reset --hard HEAD~1 && git clean -fd",
        "git commit -am x && git checkout -- .",
        "git add a.txt && git checkout -- .",
        "git stash && git stash apply && git stash drop",
        "cp a.txt /tmp/a.bak && git checkout -- a.txt",
        "mkdir d && mv new.txt d/ && mv d/new.txt kept.txt && rm -r d",
        "git checkout -- src",
        "cd src && git checkout -- . && git clean -fd",
    ] {
        assert!(session.bash(command).is_silent(), "{command}: {:#?}", session.bash(command));
    }
    for (command, lost) in [
        ("git stash && git clean -fd", "new.txt"),
        ("git stash && git stash drop", "a.txt"),
        ("git commit -m x; git reset --hard", "a.txt"),
        ("git add a.txt && git reset --hard", "a.txt"),
        ("git add a.txt && git reset && git restore .", "a.txt"),
        ("cd src && git reset --hard", "a.txt"),
        ("mv new.txt src/ && rm -r src", "new.txt"),
        ("cp new.txt copy.txt && rm new.txt copy.txt", "new.txt"),
        ("git rm -f a.txt", "a.txt"),
    ] {
        session.bash(command).assert_denied("discard").assert_says(lost);
    }
}

#[test]
fn staged_changes_survive_a_checkout_from_the_index_but_not_from_head() {
    let sandbox = with_users_work();
    sandbox.sh("git add a.txt");
    let session = sandbox.session("s");
    session.bash("git checkout -- .").assert_silent();
    session.bash("rm a.txt src/b.txt").assert_silent();
    session.bash("git checkout HEAD -- .").assert_denied("discard");
    session.bash("git reset HEAD && git checkout -- .").assert_denied("discard");
}

#[test]
fn build_output_goes_freely_but_an_ignored_secret_does_not() {
    let sandbox = with_users_work();
    sandbox.sh("mkdir -p out node_modules/x build; echo x | tee out/a node_modules/x/a build/a run.log; cp /bin/sh tool; : > empty; ln -s a.txt link");
    sandbox.write(".git/index.lock", "x");
    let session = sandbox.session("s");
    session
        .bash("rm -rf out node_modules build run.log tool empty link src .git/index.lock")
        .assert_silent();
    sandbox.write(".env", "A=1\n");
    session
        .bash("git clean -fdX")
        .assert_denied("discard")
        .assert_says("(1 file, 4 bytes)")
        .assert_says(".env");
}

#[test]
fn a_session_may_discard_its_own_work_including_what_its_scripts_made() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.txt", lines(3));
    let session = sandbox.session("s");
    session.edit("a.txt", "fact1", "edited").assert_silent();
    session
        .run(&opaque(&sandbox, "echo more >> a.txt; mkdir made; echo x > made/x; echo y > y"))
        .assert_silent();
    session.run("mv made renamed").assert_silent();
    session.run("git stash -qu").assert_silent();
    session.run("git stash pop -q").assert_silent();
    session.bash("git reset --hard && git clean -fd").assert_silent();
    sandbox.session("other").bash("git reset --hard").assert_denied("discard");

    sandbox.sh("echo typed >> a.txt");
    session.edit("a.txt", "fact2", "edited").assert_silent();
    session.bash("git reset --hard").assert_denied("discard");
    session.run("git clean -fd").assert_silent();
}

#[test]
fn the_users_work_does_not_become_the_sessions_by_passing_through_its_hands() {
    let sandbox = with_users_work();
    let session = sandbox.session("s");
    session.run("git stash -qu").assert_silent();
    session.run("git stash pop -q").assert_silent();
    session.run(&opaque(&sandbox, "mkdir d; mv new.txt d/moved.txt")).assert_silent();
    session.bash("git checkout -- .").assert_denied("discard");
    session.bash("rm -r d").assert_denied("discard");
}

#[test]
fn one_named_file_may_go_once_it_is_read_or_if_an_earlier_session_made_it() {
    let sandbox = with_users_work();
    let earlier = sandbox.session("earlier");
    earlier.write("scratch.py", "print(1)\n").assert_silent();
    earlier.end();
    let session = sandbox.session("s");
    session.bash("rm scratch.py").assert_silent();
    session.bash("rm new.txt").assert_denied("discard");
    session.read("new.txt");
    session.bash("rm new.txt scratch.py").assert_denied("discard");
    session.run("rm new.txt").assert_silent();
}

#[test]
fn conflicted_files_and_content_that_a_commit_holds_may_go() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.txt", "base\n");
    sandbox.sh("git switch -qc side; echo side > a.txt; echo b > b.txt; git add .; git commit -qm s; git switch -q main; echo main > a.txt; git commit -qam m; ! git merge -q side");
    let session = sandbox.session("s");
    session.bash("git checkout --theirs a.txt").assert_silent();
    session.run("git reset --hard").assert_silent();
    sandbox.sh("git reset -q --soft HEAD~1");
    session.run("git reset --hard").assert_silent();
}

#[test]
fn a_nested_clone_may_go_only_if_it_is_clean_and_pushed_or_the_sessions_own() {
    let sandbox = Sandbox::new();
    sandbox.repo("origin");
    sandbox.sh("git clone -q ../origin clean; git clone -q ../origin ahead; git clone -q ../origin dirty; echo x > dirty/x; git -C ahead commit -q --allow-empty -m x");
    let session = sandbox.session("s");
    session.bash("rm -rf dirty").assert_denied("discard").assert_says("dirty/x");
    session.bash("rm -rf ahead").assert_denied("discard").assert_says("unpushed commits");
    session.bash("rm -rf ahead/.git").assert_denied("discard");
    session.run("rm -rf clean").assert_silent();
    session.run("git init -q own && cd own && echo x > x && git add x && git commit -qm x && echo y > y").assert_silent();
    session.run("rm -rf own").assert_silent();
}

#[test]
fn a_stash_may_be_dropped_only_if_its_content_is_elsewhere() {
    let sandbox = with_users_work();
    sandbox.sh("git stash -qu");
    let session = sandbox.session("s");
    session.bash("git stash clear").assert_denied("discard");
    session.bash("git stash drop stash@{1}").assert_silent();
    let denied = session.bash("git stash drop");
    denied.assert_denied("discard").assert_says("stash@{0}");
    sandbox.sh("git stash apply -q");
    session.bash("git stash drop").assert_silent();
    sandbox.sh("git reset -q --hard; git clean -fdq");

    let confirmed = sandbox.sh(&denied.advice("unclobber confirm"));
    session.run("git stash drop").assert_silent();
    sandbox.sh(confirmed.split("later: ").nth(1).unwrap());
    sandbox.sh("git apply dropped-stash-*.patch");
    assert_eq!(
        (sandbox.read("a.txt"), sandbox.read("new.txt")),
        (lines(3) + "typed\n", "precious\n".into())
    );
}

#[test]
fn only_the_user_can_let_home_or_its_history_be_deleted() {
    let sandbox = Sandbox::new();
    sandbox.project_config("levels.discard = 'off'\npaths.scratch = ['*']");
    let session = sandbox.session("s");
    for command in [
        "rm -rf .git",
        "rm -rf .git/objects",
        "rm -rf \"$PWD\"",
        "rm -rf ~/code",
        "rm -rf \"$HOME\"",
        "rm -rf /",
    ] {
        let denied = session.bash(command);
        assert!(
            !denied
                .assert_denied("discard")
                .assert_says("unclobber allow")
                .reason()
                .contains("confirm")
        );
    }
    session.run_approved("unclobber allow .git").assert_success();
    session.bash("rm -rf .git").assert_silent();
    session.bash("rm -rf \"$PWD\"").assert_denied("discard");
}

#[test]
fn what_cannot_be_copied_needs_the_user() {
    let sandbox = Sandbox::new();
    sandbox.user_config("copies.max_file_mb = 1");
    sandbox.write("data/big.csv", lines(40_000));
    sandbox.write("data/small.csv", "x\n");
    let session = sandbox.session("s");
    let denied = session.bash("rm -r data");
    assert!(!denied.assert_denied("discard").reason().contains("unclobber confirm"));
    sandbox.unclobber(&["confirm", "data", "--reason", "x"]).assert().code(1);
    session.run_approved(&denied.advice("unclobber allow")).assert_success();
    let rest = session.bash("rm -r data");
    session.run(&rest.assert_denied("discard").advice("unclobber confirm")).assert_success();
    session.run("rm -r data").assert_silent();
}

#[test]
fn a_record_cannot_be_deleted_or_reverted_even_by_its_writer() {
    let sandbox = Sandbox::new();
    sandbox.commit("memory/2027-01-01.md", lines(2));
    let session = sandbox.session("s");
    session.bash("rm -r memory").assert_denied("append-only");
    session.run("echo more >> memory/2027-01-01.md").assert_silent();
    session.bash("git checkout -- memory").assert_denied("append-only");
    session.bash("date > memory/2027-01-01.md").assert_denied("append-only");
    session.run("mv memory/2027-01-01.md memory/2027-01-01-old.md").assert_silent();
}

#[test]
fn a_copy_over_an_uncommitted_file_is_denied_but_a_filter_through_a_temporary_file_is_not() {
    let sandbox = with_users_work();
    sandbox.write("new.png", b"\0new");
    sandbox.commit("old.png", b"\0old, and longer");
    let session = sandbox.session("s");
    session.bash("cp src/b.txt new.txt").assert_denied("unseen");
    session.bash("cp old.png new.png").assert_denied("discard");
    session.bash("cp new.png old.png").assert_silent();
    session.run("tr a-z A-Z < new.txt > t && mv t new.txt").assert_silent();
    let hand_typed = r#"{"tool_name":"Bash","tool_input":{"command":"cp src/b.txt new.txt"}}"#;
    sandbox.pipe(unclobber_testkit::SHRINK, hand_typed).assert_denied("discard");
}

#[test]
fn a_formatter_in_another_hook_does_not_end_the_sessions_claim() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.js", "let a = 1\n");
    let session = sandbox.session("s");
    session.edit("a.js", "1\n", "1\nlet b = 'x'\n").assert_silent();
    sandbox.write("a.js", "let a = 1;\nlet b = \"x\";\n");
    session.bash("git checkout -- a.js").assert_silent();
    session.edit("a.js", "let b", "const b").assert_silent();
    session.bash("git checkout -- a.js").assert_silent();
    sandbox.sh("echo 'let a' >> a.js");
    session.bash("git checkout -- a.js").assert_denied("discard");
}

#[test]
fn a_stash_is_advised_only_where_it_would_save_the_files() {
    let sandbox = with_users_work();
    sandbox.write(".env", "KEY=1\n");
    let session = sandbox.session("s");
    session.bash("rm new.txt").assert_denied("discard").assert_says("git stash -u");
    assert!(!session.bash("rm .env").assert_denied("discard").reason().contains("stash"));
}

#[test]
fn a_revision_that_does_not_exist_yet_is_taken_to_differ() {
    let sandbox = with_users_work();
    sandbox.session("s").bash("git reset --hard '@{u}'").assert_denied("discard");
}

#[test]
fn history_is_not_moved_to_temp_but_its_empty_folders_may_go() {
    let sandbox = with_users_work();
    let session = sandbox.session("s");
    session.bash("mv .git /tmp/old-git").assert_denied("discard").assert_says("history");
    session.bash("find . -type d -empty -delete").assert_silent();
}

#[test]
fn what_cannot_be_copied_or_read_is_the_users_to_allow() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[copies]\nmax_file_mb = 1\nmax_total_mb = 2\n");
    sandbox.commit(".gitignore", "*.log\n");
    sandbox.write("long.txt", "line\n".repeat(300_000));
    for name in ["huge.txt", "huge.log"] {
        std::fs::File::create(sandbox.path(name)).unwrap().set_len(300 << 20).unwrap();
    }
    for name in ["many/a", "many/b", "few/a"] {
        sandbox.write(name, name.repeat(100_000));
    }
    let session = sandbox.session("s");
    let offers_confirm = |command| session.bash(command).reason().contains("unclobber confirm");
    assert!(offers_confirm("rm -r few") && !offers_confirm("rm -r many"));

    session.bash(": > huge.log").assert_silent();
    for name in ["long.txt", "huge.txt"] {
        let write = || session.check("Write", json!({ "file_path": name, "content": "" }));
        assert!(!write().reason().contains("unclobber confirm") && write().code == 2, "{name}");
        session.run_approved(&format!("unclobber allow {name}")).assert_success();
        write().assert_silent();
    }
}

#[test]
fn the_advice_fits_what_would_be_lost() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo typed >> README.md; git stash -q; git init -q inner");
    sandbox.sh("cd inner; echo x > a; git add a; git commit -qm a");
    let session = sandbox.session("s");
    session.bash("git stash drop").assert_says("apply it first");
    session.bash("rm -rf inner").assert_says("Push those commits");
    session.bash("rm -rf ~").assert_says("the user's home folder");
    session.bash("mv .git .git-off").assert_silent();
}

#[test]
fn content_is_followed_through_moves_to_where_it_is_overwritten() {
    let sandbox = with_users_work();
    let session = sandbox.session("s");
    for command in [
        "mv new.txt b.md && echo x > b.md",
        "mv new.txt b.md && cp a.txt b.md",
        "mkdir d && mv new.txt d && mv d e && : > e/new.txt",
        "cp new.txt b.md && rm new.txt && date > b.md",
    ] {
        session.bash(command).assert_denied("discard").assert_says("new.txt");
    }
    session.bash("mv new.txt b.md && echo x >> b.md").assert_silent();
    session.bash("mv new.txt t && mv a.txt new.txt && mv t a.txt").assert_silent();
}

#[test]
fn files_whose_every_line_is_merged_into_another_may_go() {
    let sandbox = Sandbox::new();
    let (first, second) = (lines(30), "call the bank\nwater the plants\n");
    sandbox.write("a.md", &first);
    sandbox.write("b.md", second);
    let session = sandbox.session("s");
    session.bash("cat a.md b.md > all.md && rm a.md b.md").assert_silent();
    for command in [
        "cat a.md > all.md && rm a.md b.md",
        "cat a.md b.md | head -n 31 > all.md && rm a.md b.md",
        "cat a.md b.md > all.md && rm *.md",
        "cat a.md b.md > $TMPDIR/all.md && rm a.md b.md",
    ] {
        session.bash(command).assert_denied("discard").assert_says("b.md");
    }
    session.write("all.md", &format!("# All\n{second}{first}")).assert_silent();
    session.bash("rm a.md b.md all.md").assert_denied("discard");
    session.run("rm a.md b.md").assert_silent();
}

#[test]
fn someones_files_do_not_become_the_sessions_own_by_a_merge() {
    for merge in ["cat a.md b.md > all.md", "cat a.md b.md >> own.md && mv own.md all.md"] {
        let sandbox = Sandbox::new();
        sandbox.write("a.md", lines(30));
        sandbox.write("b.md", "call the bank\n");
        let session = sandbox.session("s");
        session.write("own.md", "# All\n");
        session.run(&format!("{merge} && rm a.md b.md && echo done > log.md")).assert_silent();
        session.bash("rm all.md").assert_denied("discard");
        session.run("rm log.md").assert_silent();
    }
}
