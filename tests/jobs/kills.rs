//! What the next start makes of a run that was killed outright.

use std::fs::{self, File};

use unclobber_testkit::{Outcome, lines};

use crate::machine::{Machine, eventually, step};

const WAIT: &str = "echo > ~/started; await go";

/// Kills the run once it waits, and returns when its watchdog has let go of the ticket.
fn kill(machine: &Machine, args: &[&str], tickets: &str) {
    let mut runner = machine.start(args);
    machine.wait_for("started");
    runner.kill();
    // On a terminal, the watchdog lets the command of a plain run come to its own end.
    if args[0] == "run" {
        machine.sh("touch ~/go");
    }
    for ticket in fs::read_dir(machine.state_dir().join(tickets)).unwrap() {
        let ticket = File::open(ticket.unwrap().path()).unwrap();
        eventually(|| ticket.try_lock().is_ok());
        // File times lag the clock, and what the test writes next must count as later.
        let last_alive = ticket.metadata().unwrap().modified().unwrap();
        let file_time =
            || machine.write(machine.root.join("tick"), "x").metadata().unwrap().modified();
        eventually(|| file_time().unwrap() > last_alive);
    }
    machine.sh("touch ~/go");
}

fn kill_job(machine: &Machine) {
    kill(machine, &["job", "run", "nightly"], "jobs/nightly/runs");
}

fn restore(machine: &Machine, told: &Outcome) {
    machine.sh(told.stderr.split('`').find(|part| part.starts_with("unclobber restore")).unwrap());
}

#[test]
fn the_next_run_reports_the_loss_once_and_it_can_be_restored() {
    let machine = Machine::new();
    machine.write("draft.md", lines(40));
    kill(&machine, &["run", "--", "sh", "-c", &format!("echo oops > draft.md; {WAIT}")], "runs");
    let next = machine.unclobber(&["run", "--", "true"]);
    next.assert_success().assert_says("was killed").assert_says("killed run: [loss]");
    restore(&machine, &next);
    assert_eq!(machine.read("draft.md"), lines(40));
    assert!(!machine.unclobber(&["run", "--", "true"]).stderr.contains("killed"));
}

#[test]
fn a_killed_run_whose_baseline_is_gone_gets_no_all_clear() {
    let machine = Machine::new();
    kill(&machine, &["run", "--", "sh", "-c", WAIT], "runs");
    fs::remove_dir_all(machine.state_dir().join("sessions")).unwrap();
    let next = machine.unclobber(&["run", "--", "true"]);
    next.assert_success().assert_says("was killed, and could not be checked");
}

#[test]
fn damage_by_a_killed_step_holds_the_job() {
    let machine = Machine::with_job(&step("s", &format!("echo s >> ~/ran; : > draft.md; {WAIT}")));
    machine.write("draft.md", lines(40));
    kill_job(&machine);
    let retry = machine.run_job();
    assert_eq!((retry.code, &*machine.trace("ran")), (90, "s\n"), "{retry:#?}");
    assert!(machine.trace("notified").contains("killed step: [loss]"));
    restore(&machine, &retry);
    assert_eq!(machine.read("draft.md"), lines(40));
}

#[test]
fn later_edits_are_not_blamed_on_the_step_but_the_old_version_is_kept() {
    let machine = Machine::with_job(&step("s", &format!("[ -e ~/go ] || : > draft.md; {WAIT}")));
    machine.repo("sibling");
    machine.write("draft.md", lines(40));
    kill_job(&machine);
    machine.sh("echo mine | tee -a draft.md ../sibling/README.md");
    let retry = machine.run_job();
    retry.assert_success().assert_says("may be someone's later edit");
    assert!(!retry.stderr.contains("[drift]"), "{retry:#?}");
    restore(&machine, &retry);
    assert!(machine.read("draft.md").contains(&lines(40)));
}

#[test]
fn a_produced_file_that_was_edited_after_the_kill_stays() {
    let script = format!("{WAIT}; echo news >> Brief.md");
    let machine = Machine::with_job(&(step("s", &script) + "produces = 'Brief.md'"));
    machine.write("Brief.md", "good\n");
    kill_job(&machine);
    machine.sh("echo note >> Brief.md");
    machine.run_job().assert_success().assert_says("Brief.md was changed afterwards, so it stays");
    assert_eq!(machine.read("Brief.md"), "good\nnote\nnews\n");
}

#[test]
fn a_ticket_without_a_format_is_still_checked() {
    let machine = Machine::new();
    machine.write("draft.md", lines(40));
    kill(&machine, &["run", "--", "sh", "-c", &format!(": > draft.md; {WAIT}")], "runs");
    let ticket = fs::read_dir(machine.state_dir().join("runs")).unwrap().next().unwrap().unwrap();
    let text = machine.read(ticket.path());
    assert!(text.starts_with(r#"{"format":1,"#), "{text}");
    machine.write(ticket.path(), text.replace(r#""format":1,"#, ""));
    machine.unclobber(&["run", "--", "true"]).assert_says("killed run: [loss]");
}
