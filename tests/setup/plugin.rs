//! The plugin's launcher. The end-to-end tests run it in the real client.

use unclobber_testkit::{Outcome, repository_root};

use super::*;

fn launch(sandbox: &Sandbox, guard: &str, payload: &str) -> Outcome {
    let mut launcher = sandbox.command(repository_root().join(".claude-plugin/run-guard"));
    launcher.arg(guard).env("CLAUDE_PLUGIN_ROOT", r#"/Zoë's "own" \ plugins"#);
    Outcome::of(
        &mut launcher,
        serde_json::from_str::<Value>(&sandbox.recorded(payload)).unwrap().to_string(),
    )
}

#[test]
fn without_binaries_it_passes_and_says_once_how_to_get_them() {
    let sandbox = machine();
    launch(&sandbox, SHRINK, "pre-write-overwrite").assert_silent();
    launch(&sandbox, DRIFT, "post-bash-ok").assert_silent();
    launch(&sandbox, SHRINK, "session-start-startup").assert_silent();

    let answer = launch(&sandbox, DRIFT, "session-start-startup").assert_success().json();
    let advice = answer["systemMessage"].as_str().unwrap().split_once("Run: ").unwrap().1;
    let words = sandbox.sh(&format!("printf '%s|' {advice}"));
    assert_eq!(words, r#"cargo|install|--locked|--path|/Zoë's "own" \ plugins|"#);
}

#[test]
fn it_finds_binaries_that_are_not_on_path_and_then_fails_closed() {
    let sandbox = machine();
    let unclobber = copy_programs(&sandbox, &sandbox.home.join(".cargo/bin"));
    sandbox.commit("notes.md", unclobber_testkit::lines(30));
    launch(&sandbox, SHRINK, "pre-write-overwrite").assert_says("[shrink]").assert().code(2);

    fs::remove_file(unclobber.with_file_name(SHRINK)).unwrap();
    launch(&sandbox, SHRINK, "pre-write-overwrite").assert().failure();
}

#[test]
fn it_has_the_version_of_the_binaries() {
    let manifest = read_json(&repository_root().join(".claude-plugin/plugin.json"));
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}
