//! `kill -9` at the points where it could cost the most.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::Value;
use unclobber_testkit::{DRIFT, Sandbox, eventually, lines};

use crate::host::{Host, script_call};
use crate::support::{content_of, restore_id};

#[test]
fn a_guard_killed_just_before_it_logs_reports_again() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    sandbox.write("a.md", lines(30));
    let host = Host::new(&sandbox, "s", &sandbox.project);
    host.send("SessionStart", &Value::Null);
    let mut call = script_call(&sandbox, "call", ": > a.md; echo x > ../other/stray");
    host.send("PreToolUse", &call).assert_silent();
    host.execute(&mut call);
    let log = fs::File::create(sandbox.state_dir().join("audit.jsonl")).unwrap();
    log.lock().unwrap();
    // The operation is written before the log, for whose lock the guard then waits.
    let history = sandbox.state_dir().join("history");
    let recorded =
        || eventually(|| !sandbox.sh(&format!("grep -rls a.md {history:?} || :")).is_empty());
    assert!(host.send_to(DRIFT, "PostToolUse", &call, Some(recorded)).is_none());
    log.unlock().unwrap();

    let notice = host.send("Stop", &Value::Null);
    notice.assert_notice("drift").assert_notice("loss");
    sandbox.unclobber(&["restore", &restore_id(&notice)]).assert_success();
    assert_eq!(sandbox.read("a.md"), lines(30));
}

#[test]
fn a_killed_restore_tears_no_file_and_a_second_run_completes_it() {
    let sandbox = Sandbox::new();
    let paths: Vec<_> = (0..40).map(|n| sandbox.path(format!("d{}/{n}.md", n % 4))).collect();
    paths.iter().for_each(|path| drop(sandbox.write(path, content_of(path))));
    let damage = "rm -r d0 d1; for f in d*/*; do echo cut > $f; done";
    let id = crate::support::lose(&sandbox, &sandbox.session("s"), damage);
    let (mut rng, mut usual) = (fastrand::Rng::with_seed(9), Duration::ZERO);
    for _ in 0..15 {
        let mut restore = sandbox.start(&["restore", &id]);
        std::thread::sleep(usual.mul_f64(rng.f64()));
        restore.kill();
        for (path, text) in
            paths.iter().filter_map(|path| Some((path, fs::read_to_string(path).ok()?)))
        {
            assert!(text == "cut\n" || text == content_of(path), "{path:?}");
        }
        let started = Instant::now();
        sandbox.unclobber(&["restore", &id]).assert_success();
        usual = usual.max(started.elapsed());
        assert!(paths.iter().all(|path| sandbox.read(path) == content_of(path)));
        sandbox.sh(damage);
    }
}

#[test]
fn what_a_person_saved_just_before_an_unannounced_call_stays_theirs() {
    let sandbox = Sandbox::new();
    let host = Host::new(&sandbox, "s", &sandbox.project);
    host.send("SessionStart", &Value::Null);
    sandbox.write("typed.md", lines(30));
    let mut call = script_call(&sandbox, "first", "true");
    host.execute(&mut call);
    host.send("PostToolUse", &call).assert_silent();

    let [_, after] = host.run(": > typed.md");
    after.assert_notice("loss");
}
