use serde_json::json;
use unclobber_testkit::{Sandbox, lines, repository_root};

use crate::transcript::Transcript;
use crate::{HOSTILE, assert_harmless, fingerprint};

#[track_caller]
fn check(expected: &[&str], session: impl FnOnce(&Transcript)) {
    let transcript = Transcript::new();
    session(&transcript);
    assert_eq!(transcript.verdicts(), expected);
}

/// A longer text that keeps none of `lines`.
fn rewritten() -> String {
    lines(60).replace("entry", "another")
}

#[test]
fn the_real_clients_sample_shows_its_shrinking_write() {
    let sample = repository_root().join("payloads/transcripts/claude.jsonl");
    let outcome = Sandbox::new().unclobber(&["replay", sample.to_str().unwrap()]);
    outcome.assert_says("[shrink] /home/user/project/note.md: it goes from 3 non-blank lines to 1");
    assert_eq!(outcome.assert_says("4 calls in 1 session").code, 1);
}

#[test]
fn ordinary_work_passes() {
    let session = Transcript::new();
    session.read("a.md", &lines(30));
    session.edit("a.md", Some(&lines(30)), "entry 3 ", "item 3 ");
    session.edit("large.md", None, "one line", "another line");
    session.create("mine.md", &lines(30));
    session.bash("cargo test && git commit -am work");
    session.write("mine.md", &lines(30), "x\n");
    session.bash("echo y >> mine.md && ls");
    session.bash("rm -rf mine.md node_modules; cargo build > /tmp/build.log");
    assert_eq!(session.verdicts(), [""; 0]);
    session.replay(&[]).assert_success().assert_says("7  would have run");
}

#[test]
fn what_the_agent_saw_is_per_agent_and_ends_with_a_compaction() {
    let rewrite = |session: &Transcript| session.write("a.md", &lines(30), &rewritten());
    check(&["unseen"], rewrite);
    check(&[], |session| {
        session.read("a.md", &lines(30));
        rewrite(session);
    });
    check(&[], |session| {
        let file = json!({ "filePath": session.cwd.join("a.md"), "content": lines(30), "startLine": 1, "numLines": 31, "totalLines": 31 });
        session.attach(json!({ "type": "file", "content": { "file": file } }));
        rewrite(session);
    });
    check(&["unseen"], |session| {
        session.read_part("a.md", &lines(10), 20);
        rewrite(session);
    });
    check(&["unseen"], |session| {
        session.read("a.md", &lines(30));
        session.line(json!({ "type": "system", "subtype": "compact_boundary" }));
        rewrite(session);
    });
    check(&["unseen"], |session| {
        session.read("a.md", &lines(30));
        session.agent.set(Some("a"));
        rewrite(session);
    });
    check(&["unseen"], |session| {
        let read = session.issue("Bash", json!({ "command": "cat a.md" }));
        let write = session.issue("Write", json!({ "file_path": "a.md", "content": rewritten() }));
        session.answer(&read, Ok(&lines(30)), json!({}));
        session.answer(&write, Ok("The file"), json!({ "originalFile": lines(30) }));
    });
}

#[test]
fn a_file_is_the_sessions_own_until_someone_else_changes_it() {
    check(&[], |session| {
        session.agent.set(Some("a"));
        session.create("a.md", &lines(30));
        session.agent.set(None);
        session.write("a.md", &lines(30), "x\n");
    });
    check(&["unseen+shrink"], |session| {
        session.create("a.md", &lines(30));
        session.write("a.md", &lines(31), "x\n");
    });
    check(&["?owner"], |session| {
        session.create("a.md", &lines(30));
        session.bash("npm run format");
        session.write("a.md", &lines(31), "x\n");
    });
}

#[test]
fn a_moved_file_keeps_its_owner_though_the_move_may_have_replaced_another() {
    check(&["?content"], |session| {
        session.create("a.md", &lines(30));
        session.bash("mv a.md b.md");
        session.write("b.md", &lines(30), "x\n");
    });
}

