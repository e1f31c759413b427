//! What only Codex has: trust, its sandbox, code mode, and calls that get no event after them.
#![cfg(feature = "node")]
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::Pid;
use serde_json::{Value, json};
use unclobber_e2e::*;
use unclobber_testkit::{Sandbox, lines};

fn patch<'a>(hunks: &str) -> Step<'a> {
    call("apply_patch", json!(format!("*** Begin Patch\n{hunks}\n*** End Patch\n")))
}

/// Records the trust that the user gives at "Hooks need review", with Codex's own keys and hashes.
fn trust_hooks(sandbox: &Sandbox) {
    let mut command = Host::Codex.command(sandbox);
    command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.process_group(0).spawn().unwrap();
    let mut stdin = server.stdin.take().unwrap();
    for request in [
        json!({ "id": 1, "method": "initialize", "params": { "clientInfo": { "name": "t", "version": "1" } } }),
        json!({ "id": 2, "method": "hooks/list", "params": { "cwds": [sandbox.project] } }),
    ] {
        writeln!(stdin, "{request}").unwrap();
    }
    let lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut replies = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let listed = within_deadline(Pid::from_child(&server), || {
        let listed = replies.find(|reply| reply["id"] == 2).unwrap();
        drop(stdin);
        server.wait().unwrap();
        listed
    });
    let hooks = listed["result"]["data"][0]["hooks"].as_array().unwrap();
    let trust = |hook: &Value| {
        format!("[hooks.state.{}]\ntrusted_hash = {}\n", hook["key"], hook["currentHash"])
    };
    sandbox.write(
        sandbox.home.join(".codex/config.toml"),
        hooks.iter().map(trust).collect::<String>(),
    );
}

#[test]
fn once_trusted_the_guards_and_their_advice_work_in_the_default_sandbox() {
    let sandbox = Sandbox::new();
    let notes = sandbox.commit("notes.md", lines(30));
    sandbox.commit("memory/log.jsonl", "{}\n");
    sandbox.commit("Plan.md", "# Plan\n\n## Log\n\n- first\n");
    sandbox.unclobber(&["install", "--host", "codex"]).assert_says("until you trust them");
    sandbox.unclobber(&["doctor", "--host", "codex"]).assert().code(1);
    trust_hooks(&sandbox);
    sandbox
        .unclobber(&["doctor", "--host", "codex"])
        .assert_success()
        .assert_says("Codex trusts them");

    let unclobber = unclobber_testkit::binary("unclobber");
    let own = |arguments: &str| bash(&arguments.replace("unclobber", unclobber.to_str().unwrap()));
    let run = Host::Codex.run(
        &sandbox,
        &["--sandbox", "workspace-write", "-c", TEMP_IS_READ_ONLY],
        [
            bash("test -w ~/.local/state/unclobber || echo the state is read-only"),
            read(&notes),
            write(&notes, &lines(3)),
            react(|denial| {
                bash(denial.told.split('`').find(|it| it.contains("unclobber confirm")).unwrap())
            }),
            write(&notes, &lines(3)),
            meanwhile(|| assert_eq!(sandbox.read(&notes), lines(3))),
            own("unclobber undo"),
            own("echo '{\"b\":2}' | unclobber append memory/log.jsonl"),
            own("unclobber section inject Plan.md --heading Log --text '- second'"),
            own("unclobber lock shared.md -- sh -c 'echo locked >> shared.md'"),
        ],
    );
    run.calls[0].assert_told("the state is read-only");
    assert_eq!(sandbox.read(&notes), lines(30), "{:#?}", run.calls);
    assert_eq!(sandbox.read("memory/log.jsonl"), "{}\n{\"b\":2}\n");
    assert!(
        sandbox.read("Plan.md").contains("- second") && sandbox.read("shared.md") == "locked\n"
    );
}

/// The sandbox's own home folder is under the system's temp folder, which Codex would leave open.
const TEMP_IS_READ_ONLY: &str = "sandbox_workspace_write.exclude_slash_tmp=true";

