//! A folder that becomes a repository or a cache goes out of a snapshot's view, and what was in it
//! is still accounted for.

use unclobber_testkit::{Sandbox, lines, opaque};

use crate::support::{history, listing, take_offer};

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tool/README.md", lines(30));
    sandbox.write("tool/notes/todo.md", "call the bank\n");
    sandbox
}

const REPLACEMENTS: [&str; 4] = [
    "rm -rf tool; git clone -q . tool",
    "rm -rf tool; git worktree add -q tool",
    "git init -q tool; touch beside; : > tool/README.md; rm -r tool/notes",
    "rm -rf tool/*; echo 'Signature: 8a477f597d28d172789f06886806bc55' > tool/CACHEDIR.TAG",
];

#[test]
fn what_it_held_is_reported_and_comes_back() {
    for script in REPLACEMENTS {
        let sandbox = project();
        let notice = sandbox.session("s").run(&opaque(&sandbox, script));
        take_offer(&sandbox, notice.assert_notice("loss"));
        let both = sandbox.sh("cat tool/README.md tool/notes/todo.md");
        assert_eq!(both, lines(30) + "call the bank\n", "{script}");
    }
}

#[test]
fn undo_takes_away_the_repository_and_leaves_what_was_there_before() {
    let harmless =
        "git init -q tool; echo more >> tool/README.md; touch tool/notes/todo.md tool/new";
    for script in REPLACEMENTS[..3].iter().chain(&[harmless, "git init -q tool"]) {
        let sandbox = project();
        let before = listing(&sandbox.project);
        let outcome = sandbox.session("s").run(&opaque(&sandbox, script));
        assert_eq!(outcome.is_silent(), !REPLACEMENTS.contains(script), "{script}");
        sandbox.unclobber(&["undo"]).assert_success();
        assert_eq!(listing(&sandbox.project), before, "{script}");
        assert!(!sandbox.path("tool/.git").exists(), "{script}");
    }
}

#[test]
fn a_file_does_not_become_the_sessions_own_by_git_init() {
    let sandbox = project();
    let session = sandbox.session("s");
    session.run("git init -q tool; touch beside tool/README.md").assert_silent();
    session.bash("rm tool/README.md").assert_denied("discard");
}

#[test]
fn undo_does_not_delete_installed_packages_that_were_only_moved() {
    let install = "mkdir -p node_modules/a; echo 1 > node_modules/a/index.js";
    for is_the_sessions in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.commit("package.json", "{}");
        let mut session = sandbox.session("s");
        match is_the_sessions {
            true => drop(session.run(install)),
            false => drop(sandbox.sh(install)),
        }
        session.prompt("move it");
        session.run("mkdir web && mv package.json node_modules web").assert_silent();
        sandbox.unclobber(&["undo"]).assert_success();
        assert_eq!(sandbox.sh("cat package.json web/node_modules/a/index.js"), "{}1\n");
    }
}

#[test]
fn a_repository_that_is_moved_loses_nothing_and_moves_back() {
    for script in ["mv lib old", "mkdir old; mv lib old/", "git clone -q lib old; rm -rf lib"] {
        let sandbox = Sandbox::new();
        sandbox.sh("git clone -q . lib; cd lib; git branch unpushed; seq 9 > draft");
        let state = || (listing(&sandbox.project), history(&sandbox, &sandbox.path("lib")));
        let before = state();
        let outcome = sandbox.session("s").run(&opaque(&sandbox, script));
        assert_eq!(outcome.reason().contains("was deleted"), script.contains("rm"), "{outcome:#?}");
        assert_eq!(outcome.is_silent(), !script.contains("rm"), "{outcome:#?}");
        sandbox.unclobber(&["undo"]).assert_success();
        assert_eq!(state(), before, "{script}");
    }
}

#[test]
fn an_older_clone_on_the_same_commit_is_not_taken_for_it() {
    let sandbox = Sandbox::new();
    sandbox.sh("git clone -q . $TMPDIR/other");
    sandbox.sh("git clone -q . lib; git -C lib branch unpushed");
    let before = history(&sandbox, &sandbox.path("lib"));
    let script = opaque(&sandbox, "rm -rf lib; mv $TMPDIR/other vendor");
    sandbox.session("s").run(&script).assert_says("was deleted, with its history");
    sandbox.unclobber(&["undo"]).assert_success();
    assert_eq!(history(&sandbox, &sandbox.path("lib")), before);
    assert!(sandbox.path("vendor/.git").exists());
}
