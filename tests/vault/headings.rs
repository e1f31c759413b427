//! `duplicate-heading` and `protected-heading`, through the guard.

use serde_json::{Value, json};
use unclobber_testkit::{HEADING, Outcome, Sandbox};

use crate::{NOTE, UPDATE, with_note};

fn typed(sandbox: &Sandbox, tool: &str, input: Value) -> Outcome {
    sandbox.pipe(HEADING, json!({ "tool_name": tool, "tool_input": input }).to_string())
}

fn update(sandbox: &Sandbox, path: &str, heading: &str) -> Outcome {
    typed(sandbox, UPDATE, json!({ "path": path, "heading": heading, "append": "- x" }))
}

#[test]
fn every_spelling_of_a_heading_that_is_there_is_denied_under_any_server_key() {
    let (sandbox, _) = with_note();
    for heading in
        ["Key Decisions", "## Key Decisions", " key decisions ", "🔑 Key Decisions", "LOG"]
    {
        update(&sandbox, "Atlas.md", heading).assert_denied("duplicate-heading");
    }
    let input = json!({ "path": "Atlas.md", "heading": "Log", "append": "x" });
    typed(&sandbox, "mcp__brain__obsidian_update_note", input).assert_denied("duplicate-heading");
}

#[test]
fn the_recorded_call_is_judged_by_what_the_note_holds() {
    let (sandbox, note) = with_note();
    let payload = sandbox.recorded("pre-mcp-update-note");
    sandbox.write(note.with_file_name("Daily.md"), "# Daily\n");
    sandbox.pipe(HEADING, &payload).assert_silent();
    sandbox.write(note.with_file_name("Daily.md"), "\u{FEFF}# Daily\r\n\r\n## Log");
    sandbox.pipe(HEADING, &payload).assert_denied("duplicate-heading").assert_says("on line 3");
}

#[test]
fn headings_in_the_text_count() {
    let (sandbox, _) = with_note();
    for input in [
        json!({ "path": "Atlas.md", "append": "## Key Decisions\n- x" }),
        json!({ "path": "Atlas.md", "heading": "New", "append": "## New\n- x" }),
        json!({ "path": "Atlas.md", "append": "## Log", "set_fields": { "status": "done" } }),
    ] {
        typed(&sandbox, UPDATE, input).assert_denied("duplicate-heading");
    }
}

#[test]
fn ordinary_updates_pass() {
    let (sandbox, note) = with_note();
    sandbox.write(
        note,
        format!("{NOTE}## User\n## Reply\n## User\n## Links\n## Links\n## For future Claude\n"),
    );
    for input in [
        json!({ "path": "Atlas.md", "append": "more" }),
        json!({ "path": "Atlas.md", "append": "```\n## Log\n```" }),
        json!({ "path": "Atlas.md", "heading": "This Week", "append": "x" }),
        json!({ "path": "Atlas.md", "heading": "User", "append": "x" }),
        json!({ "path": "Atlas.md", "heading": "For future Claude", "append": "x" }),
        json!({ "path": "Atlas.md", "heading": "Key Decisions", "set_fields": { "a": "b" } }),
        json!({ "path": "Absent.md", "heading": "Log", "append": "x" }),
    ] {
        typed(&sandbox, UPDATE, input).assert_silent();
    }
}

#[test]
fn a_tool_never_adds_a_third_copy_in_any_language() {
    let (sandbox, note) = with_note();
    let doubled = "# 계획\n## 주요 결정\n- a\n## 링크\n- b\n## 주요 결정\n- c\n## 링크\n- d\n";
    sandbox.write(&note, doubled);
    update(&sandbox, "Atlas.md", "링크")
        .assert_denied("duplicate-heading")
        .assert_says("consolidate");
    let append = json!({ "path": "Atlas.md", "append": "## **주요 결정**:\n- e" });
    typed(&sandbox, UPDATE, append).assert_denied("duplicate-heading");
    let scanned = sandbox.unclobber(&["section", "scan", "../../vault"]);
    assert_eq!(scanned.assert_says("2 duplicates of likely damage").code, 1);
}

#[test]
fn a_protected_heading_is_denied_where_the_note_cannot_be_checked() {
    let sandbox = Sandbox::new();
    for input in [
        json!({ "heading": "Key Decisions" }),
        json!({ "path": "Atlas.md", "heading": "Key Decisions", "append": "x" }),
        json!({ "note_path": "Atlas.md", "heading": "## Key Decisions", "content": "x" }),
        json!({ "path": "Atlas.md", "append": "## Related Tasks\nx" }),
    ] {
        typed(&sandbox, UPDATE, input).assert_denied("protected-heading");
    }
    update(&sandbox, "Atlas.md", "Ideas").assert_silent();
    sandbox.user_config("headings.protected = ['Ideas']");
    update(&sandbox, "Atlas.md", "Ideas").assert_denied("protected-heading");
    update(&sandbox, "Atlas.md", "Key Decisions").assert_silent();
}

#[test]
fn a_patch_that_misses_a_nested_heading_is_denied() {
    let (sandbox, _) = with_note();
    let patch = |target| {
        let input = json!({ "filename": "Atlas.md", "operation": "append", "targetType": "heading", "target": target, "content": "x" });
        typed(&sandbox, "mcp__obsidian__patch_vault_file", input)
    };
    for target in [
        "Key Decisions",
        "## Log",
        "Atlas::log",
        "P::Key Decisions",
        "P::Log",
        "Atlas::Log::Key Decisions",
    ] {
        patch(target).assert_denied("duplicate-heading");
    }
    patch("Atlas::Key Decisions").assert_silent();
    patch("Atlas::Risks").assert_silent();
    patch("Atlas::Key Decisions::Log").assert_silent();
    patch("🔑 key decisions").assert_says("\"Key Decisions\" on line 3");
}

