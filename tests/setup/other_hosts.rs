//! Other agents load Claude Code's hooks and send shapes of their own. These payloads are written
//! from those hosts' documentation, not recorded.

use serde_json::json;

use super::*;

#[test]
fn another_hosts_call_passes_and_doctor_says_it_is_not_protected() {
    let cursor = json!({
        "hook_event_name": "preToolUse", "cursor_version": "3.0", "workspace_roots": ["/w"],
        "conversation_id": "c", "session_id": "s", "cwd": "", "transcript_path": null,
        "tool_name": "Shell", "tool_input": { "command": "ls", "cwd": "" },
    });
    let mut cursor_write = cursor.clone();
    cursor_write["tool_name"] = json!("Write");
    cursor_write["tool_input"] = json!({ "file_path": "README.md", "content": "" });
    let copilot = |tool: &str, input: Value| {
        json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "timestamp": "2026-01-01T00:00:00Z",
            "tool_name": tool, "tool_input": input,
        })
    };
    let vs_code = json!({
        "hookEventName": "PreToolUse", "sessionId": "s", "timestamp": "2026-01-01T00:00:00Z",
        "tool_name": "create_file", "tool_input": { "filePath": "a", "content": "" },
    });
    let grok = json!({
        "hookEventName": "pre_tool_use", "sessionId": "s",
        "toolName": "run_terminal_command", "toolInput": { "command": "ls" },
    });
    let gemini = json!({
        "hook_event_name": "BeforeTool", "session_id": "s", "timestamp": "2026-01-01T00:00:00Z",
        "tool_name": "write_file", "tool_input": { "file_path": "README.md", "content": "" },
    });
    let codex = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "turn_id": "t", "transcript_path": null,
        "tool_name": "apply_patch", "tool_input": { "command": "*** Begin Patch\n*** End Patch" },
    });
    for (host, payload) in [
        ("Cursor", format!("\u{FEFF}{cursor}")),
        ("Cursor", cursor_write.to_string()),
        ("Copilot", copilot("Write", json!({ "path": "README.md", "file_text": "" })).to_string()),
        ("Copilot", copilot("Edit", json!("*** Begin Patch\n*** End Patch")).to_string()),
        ("VS Code", vs_code.to_string()),
        ("Grok", grok.to_string()),
        ("Gemini", gemini.to_string()),
        ("Codex", codex.to_string()),
    ] {
        let sandbox = machine();
        sandbox.unclobber(&["install"]).assert_success();
        for guard in GUARDS {
            sandbox.pipe(guard, &payload).assert_silent();
        }
        let [entry] = &sandbox.log()[..] else { panic!("not one entry for {payload}") };
        assert!(entry["reason"].as_str().unwrap().contains(host), "{entry}");
        let doctor = sandbox.unclobber(&["doctor"]);
        doctor
            .assert_says(host)
            .assert_says("is not protected")
            .assert_says("not called the guards yet");
    }
}

#[test]
fn another_hosts_call_in_claude_codes_shape_is_judged() {
    let sandbox = machine();
    sandbox.write("draft.md", unclobber_testkit::lines(30));
    let copilot = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "timestamp": "2026-01-01T00:00:00Z",
        "tool_name": "Bash", "tool_input": { "command": "git clean -f" },
    });
    sandbox.pipe(SHRINK, copilot.to_string()).assert_says("[discard]");
}
