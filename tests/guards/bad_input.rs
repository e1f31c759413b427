//! Failing closed, without locking anyone out.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use unclobber_testkit::{BOUNDARY, DRIFT, HEADING, Outcome, SHRINK, Sandbox, binary, lines};

fn write_to(path: impl AsRef<std::path::Path>, content: &str) -> String {
    json!({ "tool_name": "Write", "tool_input": { "file_path": path.as_ref(), "content": content } }).to_string()
}

#[test]
fn what_is_no_payload_is_blocked_with_its_cause() {
    let sandbox = Sandbox::new();
    let deep = format!(r#"{{"tool_name":"Write","tool_input":{}"#, "[".repeat(100_000));
    let cases: [(&[u8], &str); 8] = [
        (b"", "input is empty"),
        (b"hello", "not a hook payload"),
        (b"[]", "not a hook payload"),
        (b"\xFF\xFE\0\x01", "not a hook payload"),
        (br#"{"tool_name":"Write","tool_input":{"file_pa"#, "EOF"),
        (b"{}", "no `tool_name`"),
        (br#"{"tool_name":7}"#, "wrong type"),
        (deep.as_bytes(), "recursion limit"),
    ];
    for (stdin, cause) in cases {
        for guard in [HEADING, SHRINK, BOUNDARY] {
            sandbox.pipe(guard, stdin).assert_denied("error").assert_says(cause);
        }
        sandbox.pipe(DRIFT, stdin).assert_notice("error").assert_says(cause);
    }
    assert_eq!(sandbox.log().iter().filter(|entry| entry["decision"] == "error").count(), 32);
}

#[test]
fn a_write_without_its_arguments_is_denied_but_never_by_the_drift_guard() {
    let sandbox = Sandbox::new();
    let payload = json!({ "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": { "file_path": "a" } });
    sandbox.pipe(SHRINK, payload.to_string()).assert_denied("error").assert_says("`content`");
    sandbox.pipe(DRIFT, payload.to_string()).assert_silent();
}

#[test]
fn a_byte_order_mark_unknown_fields_and_a_lone_surrogate_are_ordinary() {
    let sandbox = Sandbox::new();
    sandbox.commit("é b.md", lines(5));
    let payload = r#"{"new":{"a":1},"cwd":"","transcript_path":null,"tool_name":"Write","tool_input":{"file_path":"é b.md","content":"x\ud83d"}}"#;
    let denied = sandbox.pipe(SHRINK, format!("\u{FEFF}{payload}\r\n"));
    denied.assert_denied("shrink").assert_says("é b.md");
}

#[test]
fn a_hand_typed_payload_is_judged_from_anywhere() {
    let sandbox = Sandbox::new();
    let file = sandbox.commit("a.md", lines(5));
    let from_root = |guard| {
        Outcome::of(sandbox.command(binary(guard)).current_dir("/usr"), write_to(&file, "x\n"))
    };
    from_root(SHRINK).assert_denied("shrink");
    sandbox.pipe(SHRINK, write_to("a.md", &lines(6).replace("fact", "other"))).assert_silent();
    sandbox.pipe(BOUNDARY, write_to("a.md", "")).assert_silent();
    sandbox.pipe(BOUNDARY, write_to("../other/a.md", "")).assert_denied("outside");
}

#[test]
fn odd_targets_get_an_answer_without_a_hang() {
    let sandbox = Sandbox::new();
    // Reading the huge file through, to copy it, would take most of the time.
    sandbox.user_config("copies.max_file_mb = 64");
    sandbox.sh("mkfifo pipe; mkdir folder; ln -s loop loop");
    std::fs::File::create(sandbox.path("huge")).unwrap().set_len(5 << 30).unwrap();
    let session = sandbox.session("s");
    for name in ["pipe", "folder", "loop", "/dev/zero", "README.md/inside"] {
        let input =
            json!({ "file_path": name, "content": "x", "old_string": "a", "new_string": "b" });
        for tool in ["Write", "Edit"] {
            session.call(tool, input.clone(), || Err("refused by the host".into())).assert_silent();
        }
    }
    session
        .write("huge", "x")
        .assert_denied("shrink")
        .assert_says("too large to keep a copy of")
        .assert_says("unclobber allow");
}

#[test]
fn an_unreadable_file_is_not_passed_as_safe() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("secret", lines(5));
    std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o200)).unwrap();
    // The superuser reads it all the same, and then the ordinary rule denies.
    sandbox.pipe(SHRINK, write_to(&file, "x")).assert_denied("shrink");
}

