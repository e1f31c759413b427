//! The rules about places, on both sides of their exceptions.

use unclobber_testkit::{Sandbox, Session};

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
fn a_zone_concerns_the_files_in_it_and_not_the_folder_around_them() {
    let sandbox = Sandbox::new();
    sandbox.commit(
        ".unclobber.toml",
        "paths.read_only = ['*.csv', 'raw/']\npaths.ask = ['/*', '!/data', '!/app', '!/raw']",
    );
    sandbox.commit("data/a.csv", "a\n");
    sandbox.write("app/node_modules/x/a.csv", "a\n");
    let session = sandbox.session("s");
    session.bash("touch data").assert_silent();
    session.bash("rm -r app").assert_silent();
    session.bash("rm -r data").assert_denied("zone");
    session.bash("touch raw").assert_silent();
    session.bash("git -C data commit -m x").assert_silent();
}

#[test]
fn a_users_zone_does_not_stop_git_from_running_in_it() {
    let sandbox = Sandbox::new();
    sandbox.user_config("paths.read_only = ['raw/']");
    sandbox.commit("raw/a", "a\n");
    sandbox.session("s").bash("git -C raw commit -m x").assert_silent();
}

#[test]
fn every_stray_path_is_logged() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.bash("touch ../a ../b").assert_denied("outside").assert_says("b are outside");
    assert_eq!(sandbox.log()[0]["paths"].as_array().unwrap().len(), 2);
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
