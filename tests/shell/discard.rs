//! What git commands would destroy.

use unclobber_testkit::Sandbox;

use crate::with_users_work;

#[track_caller]
fn expect(sandbox: &Sandbox, denied: &[&str], silent: &[&str]) {
    let session = sandbox.session("s");
    for command in denied {
        eprintln!("{command}");
        session.bash(command).assert_denied("discard");
    }
    for command in silent {
        eprintln!("{command}");
        session.bash(command).assert_silent();
    }
}

#[test]
fn uncommitted_changes_are_not_reverted() {
    let sandbox = with_users_work();
    sandbox.commit("src/clean.txt", "clean\n");
    sandbox.sh("git branch topic");
    expect(
        &sandbox,
        &[
            "git reset --hard",
            "git checkout notes.txt",
            "git checkout -f topic",
            "git switch --discard-changes topic",
            "git restore '*.txt'",
            "cd src && git restore ../notes.txt",
            "git -C src reset --hard",
            "cd src && cd \"$(git rev-parse --show-toplevel)\" && git checkout -- .",
            "eval \"$(ssh-agent -s)\"; git reset --hard",
            "git rm -f notes.txt",
            "git fetch && git reset --hard \"$(git rev-parse topic)\"",
        ],
        &[
            "git checkout topic",
            "git checkout -- src",
            "cd src && git restore .",
            "git restore --staged notes.txt",
            "git reset --soft HEAD~",
            "git rm --cached notes.txt",
            "git stash && git reset --hard",
            "git commit -am saved && git reset --hard",
        ],
    );
}

#[test]
fn untracked_work_is_not_cleaned_away() {
    let sandbox = Sandbox::new();
    sandbox.write("drafts/idea.md", "mine\n");
    expect(
        &sandbox,
        &["git clean -fd", "git stash && git clean -fd"],
        &[
            "git clean -f",
            "git clean -fdn",
            "git clean -fd -e drafts",
            "git stash -u && git clean -fd",
        ],
    );
}

#[test]
fn the_only_copy_in_a_stash_is_not_dropped() {
    let sandbox = with_users_work();
    sandbox.sh("git stash -q");
    expect(
        &sandbox,
        &["git stash drop", "git stash drop stash@{0}", "git stash clear"],
        &["git stash pop", "git stash list"],
    );
}

#[test]
fn a_worktree_with_changes_is_not_removed_by_force() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q trees/busy; git worktree add -q trees/idle");
    sandbox.write("trees/busy/idea.md", "mine\n");
    expect(
        &sandbox,
        &["git worktree remove --force trees/busy"],
        &["git worktree remove trees/busy", "git worktree remove --force trees/idle"],
    );
}

#[test]
fn a_checkout_of_very_many_files_finds_the_one_with_a_change() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "mkdir d; for n in $(seq 100 399); do echo $n > d/$n; done; git add .; git commit -qm d",
    );
    sandbox.sh("chmod +x d/*; echo mine >> d/399");
    let session = sandbox.session("s");
    session
        .bash("git checkout HEAD -- d")
        .assert_denied("discard")
        .assert_says("(1 file, 9 bytes): d/399");
}
