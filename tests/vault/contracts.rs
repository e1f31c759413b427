//! Each row of the table of contracts, as the effects that it predicts.

use std::path::PathBuf;

use serde_json::{Value, json};
use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_predict::{Change, Context, Prediction, RealDisk, mcp};
use unclobber_testkit::{Sandbox, lines};

const NOTE: &str = "# T\n## A\na\n## B\nb\n";

struct Vault {
    sandbox: Sandbox,
    root: PathBuf,
}

impl Vault {
    /// Holds `N.md` and `sub/My Plan.md`, and is the folder of the server `s`.
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let root = sandbox.home.join("My Vault");
        for name in ["N.md", "sub/My Plan.md", ".obsidian/app.json"] {
            sandbox.write(root.join(name), NOTE);
        }
        let entry = json!({ "args": ["--project", root, format!("id={}", root.display())], "env": { "OBSIDIAN_VAULT_PATH": root } });
        let servers = json!({ "s": { "args": [root], "env": entry["env"] }, "v.2": { "args": [entry["args"][2]] }, "serena": entry });
        sandbox.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
        let memory = json!({ "projects": { "main": { "path": root } }, "default_project": "main" });
        sandbox.write(sandbox.home.join(".basic-memory/config.json"), memory.to_string());
        Self { sandbox, root }
    }

    /// The prediction in short: `~` for opaque, then each effect, then the heading.
    fn describe(&self, predict: impl FnOnce(&Context) -> Prediction) -> String {
        let env = Env::under(&self.sandbox.home);
        let (config, project) = (Config::load_user(&env).unwrap(), &self.sandbox.project);
        let prediction = predict(&Context {
            cwd: project,
            launch_dir: project,
            host: unclobber_hosts::DEFAULT,
            env: &env,
            config: &config,
            disk: &RealDisk,
        });
        let name = |path: &PathBuf| {
            path.strip_prefix(&self.root)
                .or(path.strip_prefix(&self.sandbox.home))
                .unwrap()
                .display()
                .to_string()
        };
        let text = |content: &Option<Vec<u8>>| {
            content
                .as_deref()
                .map_or("?".into(), |bytes| String::from_utf8_lossy(bytes).replace('\n', "|"))
        };
        let mut words = vec![];
        for effect in &prediction.effects {
            words.push(match &effect.change {
                Change::Replace(content) => {
                    format!("replace {} {}", name(&effect.path), text(content))
                }
                Change::Edit(content) => format!("edit {} {}", name(&effect.path), text(content)),
                Change::Append(content) => {
                    format!("append {} {}", name(&effect.path), text(content))
                }
                Change::Restart(_) => format!("restart {}", name(&effect.path)),
                Change::Move { from } => format!("move {} to {}", name(from), name(&effect.path)),
                Change::Copy { from } => format!("copy {} to {}", name(from), name(&effect.path)),
                change => format!("{change:?} {}", name(&effect.path)),
            });
        }
        words.extend(prediction.heading.map(|heading| {
            format!("[{} in {}]", heading.text, heading.note.as_ref().map_or("?".into(), name))
        }));
        format!("{}{}", if prediction.opaque { "~" } else { "" }, words.join(" "))
    }

    #[track_caller]
    fn check(&self, server: &str, rows: &[(&str, Value, &str)]) {
        for (tool, input, expected) in rows {
            let found = self.describe(|context| mcp::translate(server, tool, input, context));
            assert_eq!(found, *expected, "{tool} {input}");
        }
    }
}

