use std::os::unix::fs::symlink;

use serde_json::json;
use unclobber_testkit::{Outcome, repository_root};

use super::*;

const THEIRS: &str = r#"{
    "zebra": 1.5,
    "numbers": [1e3, 12345678901234567890123, "\u00e9"],
    "hooks": {
        "PreToolUse": [
            {
                "matcher": "Bash",
                "hooks": [
                    {
                        "type": "command",
                        "command": "timed guard-repo-drift",
                        "timeout": 1e2
                    }
                ]
            }
        ],
        "Stop": [],
        "Notification": []
    },
    "permissions": {
        "allow": [
            "Bash(ls *)"
        ]
    },
    "apple": "é"
}
"#;

fn backups(sandbox: &Sandbox) -> Vec<PathBuf> {
    let files =
        fs::read_dir(sandbox.home.join(".claude")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|end| end == "bak")).collect()
}

#[test]
fn it_registers_hooks_json_with_absolute_paths() {
    let sandbox = machine();
    sandbox.unclobber(&["install"]).assert_success().assert_says("Registered");

    let shipped = fs::read_to_string(repository_root().join("hooks.json")).unwrap();
    let launcher = r#"\"${CLAUDE_PLUGIN_ROOT}/.claude-plugin/run-guard\" "#;
    let located = shipped.replace(launcher, binary("").to_str().unwrap());
    let mut expected: Value = serde_json::from_str(&located).unwrap();
    expected["permissions"] = json!({ "allow": ["Bash(unclobber confirm *)"] });
    assert_eq!(read_json(&user_settings(&sandbox)), expected);
}

#[test]
fn uninstall_gives_back_the_very_bytes_however_they_were_saved() {
    let with_tabs = THEIRS.replace("    ", "\t");
    let no_rules = THEIRS.replace("[\n            \"Bash(ls *)\"\n        ]", "[]");
    let bare = "{\n  \"hooks\": {},\n  \"permissions\": {}\n}\n";
    for original in [
        THEIRS,
        &no_rules,
        bare,
        &with_tabs,
        &THEIRS.replace('\n', "\r\n"),
        &format!("\u{FEFF}{THEIRS}"),
        "{}\n",
    ] {
        let sandbox = machine();
        let settings = sandbox.write(user_settings(&sandbox), original);
        sandbox.unclobber(&["install"]).assert_success();
        assert!(sandbox.read(&settings).contains(SHRINK));
        sandbox.unclobber(&["uninstall"]).assert_success();
        assert_eq!(sandbox.read(&settings), original);
    }
}

