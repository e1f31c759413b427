//! `unclobber transcripts`.

use std::fs;

use unclobber_testkit::{Sandbox, repository_root};

const PROJECT: &str = ".claude/projects/p";

fn sample(name: &str) -> String {
    fs::read_to_string(repository_root().join(format!("payloads/transcripts/{name}.jsonl")))
        .unwrap()
}

/// A sandbox with these files in its home, each dated now.
fn with_transcripts(files: &[(&str, String)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let now = sandbox.sh("date -u +%FT%H:%M");
    for (name, text) in files {
        let text = text.replace("2027-01-02T17:36", now.trim());
        sandbox.write(sandbox.home.join(name), text);
    }
    sandbox
}

fn spoken(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let outcome = sandbox.unclobber(&[&["transcripts"], flags].concat());
    let lines = outcome.assert_success().stdout.lines();
    lines.filter_map(|line| line.strip_prefix("  ")).map(str::to_owned).collect()
}

#[test]
fn both_hosts_talk_is_printed_once_and_nothing_else() {
    let sandbox = with_transcripts(&[
        (&format!("{PROJECT}/s.jsonl"), sample("claude")),
        (&format!("{PROJECT}/fork.jsonl"), sample("claude").replace("cf124388", "f0f0f0f0")),
        (&format!("{PROJECT}/s/subagents/agent-a.jsonl"), sample("claude-subagent")),
        (".codex/sessions/2027/01/02/rollout.jsonl", sample("codex-0.177")),
    ]);
    let claude = ["Shorten the note.", "I shortened the note.", "What is next?", "Nothing more."];
    let codex = ["List the folder.", "The folder is empty.", "And now?", "Second answer."];
    assert_eq!(spoken(&sandbox, &["--since", "28h"]), [claude, codex].concat());
    assert_eq!(spoken(&sandbox, &["--host", "codex"]), codex);
    assert_eq!(spoken(&sandbox, &["--project", "/home/user/project"]).len(), 8);
    assert!(spoken(&sandbox, &["--project", "/home/user/proj"]).is_empty());
}

#[test]
fn only_the_recent_part_of_a_long_session_is_printed() {
    let old = sample("claude-interjection").replace("2027-01-02", "2020-01-02");
    let sandbox = with_transcripts(&[(&format!("{PROJECT}/s.jsonl"), old + &sample("claude"))]);
    assert_eq!(spoken(&sandbox, &[])[0], "Shorten the note.");
    assert_eq!(spoken(&sandbox, &["--since", "2020-01-01"])[0], "Wait.");
}

#[test]
fn a_message_stays_text_and_a_bad_line_is_counted() {
    let sandbox = Sandbox::new();
    let hostile = sample("codex-0.118").replace("And now?", r"a\u001b[2J\n# Codex session\tx");
    sandbox.write("t.jsonl", hostile + "{\"cut");
    let outcome = sandbox.unclobber(&["transcripts", "t.jsonl"]);
    outcome
        .assert_says("user, 2027-01-02 ")
        .assert_says(":\n  a\\u{1b}[2J\n  # Codex session\tx\n");
    assert_eq!((outcome.code, &*outcome.stderr), (0, "unclobber: skipped 1 bad line\n"));

    let json = sandbox.unclobber(&["transcripts", "t.jsonl", "--json"]).stdout;
    let first: serde_json::Value = serde_json::from_str(json.lines().next().unwrap()).unwrap();
    assert!(first["speaker"] == "user" && first["text"] == "List the folder.", "{first}");
    assert_eq!(sandbox.unclobber(&["transcripts", "missing"]).assert_says("missing").code, 1);
}

#[test]
fn what_the_log_masks_is_masked() {
    let sandbox = Sandbox::new();
    let pasted =
        "use ghp_hunter2hunter2hunter2 with API_KEY=hunter2 at https://me:hunter2@example.com";
    sandbox.write("t.jsonl", sample("claude").replace("What is next?", pasted));
    for flags in [&[][..], &["--json"]] {
        let outcome = sandbox.unclobber(&[&["transcripts", "t.jsonl"], flags].concat());
        assert!(!outcome.assert_says("API_KEY=***").stdout.contains("hunter2"), "{outcome:#?}");
    }
}

#[test]
fn a_value_from_the_env_file_of_the_conversations_project_is_masked() {
    let sandbox = Sandbox::new();
    let other = sandbox.repo("other");
    sandbox.write(other.join(".env"), "STRIPE=hunter2hunter2\n");
    let talk = sample("claude").replace("What is next?", "Try hunter2hunter2 there.");
    sandbox.write("t.jsonl", talk.replace("/home/user/project", other.to_str().unwrap()));
    sandbox.unclobber(&["transcripts", "t.jsonl"]).assert_says("Try *** there.");
}
