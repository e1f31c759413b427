//! State that is deleted or overwritten, one file at a time.

use std::fs;
use std::path::Path;

use serde_json::Value;
use unclobber_testkit::{Sandbox, lines};

use crate::host::{Host, script_call};
use crate::support::{lose, restore_id, state_files};

/// Damages each file in turn, during a call or before it. That call's loss and stray write are
/// reported, or else that they could not be checked; and the call after it is fully covered.
fn assert_survives(is_during_call: bool, damage: impl Fn(&Path)) {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    sandbox.write("earlier.md", lines(20));
    let earlier = lose(&sandbox, &sandbox.session("s"), "rm earlier.md");
    let host = Host::new(&sandbox, "s", &sandbox.project);
    host.send("PreToolUse", &script_call(&sandbox, "call", "true"));
    let is_stored = |path: &Path| {
        let is_copy = path.starts_with(sandbox.state_dir().join("copies"));
        is_pinned(path) || (is_copy && !path.ends_with("usage") && !path.ends_with("origins.jsonl"))
    };
    let files: Vec<_> = state_files(&sandbox).into_iter().filter(|path| !is_stored(path)).collect();
    assert!(files.len() > 10, "{files:#?}");
    let mut faults = Vec::new();
    for (round, file) in files.iter().enumerate() {
        let content = lines(30 + 2 * round);
        sandbox.write("a.md", &content);
        let mut call = script_call(&sandbox, "call", ": > a.md; echo x >> ../other/README.md");
        (!is_during_call).then(|| damage(file));
        host.send("PreToolUse", &call).assert_success();
        is_during_call.then(|| damage(file));
        host.execute(&mut call);
        let reason = host.send("PostToolUse", &call).reason();
        if !(reason.contains("[loss]") && reason.contains("[drift]")
            || reason.contains("[no-baseline]"))
        {
            faults.push(format!("{file:?}, this call: {reason:?}"));
        }
        host.run("true");
        sandbox.write("a.md", lines(31 + 2 * round));
        let [before, after] = host.run(": > a.md; echo x >> ../other/README.md");
        if before.is_silent()
            && ["[loss]", "[drift]", "`unclobber restore"]
                .iter()
                .all(|part| after.reason().contains(part))
        {
            // A restore of all would write next door, which from then on looks like a person's.
            sandbox
                .unclobber(&["history", "a.md", "--restore", &restore_id(&after)])
                .assert_success();
            assert_eq!(sandbox.read("a.md"), lines(31 + 2 * round), "{file:?}");
        } else {
            faults.push(format!("{file:?}, the next call: {:?} {:?}", before.stdout, after.stdout));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    host.send("Stop", &Value::Null).assert_silent();
    sandbox.unclobber(&["restore", &earlier]).assert_success();
    assert_eq!(sandbox.read("earlier.md"), lines(20));
}

fn is_pinned(path: &Path) -> bool {
    path.to_string_lossy().ends_with(".pinned.jsonl")
}

fn delete(path: &Path) {
    unclobber_base::file::if_present(fs::remove_file(path)).unwrap();
}

fn scramble(path: &Path) {
    let mut bytes = fs::read(path).unwrap_or_default();
    let mut rng = fastrand::Rng::with_seed(1);
    bytes.iter_mut().rev().take(24).for_each(|byte| *byte = rng.u8(..));
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_file_is_deleted_before_a_call() {
    assert_survives(false, delete);
}

#[test]
fn a_file_is_deleted_during_a_call() {
    assert_survives(true, delete);
}

#[test]
fn a_file_is_scrambled_before_a_call() {
    assert_survives(false, scramble);
}

#[test]
fn a_file_is_scrambled_during_a_call() {
    assert_survives(true, scramble);
}

#[test]
fn a_folder_or_the_whole_state_is_deleted_during_a_call() {
    for folder in ["", "copies", "sessions", "live", "seeds", "history"] {
        let sandbox = Sandbox::new();
        sandbox.write("a.md", lines(30));
        sandbox.write("b.md", lines(40));
        let host = Host::new(&sandbox, "s", &sandbox.project);
        host.send("SessionStart", &Value::Null);
        let doomed = sandbox.state_dir().join(folder);
        let [_, after] = host.run(&format!(": > a.md; rm -rf {}", doomed.display()));
        after.assert().code(2);
        let [before, after] = host.run(": > b.md");
        before.assert_success();
        sandbox.unclobber(&["restore", &restore_id(&after)]).assert_success();
        assert_eq!(sandbox.read("b.md"), lines(40), "{folder}");
    }
}

#[test]
fn a_damaged_line_of_history_costs_only_that_record() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    let ids = [20, 30].map(|count| {
        sandbox.write(format!("{count}.md"), lines(count));
        lose(&sandbox, &session, &format!("rm {count}.md"))
    });
    for day in state_files(&sandbox).iter().filter(|path| is_pinned(path)) {
        sandbox.write(day, sandbox.read(day).replacen("20.md\"", "20.md", 1) + "{\"v\":1,\"id");
    }
    sandbox.unclobber(&["restore", &ids[0]]).assert().code(1);
    let undo = restore_id(sandbox.unclobber(&["restore", &ids[1]]).assert_success());
    assert_eq!(sandbox.read("30.md"), lines(30));
    sandbox.unclobber(&["restore", &undo]).assert_success();
}
