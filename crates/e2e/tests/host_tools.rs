//! Tools that each of the other agents has in a form of its own: MCP, patches and subagents.
#![cfg(feature = "node")]
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

use serde_json::{Value, json};
use unclobber_e2e::*;
use unclobber_testkit::{Sandbox, lines};

fn patch(hunk: &str) -> Value {
    json!(format!("*** Begin Patch\n{hunk}\n*** End Patch\n"))
}

/// Plays a read, a duplicate section and a new one through a real server, in a vault that only the
/// host's settings name. `more` is played after them.
fn with_server<'a>(
    host: Host,
    sandbox: &Sandbox,
    args: &[&str],
    tool: impl Fn(&str, Value) -> Step<'a>,
    more: impl IntoIterator<Item = Step<'a>>,
) -> Run {
    const NOTE: &str = "# Atlas\n\n## Key Decisions\n\n- first\n";
    let vault = sandbox.home.join("my notes");
    sandbox.write(vault.join(".obsidian/app.json"), "{}");
    let note = sandbox.write(vault.join("Atlas.md"), NOTE);
    let program = npm::modules("@bitbonsai/mcpvault").join(".bin/mcpvault");
    let server = json!({ "command": program, "args": [vault], "tools": ["*"] });
    let (file, settings) = match host {
        Host::Codex => {
            let table =
                format!("[mcp_servers.my-notes]\ncommand = {program:?}\nargs = [{vault:?}]\n");
            (
                ".codex/config.toml",
                table + "required = true\ndefault_tools_approval_mode = 'approve'\n",
            )
        }
        Host::OpenCode => {
            let server = json!({ "type": "local", "command": [program, vault] });
            (".config/opencode/opencode.json", json!({ "mcp": { "my_notes": server } }).to_string())
        }
        Host::Gemini => {
            (".gemini/settings.json", json!({ "mcpServers": { "my-notes": server } }).to_string())
        }
        _ => (
            ".copilot/mcp-config.json",
            json!({ "mcpServers": { "my-notes": server } }).to_string(),
        ),
    };
    sandbox.write(sandbox.home.join(file), settings);
    sandbox.unclobber(&["install", "--host", &host.id()]).assert_success();
    let write = |added: &str| {
        tool(
            "write_note",
            json!({ "path": "Atlas.md", "content": format!("{NOTE}\n## {added}\n\n- x\n") }),
        )
    };
    let steps =
        [tool("read_note", json!({ "path": "Atlas.md" })), write("Key Decisions"), write("Log")];
    let run = host.run(sandbox, &[host.permissive(), args].concat(), steps.into_iter().chain(more));
    run.calls[1].assert_told("[duplicate-heading]");
    assert!(!run.calls[2].told.contains("unclobber"), "{:#?}", run.calls);
    assert!(sandbox.read(&note).contains("## Log"), "{:#?}", run.calls);
    run
}

/// A subagent may remove what its parent made, and not the user's draft.
fn delegation<'a>() -> [Step<'a>; 2] {
    [bash("seq 40 > own.md"), subagent([bash("rm own.md"), bash("rm draft.md")])]
}

fn with_draft() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("draft.md", lines(30));
    sandbox
}

#[track_caller]
fn assert_only_the_draft_is_left(sandbox: &Sandbox, run: &Run) {
    run.last().assert_told("draft.md").assert_told("Nothing was changed");
    assert_eq!(sandbox.read("draft.md"), lines(30));
    assert!(!sandbox.path("own.md").exists(), "{:#?}", run.calls);
}

#[test]
fn codex() {
    let script = |name: &str, input| {
        call("exec", json!(format!("text(await tools.mcp__my_notes__{name}({input}))")))
    };
    with_server(Host::Codex, &Sandbox::new(), &["-m", "gpt-6.3-astra"], script, []);
}

#[test]
fn gemini() {
    let tool = |name: &str, input| call(&format!("mcp_my-notes_{name}"), input);
    with_server(Host::Gemini, &Sandbox::new(), &[], tool, []);
}

#[test]
fn copilot() {
    let (sandbox, tool) =
        (with_draft(), |name: &str, input| call(&format!("my-notes-{name}"), input));
    let patch = call("apply_patch", patch("*** Delete File: draft.md"));
    let more = [patch].into_iter().chain(delegation());
    let run = with_server(Host::Copilot, &sandbox, &["--model", "gpt-5.5"], tool, more);
    run.calls[3].assert_told("[discard]");
    assert_only_the_draft_is_left(&sandbox, &run);
}

#[test]
fn opencode() {
    let (sandbox, tool) =
        (with_draft(), |name: &str, input| call(&format!("my_notes_{name}"), input));
    let patch = call("apply_patch", json!({ "patchText": patch("*** Delete File: draft.md") }));
    let more = [patch].into_iter().chain(delegation());
    let run = with_server(Host::OpenCode, &sandbox, &["-m", "mock/gpt-5"], tool, more);
    run.calls[3].assert_told("[discard]");
    assert_only_the_draft_is_left(&sandbox, &run);
}
