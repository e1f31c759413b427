//! What "once a day" means around midnight and across time zones.

use std::fs;

use jiff::Timestamp;
use unclobber_testkit::repository_root;

use crate::machine::{HOUR, Machine, step, zone_at};

const RECORD_DAY: &str = "echo $UNCLOBBER_DATE >> ~/days";

fn days(machine: &Machine) -> Vec<String> {
    machine.trace("days").lines().map(str::to_owned).collect()
}

#[test]
fn a_run_across_midnight_belongs_to_the_day_it_began_and_leaves_the_next_due() {
    let wait = step("wait", "while [ $(date +%H) = 23 ]; do sleep 0.1; done") + "timeout = '1m'\n";
    let start_before_midnight = |seconds| {
        let mut machine = Machine::with_job(&(wait.clone() + &step("record", RECORD_DAY)));
        machine.set("TZ", &zone_at(24 * HOUR - seconds));
        machine.run_job().assert_success();
        let today = machine.sh("date +%F");
        (machine.trace("days") != today).then_some((machine, today))
    };
    // A busy machine may need more of a head start.
    let (machine, today) = [2, 6, 20].into_iter().find_map(start_before_midnight).unwrap();
    assert_eq!(machine.status()["health"], "due");

    machine.run_job().assert_success();
    machine.run_job().assert_says("already done today");
    let days = days(&machine);
    assert!(days.len() == 2 && days[0] < days[1] && days[1] == today.trim(), "{days:?}");
}

#[test]
fn flying_west_repeats_no_day_and_flying_east_skips_none() {
    let mut machine = Machine::with_job(&step("record", RECORD_DAY));
    // Twenty-four hours apart, so their dates always differ by one.
    let (east, west) = ("KIRI-14", "HAWA+10");
    for (zone, runs) in [(west, 1), (east, 2), (west, 2), (east, 2)] {
        machine.set("TZ", zone);
        machine.run_job().assert_success();
        assert_eq!(days(&machine).len(), runs, "in {zone}");
    }
}

#[test]
fn yesterdays_markers_do_not_count_today() {
    let mut machine = Machine::with_job(&(step("record", RECORD_DAY) + &step("fail", "false")));
    for zone in ["HAWA+10", "HAWA+10", "KIRI-14"] {
        machine.set("TZ", zone);
        assert_eq!(machine.run_job().code, 1);
    }
    assert_eq!(days(&machine).len(), 2);
}

#[test]
fn a_job_waits_for_its_hour_and_catches_up_after_it() {
    let mut machine =
        Machine::with_job(&format!("not_before = '03:00'\n{}", step("s", RECORD_DAY)));
    machine.set("TZ", &zone_at(2 * HOUR));
    machine.run_job().assert_success().assert_says("not due before 03:00");
    assert!(days(&machine).is_empty());
    machine.set("TZ", &zone_at(9 * HOUR));
    machine.run_job().assert_success();
    assert_eq!(days(&machine).len(), 1);
}

#[test]
fn stored_state_from_long_ago_shows_as_overdue_and_stale() {
    let machine =
        Machine::with_job(&(step("brief", "echo new > Brief.md") + "produces = 'Brief.md'"));
    let sample = fs::read(repository_root().join("crates/jobs/samples/state-1.json")).unwrap();
    machine.write(machine.state_dir().join("jobs/nightly/state.json"), sample);
    let status = machine.unclobber(&["job", "status"]);
    status.assert_says("overdue: no success since 2026-03-01").assert_says("timed out after 40m");
    assert_eq!(status.assert_says("Brief.md (last produced on 2026-03-01)").code, 1);

    machine.run_job().assert_success();
    machine.unclobber(&["job", "status"]).assert_success();
}

#[test]
fn a_job_with_an_interval_runs_once_in_each() {
    let steps = step("a", "echo a >> ~/ran") + &step("b", "test ! -e ~/broken");
    let machine = Machine::with_job(&format!("every = '15m'\n{steps}"));
    machine.run_job().assert_success();
    machine.pass_time("10m");
    machine.run_job().assert_says("already done in the last 15m");
    assert_eq!(machine.status()["health"], "up-to-date");
    // A start that comes a few seconds early counts.
    machine.pass_time("4m50s");
    machine.sh("touch ~/broken");
    for _ in 0..2 {
        assert_eq!((machine.run_job().code, &*machine.trace("ran")), (1, "a\na\n"));
    }
    machine.pass_time("15m");
    assert_eq!((machine.run_job().code, &*machine.trace("ran")), (1, "a\na\na\n"));
    assert_eq!(machine.status()["is_overdue"], false);
    machine.pass_time("24h");
    assert_eq!(machine.status()["is_overdue"], true);
}

#[test]
fn a_window_runs_from_the_last_success_whatever_failed_since() {
    let script = "test ! -e ~/broken; echo $UNCLOBBER_SINCE > Since.md";
    let machine = Machine::with_job(&(step("s", script) + "produces = 'Since.md'"));
    let hours_covered = || {
        machine.force_job().assert_success();
        let since: Timestamp = machine.read("Since.md").trim().parse().unwrap();
        Timestamp::now().duration_since(since).as_hours()
    };
    assert_eq!(hours_covered(), 28);
    machine.pass_time("48h");
    machine.sh("touch ~/broken");
    assert_eq!(machine.run_job().code, 1);
    machine.pass_time("24h");
    machine.sh("rm ~/broken");
    assert_eq!([hours_covered(), hours_covered()], [72, 72]);
}
