//! Where vaults are learned from. A note that `section inject` finds by its name alone shows that
//! its vault is known.

use std::fs;

use serde_json::json;
use unclobber_testkit::Sandbox;

use crate::NOTE;

fn with_undeclared_vault() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join("my notes/Atlas.md"), NOTE);
    fs::create_dir(sandbox.home.join("my notes/.obsidian")).unwrap();
    sandbox
}

fn finds_note(sandbox: &Sandbox) -> bool {
    sandbox
        .unclobber(&["section", "inject", "Atlas", "--heading", "Log", "--text", "x", "--dry-run"])
        .code
        == 0
}

#[test]
fn each_source_names_a_vault_if_the_folder_is_one() {
    let sandbox = with_undeclared_vault();
    let vault = sandbox.home.join("my notes");
    let list = json!({ "vaults": { "1f": { "path": vault, "ts": 1 } } }).to_string();
    let server = |entry| json!({ "mcpServers": { "odd": 3, "notes": entry } });
    let local = json!({ "projects": { sandbox.project.to_str().unwrap(): server(json!({ "args": [vault] })) } });
    assert!(!finds_note(&sandbox));
    for (file, content) in [
        (
            ".config/obsidian-second-brain/.env",
            "\u{FEFF}# c\r\nOBSIDIAN_VAULT_PATH = \"~/my notes\"\r\n".to_owned(),
        ),
        (".config/obsidian/obsidian.json", list.clone()),
        ("Library/Application Support/obsidian/obsidian.json", list.clone()),
        (".var/app/md.obsidian.Obsidian/config/obsidian/obsidian.json", list.clone()),
        ("snap/obsidian/current/.config/obsidian/obsidian.json", list.clone()),
        (
            ".basic-memory/config.json",
            json!({ "projects": { "main": { "path": vault } } }).to_string(),
        ),
        (
            ".claude.json",
            server(json!({ "args": ["-y", "@bitbonsai/mcpvault", "${HOME}/my notes"] }))
                .to_string(),
        ),
        (".claude/.claude.json", local.to_string()),
        (
            "code/project/.mcp.json",
            server(json!({ "args": ["--vault", "n=${UNSET:-~/my notes}"] })).to_string(),
        ),
        ("code/project/.mcp.json", server(json!({ "env": { "VAULT": vault } })).to_string()),
    ] {
        let settings = sandbox.write(sandbox.home.join(file), &content);
        assert!(finds_note(&sandbox), "{file}: {content}");
        fs::remove_dir(vault.join(".obsidian")).unwrap();
        assert!(!finds_note(&sandbox), "{file} named a plain folder");
        fs::create_dir(vault.join(".obsidian")).unwrap();
        sandbox.write(&settings, &content[..content.len() / 2]);
        assert!(!finds_note(&sandbox), "{file} was cut short");
        fs::remove_file(settings).unwrap();
    }
}

#[test]
fn the_home_folder_and_other_projects_servers_do_not_count() {
    let sandbox = with_undeclared_vault();
    sandbox.write(sandbox.home.join("Atlas.md"), NOTE);
    fs::create_dir(sandbox.home.join(".obsidian")).unwrap();
    let server = |folder| json!({ "notes": { "args": [folder] } });
    let settings = json!({ "mcpServers": server("~"), "projects": { "/elsewhere": { "mcpServers": server("~/my notes") } } });
    sandbox.write(sandbox.home.join(".claude.json"), settings.to_string());
    assert!(!finds_note(&sandbox));
}