#[test]
fn lines_that_the_agent_put_into_an_unrecorded_file_count_as_seen() {
    check(&[], |session| {
        session.read_part("a.md", "first\nsecond", 1);
        let input = json!({ "file_path": "a.md", "old_string": "sec", "new_string": "bey" });
        let patch = json!([{ "newStart": 2, "lines": ["-second", "+beyond"] }]);
        session.answer(
            &session.issue("Edit", input),
            Ok("The file"),
            json!({ "structuredPatch": patch }),
        );
        session.bash("echo third >> a.md");
        session.write("a.md", "first\nbeyond\nthird\n", &rewritten());
    });
}

#[test]
fn a_recorded_content_is_dropped_once_the_record_contradicts_it() {
    check(&["?stale"], |session| {
        session.read("a.md", &lines(30));
        session.read_part("a.md", "something else", 1);
        session.bash("echo x > a.md");
    });
    check(&["?content"], |session| {
        session.read("a.md", &lines(30));
        session.edit("a.md", None, "not recorded", "nor\nis this");
        session.bash("echo x > a.md");
    });
}

#[test]
fn a_large_original_is_worked_out_from_the_patch() {
    let session = Transcript::new();
    let hunk =
        json!({ "newStart": 2, "lines": [" b", "-  c", "-d", "+  x", "\\ No newline", " e"] });
    session.write_with("a", "a\nb\n\tx\ne\nf\n", json!({ "structuredPatch": [hunk] }));
    session
        .replay(&[])
        .assert_says("(lines 3-4)")
        .assert_says("6 non-blank lines to 5, and from 13 bytes");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs GNU tools")]
fn commands_are_judged_by_recorded_contents() {
    check(&["shrink"], |session| {
        session.read("a.md", &lines(30));
        session.bash("echo x > a.md");
    });
    check(&["shrink"], |session| {
        session.agent.set(Some("a"));
        session.read("a.md", &lines(30));
        session.bash("sed -i 3,30d a.md");
    });
    check(&["append-only"], |session| {
        session.read("memory/2026-01-01.md", &lines(3));
        session.bash("rm memory/2026-01-01.md");
    });
    check(&["discard"], |session| session.bash("rm -rf ../project"));
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs GNU tools")]
fn what_the_record_leaves_open_is_counted_by_cause() {
    check(&["?content"], |session| session.write_with("a.md", "x\n", json!({})));
    check(&["?content"], |session| session.edit("a.md", None, &lines(10), "x"));
    check(&["?content"], |session| session.bash("echo x > a.md"));
    check(&["?content"], |session| {
        session.read_part("a.md", &lines(10), 20);
        session.bash("sed -i 3,30d a.md");
    });
    check(&["?stale"], |session| {
        session.read("a.md", &lines(30));
        session.bash("python3 tidy.py");
        session.bash("echo x > a.md");
    });
    check(&["?stale"], |session| {
        session.read("a.md", &lines(30));
        session.attach(json!({ "type": "edited_text_file", "filename": session.cwd.join("a.md") }));
        session.bash("echo x > a.md");
    });
    check(&["?git", "?git"], |session| {
        session.bash("git reset --hard");
        session.bash("rm README.md");
    });
    check(&["?git"], |session| {
        session.read("a.md", &lines(3));
        session.write("a.md", &lines(3), &lines(30));
        session.write("a.md", &lines(30), &lines(5));
    });
    check(&["?existence"], |session| session.bash("rm -f ../other/a.md"));
    check(&["?existence"], |session| session.bash("rm *.csv"));
    check(&["?encoding"], |session| {
        session.write("a.bat", &lines(3), &lines(4).replace('\n', "\r\n"));
    });
    let mut session = Transcript::new();
    session.cwd = session.sandbox.home.join("deleted/sub");
    session.create("../a.md", "x\n");
    assert_eq!(session.verdicts(), ["?home"]);
}

#[test]
fn todays_contents_play_no_part() {
    check(&["?content"], |session| {
        session.sandbox.commit("a.md", lines(30));
        session.bash("echo x > a.md");
    });
    check(&["shrink"], |session| {
        session.sandbox.commit("a.md", "x\n");
        session.read("a.md", &lines(30));
        session.write("a.md", &lines(30), "x\n");
    });
}

#[test]
fn the_boundary_follows_the_launch_folder_and_what_the_user_opened() {
    let mut session = Transcript::new();
    let other = session.sandbox.repo("other");
    session.create("../other/a.md", "x\n");
    session.cwd = other.clone();
    session.bash("echo x >> README.md");
    let snapshot = json!({ "workingDirectory": other, "additionalWorkingDirectories": [other] });
    session.attach(json!({ "type": "environment", "snapshot": snapshot }));
    session.create("b.md", "x\n");
    assert_eq!(session.verdicts(), ["outside", "outside"]);
}

#[test]
fn a_refused_call_changes_nothing_and_a_confirmation_counts() {
    let session = Transcript::new();
    session.read("a.md", &lines(30));
    for refusal in ["<tool_use_error>No.", "PreToolUse:Write hook error: No."] {
        let id = session.issue("Write", json!({ "file_path": "a.md", "content": "x\n" }));
        session.answer(&id, Err(refusal), json!(refusal));
    }
    session.bash("echo y > a.md");
    assert_eq!(session.verdicts(), ["shrink", "shrink"]);
    session.read("b.md", &lines(30));
    session.bash("unclobber confirm b.md --reason meant");
    session.write("b.md", &lines(30), "x\n");
    assert_eq!(session.verdicts().len(), 2);
    session.replay(&[]).assert_says("(refused at the time)");
}

#[test]
fn todays_settings_decide() {
    let session = Transcript::new();
    session.write("a.md", &lines(30), &rewritten());
    session.sandbox.project_config("levels.unseen = 'warn'");
    session.replay(&[]).assert_success().assert_says("1  would have run with a warning");
    session.sandbox.write(".unclobber.toml", "levels.unsen = 'warn'");
    assert_eq!(session.replay(&[]).assert_says(".unclobber.toml: line 1").code, 1);
}

#[test]
fn filters_forks_and_bad_lines() {
    let session = Transcript::new();
    session.sandbox.unclobber(&["replay"]).assert_says("there are no transcripts in");
    session.create("a.md", "x\n");
    session.create("b.md", "x\n");
    let fork = session.save("fork");
    session
        .sandbox
        .write(&fork, format!("{}\n{{\"type\":\nnonsense\n", session.sandbox.read(&fork)));
    let report = |args: &[&str]| session.replay(&[args, &["--json"]].concat()).json();
    assert_eq!([&report(&[])["calls"], &report(&[])["bad_lines"]], [2, 2]);
    assert_eq!(report(&["--project", ".."])["calls"], 2);
    assert_eq!(report(&["--project", "sub"])["calls"], 0);
    assert_eq!(report(&["--since", "2101-01-01"])["calls"], 0);
}

#[test]
fn codexs_sessions_are_found_and_the_calls_inside_its_scripts_are_judged() {
    let sandbox = unclobber_testkit::Sandbox::new();
    let rollout = include_str!("../../payloads/transcripts/codex-code-mode.jsonl");
    sandbox.write(sandbox.home.join(".codex/sessions/2027/01/04/rollout-1.jsonl"), rollout);
    let report = sandbox.unclobber(&["replay", "--json"]).json();
    let [objection] = &report["objections"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!((&report["calls"], &objection["tool"]), (&3.into(), &"apply_patch".into()));
    assert!(objection["findings"].to_string().contains("30 non-blank lines to 1"), "{objection}");
}

#[test]
fn a_file_that_cannot_be_replayed_is_no_all_clear() {
    let sandbox = unclobber_testkit::Sandbox::new();
    let codex = include_str!("../../payloads/transcripts/codex-0.177.jsonl");
    for (text, says, code) in [
        ("nonsense\n", "has no line of a transcript of Claude Code or Codex", 1),
        (codex, "1 call", 0),
        ("", "No call that the guards would see", 0),
    ] {
        sandbox.write("t.jsonl", text);
        assert_eq!(sandbox.unclobber(&["replay", "t.jsonl"]).assert_says(says).code, code);
    }
}

#[test]
fn it_runs_nothing_changes_nothing_and_shows_no_secret() {
    let session = Transcript::new();
    session.bash("TOKEN=hunter2 touch ../made; rm -rf README.md; git reset --hard");
    session.create(&format!("../{HOSTILE}"), "x\n");
    session.save("s");
    let before = fingerprint(&session.sandbox.root);
    for form in [&["replay", "--unjudged"][..], &["replay", "--unjudged", "--json"]] {
        let outcome = session.sandbox.unclobber(form);
        assert_harmless(outcome.assert_says("TOKEN=***"));
    }
    assert_eq!(fingerprint(&session.sandbox.root), before);
}
