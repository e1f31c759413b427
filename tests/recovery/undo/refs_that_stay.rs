//! Refs that cannot go back, or must not.

use unclobber_testkit::{Outcome, Sandbox};

use super::{ok, picture, refused, work};

const PRUNE: &str = "git reflog expire --expire=now --all; git gc -q --prune=now";

/// After a person's setup, the agent's call, and the person's later script.
fn after(setup: &str, script: &str, later: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(setup);
    work(&sandbox, &mut sandbox.session("s"), "Do it", &[script]);
    sandbox.sh(later);
    sandbox
}

#[track_caller]
fn undo_in_part(sandbox: &Sandbox) -> Outcome {
    let outcome = sandbox.unclobber(&["undo"]);
    assert_eq!(outcome.code, 1, "{outcome:#?}");
    outcome
}

#[test]
fn a_branch_that_has_been_checked_out_since_stays() {
    for (later, why) in [
        ("git switch -q new", "branch new: has been checked out since"),
        ("git worktree add -q $TMPDIR/tree new", "branch new: is checked out in another worktree"),
    ] {
        let sandbox = after("true", "git branch new; git branch other", later);
        ok(&sandbox, "undo").assert_says(why);
        assert_eq!(sandbox.sh("git branch --format='%(refname:short)'"), "main\nnew\n");
    }
}

#[test]
fn a_branch_that_has_been_deleted_since_is_a_conflict_unless_the_agent_made_it() {
    let moved = "git branch -f side $(git commit-tree -m x HEAD^{tree})";
    let sandbox = after("git branch side", moved, "git branch -qD side");
    refused(&sandbox, "undo").assert_says("branch side: has been deleted since");
    ok(&after("true", moved, "git branch -qD side"), "undo").assert_says("Nothing to change");
}

const LOOSE_ENDS: &str = "git branch side $(git commit-tree -m x HEAD^{tree})
    echo stashed >> README.md; git stash -q; echo staged > new; git add new; echo typed > new";

#[test]
fn what_neither_git_nor_the_copies_have_is_named_and_the_rest_returns() {
    let sandbox = after(
        &format!("{LOOSE_ENDS}; git tag t"),
        "git branch -qD side; git stash clear; git reset -q; git tag -d t",
        &format!("{PRUNE}; rm -r $(find ~/.local/state -name repositories)"),
    );
    let outcome = undo_in_part(&sandbox);
    for name in ["branch side", "the stash", "the index"] {
        outcome.assert_says(&format!("{name}: git no longer has"));
    }
    assert_eq!(sandbox.sh("git tag; git status -s; git fsck"), "t\n?? new\n");
}

#[test]
fn a_staged_content_that_git_has_pruned_returns() {
    let sandbox = after(LOOSE_ENDS, "git reset -q", "git prune --expire=now");
    ok(&sandbox, "undo");
    assert_eq!(sandbox.sh("git show :new"), "staged\n");
}

#[test]
fn the_refs_of_a_repository_that_someone_has_deleted_are_named() {
    let sandbox = after("git branch side", "git branch -qD side", "rm -rf .git");
    undo_in_part(&sandbox).assert_says("is no repository any more");
}

#[test]
fn a_repository_that_was_deleted_after_a_commit_returns_with_that_commit() {
    let sandbox = Sandbox::new();
    let scripts = ["git commit -q --allow-empty -m x", "rm -rf .git"];
    work(&sandbox, &mut sandbox.session("s"), "Do it", &scripts);
    ok(&sandbox, "undo").assert_says("returns as it was when it was lost");
    let sandbox = after("true", "rm -rf .git", "true");
    let outcome = ok(&sandbox, "undo");
    assert!(!(outcome.stdout + &outcome.stderr).contains("returns as it was"));
}

#[test]
fn a_rebase_that_the_agent_finished_is_not_reopened() {
    let setup = "git switch -qc side; echo side > README.md; git commit -qam side
        git switch -q main; echo main > README.md; git commit -qam main; ! git rebase side";
    let sandbox = after(setup, "git rebase --abort", "true");
    undo_in_part(&sandbox).assert_says("the rebase: cannot be resumed");
}

#[test]
fn a_merge_that_someone_has_ended_or_begun_since_is_theirs() {
    let setup = "git switch -qc side; git commit -q --allow-empty -m side; git switch -q main";
    let merge = "git merge -q --no-ff --no-commit side";
    let sandbox = after(setup, "echo x > x; git tag t", merge);
    ok(&sandbox, "undo");
    assert!(sandbox.path(".git/MERGE_HEAD").exists());
    let other = "git commit-tree -m other HEAD^{tree} > .git/MERGE_HEAD";
    let sandbox = after(setup, merge, other);
    ok(&sandbox, "undo");
    assert!(sandbox.path(".git/MERGE_HEAD").exists());
}

#[test]
fn a_branch_that_was_pushed_under_another_name_goes_back() {
    let setup = "git init -q --bare $TMPDIR/remote; git remote add origin $TMPDIR/remote";
    let script = "git commit -q --allow-empty -m x; git push -q origin HEAD:review";
    let sandbox = after(setup, script, "true");
    ok(&sandbox, "undo").assert_says("was pushed to origin/review and stays there");
    assert_eq!(sandbox.sh("git log --format=%s"), "start\n");
}

#[test]
fn refs_that_an_interrupted_undo_had_yet_to_move_are_moved_by_the_next() {
    let sandbox = Sandbox::new();
    sandbox.sh(LOOSE_ENDS);
    let before = picture(&sandbox);
    let script = "git branch -qD side; git stash clear; git commit -qam x; git switch -qc other";
    work(&sandbox, &mut sandbox.session("s"), "Do it", &[script]);
    // Deletions are made first, so this stops the undo partway.
    let hook = sandbox.write(".git/hooks/reference-transaction", "#!/bin/sh\n! grep -q side\n");
    sandbox.sh("chmod +x .git/hooks/reference-transaction");
    undo_in_part(&sandbox).assert_says("stopped partway");
    std::fs::remove_file(hook).unwrap();
    ok(&sandbox, "undo").assert_says("only finishes it");
    assert_eq!(picture(&sandbox), before);
}
