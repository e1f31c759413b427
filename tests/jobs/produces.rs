//! A step's file is fresh, or the last good one is back.

use unclobber_testkit::lines;

use crate::machine::{Machine, step};

/// The step runs whatever `~/script` holds.
fn producing(name: &str) -> Machine {
    Machine::with_job(&format!("{}produces = '{name}'", step("brief", ". ~/script")))
}

fn run(machine: &Machine, script: &str) -> unclobber_testkit::Outcome {
    machine.write(machine.home.join("script"), script);
    machine.force_job()
}

#[test]
fn the_file_may_be_rewritten_freely() {
    let machine = producing("Mon résumé.md");
    machine.write("Mon résumé.md", lines(60));
    for _ in 0..2 {
        run(&machine, r#"echo short > "$UNCLOBBER_PRODUCES""#).assert_success();
        assert_eq!(machine.read("Mon résumé.md"), "short\n");
    }
}

#[test]
fn each_way_of_not_producing_it_fails_and_brings_back_the_good_version() {
    let machine = producing("Brief.md");
    run(&machine, "echo good > Brief.md").assert_success();
    for (script, cause) in [
        ("true", "did not write"),
        ("chmod 600 Brief.md", "did not write"),
        ("rm Brief.md", "did not write"),
        ("echo > Brief.md", "Brief.md empty"),
        ("echo old > ~/old; touch -t 202001010000 ~/old; cp -p ~/old Brief.md", "did not write"),
        ("echo 'usage limit reached' > Brief.md; exit 1", "exited with 1"),
    ] {
        let outcome = run(&machine, script);
        assert_eq!(outcome.assert_says(cause).assert_says("Brief.md is stale").code, 1, "{script}");
        assert_eq!(machine.read("Brief.md"), "good\n", "{script}");
        assert_eq!(machine.status()["stale"][0]["step"], "brief");
    }
    run(&machine, "echo better > Brief.md").assert_success();
    assert_eq!(machine.status()["stale"], serde_json::json!([]));
}

#[test]
fn neither_the_users_edits_nor_the_rejected_text_is_lost() {
    let machine = producing("Brief.md");
    run(&machine, "echo good > Brief.md").assert_success();
    machine.write("Brief.md", "good\nmy own note\n");
    let outcome = run(&machine, "echo half > Brief.md; false");
    assert_eq!(machine.read("Brief.md"), "good\nmy own note\n");
    let rejected = outcome.stderr.split_whitespace().find(|word| word.ends_with(".rejected"));
    assert_eq!(machine.read(rejected.unwrap()), "half\n");
}

#[test]
fn a_private_file_comes_back_private() {
    let machine = producing("Brief.md");
    machine.sh("umask 077; echo good > Brief.md");
    assert_eq!(run(&machine, "rm Brief.md").code, 1);
    assert!(machine.sh("ls -l Brief.md").starts_with("-rw-------"));
}

#[test]
fn yesterdays_file_never_appears_under_todays_name() {
    let mut machine = producing("Briefs/{date}.md");
    machine.set("TZ", "HAWA+10");
    run(&machine, "echo good > Briefs/$UNCLOBBER_DATE.md").assert_success();
    let yesterdays = machine.sh("ls Briefs");
    machine.set("TZ", "KIRI-14");
    assert_eq!(run(&machine, "echo half > Briefs/$UNCLOBBER_DATE.md; false").code, 1);
    assert_eq!(machine.sh("ls Briefs"), yesterdays);
    let stale = &machine.status()["stale"][0];
    assert_eq!(format!("{}.md\n", stale["last_produced"]["day"].as_str().unwrap()), yesterdays);
}

#[test]
fn replacing_text_of_the_users_is_said_with_the_undo() {
    let machine = producing("Brief.md");
    machine.write("Brief.md", "my own brief\n");
    let first = run(&machine, "echo one > Brief.md");
    first.assert_success().assert_says("replaced text of yours in");
    machine.follow(&first, "unclobber undo");
    assert_eq!(machine.read("Brief.md"), "my own brief\n");

    let is_said = |script| run(&machine, script).assert_success().stderr.contains("of yours");
    assert!(is_said("echo two > Brief.md") && !is_said("echo three > Brief.md"));
    machine.sh("echo mine >> Brief.md");
    assert!(!is_said("echo more >> Brief.md"));
    machine.commit("Brief.md", "mine, and committed\n");
    assert!(!is_said("echo four > Brief.md"));
    machine.sh("echo mine >> Brief.md");
    assert_eq!(run(&machine, "false").code, 1);
    assert!(is_said("echo five > Brief.md"));
}
