//! Timeouts, rivals and sudden death.

use crate::machine::{Machine, eventually, is_alive, step};

const JOB: &[&str] = &["job", "run", "nightly"];
const UNTIL_TOLD: &str = "echo $$ >> ~/started; await go";

#[test]
fn a_timeout_ends_the_whole_group_even_what_ignores_the_request() {
    let script =
        "(trap '' TERM; exec sleep 300) & echo $! > ~/stubborn; trap 'exit 0' TERM; sleep 300";
    let time_out = |timeout| {
        let machine = Machine::with_job(&format!("{}timeout = '{timeout}'", step("s", script)));
        let outcome = machine.run_job();
        assert_eq!(outcome.assert_says(&format!("step s: timed out after {timeout}")).code, 1);
        Some(machine.trace("stubborn")).filter(|pid| pid.ends_with('\n'))
    };
    // On a busy machine the time may be up before the step has begun.
    let stubborn = ["1s", "10s", "40s"].into_iter().find_map(time_out).unwrap();
    eventually(|| !is_alive(&stubborn));
}

#[test]
fn nothing_outlives_a_step_that_succeeded() {
    let machine = Machine::with_job(&step("s", "sleep 300 & echo $! > ~/left"));
    machine.run_job().assert_success();
    assert!(!is_alive(&machine.wait_for("left")));
}

#[test]
fn descendants_in_other_groups_and_sessions_end_with_the_step() {
    let apart = |call: &str, trace: &str| {
        format!(
            "python3 -c 'import os, time; os.{call}(); print(os.getpid(), flush=True); time.sleep(300)' > ~/{trace} &"
        )
    };
    // The first is an orphan from the start.
    let script =
        format!("({}); {} {UNTIL_TOLD}", apart("setpgrp", "group"), apart("setsid", "session"));
    let ends_strays = |timeout: &str| {
        let machine = Machine::with_job(&format!("{}timeout = '{timeout}'", step("s", &script)));
        let mut runner = machine.start(JOB);
        let strays = || ["group", "session"].map(|trace| machine.trace(trace));
        let have_started = || strays().iter().all(|pid| pid.ends_with('\n'));
        if timeout == "1h" {
            eventually(have_started);
            runner.kill();
        }
        runner.wait();
        eventually(|| !strays().iter().any(|stray| is_alive(stray)));
        have_started()
    };
    // On a busy machine the time may be up before they have started.
    assert!(["2s", "10s", "40s"].into_iter().any(ends_strays) && ends_strays("1h"));
}

#[test]
fn of_several_starts_at_once_one_runs_and_keeps_the_machine_awake() {
    let machine = Machine::with_job(&step("s", UNTIL_TOLD));
    let starts: Vec<_> = (0..6).map(|_| machine.start(JOB)).collect();
    machine.wait_for("started");
    machine.run_job().assert_success().assert_says("already running");
    assert_eq!(machine.status()["health"], "running");
    let keeper = machine.wait_for("awake");
    assert!(is_alive(&keeper));

    machine.sh("touch ~/go");
    assert!(starts.into_iter().all(|mut start| start.wait().success()));
    assert_eq!(machine.trace("started").lines().count(), 1);
    assert!(!is_alive(&keeper));
}

#[test]
fn jobs_take_turns_unless_one_runs_the_other() {
    let job = |name: &str, run: &str| {
        format!("[[job]]\nname = '{name}'\ndir = '~/code/project'\n{}", step("s", run))
    };
    let first = format!("{UNTIL_TOLD}; unclobber job run inner; echo first >> ~/ran");
    let others = job("inner", "echo inner >> ~/ran") + &job("second", "echo second >> ~/ran");
    let machine = Machine::with_job(&(step("s", &first) + &others));
    let mut first = machine.start(JOB);
    machine.wait_for("started");
    let mut second = machine.start(&["job", "run", "second"]);
    eventually(|| second.stderr().contains("waiting for job nightly"));
    machine.sh("touch ~/go");
    assert!(first.wait().success() && second.wait().success());
    assert_eq!(machine.trace("ran"), "inner\nfirst\nsecond\n");
}

#[test]
fn a_killed_run_takes_its_step_along_blocks_nothing_and_leaves_no_half_file() {
    let write = format!("cat Brief.md >> ~/found; echo half > Brief.md; {UNTIL_TOLD}");
    let steps = step("a", "echo a >> ~/ran") + &step("b", &write) + "produces = 'Brief.md'";
    let machine = Machine::with_job(&steps);
    machine.write("Brief.md", "good\n");
    let mut runner = machine.start(JOB);
    let (shell, keeper) = (machine.wait_for("started"), machine.wait_for("awake"));
    runner.kill();
    eventually(|| !is_alive(&shell) && !is_alive(&keeper));
    let status = machine.unclobber(&["job", "status"]);
    assert_eq!(status.assert_says("nightly: interrupted").assert_says("stale: ").code, 1);

    machine.sh("touch ~/go");
    machine.run_job().assert_success();
    assert_eq!((&*machine.trace("ran"), &*machine.trace("found")), ("a\n", "good\ngood\n"));
    assert!(machine.trace("notified").contains("was killed"));
}

#[test]
fn a_step_that_is_told_to_stop_is_not_done_and_no_other_starts() {
    let script = "trap 'exit 0' TERM; echo > ~/started; for _ in {1..1200}; do sleep 0.05; done";
    let polite = step("a", script);
    let machine =
        Machine::with_job(&(polite + "continue_on_error = true\n" + &step("b", "echo b >> ~/ran")));
    let mut runner = machine.start(JOB);
    machine.wait_for("started");
    runner.signal("TERM");
    assert_eq!((runner.wait().code(), &*machine.trace("ran")), (Some(1), ""));
    assert!(machine.trace("notified").contains("step a: stopped by signal 15"));
}
