use std::fs::{self, OpenOptions};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};
use unclobber_testkit::{Sandbox, binary, lines};

use crate::{HOSTILE, assert_harmless, json_lines};

/// A line of the log: a denial by `shrink`, but for these fields.
fn entry(id: &str, fields: Value) -> String {
    let mut entry = json!({
        "v": 1, "id": id, "time": "2026-03-02T10:00:00Z", "decision": "deny",
        "guard": "guard-shrinking-write", "session": "one", "rule": "shrink", "tool": "Write",
        "paths": ["/p/a.md"], "reason": "[shrink] Too short.",
    });
    entry.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    format!("{entry}\n")
}

fn with_log(lines: &[String]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.vars.push(("TZ".into(), "UTC0".into()));
    sandbox.write(sandbox.state_dir().join("audit.jsonl"), lines.concat());
    sandbox
}

fn entry_in_the_manual() -> &'static str {
    let manual = include_str!("../../docs/inspecting.md");
    manual.split("```").find_map(|block| block.strip_prefix("json\n")).unwrap()
}

fn ids(sandbox: &Sandbox, filters: &str) -> String {
    let args: Vec<_> = ["log", "--json"].into_iter().chain(filters.split_whitespace()).collect();
    let entries = json_lines(sandbox.unclobber(&args).assert_success());
    entries.iter().map(|entry| entry["id"].as_str().unwrap()).collect()
}

#[test]
fn a_real_block_is_listed_and_shown_under_the_id_that_the_user_was_told() {
    let sandbox = Sandbox::new();
    let path = sandbox.commit("notes.md", lines(30));
    let denial = sandbox.session("s").write("notes.md", "x\n");
    let told = denial.json()["systemMessage"].as_str().unwrap().to_owned();
    let id = told.rsplit(' ').next().unwrap().trim_end_matches(')');

    assert_eq!(json_lines(&sandbox.unclobber(&["log", "--json"])), sandbox.log());
    sandbox.unclobber(&["log"]).assert_says(&format!("{id}  deny"));
    for name in [id, &id[..4], "last"] {
        sandbox.unclobber(&["log", name]).assert_says(&format!("paths     {}", path.display()));
    }
}

#[test]
fn a_pipe_gets_one_line_an_entry_in_local_time() {
    let mut sandbox = with_log(&[entry("0123456789", json!({ "reason": "[shrink] One.\nTwo." }))]);
    sandbox.vars.push(("TZ".into(), "JST-9".into()));
    assert_eq!(
        sandbox.unclobber(&["log"]).stdout,
        "2026-03-02 19:00:00  0123456789  deny     shrink       Write  One. …\n"
    );
}

#[test]
fn the_manuals_entry_is_in_the_stored_format() {
    let sandbox = with_log(&[entry_in_the_manual().into()]);
    assert_eq!(sandbox.unclobber(&["log", "--json"]).stdout, entry_in_the_manual());
}

#[test]
fn filters_narrow_the_list() {
    let sandbox = with_log(&[]);
    let boundary = json!({
        "time": "2026-03-05T10:00:00Z", "guard": "guard-repo-boundary", "rule": "outside",
        "also": ["zone"], "session": "two", "tool": "Bash", "decision": "ask",
        "paths": [sandbox.path("cafe\u{301}/x")],
    });
    let log = [entry("a", json!({})), entry("b", boundary), entry("c", json!({"paths": ["/pq"]}))];
    sandbox.write(sandbox.state_dir().join("audit.jsonl"), log.concat());
    for (filters, expected) in [
        ("", "abc"),
        ("-n 2", "bc"),
        ("-n 1 --path /p", "a"),
        ("--since 2026-03-03", "b"),
        ("--until 2026-03-03", "ac"),
        ("--since 1h", ""),
        ("--guard boundary", "b"),
        ("--rule zone", "b"),
        ("--rule shrink,outside --decision deny", "ac"),
        ("--decision approve,ask", "b"),
        ("--session tw", "b"),
        ("--tool bash", "b"),
        ("--path ./caf\u{e9}/", "b"),
    ] {
        assert_eq!(ids(&sandbox, filters), expected, "{filters}");
    }
    assert_eq!(sandbox.unclobber(&["log", "--since", "soon"]).code, 2);
    assert_eq!(sandbox.unclobber(&["log", "a", "--rule", "zone"]).code, 2);
}

#[test]
fn an_unknown_or_ambiguous_id_is_an_error() {
    let sandbox = with_log(&[entry("ab1", json!({})), entry("ab2", json!({}))]);
    assert_eq!(sandbox.unclobber(&["log", "ab"]).assert_says("ab1 and ab2").code, 1);
    assert_eq!(sandbox.unclobber(&["log", "cd"]).assert_says("no entry `cd`").code, 1);
}

#[test]
fn without_a_log_it_says_so_and_creates_nothing() {
    let sandbox = Sandbox::new();
    sandbox.unclobber(&["log"]).assert_success().assert_says("nothing is logged");
    sandbox.unclobber(&["log", "--json"]).assert_silent();
    assert!(!sandbox.state_dir().exists());
}

