//! Repositories and worktrees that the agent created, and that someone has worked in since.

use unclobber_testkit::Sandbox;

use super::{assert_round_trip, ok, picture_of, refused, work};

const LATER_WORK: [(&str, &str); 7] = [
    ("git commit -q --allow-empty -m mine", "its commits"),
    ("git switch -q --detach", "its commits"),
    ("echo mine > mine; git add mine; rm mine", "changes have been staged"),
    ("git branch mine", "its commits"),
    ("echo mine >> README.md; git stash -q", "its commits"),
    ("git remote add mine /nowhere", "its config"),
    ("echo true > .git/hooks/pre-commit", "its hooks/pre-commit"),
];

/// Asserts that each later work in `made` stops an undo, stays whole with `--skip-conflicts`, and
/// goes with `--force` until a redo.
#[track_caller]
fn assert_spared(script: &str, later_work: &[(&str, &str)]) {
    for (later, reason) in later_work {
        let sandbox = Sandbox::new();
        let made = sandbox.path("made");
        work(&sandbox, &mut sandbox.session("s"), "Make it", &[script, "echo x > other"]);
        sandbox.sh_in(&made, later);
        let state = || (picture_of(&sandbox, &made), sandbox.sh_in(&made, "git remote"));
        let present = state();
        refused(&sandbox, "undo").assert_says(&format!("made/.git: was created, and {reason}"));
        ok(&sandbox, "undo --skip-conflicts").assert_says("made/.git");
        assert_eq!((&state(), sandbox.path("other").exists()), (&present, false), "{later}");
        ok(&sandbox, "redo");
        ok(&sandbox, "undo --force");
        assert!(!made.exists(), "{later}");
        ok(&sandbox, "redo");
        assert_eq!(state(), present, "{later}");
        refused(&sandbox, "undo");
    }
}

#[test]
fn later_work_in_a_new_repository_is_a_conflict() {
    let script = "git init -q made; cp README.md made; cd made; git add .; git commit -qm first";
    assert_spared(script, &LATER_WORK);
}

#[test]
fn later_work_in_a_clone_is_a_conflict() {
    assert_spared("git clone -q . made", &LATER_WORK[..1]);
}

#[test]
fn later_work_in_a_worktree_is_a_conflict() {
    assert_spared("git worktree add -q -b task made", &LATER_WORK[..3]);
}

#[test]
fn what_the_agent_itself_staged_or_set_goes_with_its_repository() {
    assert_round_trip("rm -rf .git", &["git init -q; git add ."]);
    assert_round_trip(
        "rm -rf .git",
        &["git init -q", "git add .", "git remote add origin /nowhere"],
    );
    assert_round_trip("true", &["git worktree add -q made; cd made; echo x > x; git add x"]);
}

#[test]
fn a_clone_that_was_pushed_from_stays_as_it_was_checked_out() {
    let sandbox = Sandbox::new();
    let scripts = [
        "git clone -q . made",
        "cd made; git switch -qc fix; echo x > x; git add x; git commit -qm x; git push -qu origin fix",
    ];
    work(&sandbox, &mut sandbox.session("s"), "Contribute", &scripts);
    ok(&sandbox, "undo").assert_says("made/.git: has commits that were pushed");
    let told = sandbox.sh("cd made; git status -sb; ls; git branch --format='%(upstream:short)'");
    assert_eq!(told, "## main...origin/main\nREADME.md\norigin/fix\norigin/main\n");
}

#[test]
fn a_setting_that_was_taken_back_is_no_later_work() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session("s");
    work(&sandbox, &mut session, "Clone", &["git clone -q . made"]);
    work(&sandbox, &mut session, "Link", &["git -C made remote add fork /nowhere"]);
    ok(&sandbox, "undo");
    ok(&sandbox, "undo");
    assert!(!sandbox.path("made").exists());
}

#[test]
fn a_repository_that_came_and_went_does_not_return() {
    assert_round_trip("rm -rf .git", &["git init -q; echo x > x", "rm -rf .git"]);
}

#[test]
fn beside_a_clone_that_stays_the_rest_of_its_call_goes_back() {
    let sandbox = Sandbox::new();
    let script = "git clone -q . made; echo x > made/new; git tag t
        echo x > x; git add x; git commit -qm x";
    let before = sandbox.sh("git log; git tag");
    work(&sandbox, &mut sandbox.session("s"), "Make it", &[script]);
    sandbox.sh("git -C made remote add mine /nowhere");
    ok(&sandbox, "undo --skip-conflicts");
    assert_eq!(sandbox.sh("git log; git tag"), before);
    assert_eq!(sandbox.sh("git status -s; git -C made status -s"), "?? made/\n");
}

#[test]
fn beside_a_worktree_that_stays_other_branches_go_back() {
    let sandbox = Sandbox::new();
    let script = "git worktree add -q -b task made; git branch other";
    work(&sandbox, &mut sandbox.session("s"), "Make it", &[script]);
    sandbox.sh("git -C made commit -q --allow-empty -m mine");
    ok(&sandbox, "undo --skip-conflicts");
    assert_eq!(sandbox.sh("git branch --format='%(refname:short)'"), "main\ntask\n");
}
