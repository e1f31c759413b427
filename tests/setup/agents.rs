//! `install`, `uninstall` and `doctor` for the agents other than Claude Code.

use serde_json::json;
use unclobber_testkit::Outcome;

use super::doctor::finds;
use super::*;

const FILES: [(&str, &str); 4] = [
    ("codex", ".codex/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("copilot", ".copilot/hooks/unclobber.json"),
    ("opencode", ".config/opencode/plugins/unclobber.ts"),
];

fn with(host: &str) -> (Sandbox, PathBuf) {
    let sandbox = machine();
    fs::remove_file(sandbox.root.join("path/claude")).unwrap();
    sandbox.unclobber(&["install", "--host", host]).assert_success();
    let file = sandbox.home.join(FILES.iter().find(|file| file.0 == host).unwrap().1);
    (sandbox, file)
}

#[test]
fn with_no_host_named_each_agent_that_is_found_gets_the_guards() {
    let sandbox = machine();
    script(&sandbox, &sandbox.root.join("path/codex"), "exit 0");
    fs::create_dir(sandbox.home.join(".gemini")).unwrap();
    let installed = sandbox.unclobber(&["install"]);
    for title in ["Claude Code", "Codex", "Gemini CLI"] {
        installed.assert_success().assert_says(&format!("{title}: Registered"));
    }
    installed.assert_says("until you trust them");
    assert!(!sandbox.home.join(".copilot").exists() && !sandbox.home.join(".config").exists());

    sandbox.unclobber(&["uninstall", "--host", "codex"]).assert_success();
    assert_eq!(finds(&sandbox, "warn", "Codex is not protected"), "unclobber install --host codex");
    sandbox.unclobber(&["doctor", "--host", "codex"]).assert().code(1);
    sandbox
        .unclobber(&["uninstall"])
        .assert_says("Gemini CLI: Removed")
        .assert_says("Claude Code: Removed");
}

#[test]
fn twice_is_once_and_a_dry_run_is_nothing() {
    for (host, file) in FILES {
        let (sandbox, file) = (machine(), Path::new("../..").join(file));
        sandbox.unclobber(&["install", "--host", host, "--dry-run"]).assert_says(DRIFT);
        assert!(!sandbox.path(&file).exists());
        sandbox.unclobber(&["install", "--host", host]).assert_success();
        let once = sandbox.read(&file);
        sandbox.unclobber(&["install", "--host", host]).assert_says("already registered");
        sandbox.unclobber(&["uninstall", "--host", host, "--dry-run"]).assert_success();
        assert_eq!(sandbox.read(&file), once);
        sandbox.unclobber(&["uninstall", "--host", host]).assert_says("Removed");
        let left = fs::read_to_string(sandbox.path(&file)).ok();
        assert_eq!(left.as_deref(), matches!(host, "codex" | "gemini").then_some("{}\n"));
        assert!(!user_settings(&sandbox).exists());
    }
}

#[test]
fn doctor_proves_each_guard_in_each_agents_own_form() {
    for host in ["gemini", "copilot", "opencode"] {
        let sandbox = machine();
        let unclobber = copy_programs(&sandbox, &sandbox.home.join("Zoë's $HOME; tools/bin"));
        let run = |verb| Outcome::of(sandbox.command(&unclobber).args([verb, "--host", host]), "");
        run("install").assert_success();
        let doctor = run("doctor");
        for text in ["[shrink]", "[outside]", "[duplicate-heading]", "[drift]", "\nProtected.\n"] {
            doctor.assert_success().assert_says(text);
        }
        fs::remove_file(unclobber.with_file_name(BOUNDARY)).unwrap();
        run("doctor").assert_says("is missing").assert().code(1);
    }
}

#[test]
fn a_guard_that_answers_in_another_agents_form_is_found() {
    let (sandbox, file) = with("copilot");
    sandbox.write(&file, sandbox.read(&file).replace("--host copilot", "--host gemini"));
    sandbox.unclobber(&["doctor"]).assert_says("missed 3 lines").assert().code(1);
}

#[test]
fn geminis_comments_and_other_hooks_come_back_byte_for_byte() {
    const THEIRS: &str = "\u{FEFF}{\r\n\t// Mine.\r\n\t\"ui\": { \"theme\": \"x\" }, /* too */\r\n\t\"hooks\": {\r\n\
        \t\t\"BeforeTool\": [\r\n\t\t\t{ \"hooks\": [{ \"type\": \"command\", \"command\": \"lint\" }] } // Keep.\r\n\t\t]\r\n\t}\r\n}\r\n";
    let sandbox = machine();
    let file = sandbox.write(sandbox.home.join(".gemini/settings.json"), THEIRS);
    let installed = sandbox.unclobber(&["install", "--host", "gemini"]);
    installed.assert_success().assert_says("Saved your settings as ~/.gemini/settings.json.");
    assert!(sandbox.read(&file).contains("// Keep.") && sandbox.read(&file).contains(SHRINK));
    sandbox.unclobber(&["doctor", "--host", "gemini"]).assert_success();
    sandbox.unclobber(&["uninstall"]).assert_success();
    assert_eq!(sandbox.read(&file), THEIRS);
}

#[test]
fn one_agents_broken_file_does_not_hold_up_the_others() {
    let sandbox = machine();
    let broken = sandbox.write(sandbox.home.join(".codex/hooks.json"), "{");
    let foreign = sandbox.write(sandbox.home.join(FILES[3].1), "export const Mine = 1\n");
    fs::create_dir(sandbox.home.join(".copilot")).unwrap();
    let outcome = sandbox.unclobber(&["install"]);
    outcome
        .assert_says("~/.codex/hooks.json was left as it is")
        .assert_says("not written by unclobber");
    outcome.assert_says("Copilot CLI: Registered").assert().code(1);
    assert_eq!((&*sandbox.read(broken), &*sandbox.read(foreign)), ("{", "export const Mine = 1\n"));
}

#[test]
fn codex_is_not_protected_until_the_user_trusts_the_hooks() {
    let (sandbox, file) = with("codex");
    assert!(finds(&sandbox, "fail", "until you trust them").contains("/hooks"));
    assert!(!sandbox.home.join(".codex/config.toml").exists());
    let stale = format!("[hooks.state.'{}:stop:0:0']\ntrusted_hash = 'sha256:0'\n", file.display());
    sandbox.write(sandbox.home.join(".codex/config.toml"), stale);
    finds(&sandbox, "fail", "until you trust them");
}

#[test]
fn the_users_own_codex_hooks_keep_the_positions_that_their_trust_rests_on() {
    let (sandbox, file) = with("codex");
    let theirs = json!({ "hooks": [{ "type": "command", "command": "say done" }] });
    change_json(&file, |json| json["hooks"]["Stop"].as_array_mut().unwrap().push(theirs.clone()));
    sandbox.unclobber(&["uninstall"]).assert_success();
    assert_eq!(read_json(&file), json!({ "hooks": { "Stop": [{ "hooks": [] }, theirs] } }));
}

#[test]
fn each_agents_off_switch_is_found() {
    for (host, file, text) in [
        ("codex", "../../.codex/config.toml", "[features]\nhooks = false\n"),
        ("gemini", ".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"hooksConfig": {"disabled": ["guard-repo-drift"]}}"#,
        ),
        ("copilot", "../../.copilot/settings.json", r#"{"disableAllHooks": true}"#),
    ] {
        let (sandbox, _) = with(host);
        sandbox.write(file, text);
        finds(&sandbox, "fail", "switches guards off");
    }
    let (sandbox, plugin) = with("opencode");
    sandbox.write(&plugin, sandbox.read(&plugin) + "}");
    assert_eq!(finds(&sandbox, "fail", "is not the plugin"), "unclobber install --host opencode");
}

#[test]
fn variables_and_scopes_choose_the_file() {
    let mut sandbox = machine();
    for (host, variable, moved, in_project) in [
        ("codex", "CODEX_HOME", "hooks.json", ".codex/hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json", ".gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/unclobber.json", ".github/hooks/unclobber.json"),
        (
            "opencode",
            "XDG_CONFIG_HOME",
            "opencode/plugins/unclobber.ts",
            ".opencode/plugins/unclobber.ts",
        ),
    ] {
        let folder = sandbox.root.join(host);
        sandbox.vars.push((variable.into(), folder.display().to_string()));
        for (scope, file) in [("user", folder.join(moved)), ("project", sandbox.path(in_project))] {
            sandbox.unclobber(&["install", "--host", host, "--scope", scope]).assert_success();
            assert!(sandbox.read(file).contains(DRIFT));
        }
        let local = sandbox.unclobber(&["install", "--host", host, "--scope", "local"]);
        local.assert_says("has no such scope").assert().code(1);
    }
}
