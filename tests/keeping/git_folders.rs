//! The repository itself comes back, and later history is never wound back.

use serde_json::json;
use unclobber_testkit::{DRIFT, Sandbox, lines, opaque};

use crate::support::{history, listing, status, take_offer};

/// A project with branches, a tag, a stash, something staged, a hook, a remote and a pack.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit("vectors/a.txt", lines(20));
    sandbox.sh("set -e; git gc -q; git tag -am first v1; git switch -qc side; seq 9 > side.txt; git add .
        git commit -qm side; git switch -q main; seq 7 > b.txt; git add .; git commit -qm b
        git remote add origin /nowhere; printf '#!/bin/sh\\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push");
    sandbox
}

fn with_loose_ends(sandbox: &Sandbox) {
    sandbox.sh(
        "echo stashed >> b.txt; git stash -q; echo staged >> b.txt; git add .; echo typed >> b.txt",
    );
}

#[track_caller]
fn assert_comes_back(sandbox: &Sandbox, script: &str) {
    let state = || {
        (
            listing(&sandbox.project),
            history(sandbox, &sandbox.project),
            sandbox.sh("ls -l .git/hooks/pre-push | cut -c-10"),
        )
    };
    let before = state();
    take_offer(sandbox, sandbox.session("s").run(&opaque(sandbox, script)).assert_notice("loss"));
    assert_eq!(state(), before, "{script}");
}

#[test]
fn a_deleted_or_gutted_git_folder_comes_back() {
    for script in [
        "find . -mindepth 1 -delete",
        "rm -rf .git",
        "cd ..; rm -rf project",
        "rm -rf .git/objects/*",
        "rm -rf .git/*",
    ] {
        let sandbox = project();
        with_loose_ends(&sandbox);
        assert_comes_back(&sandbox, script);
    }
}

#[test]
fn a_repository_that_was_made_anew_gets_its_history_back() {
    assert_comes_back(&project(), "rm -rf .git; git init -q; git add .; git commit -qm fresh");
}

#[test]
fn history_that_filter_repo_rewrote_comes_back_with_its_files() {
    assert_comes_back(&project(), "git filter-repo --path vectors/ --invert-paths --force");
}

#[test]
fn a_branch_and_a_stash_come_back_after_their_objects_were_pruned() {
    let sandbox = project();
    with_loose_ends(&sandbox);
    let before = history(&sandbox, &sandbox.project);
    let script = "git branch -qD side; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now";
    sandbox.session("s").run(&opaque(&sandbox, script)).assert_success();
    let pruned = sandbox.sh("find .git -type f | sort");
    sandbox.unclobber(&["undo", "--dry-run"]).assert_success();
    assert_eq!(sandbox.sh("find .git -type f | sort"), pruned);
    sandbox.unclobber(&["undo"]).assert_success();
    assert_eq!(history(&sandbox, &sandbox.project), before);
}

#[test]
fn a_commit_made_after_the_loss_stays() {
    let sandbox = project();
    let old = sandbox.sh("git rev-parse HEAD");
    let notice = sandbox.session("s").run(&opaque(&sandbox, "rm -rf .git"));
    sandbox.sh("git init -q; git add .; git commit -qm later");
    take_offer(&sandbox, &notice);
    assert_eq!(sandbox.sh("git log --format=%s"), "later\n");
    assert_eq!(sandbox.sh(&format!("git log -1 --format=%s {old}")), "b\n");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs GNU tools")]
fn keeping_writes_nothing_into_the_git_folder() {
    let sandbox = project();
    with_loose_ends(&sandbox);
    let state = || sandbox.sh("find .git -printf '%p %s %T@\\n' | sort");
    let before = state();
    sandbox.session("s").run(&opaque(&sandbox, "echo more >> b.txt")).assert_silent();
    assert_eq!(state(), before);
}

#[test]
fn a_commit_that_only_a_local_tag_holds_is_unpushed_and_a_fetched_one_is_not() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.repo("upstream");
    let off_branch =
        "git switch -q --detach; git commit -q --allow-empty -m $T; git tag $T; git switch -q main";
    sandbox.sh_in(&upstream, &format!("T=released; {off_branch}"));
    sandbox.sh("git clone -q ../upstream clone");
    let session = sandbox.session("s");
    session.bash("rm -rf clone").assert_silent();
    sandbox.sh(&format!("cd clone; T=mine; {off_branch}"));
    session.bash("rm -rf clone").assert_denied("discard").assert_says("unpushed");
}

