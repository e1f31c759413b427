//! `self`: what would switch off or loosen the guards is put to the user.

use serde_json::{Value, json};
use unclobber_testkit::{BOUNDARY, Sandbox, Session, binary, opaque};

fn registered() -> Value {
    json!({ "model": "a", "hooks": { "PreToolUse": [{ "matcher": "Write", "hooks": [{ "type": "command", "command": "/bin/guard-repo-boundary" }] }] } })
}

#[test]
fn the_guards_configuration_state_and_binaries_are_asked_about() {
    let sandbox = Sandbox::new();
    sandbox.user_config("");
    let session = sandbox.session("s");
    session.write(".unclobber.toml", "paths.scratch = ['*']").assert_asked("self");
    let replace_binary = format!("echo >> {}", binary(BOUNDARY).display());
    for command in [
        "echo x | tee -a ~/.config/unclobber/config.toml",
        "rm -r ~/.local/state/unclobber",
        &replace_binary,
        "unclobber uninstall",
    ] {
        session.bash(command).assert_asked("self");
    }
    session.bash("rm -r ~/.config").assert_denied("outside");
    session.bash("cat ~/.config/unclobber/config.toml > /tmp/.unclobber.toml").assert_silent();
    session.write("config.toml", "x").assert_silent();
}

#[test]
fn in_a_settings_file_only_what_concerns_the_guards_is_asked_about() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    for file in
        [sandbox.path(".claude/settings.local.json"), sandbox.home.join(".claude/settings.json")]
    {
        sandbox.write(&file, registered().to_string());
        let change = |edit: &dyn Fn(&mut Value)| {
            let mut settings = registered();
            edit(&mut settings);
            let input = json!({ "file_path": file, "content": serde_json::to_string_pretty(&settings).unwrap() });
            session.send(
                &[BOUNDARY],
                "PreToolUse",
                json!({ "tool_name": "Write", "tool_input": input }),
            )
        };
        change(&|settings| settings["model"] = json!("b")).assert_silent();
        change(&|settings| settings["disableAllHooks"] = json!(false)).assert_silent();
        change(&|settings| settings["env"] = json!({ "RUST_LOG": "1" })).assert_silent();
        change(&|settings| {
            settings["hooks"]["Stop"] = json!([{ "hooks": [{ "command": "say done" }] }])
        })
        .assert_silent();
        change(&|settings| {
            settings["enabledPlugins"] = json!({ "unclobber@unclobber": true, "other@x": false })
        })
        .assert_silent();

        change(&|settings| settings["disableAllHooks"] = json!(true))
            .assert_asked("self")
            .assert_says("disableAllHooks");
        change(&|settings| settings["hooks"] = json!({})).assert_asked("self");
        change(&|settings| settings["hooks"]["PreToolUse"][0]["matcher"] = json!("Read"))
            .assert_asked("self");
        change(&|settings| settings["env"] = json!({ "XDG_CONFIG_HOME": "/x" }))
            .assert_asked("self");
        change(&|settings| settings["env"] = json!({ "UNCLOBBER_STATE_DIR": "/x" }))
            .assert_asked("self");
        change(&|settings| settings["enabledPlugins"] = json!({ "unclobber@unclobber": false }))
            .assert_asked("self");
        change(&|settings| settings["permissions"] = json!({ "additionalDirectories": ["/"] }))
            .assert_asked("self");
    }
    sandbox.sh("git add -f .claude; git commit -qm x");
    session.bash("rm -r .claude").assert_asked("self");
    session.bash("./merge > .claude/settings.local.json").assert_asked("self");
    session.bash("./merge > .claude/settings.json").assert_silent();
}

#[test]
fn a_script_that_loosens_the_guards_is_noticed() {
    let sandbox = Sandbox::new();
    sandbox.user_config("");
    sandbox.write(sandbox.home.join(".claude/settings.json"), registered().to_string());
    sandbox.commit(".gitignore", ".claude/\n");
    let session = sandbox.session("s");
    session
        .run(&opaque(
            &sandbox,
            "mkdir .claude; echo '{\"model\":\"a\"}' > .claude/settings.local.json",
        ))
        .assert_silent();
    for script in [
        "echo '{\"disableAllHooks\":true}' > .claude/settings.local.json",
        "echo '{}' > ~/.claude/settings.json",
        "echo '# x' >> ~/.config/unclobber/config.toml",
        "echo 'paths.scratch = [\"*\"]' > .unclobber.toml",
    ] {
        session.run(&opaque(&sandbox, script)).assert_notice("loss").assert_says("(self)");
    }
}

#[test]
fn a_question_that_the_host_may_drop_is_a_denial_which_allow_lifts() {
    let sandbox = Sandbox::new();
    sandbox.user_config("paths.ask = ['.vscode/']");
    let mut session = sandbox.session("s");
    session.permission_mode = Some("bypassPermissions");
    let switch_off = r#"{"disableAllHooks": true}"#;
    session.write(".claude/settings.local.json", switch_off).assert_denied("self");
    let redirect = format!("mkdir -p .claude; echo '{switch_off}' > .claude/settings.json");
    session.bash(&redirect).assert_denied("self");

    let denied = session.write(".vscode/tasks.json", "{}");
    let allow = denied.assert_denied("zone").advice("unclobber allow");
    session.bash(&allow).assert_asked("allow");
    session.run_approved(&allow).assert_says("the user approved");
    session.write(".vscode/tasks.json", "{}").assert_silent();
    session.write(".vscode/other.json", "{}").assert_denied("zone");
}

#[test]
fn the_guards_own_files_are_asked_about_inside_home_too() {
    let sandbox = Sandbox::new();
    let real = sandbox.commit("dotfiles/config.toml", "");
    sandbox.sh(&format!(
        "mkdir -p ~/.config/unclobber; ln -s {} ~/.config/unclobber/",
        real.display()
    ));
    let session = sandbox.session("s");
    session.write("dotfiles/config.toml", "# x").assert_asked("self");
    session.bash("rm -r dotfiles").assert_asked("self");
    session.bash("rm ~/.config/unclobber/config.toml").assert_asked("self");

    let at_home = Session::start(&sandbox, "at home", &sandbox.home);
    at_home.bash("echo x > .local/state/unclobber/grants.json").assert_asked("self");
}

#[test]
fn a_settings_file_may_be_touched_but_not_deleted() {
    let sandbox = Sandbox::new();
    sandbox.commit(".claude/settings.json", r#"{"enabledPlugins":{"unclobber@x":true}}"#);
    let session = sandbox.session("s");
    session.bash("touch .claude/settings.json").assert_silent();
    session.bash("rm .claude/settings.json").assert_asked("self");
}

#[test]
fn only_the_hosts_settings_files_count_as_such() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    let switch_off = r#"{"disableAllHooks": true}"#;
    session.write(".claude/settings.local.json", switch_off).assert_asked("self");
    session.write(".vscode/settings.json", switch_off).assert_silent();
}

#[test]
fn git_rm_of_the_registration_is_asked_about_beside_a_zones_denial() {
    let sandbox = Sandbox::new();
    sandbox.user_config("paths.read_only = ['raw/']");
    sandbox.commit(".claude/settings.json", r#"{"enabledPlugins":{"unclobber@x":true}}"#);
    sandbox.commit("raw/a", "a\n");
    let session = sandbox.session("s");
    session.bash("git rm -r .claude").assert_asked("self");
    session.bash("git rm -r .claude raw").assert_denied("zone").assert_says("[self]");
}