#[test]
#[rustfmt::skip]
fn second_brain() {
    let vault = Vault::new();
    vault.check("s", &[
        ("obsidian_read_note", json!({ "path": "N.md" }), ""),
        ("obsidian_update_note", json!({ "path": "N.md", "heading": " A ", "append": " x " }), "~append N.md |## A||x| [A in N.md]"),
        ("obsidian_update_note", json!({ "path": vault.root.join("N.md"), "append": "x" }), "~append N.md |x|"),
        ("obsidian_update_note", json!({ "path": "N.md", "heading": "A", "set_fields": { "k": "v" } }), "~edit N.md ---|k: v|---|# T|## A|a|## B|b|"),
        ("obsidian_update_note", json!({ "path": "Gone.md", "heading": "A", "append": "x" }), "~[A in ?]"),
        ("obsidian_update_note", json!({ "path": "Gone.md", "append": "## Links\nx" }), "~[Links in ?]"),
        ("obsidian_update_note", json!({ "file": "N.md", "heading": "A", "content": "x" }), "~[A in N.md]"),
        ("obsidian_update_note", json!({ "path": "N.md", "content": "x" }), "~"),
        ("obsidian_save_note", json!({ "title": "t", "content": "x" }), "~Fill Inbox"),
        ("obsidian_save_note", json!({ "title": "t", "content": "x", "path": "New.md" }), "~replace New.md ?"),
        ("obsidian_save_note", json!({ "title": "t", "content": "x", "path": "N.md" }), "~"),
        ("obsidian_capture", json!({ "text": "x" }), "~Fill Inbox"),
        ("obsidian_replace_text", json!({ "path": "N.md", "old_text": "a", "new_text": "x" }), "~edit N.md # T|## A|x|## B|b|"),
        ("obsidian_move_note", json!({ "source": "N.md", "destination": "M.md" }), "~move N.md to M.md"),
    ]);
}

#[test]
#[rustfmt::skip]
fn mcpvault() {
    Vault::new().check("s", &[
        ("write_note", json!({ "path": "/P", "content": "x" }), "replace P x"),
        ("write_note", json!({ "path": "N.md", "content": "x", "frontmatter": { "k": 1 } }), "~replace N.md ---|k: 1|---|x|"),
        ("write_note", json!({ "path": "N.md", "content": "x", "mode": "append" }), "append N.md x"),
        ("patch_note", json!({ "path": "N.md", "oldString": "##", "newString": "x" }), "edit N.md ?"),
        ("delete_note", json!({ "path": "N.md", "confirmPath": "N.md" }), "Delete N.md"),
        ("delete_note", json!({ "path": "N.md", "confirmPath": "N.md", "trashMode": "system" }), "~move N.md to .trash/1 N.md"),
        ("move_note", json!({ "oldPath": "N.md", "newPath": "sub/My Plan.md" }), "~"),
        ("move_file", json!({ "oldPath": "N.md", "newPath": "sub/My Plan.md", "overwrite": true }), "move N.md to sub/My Plan.md"),
        ("move_note", json!({ "oldPath": "/N.md", "newPath": "/sub/M.md" }), "move N.md to sub/M.md"),
        ("update_frontmatter", json!({ "path": "N.md", "frontmatter": {} }), "edit N.md ?"),
        ("manage_tags", json!({ "path": "N.md", "operation": "list" }), ""),
        ("a_new_tool", json!({ "path": "N.md", "content": "x" }), "~"),
        ("write_note", json!({ "path": 3, "content": [] }), "~"),
        ("write_note", json!(null), "~"),
    ]);
}

#[test]
#[rustfmt::skip]
fn stavrakis() {
    let vault = Vault::new();
    vault.check("v_2", &[
        ("obsidian_edit_note", json!({ "vault": "id", "path": "N", "operation": "replace", "content": "x" }), "~replace N.md x"),
        ("obsidian_edit_note", json!({ "vault": "id", "path": "N", "operation": "prepend", "content": "x" }), "~edit N.md x# T|## A|a|## B|b|"),
        ("obsidian_edit_note", json!({ "vault": "other", "path": "N", "operation": "replace", "content": "x" }), "~"),
        ("obsidian_create_note", json!({ "vault": "id", "path": "N", "content": "x" }), "~"),
        ("obsidian_delete_note", json!({ "vault": "id", "path": "N" }), "~move N.md to .trash/1 N.md"),
        ("obsidian_delete_note", json!({ "vault": "id", "path": "N", "mode": "permanent" }), "~Delete N.md"),
        ("obsidian_move_note", json!({ "vault": "id", "source": "N", "destination": "M" }), "~move N.md to M.md"),
    ]);
    vault.check("s", &[
        ("edit-note", json!({ "vault": "my-vault", "folder": "sub", "filename": "My Plan", "operation": "append", "content": "x" }), "~append sub/My Plan.md |x"),
        ("edit-note", json!({ "vault": "my-vault", "filename": "N.md", "operation": "delete" }), "~Delete N.md"),
        ("create-note", json!({ "vault": "my-vault", "filename": "M", "content": "x" }), "~replace M.md x"),
    ]);
}

