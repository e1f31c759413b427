//! What a session's start tells the user about their jobs.

use serde_json::json;
use unclobber_testkit::SHRINK;

use crate::machine::{Machine, step};

fn news(machine: &Machine, source: &str) -> String {
    let start = json!({ "hook_event_name": "SessionStart", "session_id": "s", "source": source });
    let answer = machine.pipe(SHRINK, start.to_string());
    answer.assert_success().json()["systemMessage"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn a_failed_or_overdue_job_is_told_until_it_succeeds() {
    let machine = Machine::with_job(&step("s", "test -e ~/mended"));
    assert_eq!(news(&machine, "startup"), "");
    machine.run_job();
    let failed =
        "unclobber: job nightly failed: step s: exited with 1 (unclobber job status nightly)";
    assert_eq!(["startup", "resume", "compact"].map(|it| news(&machine, it)), [failed, failed, ""]);
    machine.sh("touch ~/mended");
    machine.run_job().assert_success();
    assert_eq!(news(&machine, "startup"), "");
    machine.pass_time("72h");
    assert!(news(&machine, "startup").contains("job nightly needs you: overdue"));
    machine.write(machine.state_dir().join("jobs/nightly/state.json"), "{");
    assert!(news(&machine, "startup").contains("it is damaged"));
}

#[test]
fn a_warning_is_told_once_and_never_to_a_jobs_own_session() {
    let script = r#"test -e ~/ran || echo 'warning: odd' > "$UNCLOBBER_REMARKS"; touch ~/ran
        echo '{"hook_event_name": "SessionStart"}' | guard-shrinking-write"#;
    let machine = Machine::with_job(&step("s", script));
    for _ in 0..2 {
        machine.force_job().assert_success();
    }
    assert_eq!(news(&machine, "startup"), "unclobber: job nightly warns: step s: odd");
    assert_eq!(news(&machine, "startup"), "");
}
