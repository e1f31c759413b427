//! What git does loses nothing, but it excuses no script that runs in the same call.

use unclobber_testkit::{Sandbox, lines, opaque};

/// On the branch `short`, `a.txt` is much shorter and `run.sh` does not parse.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit("a.txt", lines(40));
    sandbox.commit("b.txt", lines(3));
    sandbox.commit("run.sh", "echo hi\n");
    sandbox.commit("memory/2027-01-01.md", lines(3));
    sandbox.sh("git switch -qc short; echo x > a.txt; echo if > run.sh; git commit -qam short; git switch -q -");
    sandbox.commit("later.txt", "later\n");
    sandbox
}

#[test]
fn a_script_beside_git_is_still_measured() {
    for command in [
        "git switch -qc new && SCRIPT",
        "git restore b.txt && SCRIPT",
        "git pull -q --rebase; SCRIPT",
        "git checkout -qb new && SCRIPT && git add -A",
        "git checkout -qb new && SCRIPT && git commit -qam x",
    ] {
        let sandbox = project();
        let script = opaque(&sandbox, ": > a.txt; echo 'fi' >> run.sh");
        let notice = sandbox.session("s").run(&command.replace("SCRIPT", &script));
        assert!(!notice.is_silent(), "{command}");
        notice.assert_notice("loss").assert_says("a.txt").assert_says("no longer parses");
    }
}

#[test]
fn an_option_of_another_git_command_excuses_no_cut() {
    let sandbox = project();
    let script = opaque(&sandbox, "echo 'line 1' > a.txt");
    let command = format!("git switch -qc fix && {script} && git log -n 1");
    sandbox.session("s").run(&command).assert_notice("loss").assert_says("a.txt");
}

#[test]
fn what_git_brings_is_no_loss() {
    for command in [
        "git switch -q short",
        "git merge -q --no-edit short",
        "git merge -q --no-commit short",
        "git merge -q --squash short && git commit -qm squashed",
        "git cherry-pick -n short",
        "git rebase -q short && echo x >> b.txt && git commit -qam more",
        "git checkout -q short -- a.txt run.sh",
        "git restore --source short a.txt",
        "git diff HEAD short -- a.txt | git apply",
        "git reset -q --hard short",
        "git merge -q --squash short && git commit -qam x",
        "git merge -q --no-commit --no-ff short && git add -A",
        "git cherry-pick -n short && git commit -qam x",
        "git merge -q --no-edit short && git commit -qa --amend -m x",
        "git checkout -q short && echo x >> a.txt",
        "git merge -q --no-edit short && echo y >> a.txt && git commit -qam x",
    ] {
        let sandbox = project();
        let outcome = sandbox.session("s").run(command);
        assert!(outcome.is_silent(), "{command}: {outcome:#?}");
    }
}

#[test]
fn stashing_a_record_loses_nothing() {
    let sandbox = project();
    sandbox.sh("echo new >> memory/2027-01-01.md; echo new > memory/2027-01-02.md");
    let session = sandbox.session("s");
    session.run("git stash -qu").assert_silent();
    session.run("git stash pop -q").assert_silent();
}

#[test]
fn a_revert_is_noticed_although_the_script_then_edits_the_file() {
    let typed = "echo call the plumber tomorrow >> a.txt";
    let sandbox = project();
    sandbox.sh(typed);
    let script = opaque(&sandbox, "git checkout -q a.txt; echo '# fix' >> a.txt");
    sandbox.session("s").run(&script).assert_notice("loss").assert_says("(discard)");

    sandbox.sh(&format!("git checkout -q a.txt; {typed}"));
    let reader = sandbox.session("reader");
    reader.read("a.txt");
    reader.run(&script).assert_silent();
}

#[test]
fn a_conflict_may_be_resolved_but_not_emptied() {
    for (script, is_silent) in [("git checkout -q --theirs a.txt", true), (": > a.txt", false)] {
        let sandbox = project();
        sandbox.commit("a.txt", lines(41));
        sandbox.sh("git merge -q short || true");
        assert_eq!(sandbox.session("s").run(&opaque(&sandbox, script)).is_silent(), is_silent);
    }
}

#[test]
fn a_new_repository_in_place_of_the_old_is_noticed() {
    let sandbox = project();
    let session = sandbox.session("s");
    let tidy =
        "git commit -q --amend -m x; git reflog expire --expire=now --all; git gc -q --prune=now";
    session.run(&opaque(&sandbox, tidy)).assert_silent();
    let script = opaque(&sandbox, "rm -rf .git; git init -q; git add -A; git commit -qm new");
    session.run(&script).assert_notice("loss").assert_says("with its history");
}

#[test]
fn no_git_command_excuses_emptying_uncommitted_work() {
    for command in [
        "git stash -q; SCRIPT; git stash pop -q",
        "git checkout -q short -- a.txt; SCRIPT",
        "git switch -q short && SCRIPT apply",
    ] {
        let sandbox = project();
        sandbox.write("draft.txt", lines(12).replace("entry", "draft"));
        sandbox.sh("echo typed >> b.txt");
        let script = opaque(&sandbox, "sed -i.tmp 1q draft.txt");
        let notice = sandbox.session("s").run(&command.replace("SCRIPT", &script));
        assert!(notice.reason().contains("draft.txt"), "{command}: {notice:#?}");
    }
}

#[test]
fn uncommitted_work_that_git_carries_over_is_no_loss() {
    let sandbox = project();
    sandbox.sh("git switch -qc cut; sed -i.tmp 9,40d a.txt; git commit -qam cut; git switch -q -");
    sandbox.write("a.txt", format!("typed\n{}", lines(40)));
    sandbox
        .session("s")
        .run("git stash -q && git merge -q cut && git stash pop -q")
        .assert_silent();
}

#[test]
fn a_stash_beside_a_script_leaves_the_session_its_files() {
    let sandbox = project();
    let session = sandbox.session("s");
    session.edit("b.txt", "fact1", "other").assert_silent();
    session.run(&opaque(&sandbox, "echo first > result.txt")).assert_silent();
    let script = opaque(&sandbox, "echo second > result.txt");
    session.run(&format!("git stash -q; {script}; git stash pop -q")).assert_silent();
    session.bash("git clean -f").assert_silent();
}

#[test]
fn editing_away_a_change_that_was_read_is_no_revert() {
    for (is_read, command, is_silent) in [
        (true, "perl -ni -e 'print unless /debug/' a.txt", true),
        (false, "git show HEAD:a.txt > a.txt", false),
    ] {
        let sandbox = project();
        sandbox.sh("echo 'print debug state here' >> a.txt");
        let session = sandbox.session("s");
        is_read.then(|| session.read("a.txt"));
        assert_eq!(session.run(command).is_silent(), is_silent, "{command}");
    }
}
