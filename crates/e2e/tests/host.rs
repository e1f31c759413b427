//! What the guards assume about the client, checked without them.
#![cfg(feature = "node")]

use serde_json::{Value, json};
use unclobber_e2e::*;
use unclobber_testkit::{Outcome, Sandbox};

fn with_hooks(sandbox: &Sandbox, hooks: Value) -> Client<'_> {
    Client::new(sandbox).args(["--settings", &json!({ "hooks": hooks }).to_string()])
}

#[test]
fn a_batch_carries_the_text_that_the_model_gets_whatever_its_matcher() {
    let sandbox = Sandbox::new();
    let notes = sandbox.commit("notes.md", "one\n\n\ttwo\n");
    let recorder = Recorder::new(&sandbox, "batches");
    let group = json!({ "matcher": "^Edit$", "hooks": [recorder.handler()] });
    with_hooks(&sandbox, json!({ "PostToolBatch": [group] })).run([
        together([read(&notes), bash("cat notes.md; exit 3")]),
        subagent([read_head(&notes, 1)]),
    ]);

    let batches = recorder.payloads();
    let response = |batch: usize, call: usize| &batches[batch]["tool_calls"][call]["tool_response"];
    assert_eq!(response(0, 0), "1\tone\n2\t\n3\t\ttwo\n4\t");
    assert_eq!(response(0, 1), "Exit code 3\none\n\n\ttwo");
    assert_eq!(response(1, 0), "1\tone");
    assert!(batches[0]["agent_id"].is_null() && batches[1]["agent_id"].is_string());
}

#[test]
fn an_ask_is_refused_unless_the_user_approves() {
    let sandbox = Sandbox::new();
    let ask = json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "ask",
        "permissionDecisionReason": "[zone] needs approval",
    }});
    let handler = json!({ "type": "command", "command": format!("echo '{ask}'") });
    let client = with_hooks(&sandbox, json!({ "PreToolUse": [{ "hooks": [handler] }] }));
    let file = sandbox.path("new.md");

    client.run([write(&file, "text\n")]).last().assert_denied("zone");
    assert!(!file.exists());
    client.approving().run([write(&file, "text\n")]).last().assert_ran();
    assert_eq!(sandbox.read(&file), "text\n");
}

#[test]
fn the_session_outlives_compaction_but_not_clear() {
    let sandbox = Sandbox::new();
    let show = || bash("echo $CLAUDE_CODE_SESSION_ID");
    let run = Client::new(&sandbox).run([
        show(),
        prompt("/compact"),
        prompt("Go on."),
        show(),
        prompt("/clear"),
        prompt("Start again."),
        show(),
    ]);
    let ids: Vec<_> = run.calls.iter().filter_map(|call| call.told.lines().next()).collect();
    assert!(ids[0] == ids[1] && ids[1] != ids[2] && ids[2] == run.session_id(), "{ids:?}");
}

#[test]
fn a_script_can_start_the_client_itself() {
    let sandbox = Sandbox::new();
    let steps = [bash("echo 7"), react(|answer| say(&format!("It said {}", answer.told)))];
    let (outcome, run) = serve(steps, |mock| {
        let mut shell = sandbox.command("sh");
        shell.args(["-c", "claude -p 'Count.' --allowedTools Bash"]);
        Outcome::of(shell.envs(mock.environment(&sandbox)), "")
    });
    outcome.assert_success().assert_says("It said 7");
    assert_eq!(run.unplayed, 0);
}