#[test]
fn bad_lines_are_counted_and_skipped() {
    let sandbox = with_log(&[
        format!("\u{FEFF}{}", entry("a", json!({})).replace('\n', "\r\n")),
        "{\"v\":1,\n\n[]\n".into(),
        "\0".repeat(5 << 20) + "\n",
        entry("b", json!({})).trim_end().into(),
    ]);
    assert_eq!(ids(&sandbox, ""), "ab");
    sandbox.unclobber(&["log"]).assert_success().assert_says("skipped 3 bad lines");
}

#[test]
fn no_field_can_act_on_the_terminal_or_forge_a_line() {
    let fields = ["guard", "session", "rule", "tool", "reason", "command", "cwd", "run", "answers"];
    let mut hostile: Value = fields.into_iter().map(|field| (field, HOSTILE)).collect();
    (hostile["paths"], hostile["also"]) = (json!([HOSTILE]), json!([HOSTILE]));
    let sandbox = with_log(&[entry(HOSTILE, hostile)]);
    for args in [&[][..], &["last"], &["--summary"], &["--json"], &["--summary", "--json"]] {
        assert_harmless(&sandbox.unclobber(&[&["log"], args].concat()));
    }
    assert_eq!(sandbox.unclobber(&["log"]).stdout.lines().count(), 1);
    assert_eq!(json_lines(&sandbox.unclobber(&["log", "--json"]))[0]["reason"], HOSTILE);
}

#[test]
fn the_summary_counts_the_blocks_that_were_lifted() {
    let confirm = |mut fields: Value| {
        (fields["decision"], fields["rule"]) = (json!("confirm"), json!("confirm"));
        entry("k", fields)
    };
    let sandbox = with_log(&[
        entry("named", json!({ "paths": [] })),
        entry("shared", json!({})),
        entry("not-a-loss", json!({ "rule": "outside" })),
        entry("below", json!({ "rule": "outside", "paths": ["/q/x"] })),
        entry("beside", json!({ "rule": "outside", "paths": ["/q-2/x"] })),
        entry("long-ago", json!({ "paths": ["/p/b.md"] })),
        confirm(json!({ "answers": "named", "paths": ["/elsewhere"] })),
        confirm(json!({ "reason": "meant it" })),
        confirm(json!({})),
        entry("l", json!({ "decision": "allow", "rule": "allow", "paths": ["/q"] })),
        confirm(json!({ "time": "2026-03-04T10:00:00Z", "paths": ["/p/b.md"] })),
        entry("m", json!({ "time": "2026-03-04T11:00:00Z", "decision": "notice", "rule": "loss" })),
    ]);
    let expected = "\
By rule          deny notice  then lifted
outside             3      ·      1 (33%)  ████████████████████
shrink              3      ·      2 (67%)  ████████████████████
loss                ·      1            ·  ██████▊

By day           deny notice  then lifted
2026-03-02 Mon      6      ·      3 (50%)  ████████████████████
2026-03-04 Wed      ·      1            ·  ███▍

12 entries, 6 blocks. Then lifted: 2 confirmed, 1 allowed (50%).
";
    assert_eq!(sandbox.unclobber(&["log", "--summary"]).stdout, expected);
    let filtered = sandbox.unclobber(&["log", "--summary", "--json", "--rule", "shrink"]).json();
    assert_eq!([&filtered["total"]["deny"], &filtered["total"]["confirmed"]], [3, 2]);
    sandbox
        .unclobber(&["log", "shared"])
        .assert_says("confirmed at 2026-03-02 10:00:00 (k): meant");
}

#[test]
fn following_misses_nothing_across_rotations_and_waits_for_half_a_line() {
    let sandbox = with_log(&[entry("b", json!({}))]);
    let file = |name: &str| sandbox.state_dir().join(name);
    let append = |text: &str| {
        let log = OpenOptions::new().append(true).create(true).open(file("audit.jsonl"));
        log.unwrap().write_all(text.as_bytes()).unwrap();
    };
    let rotate = || {
        for age in (1..4).rev() {
            let name = |age| file(&format!("audit.{age}.jsonl"));
            let _ = fs::rename(name(age), name(age + 1));
        }
        fs::rename(file("audit.jsonl"), file("audit.1.jsonl")).unwrap();
    };
    sandbox.write(file("audit.1.jsonl"), entry("a", json!({})));
    let torn = entry("c", json!({}));
    append(&torn[..20]);

    let mut command = sandbox.command(binary("unclobber"));
    let mut child = command.args(["log", "-f", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let (send, printed) = mpsc::channel();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    std::thread::spawn(move || lines.try_for_each(|line| send.send(line.unwrap())));
    let next = |count| -> String {
        let lines = (0..count).map_while(|_| printed.recv_timeout(Duration::from_secs(20)).ok());
        let id = |line: String| serde_json::from_str::<Value>(&line).unwrap()["id"].take();
        lines.map(|line| id(line).as_str().unwrap().to_owned()).collect()
    };
    let mut seen = next(2);
    append(&torn[20..]);
    for id in ["d", "e"] {
        rotate();
        append(&entry(id, json!({})));
    }
    seen += &next(3);
    append(&entry("f", json!({})));
    seen += &next(1);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(seen, "abcdef");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let sandbox = with_log(&vec![entry("a", json!({})); 5000]);
    let said = sandbox.sh("set -o pipefail; { unclobber log | head -1 >/dev/null; } 2>&1");
    assert_eq!(said, "");
}
