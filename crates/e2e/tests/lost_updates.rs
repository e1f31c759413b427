//! Sequences in which the client's own check lets a Write drop another writer's line. Each is
//! played twice: without the guards the line must be lost, and with them it must survive.
#![cfg(feature = "node")]

use std::path::Path;

use unclobber_e2e::*;
use unclobber_testkit::{Sandbox, lines};

const THEIRS: &str = "a line from another writer";

fn append(sandbox: &Sandbox) -> Step<'_> {
    meanwhile(|| sandbox.sh(&format!("echo {THEIRS} >> notes.md")))
}

/// Longer than the file it replaces, so that its size gives nothing away.
fn overwrite<'a>(notes: &Path) -> Step<'a> {
    write(notes, &lines(40))
}

#[track_caller]
fn assert_stopped(rule: &str, script: impl for<'a> Fn(&'a Sandbox, &Path) -> Vec<Step<'a>>) {
    for guarded in [false, true] {
        let sandbox = Sandbox::new();
        let notes = sandbox.commit("notes.md", lines(30));
        let client = if guarded { Client::guarded(&sandbox) } else { Client::new(&sandbox) };
        let run = client.run(script(&sandbox, &notes));
        if guarded {
            run.last().assert_denied(rule);
        }
        assert_eq!(sandbox.read(&notes).contains(THEIRS), guarded, "{:#?}", run.calls);
    }
}

#[test]
fn after_an_edit_that_still_matched() {
    assert_stopped("unseen", |sandbox, notes| {
        vec![read(notes), append(sandbox), edit(notes, "fact7 ", "truth7 "), overwrite(notes)]
    });
}

#[test]
fn after_a_read_of_one_line() {
    assert_stopped("unseen", |sandbox, notes| {
        vec![read(notes), append(sandbox), read_head(notes, 1), overwrite(notes)]
    });
}

#[test]
fn after_a_write_and_any_other_call() {
    assert_stopped("unseen", |sandbox, notes| {
        vec![read(notes), write(notes, &lines(31)), append(sandbox), bash("true"), overwrite(notes)]
    });
}

#[test]
fn after_an_append_that_keeps_the_modification_time() {
    assert_stopped("unseen", |sandbox, notes| {
        let script = format!(
            "touch -r notes.md ../time; echo {THEIRS} >> notes.md; touch -r ../time notes.md"
        );
        vec![read(notes), meanwhile(move || sandbox.sh(&script)), overwrite(notes)]
    });
}

#[test]
fn when_a_subagent_writes() {
    assert_stopped("unseen", |sandbox, notes| {
        vec![read(notes), append(sandbox), subagent([overwrite(notes)])]
    });
}

#[test]
fn after_clear() {
    assert_stopped("unseen", |sandbox, notes| {
        vec![read(notes), append(sandbox), prompt("/clear"), prompt("Again."), overwrite(notes)]
    });
}

#[test]
fn after_a_partial_read() {
    assert_stopped("shrink", |sandbox, notes| {
        vec![append(sandbox), read_head(notes, 5), write(notes, &lines(6))]
    });
}

#[test]
fn after_head() {
    assert_stopped("shrink", |sandbox, notes| {
        vec![append(sandbox), bash("head -2 notes.md"), write(notes, &lines(3))]
    });
}

#[test]
fn over_a_file_that_was_never_read() {
    assert_stopped("unseen", |sandbox, notes| vec![append(sandbox), overwrite(notes)]);
}

#[test]
fn with_the_read_in_the_same_turn() {
    assert_stopped("unseen", |sandbox, notes| {
        vec![append(sandbox), together([read(notes), overwrite(notes)])]
    });
}

#[test]
fn from_more_than_a_megabyte_to_two_bytes() {
    assert_stopped("shrink", |sandbox, notes| {
        sandbox.write(notes, lines(30_000));
        vec![append(sandbox), write(notes, "x\n")]
    });
}
