use serde_json::{Value, json};
use unclobber_testkit::{BOUNDARY, HEADING, Outcome, SHRINK, Sandbox, lines};

use crate::{HOSTILE, assert_harmless, fingerprint};

fn write(path: &str, content: &str) -> String {
    json!({ "tool_name": "Write", "tool_input": { "file_path": path, "content": content } })
        .to_string()
}

fn bash(command: &str) -> String {
    json!({ "tool_name": "Bash", "tool_input": { "command": command } }).to_string()
}

fn explain(sandbox: &Sandbox, payload: &str) -> Value {
    sandbox.unclobber_with_input(&["explain", "--json"], payload).json()
}

fn live_verdict(outcome: &Outcome) -> String {
    let decision = &outcome.json()["hookSpecificOutput"]["permissionDecision"];
    let otherwise = if outcome.stdout.contains("unclobber warns") { "warn" } else { "pass" };
    decision.as_str().unwrap_or(otherwise).to_owned()
}

/// A project with work to lose, and calls that reach every kind of verdict.
fn project_and_calls() -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    sandbox.commit("notes.md", lines(30));
    sandbox.write("README.md", "stashed\n");
    sandbox.sh("git stash -q");
    sandbox.write("notes.md", lines(40));
    sandbox.write("draft/new.md", lines(3));
    sandbox.user_config("levels.placeholder = 'warn'\npaths.ask = ['raw/']");
    let calls = vec![
        write("notes.md", "x\n"),
        write("notes.md", &lines(50)),
        write("notes.md", &(lines(50).replacen(&lines(10), "<!-- ... rest unchanged -->\n", 1))),
        write("../other/a", "x\n"),
        write("raw/a", "x\n"),
        json!({ "tool_name": "Write", "tool_input": {} }).to_string(),
        bash("ls"),
        bash("rm -rf draft"),
        bash("git reset --hard; git clean -fd; git stash drop"),
        bash("unclobber confirm notes.md --reason why"),
        bash("unclobber allow ../other"),
    ];
    (sandbox, calls)
}

#[test]
fn each_verdict_is_the_live_guards_also_with_a_broken_configuration() {
    let (sandbox, calls) = project_and_calls();
    let mut seen = std::collections::BTreeSet::new();
    for _ in 0..2 {
        for call in &calls {
            let report = explain(&sandbox, call);
            for (at, guard) in [HEADING, SHRINK, BOUNDARY].into_iter().enumerate() {
                let live = live_verdict(&sandbox.pipe(guard, call));
                assert_eq!(report["guards"][at]["verdict"], live, "{guard}: {call}");
                seen.insert(live);
            }
        }
        sandbox.user_config("no such key = 1");
    }
    assert_eq!(Vec::from_iter(seen), ["ask", "deny", "pass", "warn"]);
}

#[test]
fn it_changes_nothing_at_all() {
    let (sandbox, calls) = project_and_calls();
    let explain_all = || {
        let before = fingerprint(&sandbox.root);
        calls.iter().for_each(|call| assert!(explain(&sandbox, call)["verdict"].is_string()));
        sandbox.unclobber(&["explain", "last"]);
        assert_eq!(fingerprint(&sandbox.root), before);
    };
    explain_all();
    assert!(!sandbox.state_dir().exists());
    sandbox.session("s").write("notes.md", "x\n").assert_denied("shrink");
    explain_all();
}

#[test]
fn it_names_the_effects_and_the_file_that_decides() {
    let sandbox = Sandbox::new();
    sandbox.commit("notes.md", lines(3));
    sandbox.user_config("levels.shrink = 'off'\nthresholds.shrink_lines = 1");
    sandbox.project_config("levels.shrink = 'ask'");
    sandbox.write("call.json", format!("\u{FEFF}{}\r\n", write("notes.md", "x\n")));
    let outcome = sandbox.unclobber(&["explain", "call.json"]);
    for text in [
        "replace   ~/code/project/notes.md, with 2 bytes",
        "guard-shrinking-write  ask",
        "      levels.shrink = \"ask\", from ~/code/project/.unclobber.toml",
        "      thresholds.shrink_lines = 1, from ~/.config/unclobber/config.toml",
        "The user would be asked.",
    ] {
        outcome.assert_says(text);
    }
    assert_eq!(outcome.code, 1);

    sandbox.sh("rm .unclobber.toml");
    let passed = sandbox.unclobber(&["explain", "call.json"]);
    passed.assert_success().assert_says("levels.shrink = \"off\", from ~/.config");
}

