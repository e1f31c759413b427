//! install.sh, as it comes in a release archive. Building from source takes too long for here.

use unclobber_testkit::{Outcome, repository_root};

use super::*;

fn unpack(sandbox: &Sandbox) -> PathBuf {
    let archive = sandbox.home.join("Downloads/unclobber 1");
    copy_programs(sandbox, &archive.join("bin"));
    sandbox
        .write(archive.join("install.sh"), fs::read(repository_root().join("install.sh")).unwrap())
}

#[test]
fn it_installs_registers_and_shows_a_block_from_each_guard() {
    let sandbox = machine();
    let outcome = Outcome::of(sandbox.command("sh").arg(unpack(&sandbox)), "");
    outcome.assert_success().assert_says("Protected.").assert_says("audit.jsonl");
    for rule in ["[shrink]", "[outside]", "[duplicate-heading]", "[drift]"] {
        outcome.assert_says(rule);
    }
    let installed = sandbox.home.join(".local/bin");
    outcome.assert_says(&format!("add {} to your PATH", installed.display()));
    assert!(sandbox.read(user_settings(&sandbox)).contains(installed.to_str().unwrap()));
    assert_eq!(fs::read_dir(installed).unwrap().count(), 5);
}

#[test]
fn it_takes_a_prefix_and_a_scope() {
    let sandbox = machine();
    let mut install = sandbox.command("sh");
    install.arg(unpack(&sandbox)).args(["--prefix=~/my tools", "--scope", "local"]);
    Outcome::of(&mut install, "").assert_success();
    assert!(sandbox.read(".claude/settings.local.json").contains("/home/my tools/bin/guard-"));
    assert!(!user_settings(&sandbox).exists());
}

#[test]
fn a_usage_error_installs_nothing() {
    let sandbox = machine();
    for args in [&["--prefix"][..], &["--scope", "global"], &["--frobnicate"]] {
        let mut install = sandbox.command("sh");
        install.arg(repository_root().join("install.sh")).args(args);
        Outcome::of(&mut install, "").assert_says("install.sh: ").assert().code(2);
    }
    assert!(!sandbox.home.join(".cargo").exists() && !user_settings(&sandbox).exists());
}

#[test]
fn a_step_that_is_left_to_the_user_is_said_and_is_no_failure() {
    let sandbox = machine();
    let mut install = sandbox.command("sh");
    install.arg(unpack(&sandbox)).args(["--host", "codex"]);
    let outcome = Outcome::of(&mut install, "");
    outcome.assert_success().assert_says("until you trust them").assert_says("Not protected");
    assert!(!user_settings(&sandbox).exists());
}