#[test]
fn file_tools_are_judged_inside_a_vault_only() {
    let (sandbox, note) = with_note();
    let doubled = format!("{NOTE}\n## Log\n");
    let write = |path| typed(&sandbox, "Write", json!({ "file_path": path, "content": doubled }));
    write(note.clone())
        .assert_denied("duplicate-heading")
        .assert_says("on line 11 as well as on line 7");
    let edit =
        json!({ "file_path": note, "old_string": "started", "new_string": "started\n\n## Log" });
    typed(&sandbox, "Edit", edit).assert_denied("duplicate-heading");

    write(note.with_file_name("New.md")).assert_silent();
    for path in
        [sandbox.path("README.md"), note.with_extension("txt"), note.with_file_name(".claude/a.md")]
    {
        write(sandbox.write(path, NOTE)).assert_silent();
    }
    sandbox.write(".obsidian/app.json", "{}");
    write(sandbox.path("README.md")).assert_denied("duplicate-heading");
}

#[test]
fn the_advice_works_as_printed() {
    let (sandbox, note) = with_note();
    let name = "it's a $note; 회의.md";
    for (before, heading, after) in [
        ("## Bob's $(plan)\n- a\n", "bob's $(plan)", "## Bob's $(plan)\n- a\n- x\n"),
        ("# Links\n## Links\n- a\n", "Links", "# Links\n## Links\n- a\n- x\n"),
        ("## Links\n- a\n## Links\n- b\n", "Links", "## Links\n- a\n\n- b\n- x\n"),
        (
            "## Links\n- a\n## Day\n### Links\n",
            "Links",
            "## Links\n- a\n- x\n\n## Day\n### Links\n",
        ),
    ] {
        let note = sandbox.write(note.with_file_name(name), before);
        let advice = update(&sandbox, name, heading)
            .assert_denied("duplicate-heading")
            .advice("unclobber section");
        sandbox.session("s").run(&format!("{advice} --text '- x'")).assert_silent();
        assert_eq!(sandbox.read(note), after);
    }
}

#[test]
fn the_advice_for_a_note_that_was_not_found_works_too() {
    let (sandbox, note) = with_note();
    let input = json!({ "path": "Atlas", "heading": "Links", "text": "- x" });
    let advice = typed(&sandbox, UPDATE, input)
        .assert_denied("protected-heading")
        .advice("unclobber section");
    sandbox.sh(&format!("{advice} <<'END'\n- x\nEND"));
    assert_eq!(sandbox.read(note), format!("{NOTE}\n## Links\n\n- x\n"));
}

#[test]
fn the_advice_for_a_title_or_permalink_names_the_file() {
    let (sandbox, note) = with_note();
    let edit = |identifier| {
        let input = json!({ "identifier": identifier, "operation": "append", "content": "## Key Decisions\n- x" });
        typed(&sandbox, "mcp__memory__edit_note", input)
    };
    for identifier in ["Deep Note", "memory://sub/deep-note", "memory://main/sub/deep-note"] {
        let note = sandbox.write(note.with_file_name("sub/Deep Note.md"), NOTE);
        let advice =
            edit(identifier).assert_denied("protected-heading").advice("unclobber section");
        sandbox.sh(&format!("{advice} --text '- x'"));
        assert_eq!(sandbox.read(note), NOTE.replace("first\n", "first\n- x\n"));
    }
    edit("Elsewhere").assert_says("in place of NOTE");
}

#[test]
fn a_duplicate_that_a_script_made_is_noticed_with_a_command_that_merges_it() {
    let (sandbox, note) = with_note();
    sandbox.write(
        "save.awk",
        r#"BEGIN { print "\n## Log\n\nlater" >> (ENVIRON["HOME"] "/vault/Atlas.md") }"#,
    );
    let session = sandbox.session("s");
    let advice =
        session.run("awk -f save.awk").assert_notice("mismatch").advice("unclobber section");
    session.run(&advice).assert_silent();
    assert_eq!(sandbox.read(note), format!("{NOTE}\nlater\n"));
}

#[test]
fn shell_writes_inside_a_vault_are_judged() {
    let (sandbox, _) = with_note();
    let session = sandbox.session("s");
    for command in [
        "echo '## Log' >> ~/vault/Atlas.md",
        "cd ~/vault && cat >> Atlas.md <<'END'\n\n## Key Decisions\n- x\nEND",
        "printf '\\n## log\\n' | tee -a ~/vault/Atlas.md",
        "obsidian append file=Atlas content='## Log\\nx'",
    ] {
        session.bash(command).assert_denied("duplicate-heading");
        let in_server = session.check("mcp__dc__start_process", json!({ "command": command }));
        in_server.assert_denied("duplicate-heading");
    }
    session.bash("echo '## Ideas' >> ~/vault/Atlas.md").assert_silent();
}

#[test]
fn an_intended_repeat_can_be_confirmed_unless_the_heading_is_protected() {
    let (sandbox, note) = with_note();
    let session = sandbox.session("s");
    let append = |heading| format!("echo '## {heading}' >> ~/vault/Atlas.md");
    let confirm =
        session.run(&append("Log")).assert_denied("duplicate-heading").advice("unclobber confirm");
    session.run(&confirm).assert_success();
    session.run(&append("Key Decisions")).assert_denied("duplicate-heading");
    session.run(&append("Log")).assert_silent();
    assert_eq!(sandbox.read(note), format!("{NOTE}## Log\n"));
}