#[test]
#[rustfmt::skip]
fn basic_memory() {
    Vault::new().check("memory", &[
        ("write_note", json!({ "title": "My Plan", "path": "sub", "content": "x" }), "~"),
        ("write_note", json!({ "title": "My Plan", "directory": "sub", "content": "x", "overwrite": true }), "~replace sub/My Plan.md x"),
        ("write_note", json!({ "title": "New", "directory": "", "content": "x" }), "~replace New.md x"),
        ("edit_note", json!({ "identifier": "memory://main/sub/my-plan", "operation": "append", "content": "x" }), "~append sub/My Plan.md x"),
        ("edit_note", json!({ "identifier": "My Plan", "operation": "find_replace", "find": "b", "new_content": "x" }), "~edit sub/My Plan.md # T|## A|a|## B|x|"),
        ("edit_note", json!({ "identifier": "N", "operation": "replace_section", "section": "A", "content": "## A\nx" }), "~edit N.md # T|## A|x|## B|b|"),
        ("edit_note", json!({ "identifier": "N", "operation": "insert_before_section", "heading": "## B", "content": "x" }), "~edit N.md # T|## A|a|x|## B|b|"),
        ("edit_note", json!({ "identifier": "N", "project": "cloud", "operation": "append", "content": "x" }), "~"),
        ("delete_note", json!({ "identifier": "sub", "is_directory": true }), "~Delete sub"),
        ("delete_project", json!({ "project_name": "Main", "delete_notes": true }), "~Delete "),
        ("delete_project", json!({ "project_name": "main" }), "~"),
        ("move_note", json!({ "identifier": "N", "destination_path": "M.md" }), "~move N.md to M.md"),
        ("move_note", json!({ "identifier": "N", "destination_folder": "sub" }), "~move N.md to sub/N.md"),
    ]);
}

#[test]
fn basic_memory_overwrites_where_its_settings_say_so() {
    let vault = Vault::new();
    let write = json!({ "title": "My Plan", "directory": "sub", "content": "x" });
    let refusing =
        json!({ "title": "My Plan", "directory": "sub", "content": "x", "overwrite": false });
    let settings = json!({ "projects": { "main": vault.root }, "default_project": "main", "write_note_overwrite_default": true });
    vault.sandbox.write(vault.sandbox.home.join(".basic-memory/config.json"), settings.to_string());
    let replaced = "~replace sub/My Plan.md x";
    vault
        .check("memory", &[("write_note", write.clone(), replaced), ("write_note", refusing, "~")]);
    for (flag, expected) in [("False", "~"), ("1", replaced)] {
        let server = json!({ "env": { "BASIC_MEMORY_WRITE_NOTE_OVERWRITE_DEFAULT": flag } });
        vault.sandbox.write(".mcp.json", json!({ "mcpServers": { "memory": server } }).to_string());
        vault.check("memory", &[("write_note", write.clone(), expected)]);
    }
}

