//! `timeline`, `diff`, `undo` and `redo`.

mod agents;
mod created;
mod diff;
mod files;
mod git;
mod interruptions;
mod property;
mod reach;
mod refs_that_stay;
mod selection;
mod timeline;
mod whole_calls;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use unclobber_base::Digest;
use unclobber_testkit::{Outcome, Sandbox, Session, opaque};

use crate::support::tree;

/// A project's files, and all that git says of its refs, stashes and index.
#[derive(Debug, PartialEq)]
struct Picture {
    files: BTreeMap<PathBuf, (String, Option<Digest>)>,
    git: String,
}

fn picture_of(sandbox: &Sandbox, root: &Path) -> Picture {
    let files = tree(root).into_iter();
    let git = "test -e .git || exit 0; git symbolic-ref -q HEAD; git rev-parse -q --verify HEAD
        git for-each-ref refs/heads refs/tags; git stash list --format='%H %gs'; git ls-files -s
        git --no-optional-locks status --porcelain; ls .git | grep -E 'MERGE_HEAD|PICK_HEAD|rebase' || true";
    Picture {
        files: files.map(|(path, it)| (path.strip_prefix(root).unwrap().into(), it)).collect(),
        git: sandbox.sh_in(root, git),
    }
}

fn picture(sandbox: &Sandbox) -> Picture {
    picture_of(sandbox, &sandbox.project)
}

/// Submits a prompt, and runs each script as a call that no guard can read beforehand.
fn work(sandbox: &Sandbox, session: &mut Session, prompt: &str, scripts: &[&str]) {
    session.prompt(prompt).assert_success();
    for script in scripts {
        session.run(&opaque(sandbox, script));
    }
}

/// Runs `unclobber` with these words, which must succeed.
#[track_caller]
fn ok(sandbox: &Sandbox, words: &str) -> Outcome {
    sandbox.unclobber(&Vec::from_iter(words.split(' '))).assert_success().clone()
}

/// Runs `unclobber` with these words, which must fail and change nothing.
#[track_caller]
fn refused(sandbox: &Sandbox, words: &str) -> Outcome {
    let before = picture(sandbox);
    let outcome = sandbox.unclobber(&Vec::from_iter(words.split(' ')));
    assert_eq!((outcome.code, picture(sandbox)), (1, before), "{outcome:#?}");
    outcome
}

/// Every session's prompts, newest first within each.
fn prompts(sandbox: &Sandbox, options: &str) -> Vec<Value> {
    let listed = ok(sandbox, format!("timeline --json {options}").trim()).json();
    let sessions = listed["sessions"].as_array().unwrap().iter();
    sessions.flat_map(|session| session["prompts"].as_array().unwrap().clone()).collect()
}

#[track_caller]
fn prompt(sandbox: &Sandbox, text: &str) -> Value {
    prompts(sandbox, "--all").into_iter().find(|prompt| prompt["text"] == text).unwrap()
}

fn id(of: &Value) -> &str {
    of["id"].as_str().unwrap()
}

/// Asserts that one prompt of these scripts, after a person's `setup`, is undone and redone exactly.
#[track_caller]
fn assert_round_trip(setup: &str, scripts: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.sh(setup);
    let before = picture(&sandbox);
    work(&sandbox, &mut sandbox.session("s"), "Do it", scripts);
    let after = picture(&sandbox);
    assert_ne!(before, after, "{scripts:?}");
    for (command, expected) in [("undo", &before), ("redo", &after), ("undo", &before)] {
        let outcome = sandbox.unclobber(&[command]);
        assert_eq!(
            (outcome.code, &picture(&sandbox)),
            (0, expected),
            "{command} {scripts:?}: {outcome:#?}"
        );
    }
}
