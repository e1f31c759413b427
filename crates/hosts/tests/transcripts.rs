//! The reader on what the real hosts wrote.
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read};

use unclobber_hosts::transcript::{Ending, Event, Reader, Recorded, find};

const CLAUDE: &str = include_str!("../../../payloads/transcripts/claude.jsonl");

/// Each event in a few words, and the number of bad lines.
fn outline(source: impl Read) -> (Vec<String>, usize) {
    let (mut reader, mut events) = (Reader::new(source), Vec::new());
    let mut calls = HashMap::new();
    while let Some(record) = reader.next_record().unwrap() {
        events.extend(record.events.iter().map(|event| match event {
            Event::Said(speaker, text) => format!("{speaker:?}: {text}"),
            Event::Call(call) => {
                calls.insert(call.id.to_string(), record.host.call(&call.tool, call.arguments()));
                format!("call {}", call.tool)
            }
            Event::Result(result) => {
                let call = &calls[&*result.id];
                let finished = record.host.finish(call, result);
                match finished.recorded {
                    Recorded::Content(text) if call.tool == "Read" => {
                        format!("read {text:?} whole=true")
                    }
                    Recorded::Part(text) => format!("read {text:?} whole=false"),
                    Recorded::Content(original) => format!("was {original:?}"),
                    _ if finished.ending != Ending::Succeeded => {
                        format!("failed {:.11}", result.text())
                    }
                    _ => format!("got {:.9}", result.text()),
                }
            }
            Event::Found(file) => format!("found {} bytes in {}", file.content.len(), file.path),
            Event::Attached(read) => format!("shown {} as {:?}", read.path, read.content),
            Event::ChangedOnDisk(path) => format!("changed {}", path.display()),
            Event::Compaction => "compaction".to_owned(),
            Event::Workspace { folder, added } => format!("in {folder:?} and {added:?}"),
        }));
    }
    (events, reader.bad_lines())
}

#[test]
fn a_claude_session_gives_its_talk_calls_and_results() {
    let workspace = r#"in "/home/user/project" and ["/home/user/extra"]"#;
    let expected = [
        "User: Shorten the note.",
        workspace,
        "call Read",
        r#"read "one\ntwo\nthree\n" whole=true"#,
        "call Write",
        r#"was "one\ntwo\nthree\n""#,
        "call Edit",
        r#"was "one\n""#,
        "call Bash",
        "call Bash",
        "got hi",
        "failed Exit code 2",
        "call Agent",
        "got [Subagent",
        "Model: I shortened the note.",
        "compaction",
        workspace,
        "User: What is next?",
        "call Read",
        r#"read "uno" whole=false"#,
        "Model: Nothing more.",
    ];
    assert_eq!(outline(CLAUDE.as_bytes()), (expected.map(String::from).to_vec(), 0));
}

#[test]
fn what_the_user_typed_during_a_call_is_part_of_the_talk() {
    let (events, _) =
        outline(&include_bytes!("../../../payloads/transcripts/claude-interjection.jsonl")[..]);
    assert_eq!(events.iter().filter(|event| *event == "User: Also, use tabs.").count(), 1);
}

#[test]
fn a_mentioned_file_and_another_writers_change_are_events() {
    let (events, _) =
        outline(&include_bytes!("../../../payloads/transcripts/claude-attachments.jsonl")[..]);
    let shown = r#"shown /home/user/project/sub.md as "sub\n""#;
    assert_eq!(events, [shown, "changed /home/user/project/note.md"]);
}

#[test]
fn a_subagents_call_says_whose_it_is_and_where_and_when() {
    let mut reader =
        Reader::new(&include_bytes!("../../../payloads/transcripts/claude-subagent.jsonl")[..]);
    loop {
        let record = reader.next_record().unwrap().unwrap();
        if let [Event::Call(call)] = &record.events[..] {
            let input = call.arguments();
            assert_eq!(input["file_path"], "/home/user/project/sub.md");
            assert_eq!(record.session, "cf124388-32f3-402e-bfb7-33d1b7a00423");
            assert_eq!(record.agent.as_deref(), Some("a6d3865a51e261032"));
            assert_eq!(record.cwd, "/home/user/project");
            return assert_eq!(record.time, "2027-01-02T17:36:16.955Z".parse().ok());
        }
    }
}

#[test]
fn both_codex_formats_give_the_talk_and_the_calls() {
    let expected = [
        "User: List the folder.",
        "call Bash",
        "Model: The folder is empty.",
        "User: And now?",
        "Model: Second answer.",
    ];
    for sample in [
        include_str!("../../../payloads/transcripts/codex-0.118.jsonl"),
        include_str!("../../../payloads/transcripts/codex-0.177.jsonl"),
    ] {
        let (mut events, bad_lines) = outline(sample.as_bytes());
        assert!(events.remove(2).starts_with("got "));
        assert_eq!((events, bad_lines), (expected.map(String::from).to_vec(), 0));
    }
}

#[test]
fn bad_lines_are_counted_and_cost_no_good_one() {
    let bad: &[u8] = b"{\"type\":\"user\",\"mess\n[]\n\n\xFF\n{\"type\":\"user\",\"message\":7}\n";
    let endless = io::repeat(b'x').take(65 << 20).chain(&b"\n"[..]);
    let source = bad.chain(endless).chain(CLAUDE.as_bytes());
    assert_eq!(outline(source), (outline(CLAUDE.as_bytes()).0, 5));
}

#[test]
fn a_mark_and_other_line_ends_change_nothing() {
    let saved = format!("\u{FEFF}{}", CLAUDE.trim_end().replace('\n', "\r\n"));
    assert_eq!(outline(saved.as_bytes()), outline(CLAUDE.as_bytes()));
}

#[test]
fn half_a_surrogate_pair_does_not_cost_the_message() {
    let (events, bad) = outline(&br#"{"type":"user","message":{"content":"cut \ud83d"}}"#[..]);
    assert!(events[0].starts_with("User: cut \u{FFFD}") && bad == 0, "{events:?}");
}

#[test]
fn transcripts_are_found_at_any_depth() {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir_all(dir.path().join("p/s/subagents")).unwrap();
    for name in ["p/s.jsonl", "p/s/subagents/agent-1.jsonl", "p/s/subagents/agent-1.meta.json"] {
        fs::write(dir.path().join(name), "").unwrap();
    }
    let mut found: Vec<_> = find(dir.path()).unwrap().iter().map(|f| f.is_subagent()).collect();
    found.sort_unstable();
    assert_eq!(found, [false, true]);
    assert!(find(&dir.path().join("missing")).unwrap().is_empty());
}