#[test]
fn a_confirmed_repository_is_not_copied_file_by_file_and_comes_back() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q lib; cd lib; seq 40 > a; git add .; git commit -qm a; seq 9 > b");
    let lib = sandbox.path("lib");
    let before = (listing(&lib), history(&sandbox, &lib));
    let confirmed = sandbox.unclobber(&["confirm", "lib", "--reason", "obsolete"]);
    sandbox.session("s").run("rm -rf lib").assert_silent();
    assert!(!take_offer(&sandbox, &confirmed).stdout.contains("objects/"));
    assert_eq!((listing(&lib), history(&sandbox, &lib)), before);
}

#[test]
fn a_failure_of_git_is_said_and_the_files_are_copied() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.md", lines(30));
    let session = sandbox.session("s");
    sandbox.sh("echo rot > .git/index");
    session.run(&opaque(&sandbox, "true")).assert_success().assert_says("git failed");
    session.run(&opaque(&sandbox, "true")).assert_silent();
    take_offer(&sandbox, session.run(&opaque(&sandbox, ": > a.md")).assert_notice("loss"));
    assert_eq!(sandbox.read("a.md"), lines(30));
}

#[test]
fn a_deleted_repository_is_a_loss_while_head_is_on_a_branch_without_commits() {
    let sandbox = Sandbox::new();
    sandbox.sh("git checkout -q --orphan fresh");
    let notice = sandbox.session("s").run(&opaque(&sandbox, "rm -rf .git"));
    take_offer(&sandbox, notice.assert_notice("loss").assert_says("was deleted"));
    sandbox.sh("git rev-parse --verify main");
}

#[test]
fn a_file_that_is_too_large_for_a_git_folders_copy_is_named_once() {
    let sandbox = project();
    sandbox.write(".git/tool/state.db", vec![1; 33 << 20]);
    let start = |session: &str| {
        let event = json!({ "hook_event_name": "SessionStart", "session_id": session, "cwd": sandbox.project });
        sandbox.pipe(DRIFT, event.to_string())
    };
    start("first").assert_says("no copy is kept of .git/tool/state.db");
    start("second").assert_silent();
    let uncovered = &status(&sandbox)["folders"][0]["uncovered"];
    assert_eq!(uncovered[0]["reason"], "git-folder-full");
    assert_comes_back(&sandbox, "rm -rf .git");
}

#[test]
fn a_git_folder_that_a_script_garbled_is_repaired() {
    let replace = |find: &str, from: &str, to: &str| {
        format!(
            "find {find} -type f -exec perl -pi.tmp -e 's/{from}/{to}/g' {{}} +; find .git -name '*.tmp' -delete"
        )
    };
    for script in [
        replace(".git/index", "vectors", "embeddings"),
        replace(".git", "main|vectors", "entrypoint"),
        replace(".git", "1", "one"),
        "git pack-refs --all; find .git -type d -empty -delete".into(),
    ] {
        let sandbox = project();
        sandbox.sh("echo staged >> b.txt; git add .; git pack-refs --all");
        assert_comes_back(&sandbox, &script);
    }
}

#[test]
fn repairing_the_index_keeps_a_commit_of_the_same_call() {
    for also in ["true", "git gc -q", "git switch -qc feature"] {
        let sandbox = project();
        let script =
            format!("echo new > c; git add .; git commit -qm later; {also}; echo rot > .git/index");
        take_offer(&sandbox, &sandbox.session("s").run(&opaque(&sandbox, &script)));
        assert_eq!(sandbox.sh("git status -s; git log -1 --format=%s"), "later\n", "{also}");
    }
}

#[test]
fn a_dangling_remote_ref_is_no_damage() {
    let sandbox = project();
    sandbox.write(".git/refs/remotes/origin/old", format!("{}\n", "1".repeat(40)));
    sandbox.session("s").run("git config a.b c; echo more >> b.txt; git commit -qam later");
    sandbox.unclobber(&["undo"]).assert_success();
    assert_eq!(sandbox.sh("git status -s; git log -1 --format=%s"), "b\n");
}

#[test]
fn git_notes_come_back() {
    let sandbox = project();
    sandbox.sh("git notes add -m reviewed");
    sandbox.session("s").run("git notes remove HEAD").assert_success();
    sandbox.unclobber(&["undo"]).assert_success();
    assert_eq!(sandbox.sh("git notes show"), "reviewed\n");
}

#[test]
fn a_removed_submodule_comes_back_with_its_own_commit() {
    let sandbox = project();
    sandbox.sh("set -e; git -c protocol.file.allow=always submodule -q add \"$PWD\" lib; git commit -qm lib
        cd lib; echo more >> b.txt; git commit -qam mine");
    let before = history(&sandbox, &sandbox.path("lib"));
    let script = opaque(&sandbox, "git rm -qf lib; rm -rf .git/modules/lib");
    sandbox.session("s").run(&script).assert_notice("loss");
    sandbox.unclobber(&["undo"]).assert_success();
    assert_eq!(history(&sandbox, &sandbox.path("lib")), before);
}