#[test]
fn a_session_id_is_never_a_file_name() {
    let sandbox = Sandbox::new();
    for id in ["../../../../../code/project/escaped", &"x".repeat(5000), "", "a\0b"] {
        let payload =
            json!({ "hook_event_name": "SessionStart", "session_id": id, "agent_id": id })
                .to_string();
        [SHRINK, DRIFT].iter().for_each(|guard| sandbox.pipe(guard, &payload).assert_silent());
    }
    assert_eq!(
        sandbox.sh(
            "git status --porcelain; ls ~/.local/state/unclobber/sessions | grep -cx '[0-9a-f]*'"
        ),
        "4\n"
    );
}

#[test]
fn unwritable_state_turns_no_denial_into_a_pass_and_blocks_no_ordinary_call() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.md", lines(5));
    sandbox.write(sandbox.state_dir(), "a file where the folder should be");
    sandbox.pipe(SHRINK, write_to("a.md", "x")).assert_denied("shrink");
    sandbox.pipe(SHRINK, write_to("b.md", "x")).assert_silent();
    let call = |event| {
        json!({ "hook_event_name": event, "tool_name": "Bash", "tool_input": { "command": "make" } }).to_string()
    };
    sandbox.pipe(DRIFT, call("PreToolUse")).assert_success().assert_says("unclobber doctor");
    sandbox.pipe(DRIFT, call("PostToolUse")).assert_notice("no-baseline");
    sandbox.pipe(SHRINK, call("PostToolBatch")).assert_success();
}

#[test]
fn a_broken_configuration_blocks_writes_but_not_the_way_out() {
    for is_project in [false, true] {
        let sandbox = Sandbox::new();
        let session = sandbox.session("s");
        let broken = "[paths]\nscrach = []\n";
        let file = if is_project {
            sandbox.write(".unclobber.toml", broken)
        } else {
            sandbox.user_config(broken)
        };
        session
            .write("new.md", "x\n")
            .assert_denied("error")
            .assert_says("line 2, column 1: unknown field `scrach`");
        session.bash("make").assert_denied("error");
        for command in [
            "ls -la",
            "git status",
            "unclobber doctor",
            "unclobber log --json",
            "unclobber explain --command 'rm x'",
        ] {
            session.bash(command).assert_silent();
        }
        session.edit(&file, "scrach", "scratch").assert_asked("self");
    }
}

#[test]
fn credentials_and_contents_stay_out_of_the_log() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "A=first-secret\nB=2\n");
    let session = sandbox.session("s");
    session.bash("TOKEN=hunter2 cat > .env <<EOF\nA=second-secret\nEOF").assert_denied("unseen");
    session.bash("echo A=third-secret > .env").assert_denied("unseen");
    let log = json!(sandbox.log()).to_string();
    assert!(
        log.contains("> .env") && !log.contains("hunter2") && !log.contains("-secret"),
        "{log}"
    );
}

#[test]
fn a_missed_deadline_denies_and_is_logged() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "x\n");
    // This git rings the guard's alarm at once, and then hangs until the guard is gone.
    sandbox.write("bin/git", "#!/bin/sh\nkill -ALRM $PPID\nwhile echo; do sleep 0.1; done\n");
    sandbox.sh("chmod +x bin/git");
    let payload =
        json!({ "session_id": "s", "tool_name": "Bash", "tool_input": { "command": "rm a.txt" } });
    let mut guard = sandbox.command(binary(SHRINK));
    guard.env("PATH", format!("{}:/usr/bin:/bin", sandbox.path("bin").display()));
    Outcome::of(&mut guard, payload.to_string())
        .assert_denied("error")
        .assert_says("no verdict within 20 seconds");
    assert_eq!(
        (&sandbox.log()[0]["session"], &sandbox.log()[0]["tool"]),
        (&json!("s"), &json!("Bash"))
    );
}
