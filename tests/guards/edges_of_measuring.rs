//! `loss`, `mismatch` and `drift` on both sides of their thresholds and exceptions.

use serde_json::json;
use unclobber_testkit::{Sandbox, lines};

use crate::hidden;

#[test]
fn a_write_is_damaged_when_cut_short_a_quarter_wrong_or_more_than_doubled() {
    let meant = lines(40);
    let garbled = |count| "x y z x y z\n".repeat(count) + &meant[lines(count).len()..];
    for (lands, is_damaged) in [
        (meant.trim_end().to_owned(), false),
        (lines(39), true),
        (garbled(10), false),
        (garbled(11), true),
        (meant.repeat(2) + &"more ".repeat(20), false),
        (meant.repeat(2) + &"more ".repeat(21), true),
    ] {
        let sandbox = Sandbox::new();
        let input = json!({ "file_path": sandbox.path("new.txt"), "content": meant });
        let write = || Ok(format!("File created {:?}", sandbox.write("new.txt", &lands)));
        let outcome = sandbox.session("s").call("Write", input, write);
        assert_eq!(!outcome.is_silent(), is_damaged, "{lands}");
    }
}

#[test]
fn a_write_that_never_lands_is_a_mismatch_but_a_command_may_have_failed() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    let input = json!({ "file_path": sandbox.path("new.txt"), "content": lines(3) });
    session.call("Write", input, || Ok("File created".into())).assert_notice("mismatch");
    let command = json!({ "command": "echo some words > new.txt" });
    session.call("Bash", command, || Ok(String::new())).assert_silent();
}

#[test]
fn a_file_too_large_to_compare_is_judged_by_its_size() {
    for (left, is_lost) in [(21, false), (20, true)] {
        let sandbox = Sandbox::new();
        sandbox.user_config("copies.max_file_mb = 1");
        sandbox.write("data.csv", "x".repeat(42 << 16));
        let script = hidden(&sandbox, &format!("perl -e 'truncate q(data.csv), {left} << 16'"));
        assert_eq!(
            sandbox.session("s").run(&script).reason().contains("[loss]"),
            is_lost,
            "{left}"
        );
    }
}

#[test]
fn a_script_may_delete_what_is_staged_or_scratch_and_rename_what_is_committed() {
    let sandbox = Sandbox::new();
    sandbox.user_config("paths.scratch = ['generated/']");
    sandbox.commit("old.txt", lines(20));
    sandbox.sh("seq 30 > staged.txt; git add staged.txt; mkdir generated; seq 50 > generated/a");
    let script = hidden(&sandbox, "rm staged.txt; : > generated/a; mv old.txt new.txt");
    sandbox.session("s").run(&script).assert_silent();
}

#[test]
fn a_loss_keeps_the_level_and_the_paths_of_the_rule_behind_it() {
    let sandbox = Sandbox::new();
    sandbox.user_config("levels.discard = 'warn'");
    sandbox.sh("seq 30 > a.txt; seq 40 > b.txt");
    let warning = sandbox.session("s").run(&hidden(&sandbox, "rm a.txt b.txt"));
    assert!(warning.assert_success().assert_says("[loss]").reason().is_empty());
    assert_eq!(sandbox.log()[0]["paths"].as_array().unwrap().len(), 2);
}

#[test]
fn an_ignored_file_needs_no_approval_but_may_not_enter_a_read_only_zone() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[paths]\nask = ['docs/']\nread_only = ['raw/']");
    sandbox.commit(".gitignore", "*.local\n");
    sandbox.sh("mkdir docs raw");
    let session = sandbox.session("s");
    session.run(&hidden(&sandbox, "echo x > docs/a.local")).assert_silent();
    session.run(&hidden(&sandbox, "echo x > docs/a.txt")).assert_notice("loss");
    session.run(&hidden(&sandbox, "echo x > raw/a.local")).assert_notice("loss");
}

#[test]
fn a_stray_write_that_was_warned_about_is_not_reported_again() {
    let sandbox = Sandbox::new();
    sandbox.user_config("levels.outside = 'warn'");
    sandbox.repo("other");
    let session = sandbox.session("s");
    session.run("echo x > ../other/a; make --version").assert_success();
    session.run("git -C ../other branch new").assert_success();
    assert!(sandbox.log().iter().all(|entry| entry["rule"] == "outside"), "{:#?}", sandbox.log());
    session.run(&hidden(&sandbox, "echo x > ../other/b")).assert_notice("drift");
}

#[test]
fn three_repositories_at_once_are_no_persons_work() {
    let sandbox = Sandbox::new();
    _ = ["r1", "r2", "r3"].map(|name| sandbox.repo(name));
    let session = sandbox.session("s");
    sandbox.sh("for r in ../r?; do echo typed >> $r/README.md; done");
    session.run(&hidden(&sandbox, "true")).assert_silent();
    session.run(&hidden(&sandbox, "touch ../r1/a ../r2/a")).assert_success();
    session.run(&hidden(&sandbox, "touch ../r1/b ../r2/b ../r3/b")).assert_notice("drift");
}
