//! What was probably meant earns the user one line, and never stops the agent.

use serde_json::json;
use unclobber_testkit::{Outcome, Sandbox, lines, opaque};

#[test]
fn discarding_work_from_an_earlier_prompt_earns_one_but_second_thoughts_do_not() {
    for discard in ["git reset -q --hard && git clean -qf", "rm made.py", "echo x > made.py"] {
        let sandbox = Sandbox::new();
        sandbox.commit("a.py", lines(9));
        let mut session = sandbox.session("s");
        let work = |session: &unclobber_testkit::Session| {
            session.write("made.py", &lines(30)).assert_silent();
            session.run("echo more >> a.py").assert_silent();
        };
        session.prompt("try something");
        work(&session);
        session.run(discard).assert_silent();
        work(&session);
        session.prompt("now something else");
        session.edit("made.py", "fact1 ", "edited ").assert_silent();
        session.run(discard).assert_receipt("made.py").assert_says("`unclobber undo ");
    }
}

#[test]
fn a_subagent_that_discards_its_parents_work_earns_one() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.write("made.py", &lines(30)).assert_silent();
    let helper = session.subagent("helper");
    helper.write("own.py", &lines(3)).assert_silent();
    helper.run("rm own.py").assert_silent();
    helper.run("git clean -qf").assert_receipt("made.py");
}

#[test]
fn a_parent_that_discards_its_subagents_work_earns_one() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.py", lines(9));
    let session = sandbox.session("s");
    session.subagent("helper").run("echo more >> a.py").assert_silent();
    session.run("git checkout -q .").assert_receipt("a.py");
}

#[test]
fn taking_out_all_of_someones_changes_after_reading_them_earns_one() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.py", lines(30));
    sandbox.write("a.py", lines(33));
    let session = sandbox.session("s");
    session.read("a.py");
    session.run("git show HEAD:a.py > a.py").assert_receipt("a.py");
}

#[test]
fn commits_left_on_no_branch_earn_one_but_rewritten_or_fresh_ones_do_not() {
    let sandbox = Sandbox::new();
    sandbox.sh("git branch base; git switch -qc side; git commit -q --allow-empty -m side; git switch -q main");
    for name in ["a", "b", "c"] {
        sandbox.commit(name, name);
    }
    let mut session = sandbox.session("s");
    session.prompt("tidy the history");
    session.run("git commit -q --allow-empty -m fresh").assert_silent();
    session.run("git reset -q --hard HEAD~").assert_silent();
    session.run("git commit -q --amend -m reworded").assert_silent();
    session.run("git rebase -q side").assert_silent();
    session.prompt("drop the last two");
    session.run("git reset -q --hard HEAD~2").assert_receipt("2 commits on no branch");
    session.run("git branch -qD base").assert_silent();
}

#[test]
fn someones_database_earns_one_for_the_whole_session() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", "*.db\n");
    sandbox.write("dev.db", b"SQLite format 3\0 rows".repeat(100));
    let session = sandbox.session("s");
    let reset = |round| opaque(&sandbox, &format!("printf 'SQLite format 3\\0 {round}' > dev.db"));
    session.run(&reset(1)).assert_receipt("dev.db").assert_says("`unclobber undo ");
    session.run(&reset(2)).assert_silent();
}

#[test]
fn a_large_text_that_passed_before_the_call_earns_none() {
    let sandbox = Sandbox::new();
    let text = format!("{}\n", "word ".repeat(200)).repeat(11_000);
    sandbox.write("large.txt", &text);
    let session = sandbox.session("s");
    session.read("large.txt");
    session.write("large.txt", &format!("first\n{text}")).assert_silent();
    session.edit("large.txt", "first", "second").assert_silent();
}

#[test]
fn the_users_work_that_stays_in_a_stash_earns_one_at_the_end_of_the_turn() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo typed >> README.md");
    let session = sandbox.session("s");
    session.run("git stash -q && true && git stash pop -q").assert_silent();
    session.run("git stash -q").assert_silent();
    session.run("git stash pop -q").assert_silent();
    session.stop().assert_silent();

    session.run("git stash -q && false && git stash pop -q").assert_silent();
    let receipt = session.stop();
    let line = receipt.assert_receipt("still in a stash").json()["systemMessage"].to_string();
    session.stop().assert_silent();
    sandbox.sh(line.split('`').nth(1).unwrap());
    assert!(sandbox.read("README.md").ends_with("typed\n"));
}

