//! The payloads that the real host sent, piped as they are.

use predicates::prelude::*;
use unclobber_testkit::{BOUNDARY, DRIFT, HEADING, SHRINK, Sandbox, lines, repository_root};

fn names() -> Vec<String> {
    let in_folder = |folder: &'static str| {
        let files = std::fs::read_dir(repository_root().join("payloads").join(folder))
            .into_iter()
            .flatten()
            .flatten();
        files.filter_map(move |file| {
            Some(format!("{folder}{}", file.file_name().to_str()?.strip_suffix(".json")?))
        })
    };
    in_folder("").chain(in_folder("2.1.200/")).collect()
}

#[test]
fn in_a_clean_project_only_the_write_outside_is_stopped() {
    let sandbox = Sandbox::new();
    sandbox.unclobber(&["baseline", "take"]).assert_success();
    let (names, mut objections) = (names(), Vec::new());
    assert!(names.len() > 90);
    for name in &names {
        for guard in [HEADING, SHRINK, BOUNDARY, DRIFT] {
            let mut command = sandbox.command(unclobber_testkit::binary(guard));
            let outcome = unclobber_testkit::Outcome::of(
                command.env("CLAUDE_PROJECT_DIR", &sandbox.project),
                sandbox.recorded(name),
            );
            // These pair up with a PreToolUse of the same call, whose write never happened here.
            let is_replayed_write = guard == DRIFT && outcome.reason().contains("[mismatch]");
            objections.extend(
                (!outcome.is_silent() && !is_replayed_write).then(|| format!("{guard} {name}")),
            );
        }
    }
    assert_eq!(objections, ["guard-repo-boundary pre-write-tilde-outside"]);
}

#[test]
fn a_denial_has_the_shape_that_the_host_acts_on_and_is_logged() {
    let sandbox = Sandbox::new();
    let notes = sandbox.commit("notes.md", lines(10));
    let denied = sandbox.pipe(SHRINK, sandbox.recorded("pre-write-overwrite"));
    denied.assert().code(2).stderr(
        predicate::str::contains("[shrink]").and(predicate::str::contains("Nothing was changed")),
    );
    let (json, reason) = (denied.json(), denied.reason());
    assert_eq!(json["hookSpecificOutput"]["hookEventName"], "PreToolUse");
    assert!(json["hookSpecificOutput"]["additionalContext"].is_null(), "it is said twice");
    assert_eq!(denied.stderr.trim_end(), reason);
    assert_eq!(json["systemMessage"].as_str().unwrap().lines().count(), 1);

    let [entry] = &sandbox.log()[..] else { panic!("expected one entry") };
    assert!(reason.contains(entry["id"].as_str().unwrap()));
    for (key, value) in [
        ("decision", "deny"),
        ("guard", SHRINK),
        ("rule", "shrink"),
        ("tool", "Write"),
        ("session", "701c0630-dc97-4fd6-8f4d-644b9b711d06"),
    ] {
        assert_eq!(entry[key], value);
    }
    assert_eq!(entry["paths"][0], notes.to_str().unwrap());
    assert!(!entry.to_string().contains("fact1") && !entry.to_string().contains("line 1"));
}

#[test]
fn recorded_edits_are_predicted_as_the_host_applied_them() {
    let sandbox = Sandbox::new();
    sandbox.write(".unclobber.toml", "paths.append_only = ['*.md']");
    sandbox.write("curly.md", "say “hi” it’s\n");
    sandbox.pipe(SHRINK, sandbox.recorded("pre-edit-curly-quotes")).assert_denied("append-only");
    sandbox.pipe(SHRINK, sandbox.recorded("pre-edit-create")).assert_silent();
}

#[test]
fn a_recorded_write_through_a_linked_folder_lands_outside() {
    let sandbox = Sandbox::new();
    let payload = sandbox.recorded("pre-write-linked-folder");
    let json: serde_json::Value = serde_json::from_str(&payload).unwrap();
    let link =
        std::path::Path::new(json["tool_input"]["file_path"].as_str().unwrap()).parent().unwrap();
    std::os::unix::fs::symlink(sandbox.repo("other"), link).unwrap();
    sandbox.pipe(BOUNDARY, payload).assert_denied("outside").assert_says("code/other/");
}
