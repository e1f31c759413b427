//! The guards between the real client and real MCP servers.
#![cfg(feature = "node")]

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use unclobber_e2e::{Client, bash, call, meanwhile, npm, react};
use unclobber_testkit::{Sandbox, lines};

const FRONT_MATTER: &str = "---\ntags:\n  - project\nstatus: \"open\"\ndate: 2026-01-02\n---\n";

/// A vault that nothing but the server's entry in the host's settings names.
fn with_server(package: &str, program: &str) -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::new();
    let vault = sandbox.home.join("my notes");
    sandbox.write(vault.join(".obsidian/app.json"), "{}");
    let entry =
        json!({ "command": npm::modules(package).join(".bin").join(program), "args": [vault] });
    let settings = json!({ "mcpServers": { "notes": entry } });
    sandbox.write(sandbox.home.join(".claude/.claude.json"), settings.to_string());
    (sandbox, vault)
}

fn client(sandbox: &Sandbox) -> Client<'_> {
    Client::guarded(sandbox).allow("mcp__notes__*")
}

fn with_mcpvault() -> (Sandbox, PathBuf) {
    with_server("@bitbonsai/mcpvault", "mcpvault")
}

fn write_note(content: &str, mode: &str) -> Value {
    json!({ "path": "Atlas.md", "content": content, "mode": mode })
}

fn names(path: &Path, content: &str) -> Value {
    json!({ "path": path, "content": content })
}

#[test]
fn a_duplicate_section_is_denied_and_the_advice_adds_the_text() {
    let (sandbox, vault) = with_mcpvault();
    let note =
        sandbox.write(vault.join("Atlas.md"), "# Atlas\n\n## Key Decisions\n\n- first\n\n## Log\n");
    let run = client(&sandbox).run([
        call("mcp__notes__write_note", write_note("\n## Key Decisions\n\n- second\n", "append")),
        react(|denied| bash(&format!("{} --text '- second'", denied.advice("unclobber section")))),
    ]);
    run.calls[0].assert_denied("duplicate-heading");
    run.calls[1].assert_ran();
    assert_eq!(run.user_messages().len(), 1);
    assert_eq!(sandbox.read(note), "# Atlas\n\n## Key Decisions\n\n- first\n- second\n\n## Log\n");
}

#[test]
fn a_lost_update_through_the_server_is_denied() {
    let (sandbox, vault) = with_mcpvault();
    let note = sandbox.write(vault.join("Atlas.md"), lines(10));
    let run = client(&sandbox).run([
        call("mcp__notes__read_note", json!({ "path": "Atlas.md" })),
        meanwhile(|| sandbox.write(&note, lines(10) + "theirs\n")),
        call("mcp__notes__write_note", write_note(&lines(12), "overwrite")),
    ]);
    run.last().assert_denied("unseen");
    assert_eq!(sandbox.read(&note), lines(10) + "theirs\n");
}

#[test]
fn ordinary_work_through_mcpvault_is_silent() {
    let (sandbox, vault) = with_mcpvault();
    for name in ["Atlas.md", "Many.md", "Lines.md"] {
        sandbox
            .write(vault.join(name), format!("{FRONT_MATTER}{}", lines(10).replace("entry", name)));
    }
    let last = lines(12).replace("entry", "item").replace("holds", "now really holds");
    let rewrite = |name| {
        let properties = json!({ "tags": ["project"], "status": "done", "date": "2026-01-02" });
        let content = lines(10).replace("entry", name).replace("holds", "now holds");
        call(
            "mcp__notes__write_note",
            json!({ "path": name, "content": content, "frontmatter": properties }),
        )
    };
    let run = client(&sandbox).run([
        call("mcp__notes__read_note", json!({ "path": "Atlas.md" })),
        rewrite("Atlas.md"),
        call("mcp__notes__read_multiple_notes", json!({ "paths": ["Many.md"] })),
        rewrite("Many.md"),
        call(
            "mcp__notes__read_note_lines",
            json!({ "path": "Lines.md", "startLine": 1, "endLine": 99 }),
        ),
        rewrite("Lines.md"),
        call("mcp__notes__write_note", write_note("\n## Links\n", "append")),
        call(
            "mcp__notes__patch_note",
            json!({ "path": "Atlas.md", "oldString": "fact3", "newString": "x" }),
        ),
        call("mcp__notes__write_note", json!({ "path": "Atlas.md", "content": last, "frontmatter": { "tags": ["project"], "status": "done", "date": "2026-01-02" } })),
call("mcp__notes__update_frontmatter",
            json!({ "path": "Atlas.md", "frontmatter": { "a": 1 } }),
        ),
        call("mcp__notes__move_note", json!({ "oldPath": "Many.md", "newPath": "done/Many.md" })),
        call(
            "mcp__notes__delete_note",
            json!({ "path": "Lines.md", "confirmPath": "Lines.md", "trashMode": "local" }),
        ),
    ]);
    run.assert_silent();
    assert!(sandbox.read(vault.join("done/Many.md")).contains("now holds"));
    assert!(vault.join(".trash/Lines.md").exists());
}

#[test]
fn what_the_filesystem_server_showed_counts_as_seen() {
    let (sandbox, _) =
        with_server("@modelcontextprotocol/server-filesystem", "mcp-server-filesystem");
    let texts = ["one", "two"].map(|name| lines(10).replace("entry", name));
    let [one, two] = [0, 1].map(|index| sandbox.commit(format!("{index}.txt"), &texts[index]));
    let [new_one, new_two] = texts.map(|text| text.replace("holds", "now holds"));
    let run = client(&sandbox).run([
        call("mcp__notes__read_text_file", json!({ "path": one, "head": 3 })),
        call("mcp__notes__write_file", names(&one, &new_one)),
        call("mcp__notes__read_text_file", json!({ "path": one })),
        call("mcp__notes__write_file", names(&one, &new_one)),
        call("mcp__notes__read_multiple_files", json!({ "paths": [two] })),
        call("mcp__notes__write_file", names(&two, &new_two)),
    ]);
    run.calls[1].assert_denied("unseen");
    assert_eq!(run.user_messages().len(), 1);
    assert_eq!([sandbox.read(one), sandbox.read(two)], [new_one, new_two]);
}