#[test]
fn the_drift_guard_skips_only_what_cannot_write() {
    let sandbox = Sandbox::new();
    let drift = |payload: &str| explain(&sandbox, payload)["guards"][3]["verdict"].clone();
    assert_eq!(drift(&sandbox.recorded("post-read-whole")), "skips");
    assert_eq!(drift(&write("a", "")), "measures");
    let script = sandbox.unclobber(&["explain", "--command", "python3 tidy.py"]);
    script.assert_success().assert_says("cannot be told beforehand").assert_says("measures");
}

#[test]
fn a_logged_call_is_judged_again_only_as_far_as_the_log_holds_it() {
    let sandbox = Sandbox::new();
    sandbox.commit("notes.md", lines(30));
    sandbox.user_config("[[rule]]\ntool='Bash'\nfield='command'\nmatches='deploy'\nreason='No.'");
    let mut session = sandbox.session("s");
    let last = || sandbox.unclobber(&["explain", "last", "--json"]).json();

    session.bash("./deploy now").assert_denied("rule");
    assert_eq!(last()["verdict"], "deny");
    for command in ["TOKEN=hunter2 ./deploy", "./deploy <<EOF\nx\nEOF"] {
        session.bash(command).assert_denied("rule");
        assert_eq!([&last()["verdict"], &last()["guards"]], [&Value::Null, &json!([])]);
    }
    session.write("notes.md", "").assert_denied("shrink");
    let shown = sandbox.unclobber(&["explain", "last"]);
    shown.assert_says("keeps no file contents").assert_says("levels.shrink = \"deny\"");

    session.cwd = sandbox.repo("other");
    session.write("a.md", "x\n").assert_denied("outside");
    assert_eq!(last()["guards"][0]["verdict"], "deny");
    sandbox.user_config("boundary.writable = ['~/code/other']");
    assert_eq!(
        [&last()["verdict"], &last()["guards"][0]["verdict"]],
        [&Value::Null, &json!("pass")]
    );
}

#[test]
fn what_is_not_a_call_gets_a_clear_error() {
    let sandbox = Sandbox::new();
    for (input, message) in [
        ("", "empty"),
        ("{\"tool_name\":", "not a hook payload"),
        ("{\"hook_event_name\":\"Stop\"}", "not about one call"),
        ("{\"cursor_version\":\"1\"}", "from Cursor"),
    ] {
        assert_eq!(sandbox.unclobber_with_input(&["explain"], input).assert_says(message).code, 1);
    }
    sandbox.unclobber(&["explain", "gone.json"]).assert_says("gone.json: No such file");
    sandbox.write("bad.json", "{");
    sandbox.unclobber(&["explain", "bad.json"]).assert_says("bad.json: the input is not");
}

#[test]
fn it_says_what_lets_a_call_through() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    sandbox.write("draft.md", lines(40));
    sandbox.user_config("boundary.writable = ['~/shared']");
    sandbox.write(".claude/settings.json", r#"{"permissions":{"additionalDirectories":["~/x"]}}"#);
    sandbox.sh("unclobber confirm draft.md --reason obsolete; mkdir ~/shared ~/x");
    let other = sandbox.home.join("code/other");
    let grant = json!({ "project": sandbox.project, "named": other, "covers": other });
    let grants = json!({ "v": 1, "grants": [grant] });
    sandbox.write(sandbox.state_dir().join("grants.json"), grants.to_string());
    for (command, says) in [
        ("rm draft.md", "draft.md is confirmed"),
        ("git clean -f draft.md", "): obsolete"),
        ("touch ../other/a", "`unclobber allow ~/code/other` holds for good"),
        ("touch ~/shared/a", "in boundary.writable, from ~/.config/unclobber/config.toml"),
        ("touch ~/x/a", "additionalDirectories, from ~/code/project/.claude/settings.json"),
    ] {
        sandbox.unclobber(&["explain", "-c", command]).assert_success().assert_says(says);
    }
    sandbox.write("draft.md", lines(50));
    assert_eq!(explain(&sandbox, &bash("rm draft.md"))["permits"], json!([]));
}

#[test]
fn a_payload_cannot_act_on_the_terminal() {
    let sandbox = Sandbox::new();
    for payload in [write(&format!("../{HOSTILE}"), ""), bash(HOSTILE)] {
        assert_harmless(&sandbox.unclobber_with_input(&["explain"], payload));
    }
    assert_harmless(&sandbox.unclobber_with_input(&["explain", "--json"], write(HOSTILE, "")));
}
