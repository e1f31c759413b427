//! Real MCP servers over stdio: what is predicted is what they write.
#![cfg(feature = "node")]
#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};

use rustix::process::Pid;
use serde_json::{Value, json};
use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_e2e::{npm, within_deadline};
use unclobber_predict::{Change, Context, Prediction, RealDisk, predict};
use unclobber_testkit::Sandbox;

const PLAIN: &str = "# Atlas\n\n## Log\n\n- one $& é\n  - nested\n\n## Links\n\n- one";

/// A server whose folder is a vault, registered under the key `notes`.
struct Server {
    sandbox: Sandbox,
    vault: PathBuf,
    process: Child,
    replies: BufReader<ChildStdout>,
}

type Files = BTreeMap<PathBuf, String>;

impl Server {
    fn start(package: &str, program: &str) -> Self {
        let sandbox = Sandbox::new();
        let vault = sandbox.home.join("my notes");
        fs::create_dir_all(vault.join(".obsidian")).unwrap();
        let program = npm::modules(package).join(".bin").join(program);
        let entry = json!({ "command": program, "args": [vault] });
        sandbox.write(".mcp.json", json!({ "mcpServers": { "notes": entry } }).to_string());
        let mut command = sandbox.command(program);
        command.arg(&vault).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.process_group(0).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut server = Self { sandbox, vault, process, replies };
        let client = json!({ "name": "test", "version": "0" });
        server.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        );
        server.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        server
    }

    fn mcpvault() -> Self {
        Self::start("@bitbonsai/mcpvault", "mcpvault")
    }

    fn filesystem() -> Self {
        Self::start("@modelcontextprotocol/server-filesystem", "mcp-server-filesystem")
    }

    fn send(&mut self, message: Value) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let mut messages = (&mut self.replies)
            .lines()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let reply = || messages.find(|message| message["id"] == 1);
        within_deadline(Pid::from_child(&self.process), reply).unwrap()["result"].take()
    }

    fn predict(&self, tool: &str, input: &Value) -> Prediction {
        let (env, project) = (Env::under(&self.sandbox.home), &self.sandbox.project);
        let config = Config::defaults(&env);
        let context = Context {
            cwd: project,
            launch_dir: project,
            host: unclobber_hosts::DEFAULT,
            env: &env,
            config: &config,
            disk: &RealDisk,
        };
        predict(
            &unclobber_hosts::DEFAULT.call(&format!("mcp__notes__{tool}"), input.clone()),
            &context,
        )
        .unwrap()
    }

    /// Makes the call on a vault that holds this note twice, and compares every file afterwards.
    /// Returns whether the prediction claimed to be exact.
    #[track_caller]
    fn check(&mut self, note: &str, tool: &str, input: &Value) -> bool {
        files(&self.vault).keys().for_each(|path| fs::remove_file(path).unwrap());
        for name in ["N.md", "sub/회의.md"] {
            self.sandbox.write(self.vault.join(name), note);
        }
        let (mut expected, prediction) = (files(&self.vault), self.predict(tool, input));
        let is_exact = !prediction.opaque;
        for effect in prediction.effects {
            let text = |bytes| String::from_utf8(bytes).unwrap();
            let content = match effect.change {
                Change::Replace(Some(bytes)) | Change::Edit(Some(bytes)) => Some(text(bytes)),
                Change::Append(Some(bytes)) => {
                    Some(expected.remove(&effect.path).unwrap_or_default() + &text(bytes))
                }
                Change::Move { from } => expected.remove(&from),
                Change::Delete => None,
                // No result is predicted for an edit that the server refuses.
                _ => continue,
            };
            expected.remove(&effect.path);
            expected.extend(content.map(|content| (effect.path, content)));
        }
        let reply = self.request("tools/call", json!({ "name": tool, "arguments": input }));
        if is_exact {
            assert_eq!(files(&self.vault), expected, "{tool} {input} on {note:?}: {reply}");
        }
        is_exact
    }

    fn tools(&mut self) -> Vec<String> {
        let listed = self.request("tools/list", json!({}));
        listed["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().into())
            .collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn files(folder: &Path) -> Files {
    let mut found = Files::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(files(&path));
        } else {
            found.insert(path.clone(), fs::read_to_string(path).unwrap());
        }
    }
    found
}

/// One note, as people save it.
fn spellings() -> [String; 4] {
    [
        PLAIN.into(),
        PLAIN.replace('\n', "\r\n"),
        format!("\u{FEFF}{PLAIN}\n"),
        format!("---\ntags:   [a]\n---\n{PLAIN}\n"),
    ]
}

