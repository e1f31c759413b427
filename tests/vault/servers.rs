//! The rules against loss, on MCP calls. Each server's part is played as its contract says.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use unclobber_testkit::{Outcome, Session, lines};

use crate::{NOTE, UPDATE, with_note};

fn writing(session: &Session, tool: &str, input: Value, path: &Path, result: &str) -> Outcome {
    session.call(tool, input, || {
        fs::write(path, result).map(|()| "{}".into()).map_err(|error| error.to_string())
    })
}

#[test]
fn an_overwrite_is_judged_by_what_the_agent_read_through_the_server() {
    let (sandbox, note) = with_note();
    sandbox.write(&note, lines(30));
    let session = sandbox.session("s");
    let write = |content: &str| {
        session.check("mcp__notes__write_note", json!({ "path": "Atlas.md", "content": content }))
    };
    let reworded = lines(30).replace("holds", "now holds");
    write(&reworded).assert_denied("unseen");

    // second-brain's answer is JSON inside a JSON string, and the host wraps it once more.
    let answer =
        json!({ "result": json!({ "path": "Atlas.md", "content": lines(30) }).to_string() });
    session
        .call("mcp__notes__obsidian_read_note", json!({ "path": "Atlas.md" }), || {
            Ok(answer.to_string())
        })
        .assert_silent();
    write(&reworded).assert_silent();
    write(&lines(3)).assert_denied("shrink");
}

#[test]
fn records_zones_and_the_boundary_hold() {
    let (sandbox, note) = with_note();
    sandbox.write(note.with_file_name("memory/2026-01-02.md"), lines(3));
    sandbox.write(note.with_file_name(".unclobber.toml"), "paths.read_only = ['raw/']");
    let (session, sibling) = (sandbox.session("s"), sandbox.repo("sibling"));
    let record = "memory/2026-01-02.md";
    for (tool, input, rule) in [
        (
            "patch_note",
            json!({ "path": record, "oldString": "fact2", "newString": "x" }),
            "append-only",
        ),
        (
            "delete_note",
            json!({ "path": record, "confirmPath": record, "trashMode": "local" }),
            "append-only",
        ),
        ("delete_note", json!({ "path": "Atlas.md", "confirmPath": "Atlas.md" }), "discard"),
        ("write_note", json!({ "path": "raw/new.md", "content": "x" }), "zone"),
        ("write_file", json!({ "path": sibling.join("new.md"), "content": "x" }), "outside"),
    ] {
        session.check(&format!("mcp__notes__{tool}"), input).assert_denied(rule);
    }
}

#[test]
fn second_brains_stamp_and_line_endings_raise_no_alarm() {
    let (sandbox, note) = with_note();
    let old = format!("---\nupdated: 2026-01-02\n---\n\n{NOTE}");
    let record = sandbox.write(
        note.with_file_name("memory/2026-01-02.md"),
        format!("\u{FEFF}{old}").replace('\n', "\r\n"),
    );
    let new = format!("{}\nlater\n", old.replace("01-02", "01-03"));
    let input = json!({ "path": "memory/2026-01-02.md", "append": "later" });
    writing(&sandbox.session("s"), UPDATE, input, &record, &new).assert_silent();
    assert_eq!(sandbox.read(record), new);
}

#[test]
fn second_brain_is_stopped_from_cutting_a_huge_note_short() {
    let (sandbox, note) = with_note();
    sandbox.write(note, lines(95_000));
    let denied = sandbox.pipe(
        unclobber_testkit::SHRINK,
        json!({ "tool_name": UPDATE, "tool_input": { "path": "Atlas.md", "append": "x" } })
            .to_string(),
    );
    denied.assert_denied("shrink");
}

#[test]
fn a_delete_to_the_trash_and_a_move_that_updates_links_raise_no_alarm() {
    let (sandbox, note) = with_note();
    let index = sandbox.write(note.with_file_name("Index.md"), "[[Atlas]]\n");
    let (session, moved) = (sandbox.session("s"), note.with_file_name("Maps.md"));
    let input = json!({ "vault": "vault", "source": "Atlas", "destination": "Maps" });
    let move_note = || {
        fs::rename(&note, &moved).unwrap();
        sandbox.write(&index, "[[Maps]]\n");
        Ok("{}".into())
    };
    session.call("mcp__notes__obsidian_move_note", input, move_note).assert_silent();
    let input = json!({ "path": "Maps.md", "confirmPath": "Maps.md", "trashMode": "system" });
    let trash = || {
        fs::rename(&moved, sandbox.root.join("Maps.md"))
            .map(|()| "{}".into())
            .map_err(|error| error.to_string())
    };
    session.call("mcp__notes__delete_note", input, trash).assert_silent();
    assert!(!note.exists() && !moved.exists());
}

#[test]
fn a_rewrite_in_chunks_passes_once_the_file_was_read() {
    let (sandbox, _) = with_note();
    let (file, session) = (sandbox.commit("long.txt", lines(90)), sandbox.session("s"));
    let new = lines(90).replace("holds", "has");
    let (mut written, chunks) = (String::new(), new.split_inclusive('\n').collect::<Vec<_>>());
    let input =
        |chunk: &[&str], mode| json!({ "path": file, "content": chunk.concat(), "mode": mode });
    session.check("mcp__dc__write_file", input(&chunks[..30], "rewrite")).assert_denied("unseen");
    session.read(&file);
    for (chunk, mode) in chunks.chunks(30).zip(["rewrite", "append", "append"]) {
        written += &chunk.concat();
        writing(&session, "mcp__dc__write_file", input(chunk, mode), &file, &written)
            .assert_silent();
    }
    assert_eq!(sandbox.read(&file), new);
}