#[test]
#[rustfmt::skip]
fn servers_behind_the_app() {
    let path = json!({ "type": "path", "path": "N.md" });
    let patch = |target: Value, more: Value| {
        let mut input = json!({ "filename": "N.md", "filepath": "N.md", "path": "N.md", "targetType": "heading", "target_type": "heading", "target": target, "operation": "append", "content": "x" });
        input.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        input
    };
    let under_a = "~edit N.md # T|## A|a|x|## B|b|";
    Vault::new().check("app", &[
        ("obsidian_put_content", json!({ "filepath": "N.md", "content": "x" }), "~replace N.md x"),
        ("obsidian_append_content", json!({ "filepath": "New.md", "content": "x" }), "~append New.md x"),
        ("obsidian_patch_content", patch(json!("A"), json!({})), under_a),
        ("obsidian_patch_content", patch(json!("Z"), json!({})), "~"),
        ("obsidian_update_note", json!({ "targetType": "filePath", "targetIdentifier": "N.md", "wholeFileMode": "overwrite", "content": "x" }), "~"),
        ("obsidian_update_note", json!({ "targetType": "periodicNote", "targetIdentifier": "daily", "wholeFileMode": "append", "content": "x" }), "~"),
        ("obsidian_search_replace", json!({ "targetType": "filePath", "targetIdentifier": "N.md", "caseSensitive": false, "replacements": [{ "search": "A", "replace": "x" }] }), "~edit N.md # T|## x|x|## B|b|"),
        ("obsidian_write_note", json!({ "target": path, "section": { "type": "heading", "target": "A" }, "content": "x" }), "~edit N.md # T|## A|x|## B|b|"),
        ("obsidian_append_to_note", json!({ "target": path, "section": { "type": "heading", "target": "A" }, "createTargetIfMissing": true, "content": "x" }), under_a),
        ("obsidian_delete_note", json!({ "target": path }), "~Delete N.md"),
        ("obsidian_delete_note", json!({ "target": { "type": "active" } }), "~"),
        ("create_vault_file", json!({ "filename": "N.md", "content": "x" }), "~replace N.md x"),
        ("patch_vault_file", patch(json!("T::A"), json!({})), under_a),
        ("patch_vault_file", patch(json!("A"), json!({})), "~edit N.md # T|## A|a|## B|b|# A|x| [A in N.md]"),
        ("patch_vault_file", patch(json!("T/A/C"), json!({ "targetDelimiter": "/" })), "~edit N.md # T|## A|a|### C|x|## B|b|"),
        ("patch_vault_file", patch(json!("A"), json!({ "targetType": "block" })), "~edit N.md ?"),
        ("patch_active_file", patch(json!("Links"), json!({})), "~[Links in ?]"),
        ("vault_patch", patch(json!("A"), json!({})), "~"),
        ("vault_patch", patch(json!(["T", "B"]), json!({ "content": "# C" })), "~edit N.md # T|## A|a|## B|b|### C|"),
        ("vault_patch", patch(json!("[\"T\", \"A\"]"), json!({})), under_a),
        ("vault_copy", json!({ "path": "N.md", "destination": "M.md" }), "~copy N.md to M.md"),
    ]);
}