#[test]
fn twice_is_the_same_as_once_and_the_backup_is_private() {
    let sandbox = machine();
    let settings = sandbox.write(user_settings(&sandbox), THEIRS);
    sandbox.unclobber(&["install"]).assert_says("Saved your settings as ~/.claude/settings.json.");
    change_json(&settings, |json| {
        json["hooks"]["Stop"].as_array_mut().unwrap().push(json!({ "hooks": [] }));
    });
    let once = sandbox.read(&settings);
    sandbox.unclobber(&["install"]).assert_success().assert_says("already registered");

    assert_eq!(sandbox.read(&settings), once);
    let [backup] = &backups(&sandbox)[..] else { panic!("not one backup") };
    assert_eq!(sandbox.read(backup), THEIRS);
    assert_eq!(backup.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_earlier_registration_is_replaced_and_its_neighbours_stay() {
    let sandbox = machine();
    let (old, theirs) = (
        json!({ "type": "command", "command": "'/old place/guard-repo-drift'" }),
        json!({ "type": "command", "command": "say done" }),
    );
    let hooks = json!({ "Stop": [{ "hooks": [old, theirs] }], "PreCompact": [{ "hooks": [old] }] });
    let settings = sandbox.write(user_settings(&sandbox), json!({ "hooks": hooks }).to_string());

    sandbox.unclobber(&["install"]).assert_success();
    let text = sandbox.read(&settings);
    assert!(!text.contains("old place") && !text.contains("PreCompact"), "{text}");
    sandbox.unclobber(&["uninstall"]).assert_success();
    assert_eq!(read_json(&settings), json!({ "hooks": { "Stop": [{ "hooks": [theirs] }] } }));
}

#[test]
fn a_linked_file_stays_a_link_and_keeps_its_mode() {
    let sandbox = machine();
    let target = sandbox.write(sandbox.home.join("dotfiles/claude.json"), THEIRS);
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(sandbox.home.join(".claude")).unwrap();
    symlink("../dotfiles/claude.json", user_settings(&sandbox)).unwrap();

    sandbox.unclobber(&["install"]).assert_success();
    assert!(user_settings(&sandbox).is_symlink() && sandbox.read(&target).contains(SHRINK));
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(target.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn a_file_that_cannot_take_the_hooks_is_left_alone() {
    for (bytes, cause) in [
        (&b"{\n  // mine\n}"[..], "not JSON: key must be a string at line 2"),
        (b"[]", "not a JSON object"),
        (b"{\"name\": \"caf\xE9\"}", "not valid UTF-8"),
        (br#"{"hooks": []}"#, "`hooks` is not an object"),
        (br#"{"hooks": {"Stop": {}}}"#, "`Stop` is not a list"),
        (br#"{"permissions": {"allow": "x"}}"#, "`permissions.allow` is not a list"),
        (br#"{"hooks": {"PreToolUse": [{"command": "x"}]}}"#, "has no `hooks` list"),
    ] {
        let sandbox = machine();
        let settings = sandbox.write(user_settings(&sandbox), bytes);
        let outcome = sandbox.unclobber(&["install"]);
        outcome.assert_says("~/.claude/settings.json was left as it is").assert_says(cause);
        assert_eq!((outcome.code, fs::read(settings).unwrap()), (1, bytes.to_vec()));
    }
}

#[test]
fn a_dry_run_shows_the_change_and_makes_none() {
    let sandbox = machine();
    sandbox.unclobber(&["install", "--dry-run"]).assert_success().assert_says("+    \"Stop\": [");
    assert!(!sandbox.home.join(".claude").exists());

    sandbox.unclobber(&["install"]).assert_success();
    sandbox.unclobber(&["uninstall", "--dry-run"]).assert_success().assert_says("-    \"Stop\": [");
    assert!(sandbox.read(user_settings(&sandbox)).contains(SHRINK));
}

#[test]
fn each_scope_has_its_file() {
    let mut sandbox = machine();
    let elsewhere = sandbox.home.join("work profile");
    sandbox.vars.push(("CLAUDE_CONFIG_DIR".into(), elsewhere.display().to_string()));
    for (scope, file) in [
        ("user", elsewhere.join("settings.json")),
        ("project", sandbox.path(".claude/settings.json")),
        ("local", sandbox.write(".claude/settings.local.json", THEIRS)),
    ] {
        sandbox.unclobber(&["install", "--scope", scope]).assert_success();
        assert!(sandbox.read(file).contains(SHRINK), "{scope}");
    }
    assert!(!sandbox.home.join(".claude").exists());
    assert_eq!(fs::read_dir(sandbox.path(".claude")).unwrap().count(), 2);
    sandbox.unclobber(&["uninstall"]).assert_says("unclobber uninstall --scope local");
}

#[test]
fn an_awkward_folder_name_stays_text() {
    let sandbox = machine();
    let unclobber = copy_programs(&sandbox, &sandbox.home.join("Zoë's $HOME; tools/bin"));
    for command in ["install", "doctor", "uninstall"] {
        Outcome::of(sandbox.command(&unclobber).arg(command), "").assert_success();
    }
    assert_eq!(read_json(&user_settings(&sandbox)), json!({}));
}

#[test]
fn links_on_path_are_preferred_to_the_versioned_folder_behind_them() {
    let sandbox = machine();
    for guard in GUARDS {
        symlink(binary(guard), sandbox.root.join("path").join(guard)).unwrap();
    }
    sandbox.unclobber(&["install"]).assert_success();
    let stop = &read_json(&user_settings(&sandbox))["hooks"]["Stop"][0]["hooks"][0];
    assert_eq!(stop["command"], json!(sandbox.root.join("path").join(DRIFT)));
}

#[test]
fn a_missing_guard_is_never_registered() {
    let sandbox = machine();
    let unclobber = copy_programs(&sandbox, &sandbox.home.join("bin"));
    fs::remove_file(unclobber.with_file_name(BOUNDARY)).unwrap();
    let outcome = Outcome::of(sandbox.command(unclobber).arg("install"), "");
    outcome.assert_says("guard-repo-boundary is missing").assert().code(1);
    assert!(!user_settings(&sandbox).exists());
}
