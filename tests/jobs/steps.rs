//! Done markers, retries, and how loud a failure is.

use std::fs;

use crate::machine::{Machine, step};

const FLAKY: &str =
    "test -e ~/quota || { echo 'usage limit reached' >&2; exit 7; }; echo b >> ~/ran";

#[test]
fn a_failure_is_loud_and_its_retry_does_only_what_is_left() {
    let steps = step("a", "echo a >> ~/ran") + &step("b", FLAKY) + &step("c", "echo c >> ~/ran");
    let machine = Machine::with_job(&steps);

    let failed = machine.run_job();
    assert_eq!((failed.code, &*machine.trace("ran")), (1, "a\n"), "{failed:#?}");
    let message = machine.trace("notified");
    assert!(message.starts_with("job nightly failed\nstep b: exited with 7\n"), "{message}");
    assert!(message.ends_with("and ends: usage limit reached\n"), "{message}");
    let output = message.split(' ').find(|word| word.ends_with("-b.log")).unwrap();
    assert_eq!(fs::read_to_string(output).unwrap(), "usage limit reached\n");
    let entry = machine.log().pop().unwrap();
    assert!(entry["decision"] == "error" && entry["reason"] == message.trim(), "{entry}");
    let status = machine.unclobber(&["job", "status"]);
    assert_eq!(status.assert_says("nightly: failed").assert_says("exited with 7").code, 1);

    machine.sh("touch ~/quota");
    machine.run_job().assert_success();
    machine.run_job().assert_success().assert_says("already done today");
    assert_eq!((&*machine.trace("ran"), machine.trace("notified")), ("a\nb\nc\n", message));
    machine.unclobber(&["job", "status"]).assert_success().assert_says("nightly: done today");

    machine.force_job().assert_success();
    assert_eq!(machine.trace("ran"), "a\nb\nc\na\nb\nc\n");
}

#[test]
fn later_steps_can_go_on_without_one_and_can_repeat_once_it_is_done() {
    let machine = Machine::with_job(&format!(
        "{}continue_on_error = true\n{}{}repeat = true",
        step("b", FLAKY),
        step("c", "echo c >> ~/ran"),
        step("push", "echo push >> ~/ran"),
    ));
    assert_eq!((machine.run_job().code, &*machine.trace("ran")), (1, "c\npush\n"));
    machine.sh("touch ~/quota");
    assert_eq!((machine.run_job().code, &*machine.trace("ran")), (0, "c\npush\nb\nc\npush\n"));
}

#[test]
fn a_late_result_reruns_only_the_steps_that_need_it() {
    let machine = Machine::with_job(&format!(
        "{}repeat = true\n{}continue_on_error = true\n{}needs = []\n{}needs = ['b']",
        step("pull", "true"),
        step("b", FLAKY),
        step("other", "echo other >> ~/ran"),
        step("brief", "echo brief >> ~/ran"),
    ));
    for _ in 0..2 {
        assert_eq!((machine.run_job().code, &*machine.trace("ran")), (1, "other\nbrief\n"));
    }
    machine.sh("touch ~/quota");
    assert_eq!((machine.run_job().code, &*machine.trace("ran")), (0, "other\nbrief\nb\nbrief\n"));
}

#[test]
fn a_step_that_always_runs_follows_a_failure_and_damage() {
    for (script, code) in [("false", 1), ("rm draft.md", 90)] {
        let steps = step("a", script) + &step("b", "echo b >> ~/ran");
        let push = step("push", "echo push >> ~/ran") + "always = true";
        let machine = Machine::with_job(&(steps + &push));
        machine.write("draft.md", unclobber_testkit::lines(30));
        assert_eq!((machine.run_job().code, &*machine.trace("ran")), (code, "push\n"));
    }
}

#[test]
fn a_steps_remarks_warn_or_fail_and_its_file_stays() {
    let script = r#"echo report > Report.md; cat ~/remarks >> "$UNCLOBBER_REMARKS""#;
    let machine = Machine::with_job(&(step("s", script) + "produces = 'Report.md'"));
    machine.write(machine.home.join("remarks"), "plain\nwarning: odd\nerror: wrong\n");
    for _ in 0..2 {
        assert_eq!(machine.run_job().assert_says("step s: plain").code, 1);
    }
    assert!(machine.trace("notified").ends_with("failed\nstep s: wrong\nstep s: odd\n"));
    assert_eq!(machine.read("Report.md"), "report\n");
    assert_eq!(machine.status()["stale"], serde_json::json!([]));
}