#[test]
#[rustfmt::skip]
fn servers_for_any_file() {
    let vault = Vault::new();
    let (note, long) = (vault.root.join("N.md"), vault.sandbox.write(vault.root.join("long.txt"), lines(200)));
    vault.check("s", &[
        ("write_file", json!({ "path": note, "content": "x" }), "replace N.md x"),
        ("write_file", json!({ "path": "N.md", "content": "x" }), "replace N.md x"),
        ("write_file", json!({ "path": "new.md", "content": "x" }), "~"),
        ("write_file", json!({ "path": "/inside/a/container.txt", "content": "x" }), "~"),
        ("write_file", json!({ "path": long, "content": lines(30), "mode": "rewrite" }), "restart long.txt"),
        ("write_file", json!({ "path": long, "content": "x", "mode": "rewrite" }), "replace long.txt x"),
        ("write_file", json!({ "path": "~/My Vault/N.md", "content": "x", "mode": "append" }), "append N.md x"),
        ("edit_block", json!({ "file_path": note, "old_string": "## ", "new_string": "", "expected_replacements": 2 }), "edit N.md # T|A|a|B|b|"),
        ("edit_file", json!({ "path": note, "edits": [], "dryRun": true }), ""),
        ("interact_with_process", json!({ "pid": 1, "input": "x" }), "~"),
    ]);
    vault.check("serena", &[
        ("create_text_file", json!({ "relative_path": "N.md", "content": "x" }), "~replace N.md x"),
        ("replace_content", json!({ "relative_path": "N.md", "needle": "^a.*B$", "repl": "x", "mode": "regex" }), "~edit N.md # T|## A|x|b|"),
        ("delete_lines", json!({ "relative_path": "N.md", "start_line": 1, "end_line": 2 }), "~edit N.md # T|## B|b|"),
        ("insert_at_line", json!({ "relative_path": "N.md", "line": 1, "content": "x" }), "~edit N.md # T|x|## A|a|## B|b|"),
        ("replace_symbol_body", json!({ "relative_path": "N.md", "name_path": "f", "body": "x" }), "~edit N.md ?"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_note_that_two_vaults_have_is_not_guessed() {
    let vault = Vault::new();
    vault.sandbox.write(vault.sandbox.home.join("other/N.md"), NOTE);
    vault.sandbox.user_config("boundary.vaults = ['~/other']");
    vault.check("app", &[
        ("vault_write", json!({ "path": "N.md", "content": "x" }), "~"),
        ("vault_write", json!({ "path": "New.md", "content": "x" }), "~"),
        ("vault_write", json!({ "path": "sub/My Plan.md", "content": "x" }), "~replace sub/My Plan.md x"),
    ]);
    vault.check("s", &[("write_note", json!({ "path": "N.md", "content": "x" }), "replace N.md x")]);
}

#[test]
#[rustfmt::skip]
fn declared_contracts_add_to_the_table_and_override_it() {
    let vault = Vault::new();
    vault.sandbox.user_config(r#"mcp = [
        { tool = "jot", effect = "overwrite", when = { fresh = true }, path = "note.name", content = "body", adds_extension = true },
        { tool = "jot", effect = "append", path = "note.name", content = "body", heading = "title", root = "~/My Vault/sub" },
        { tool = "mcp__s__get_*", effect = "read" },
        { tool = "mcp__s__write_file", effect = "unknown" },
    ]"#);
    vault.check("s", &[
        ("jot", json!({ "note": { "name": "N" }, "body": "x", "fresh": true }), "~replace N.md x"),
        ("jot", json!({ "note": { "name": "My Plan.md" }, "body": "x", "title": "A" }), "~append sub/My Plan.md |## A||x| [A in sub/My Plan.md]"),
        ("get_anything", json!({}), ""),
        ("write_file", json!({ "path": "N.md", "content": "x" }), "~"),
    ]);
    let problem = Config::parse(b"[[mcp]]\ntool = 't'\neffect = 'edit'\nroot = 'notes'", false).unwrap_err();
    assert!(problem.starts_with("line 4") && problem.contains("must be absolute"), "{problem}");
}

#[test]
fn the_obsidian_command() {
    let vault = Vault::new();
    for (words, expected) in [
        (&["read", "file=N"][..], ""),
        (&["append", "file=my plan", "content=## A\\nx"], "~append sub/My Plan.md ## A|x"),
        (&["vault=My Vault", "create", "name=N", "content=x", "overwrite"], "~replace N.md x"),
        (&["vault=Other", "create", "name=N", "content=x", "overwrite"], "~"),
        (&["create", "path=N.md", "content=x"], "~"),
        (&["prepend", "path=N.md", "content=x"], "~edit N.md x|# T|## A|a|## B|b|"),
        (&["daily:append", "content=## Links"], "~[Links in ?]"),
        (&["delete", "file=N"], "~move N.md to .trash/1 N.md"),
        (&["delete", "file=N", "permanent"], "~Delete N.md"),
        (&["move", "file=N", "to=sub"], "~move N.md to sub/N.md"),
        (&["rename", "file=My Plan", "name=Done"], "~move sub/My Plan.md to sub/Done.md"),
        (&["eval", "code=1"], "~"),
        (&[], "~"),
    ] {
        assert_eq!(
            vault.describe(|context| mcp::obsidian_command(words, context)),
            expected,
            "{words:?}"
        );
    }
}
