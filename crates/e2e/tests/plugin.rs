//! The repository as a plugin and its own marketplace.
#![cfg(feature = "node")]
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use unclobber_e2e::*;
use unclobber_testkit::{
    BOUNDARY, DRIFT, HEADING, Outcome, SHRINK, Sandbox, binary, lines, repository_root,
};

/// A machine with the plugin, and without the binaries on PATH.
fn with_plugin() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.vars.push(("PATH".into(), "/usr/bin:/bin".into()));
    // The client copies the whole folder, which in a checkout holds the build too.
    let source = sandbox.root.join("plugin source");
    fs::create_dir(&source).unwrap();
    let mut copy = sandbox.command("cp");
    copy.current_dir(repository_root()).args(["-R", ".claude-plugin", "hooks.json"]).arg(&source);
    Outcome::of(&mut copy, "").assert_success();
    Outcome::of(claude(&sandbox).args(["plugin", "marketplace", "add"]).arg(&source), "")
        .assert_success();
    Outcome::of(claude(&sandbox).args(["plugin", "install", "unclobber@unclobber"]), "")
        .assert_success();
    sandbox
}

fn install_binaries(sandbox: &Sandbox) -> PathBuf {
    let folder = sandbox.home.join(".cargo/bin");
    fs::create_dir_all(&folder).unwrap();
    for name in [HEADING, SHRINK, BOUNDARY, DRIFT, "unclobber"] {
        symlink(binary(name), folder.join(name)).unwrap();
    }
    folder
}

fn doctor(sandbox: &Sandbox) -> Outcome {
    let ask = |mock: &Mock| {
        let mut doctor = sandbox.command(binary("unclobber"));
        Outcome::of(doctor.arg("doctor").envs(mock.environment(sandbox)), "")
    };
    serve([], ask).0
}

#[test]
fn the_manifests_are_valid() {
    let sandbox = Sandbox::new();
    for manifest in ["marketplace.json", "plugin.json"] {
        let mut validate = claude(&sandbox);
        validate
            .args(["plugin", "validate", "--strict"])
            .arg(repository_root().join(".claude-plugin").join(manifest));
        Outcome::of(&mut validate, "").assert_success().assert_says("Validation passed");
    }
}

#[test]
fn without_binaries_the_user_is_told_and_the_session_works() {
    let sandbox = with_plugin();
    let run =
        Client::new(&sandbox).run([write(&sandbox.path("big.md"), &lines(20_000)), bash("ls")]);
    run.assert_silent();
    let [message] = &run.user_messages()[..] else { panic!("{:?}", run.user_messages()) };
    assert!(message.contains("not protecting") && message.contains("cargo install"), "{message}");
    doctor(&sandbox).assert_says("is not on PATH").assert().code(1);
}

#[test]
fn with_binaries_it_blocks_and_fails_closed() {
    let sandbox = with_plugin();
    let folder = install_binaries(&sandbox);
    let notes = sandbox.commit("notes.md", lines(30));
    doctor(&sandbox)
        .assert_success()
        .assert_says("registered in the plugin")
        .assert_says("[outside]");
    let run = Client::new(&sandbox).run([
        write(&notes, "short\n"),
        meanwhile(|| fs::remove_file(folder.join(SHRINK)).unwrap()),
        write(&notes, "short\n"),
    ]);
    run.calls[0].assert_denied("shrink");
    assert!(run.calls[1].assert_told(SHRINK).is_error);
    assert_eq!(sandbox.read(notes), lines(30));
}

#[test]
fn the_plugin_beside_an_installation_is_pointed_out() {
    let sandbox = with_plugin();
    install_binaries(&sandbox);
    let advice = "claude plugin disable unclobber@unclobber";
    sandbox.unclobber(&["install"]).assert_success().assert_says(advice);
    doctor(&sandbox).assert_says("registered twice").assert_says(advice);

    Outcome::of(claude(&sandbox).args(advice.split(' ').skip(1)), "").assert_success();
    doctor(&sandbox).assert_says("\nProtected.\n");
}