#[test]
fn mcpvault_writes_what_is_predicted() {
    let mut server = Server::mcpvault();
    let patch = |old, all| json!({ "path": "N.md", "oldString": old, "newString": "$& $1\nx", "replaceAll": all });
    let exact = [
        ("write_note", json!({ "path": "N.md", "content": "new\r\n" })),
        ("write_note", json!({ "path": " /new/P ", "content": "new" })),
        ("write_note", json!({ "path": server.vault.join("sub/회의.md"), "content": "new" })),
        ("write_note", json!({ "path": "~/my notes/sub/../N.md", "content": "new" })),
        ("write_note", json!({ "path": "New.md", "content": "new", "mode": "append" })),
        ("write_note", json!({ "path": "New.md", "content": "new", "mode": "prepend" })),
        ("patch_note", patch("## Log", false)),
        ("patch_note", patch("- one", false)),
        ("patch_note", patch("- one", true)),
        ("patch_note", patch("Atlas\n\n", false)),
        ("patch_note", patch(" ", true)),
        ("delete_note", json!({ "path": "N.md", "confirmPath": "N.md" })),
        ("move_note", json!({ "oldPath": "N.md", "newPath": "far/M.md" })),
        ("move_note", json!({ "oldPath": "N.md", "newPath": "sub/회의.md", "overwrite": true })),
        ("manage_tags", json!({ "path": "N.md", "operation": "list" })),
    ];
    for (note, is_plain) in spellings().iter().zip([true, true, false, false]) {
        for (tool, input) in &exact {
            assert!(server.check(note, tool, input), "{tool} {input}");
        }
        for mode in ["append", "prepend"] {
            let input = json!({ "path": "N.md", "content": "## Log\n", "mode": mode });
            assert_eq!(server.check(note, "write_note", &input), is_plain, "{mode} {note:?}");
        }
        for (tool, refused) in [
            ("delete_note", json!({ "path": "N.md", "confirmPath": "M.md" })),
            ("delete_note", json!({ "path": "sub", "confirmPath": "sub" })),
        ] {
            assert!(!server.check(note, tool, &refused), "{refused}");
        }
    }
}

#[test]
fn the_filesystem_server_writes_what_is_predicted() {
    let mut server = Server::filesystem();
    let path = server.vault.join("N.md");
    let edit = |pairs: &[(&str, &str)]| {
        let edits: Vec<_> =
            pairs.iter().map(|(old, new)| json!({ "oldText": old, "newText": new })).collect();
        ("edit_file", json!({ "path": path, "edits": edits }))
    };
    let decomposed = server.vault.join("sub/\u{1112}\u{116C}\u{110B}\u{1174}.md");
    let calls = [
        ("write_file", json!({ "path": path, "content": "new\r\n" })),
        ("write_file", json!({ "path": "N.md", "content": "" })),
        ("write_file", json!({ "path": "~/my notes/New.md", "content": "new" })),
        ("write_file", json!({ "path": decomposed, "content": "new" })),
        edit(&[("- one", "$& two"), ("two", "three\r\nfour")]),
        edit(&[("Atlas\r\n\r\n## Log", "")]),
        edit(&[("", "top\n")]),
        edit(&[(" - one $& é\n - nested ", "* a\n     * b\n* c")]),
        edit(&[("- nested  ", "- deep\n  - more")]),
        edit(&[("# Atlas ", "# Maps")]),
        edit(&[("## Log", "x"), ("absent", "y")]),
        (
            "edit_file",
            json!({ "path": path, "edits": [{ "oldText": "Log", "newText": "x" }], "dryRun": true }),
        ),
        ("move_file", json!({ "source": path, "destination": server.vault.join("sub/M.md") })),
    ];
    for note in spellings() {
        for (tool, input) in &calls {
            assert!(server.check(&note, tool, input), "{tool} {input}");
        }
    }
}

#[test]
fn every_tool_that_the_servers_offer_is_in_the_table() {
    for mut server in [Server::mcpvault(), Server::filesystem()] {
        let path = server.sandbox.write(server.vault.join("N.md"), PLAIN);
        let new = server.vault.join("M.md");
        let tools = server.tools();
        for tool in &tools {
            let mut input = json!({ "path": path, "content": "x", "edits": [], "oldString": "a", "newString": "b", "confirmPath": path });
            let (from, to) = if tools.contains(&"move_note".into()) {
                ("oldPath", "newPath")
            } else {
                ("source", "destination")
            };
            (input[from], input[to]) = (json!(path), json!(new));
            assert!(!server.predict(tool, &input).opaque, "{tool}");
        }
    }
}