fn lines_to_the_user(outcomes: impl Iterator<Item = Outcome>) -> usize {
    let said = outcomes.filter(|outcome| !outcome.is_silent());
    said.inspect(|outcome| {
        assert!(outcome.code == 0 && outcome.reason().is_empty(), "{outcome:#?}")
    })
    .count()
}

#[test]
fn what_the_users_own_server_keeps_rewriting_earns_one_at_most() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", "state.json\n");
    let rewrite = |round: usize| {
        let rows =
            (0..if round.is_multiple_of(2) { 60 } else { 9 }).map(|n| format!("r{round}x{n}"));
        sandbox.write("state.json", format!("{:#}", json!(Vec::from_iter(rows))));
    };
    rewrite(0);
    let session = sandbox.session("s");
    let calls = (1..6).map(|call| {
        rewrite(call * 2);
        session.call("Bash", json!({ "command": "make" }), || {
            rewrite(call * 2 + 1);
            Ok(String::new())
        })
    });
    assert!(lines_to_the_user(calls) <= 1);
}

#[test]
fn regenerated_results_and_my_own_tidying_during_a_test_run_do_not_stop_the_agent() {
    let spec =
        |paths| format!("{:#}", json!(Vec::from_iter((0..paths).map(|n| format!("/path{n}")))));
    for (command, file, is_committed, result) in [
        ("npx vitest -u", "page.golden", true, Some(lines(5))),
        ("npm run generate", "openapi.json", true, Some(spec(10))),
        ("npx vitest > test_output.txt", "test_output.txt", false, Some("1 passed\n".into())),
        ("cargo test", "scratch.txt", false, None),
    ] {
        let sandbox = Sandbox::new();
        _ = if is_committed {
            sandbox.commit(file, spec(60))
        } else {
            sandbox.write(file, spec(60))
        };
        let outcome = sandbox.session("s").call("Bash", json!({ "command": command }), || {
            match &result {
                Some(result) => drop(sandbox.write(file, result)),
                None => std::fs::remove_file(sandbox.path(file)).unwrap(),
            }
            Ok(String::new())
        });
        assert!(lines_to_the_user([outcome].into_iter()) <= 1, "{command}");
    }
}

#[test]
fn a_test_run_that_wipes_a_folder_is_still_noticed() {
    let sandbox = Sandbox::new();
    (0..9).for_each(|n| drop(sandbox.write(format!("drafts/{n}.md"), format!("draft {n}\n"))));
    let wipe = || Ok(sandbox.sh("rm -r drafts"));
    sandbox.session("s").call("Bash", json!({ "command": "pytest" }), wipe).assert_notice("loss");
}

#[test]
fn someones_stash_that_a_script_drops_earns_one_unless_it_was_applied() {
    for (script, is_lost) in [
        ("git stash clear", true),
        ("git stash drop -q; git gc -q --prune=now", true),
        ("git stash clear; git branch side", true),
        ("git stash clear; echo new > a; git add a; git commit -qm a", true),
        ("git stash clear; echo other >> README.md; git commit -qam other", true),
        ("git stash pop -q; perl -pi -e s/typed/edited/ README.md", false),
        ("git stash branch side", false),
        ("git stash pop -q; git commit -qam x; git switch -qc side HEAD~", false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.sh("echo typed by hand >> README.md; git stash -q");
        let outcome = sandbox.session("s").run(&opaque(&sandbox, script));
        assert_eq!(outcome.is_silent(), !is_lost, "{script}: {outcome:#?}");
        if is_lost {
            outcome.assert_receipt("dropped a stash");
            sandbox.unclobber(&["undo"]).assert_success();
            assert!(sandbox.sh("git stash show -p").contains("+typed"), "{script}");
        }
    }
}

#[test]
fn a_squash_earns_none() {
    for squash in [
        "git reset -q --soft HEAD~2 && git commit -qm both",
        "GIT_SEQUENCE_EDITOR='perl -pi -e \"s/pick/fixup/ if $.==2\"' git rebase -qi HEAD~2",
    ] {
        let sandbox = Sandbox::new();
        sandbox.commit("a", "a");
        sandbox.commit("b", "b");
        sandbox.session("s").run(squash).assert_silent();
        assert_eq!(sandbox.sh("git show --format= --name-only"), "a\nb\n");
    }
}