#[test]
fn an_unwatched_step_is_not_compared() {
    let machine = Machine::with_job(&(step("a", ROLLOUT) + "watch = false"));
    machine.repo("sibling");
    machine.run_job().assert_success();
    assert_eq!(machine.trace("ran"), "a\n");
}

#[test]
fn a_failure_before_the_last_command_fails_the_step() {
    for script in ["false\ntrue", "false | cat"] {
        assert_eq!(Machine::with_job(&step("s", script)).run_job().code, 1, "{script}");
    }
}

#[test]
fn a_folder_that_cannot_be_used_fails_before_any_step() {
    let machine = Machine::with_job(&step("s", "echo s >> ~/ran"));
    fs::rename(&machine.project, machine.home.join("unmounted")).unwrap();
    assert_eq!(machine.run_job().assert_says("cannot read").code, 1);
    assert!(machine.trace("notified").contains("code/project: No such file"));
    assert_eq!((&*machine.trace("ran"), &machine.status()["health"]), ("", &"failed".into()));
}

#[test]
fn unusable_state_is_a_failure_that_the_user_hears_of() {
    for (file, cause) in [("jobs", "cannot create"), ("jobs/nightly/state.json", "it is damaged")] {
        let machine = Machine::with_job(&step("s", "echo s >> ~/ran"));
        machine.write(machine.state_dir().join(file), "{");
        assert_eq!((machine.run_job().code, &*machine.trace("ran")), (1, ""));
        assert!(machine.trace("notified").contains(cause), "{}", machine.trace("notified"));
    }
}

#[test]
fn the_message_is_data_to_the_notifier_whose_own_failure_is_logged() {
    let machine = Machine::new();
    machine.user_config(&format!(
        "[[job]]\nname = 'nightly'\ndir = '~/code/project'\n\
         notify = 'echo \"$UNCLOBBER_JOB $UNCLOBBER_MESSAGE\" > ~/notified; exit 4'\n{}",
        step("s", r"printf '$(touch ~/injected)\033[2J\n'; false"),
    ));
    machine.run_job().assert_says("the notify command exited with 4");
    let message = machine.trace("notified");
    assert!(message.starts_with("nightly job nightly failed"), "{message}");
    assert!(message.ends_with("$(touch ~/injected)\\u{1b}[2J\n"), "{message}");
    assert!(!machine.home.join("injected").exists());
    assert_eq!(
        machine.log().pop().unwrap()["reason"],
        "job nightly: the notify command exited with 4"
    );
}

#[test]
fn an_unknown_job_is_told_from_the_known_ones() {
    let outcome = Machine::with_job(&step("s", "true")).unclobber(&["job", "run", "daily"]);
    assert_eq!(outcome.assert_says("no job is named `daily`").assert_says("has nightly").code, 1);
}

const ROLLOUT: &str = "echo a >> ~/ran; echo more >> ../sibling/README.md";

#[test]
fn drift_stops_the_job_and_is_not_repeated_every_hour() {
    let steps = step("a", ROLLOUT) + "continue_on_error = true\n" + &step("b", "echo b >> ~/ran");
    let machine = Machine::with_job(&steps);
    machine.repo("sibling");
    assert_eq!(machine.run_job().assert_says("[drift]").code, 90);
    assert_eq!(machine.run_job().assert_says("--force").code, 90);
    assert_eq!((&*machine.trace("ran"), &machine.status()["health"]), ("a\n", &"held".into()));
    assert_eq!((machine.force_job().code, &*machine.trace("ran")), (90, "a\na\n"));
}

#[test]
fn drift_can_be_a_warning_but_loss_cannot() {
    let machine = Machine::with_job(&format!("on_drift = 'warn'\n{}", step("a", ROLLOUT)));
    machine.repo("sibling");
    machine.run_job().assert_success();
    let message = machine.trace("notified");
    assert!(message.contains("succeeded with warnings\nstep a: [drift]"), "{message}");

    let machine = Machine::with_job(&format!("on_drift = 'warn'\n{}", step("a", "rm draft.md")));
    machine.write("draft.md", unclobber_testkit::lines(30));
    assert_eq!(machine.run_job().assert_says("[loss]").code, 90);
}
