//! Repositories in unusual states, as home and as a neighbour.

use unclobber_testkit::{Sandbox, Session, lines, opaque};

use crate::support::{assert_loss_restorable, lose};

/// After `setup` in two repositories with `src/a.md` and `docs/b.md`: doing nothing is silent, the
/// `loss` is restorable in home and is drift next door, and the call after that is silent again.
#[track_caller]
fn assert_covered(setup: &str, loss: &str) {
    let sandbox = Sandbox::new();
    for repo in [sandbox.project.clone(), sandbox.repo("other")] {
        sandbox.write(repo.join("src/a.md"), lines(30));
        sandbox.write(repo.join("docs/b.md"), lines(31));
        sandbox.sh_in(&repo, &format!("set -e; git add .; git commit -qm files; {setup}"));
    }
    let session = sandbox.session("s");
    let idle = opaque(&sandbox, "git status; git -C ../other status");
    session.run(&idle).assert_silent();
    assert_loss_restorable(&sandbox, &session, loss);
    session.run(&opaque(&sandbox, &format!("cd ../other; {loss}"))).assert_notice("drift");
    session.run(&idle).assert_silent();
    session.stop().assert_silent();
}

#[test]
fn in_the_middle_of_a_rebase() {
    assert_covered(
        "git switch -qc side; echo side > README.md; git commit -qam side
         git switch -q main; echo main > README.md; git commit -qam main
         git rebase side || true; seq 30 > loose.txt",
        ": > src/a.md; rm loose.txt",
    );
}

#[test]
fn without_a_commit() {
    assert_covered("rm -rf .git; git init -q; git add src", ": > src/a.md; rm -r docs");
}

const SUBMODULE: &str = "git clone -q --bare . ../../lib$$.git
    git -c protocol.file.allow=always submodule -q add $HOME/lib$$.git part; git commit -qm part
    seq 30 > part/loose.txt";

#[test]
fn with_a_submodule() {
    assert_covered(SUBMODULE, ": > part/src/a.md; rm part/loose.txt");
}

#[test]
fn with_a_submodule_whose_folders_are_deleted() {
    assert_covered(SUBMODULE, "rm -r part/*");
}

#[test]
fn with_a_sparse_checkout() {
    assert_covered(
        "git sparse-checkout set --sparse-index src; seq 30 > src/c",
        ": > src/a.md; rm src/c",
    );
}

#[test]
fn with_a_split_index() {
    assert_covered(
        "git update-index --split-index; echo x >> docs/b.md",
        ": > src/a.md; git checkout -q docs",
    );
}

#[test]
fn with_changes_that_git_is_told_to_overlook() {
    assert_covered(
        "git update-index --assume-unchanged src/a.md; git update-index --skip-worktree docs/b.md
         echo mine | tee -a src/a.md docs/b.md",
        ": > src/a.md; : > docs/b.md",
    );
}

#[test]
fn with_a_stale_index_lock() {
    assert_covered("seq 30 > loose.txt; touch .git/index.lock", ": > src/a.md; rm loose.txt");
}

#[test]
fn with_a_damaged_index() {
    assert_covered("seq 30 > loose.txt; echo rot > .git/index", ": > src/a.md; rm loose.txt");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "APFS takes only UTF-8 names")]
fn with_names_that_are_not_utf8() {
    assert_covered(
        r"mkdir $'d\xff'; seq 30 > $'d\xff/caf\xe9\n-x'; git add .; git commit -qm odd; seq 31 > $'d\xff/\xfe'",
        r"rm -r $'d\xff'",
    );
}

#[test]
fn a_linked_worktree_as_home() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.md", lines(30));
    sandbox.sh("git worktree add -q ../linked; seq 30 > ../linked/loose.txt");
    let session = Session::start(&sandbox, "s", &sandbox.home.join("code/linked"));
    assert_loss_restorable(&sandbox, &session, ": > a.md; rm loose.txt");
}

#[test]
fn a_neighbour_that_a_person_removes_and_brings_back_is_watched_again() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    let (session, idle) = (sandbox.session("s"), opaque(&sandbox, "true"));
    sandbox.sh("mv ../other ~/away");
    session.run(&idle).assert_silent();
    session.stop().assert_silent();
    sandbox.sh("mv ~/away ../other");
    session.run(&idle).assert_silent();
    session.run("python3 -c \"open('../other/stray', 'w')\"").assert_notice("drift");
}

#[test]
fn a_home_that_loses_its_git_between_calls_is_still_copied() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.md", lines(30));
    let session = sandbox.session("s");
    sandbox.sh("rm -rf .git");
    assert_loss_restorable(&sandbox, &session, ": > a.md");
}

#[test]
fn restoring_a_confirmed_folder_leaves_later_history_alone() {
    let sandbox = Sandbox::new();
    sandbox.commit("notes.md", lines(10));
    sandbox.write("notes.md", lines(12));
    let session = sandbox.session("s");
    let confirmed = sandbox.unclobber(&["confirm", ".", "--reason", "start over"]);
    let id = confirmed.assert_success().stdout.split_whitespace().last().unwrap();
    session.run("git reset --hard").assert_silent();
    session.run("echo more >> README.md && git commit -qam later").assert_silent();

    sandbox.unclobber(&["restore", id]).assert_success();
    assert_eq!(sandbox.read("notes.md"), lines(12));
    assert_eq!(sandbox.sh("git log -1 --format=%s; git status -s"), "later\n M notes.md\n");
}

#[test]
fn a_deleted_repository_returns_with_its_files_after_the_project_was_renamed() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q lib; cd lib; seq 40 > a; git add a; git commit -qm unpushed");
    let id = lose(&sandbox, &sandbox.session("s"), "rm -rf lib");
    let script = format!(
        "mv ../project ../renamed; cd ../renamed; unclobber restore {id} >&2 && wc -l < lib/a"
    );
    assert_eq!(sandbox.sh(&script).trim(), "40");
}