#[test]
fn patches_are_judged_and_land_as_predicted() {
    let sandbox = Sandbox::new();
    let mine = sandbox.write("sub/mine.md", lines(30));
    sandbox.commit("p.py", "x\n  def f\nx\n\nx");
    sandbox.commit("w.txt", "\u{FEFF}one\r\ntwo\r\n");
    let hunks = "*** Update File: p.py\n@@ def f\n-x\n+1\n@@\n+last\n\
        *** Update File: w.txt\n*** Move to: new/w.txt\n@@\n two\n+é";
    let run = Host::Codex.run_guarded(&sandbox, [
        patch("*** Add File: sub/mine.md\n+new"),
        patch("*** Delete File: sub/mine.md"),
        patch("*** Update File: README.md\n*** Move to: sub/mine.md\n@@\n-# Read me\n+# Moved"),
        bash("cd sub && apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: mine.md\n*** End Patch\nEOF"),
        patch(hunks),
    ]);
    run.calls[..4].iter().for_each(|call| _ = call.assert_told("Nothing was changed"));
    assert_eq!(sandbox.read(mine), lines(30));
    assert_eq!(sandbox.read("p.py"), "x\n  def f\n1\n\nx\nlast\n");
    assert_eq!(sandbox.read("new/w.txt"), "\u{FEFF}one\r\ntwo\r\né\r\n");
    assert!(!run.last().told.contains("unclobber"), "{:#?}", run.last());
}

#[test]
fn what_gets_no_event_afterwards_is_measured_and_comes_back() {
    let sandbox = Sandbox::new();
    let [typed, unpolled] = ["typed.md", "unpolled.md"].map(|name| sandbox.write(name, lines(30)));
    let wait_for = |file: &std::path::Path| unclobber_testkit::eventually(|| !file.exists());
    let late = "python3 -c \"import os, signal, time\nsignal.alarm(600)\n\
        while not os.path.exists('.git/go'): time.sleep(.05)\n\
        os.remove('unpoll' + 'ed.md'); time.sleep(600)\"";
    let run = Host::Codex.run_guarded(
        &sandbox,
        [
            patch(
                "*** Update File: README.md\n@@\n-# Read me\n+# Half\n*** Add File: typed.md/x\n+x",
            ),
            call(
                "exec_command",
                json!({ "cmd": "bash --norc", "tty": true, "yield_time_ms": 250 }),
            ),
            react(|started| {
                let id = started
                    .told
                    .split("session ID ")
                    .nth(1)
                    .unwrap()
                    .split_whitespace()
                    .next()
                    .unwrap();
                let input =
                    json!({ "session_id": id.parse::<u64>().unwrap(), "chars": "rm typed.md\n" });
                call("write_stdin", input)
            }),
            call("exec_command", json!({ "cmd": late, "yield_time_ms": 250 })),
            meanwhile(|| sandbox.write(".git/go", "")),
            meanwhile(|| [&typed, &unpolled].map(|file| wait_for(file))),
        ],
    );
    for text in ["[loss]", "typed.md", "unpolled.md"] {
        assert!(run.context.contains(text), "no {text} in {}", run.context);
    }
    assert_eq!(sandbox.read("README.md"), "# Half\n");
    sandbox.unclobber(&["undo"]).assert_success();
    assert_eq!([typed, unpolled].map(|file| sandbox.read(file)), [lines(30), lines(30)]);
    assert_eq!(sandbox.read("README.md"), "# Read me\n");
}

#[test]
fn in_code_mode_a_swallowed_denial_still_reaches_the_model() {
    let sandbox = Sandbox::new();
    let draft = sandbox.write("draft.md", lines(30));
    sandbox.unclobber(&["install", "--host", "codex"]).assert_success();
    let args = [Host::Codex.permissive(), &["-m", "gpt-6.3-astra"]].concat();
    let code = "try { await tools.exec_command({ cmd: 'rm draft.md' }) } catch {}";
    Host::Codex.run(&sandbox, &args, [call("exec", json!(code))]).last().assert_told("[discard]");
    assert!(draft.exists());
}
