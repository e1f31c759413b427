//! `section scan`.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::{NOTE, with_note};

const DAMAGED: &str = "## Links\na\n## Log\nb\n## Links\nc\n";
const TRANSCRIPT: &str = "## User\na\n## Reply\nb\n## User\nc\n## Reply\nd\n";

fn names(report: &Value, part: &str) -> Vec<String> {
    let name =
        |found: &Value| found["path"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
    report[part].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn damage_comes_first_and_each_command_mends_its_own_finding() {
    let (sandbox, note) = with_note();
    let vault = note.parent().unwrap();
    sandbox.write(vault.join("a chat.md"), TRANSCRIPT);
    sandbox.write(vault.join("b's note.md"), DAMAGED);
    let days = sandbox
        .write(vault.join("days.md"), "## Mon\n### Links\na\n## Tue\n### Links\nb\n### Links\nc\n");
    let scan = |more: &[&str]| {
        sandbox.unclobber(&[&["section", "scan", vault.to_str().unwrap()], more].concat())
    };

    let shown = scan(&[]);
    let place = |text| shown.stdout.find(text).unwrap();
    assert!(place("b's note.md:5: \"Links\" on lines 1, 5") < place("Likely intended"));
    assert!(place("Likely intended") < place("a chat.md:5"));
    assert_eq!(shown.code, 1);
    assert_eq!(sandbox.read(vault.join("b's note.md")), DAMAGED);

    let report = scan(&["--json"]).json();
    assert_eq!(names(&report, "damage"), ["b's note.md", "days.md"]);
    for found in report["damage"].as_array().unwrap() {
        sandbox.sh(found["command"].as_str().unwrap());
    }
    assert_eq!(sandbox.read(days), "## Mon\n### Links\na\n## Tue\n### Links\nb\n\nc\n");
    scan(&[])
        .assert_success()
        .assert_says("4 notes: 0 duplicates of likely damage, 2 likely intended.");
}

#[test]
fn what_obsidian_ignores_is_skipped() {
    let (sandbox, note) = with_note();
    let vault = note.parent().unwrap();
    let settings = json!({ "userIgnoreFilters": ["Archive/", "/draft-\\d+/", "/(/"] });
    sandbox.write(vault.join(".obsidian/app.json"), settings.to_string());
    for name in [
        ".trash/a.md",
        ".b.md",
        "Archive/c.md",
        "x/draft-1.md",
        "d.txt",
        "e.excalidraw.md",
        "x/Archive/shown.md",
    ] {
        sandbox.write(vault.join(name), DAMAGED);
    }
    sandbox.write(sandbox.home.join("far/linked.md"), DAMAGED);
    for (target, link) in [("../far", "far"), ("x", "again"), ("..", "up"), ("gone", "dangling.md")]
    {
        symlink(target, vault.join(link)).unwrap();
    }
    let report = sandbox.unclobber(&["section", "scan", "../../vault", "--json"]).json();
    assert_eq!(names(&report, "damage"), ["linked.md", "shown.md"]);
    assert_eq!(report["unchecked"], json!([]));
}

#[test]
fn missing_headings_and_unreadable_notes_are_reported_without_failing() {
    let (sandbox, note) = with_note();
    sandbox.write(note.with_file_name("bare.md"), "text\n");
    sandbox.write(note.with_file_name("fence.md"), format!("{NOTE}```\n"));
    sandbox.write(note.with_file_name("latin.md"), b"caf\xE9");
    let scanned = sandbox.unclobber(&[
        "section",
        "scan",
        "../../vault",
        "--require",
        "key decisions",
        "--json",
    ]);
    let report = scanned.assert_success().json();
    assert_eq!(names(&report, "missing"), ["bare.md"]);
    assert_eq!(names(&report, "unchecked"), ["fence.md", "latin.md"]);
    assert_eq!(
        sandbox.unclobber(&["section", "scan", "absent"]).assert_says("absent: No such file").code,
        1
    );
}

#[test]
fn a_vaults_own_settings_decide_what_may_repeat() {
    let (sandbox, note) = with_note();
    sandbox.write(&note, DAMAGED);
    sandbox.accept(
        sandbox.write(note.with_file_name(".unclobber.toml"), "headings.repeatable = ['Links']"),
    );
    sandbox
        .unclobber(&["section", "scan", "../../vault"])
        .assert_success()
        .assert_says("a repeatable heading");
}

#[test]
fn naming_a_protected_heading_keeps_the_defaults_damage() {
    let (sandbox, note) = with_note();
    sandbox.write(&note, "## Day\n### Links\na\n### Links\nb\n### Ideas\nc\n### Ideas\nd\n");
    sandbox.user_config("headings.protected = ['Ideas']");
    let scanned = sandbox.unclobber(&["section", "scan", "../../vault"]);
    assert_eq!(scanned.assert_says("2 duplicates of likely damage").code, 1);
}
