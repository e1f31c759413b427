//! When the watcher starts and ends, and what happens without it.

use std::fs::{self, File};
use std::path::Path;

use serde_json::{Value, json};
use unclobber_testkit::{DRIFT, Outcome, Sandbox, binary, eventually, lines};

use super::{is_running, kill, process, settle, signal, summary, trusting, watched_sandbox};
use crate::host::Host;

fn assert_notices_a_loss(host: &Host, name: &str) {
    host.sandbox.write(name, lines(30).replace("entry", name));
    let [_, after] = host.run(&format!(": > {name}"));
    after.assert_notice("loss").assert_says(name);
}

fn start_payload(sandbox: &Sandbox) -> String {
    let event = json!({ "hook_event_name": "SessionStart", "session_id": "s", "source": "startup", "cwd": sandbox.project });
    event.to_string()
}

#[test]
fn only_a_large_project_gets_one_and_its_sessions_share_it() {
    let mut sandbox = Sandbox::new();
    sandbox.vars = watched_sandbox().vars;
    sandbox.session("small").run("python3 -c pass").assert_silent();
    assert!(!sandbox.state_dir().join("watcher").exists());
    sandbox.unclobber(&["status"]).assert_says("not running");

    sandbox.sh(
        "for d in {1..50}; do mkdir $d; touch $d/{1..100}; done; git add .; git commit -qm all",
    );
    sandbox.session("large");
    let first = process(&sandbox);
    sandbox.session("another").run("python3 -c pass").assert_silent();
    assert_eq!(process(&sandbox), first);
    sandbox.unclobber(&["status"]).assert_says(&format!("running as process {first}"));
    assert_eq!(sandbox.unclobber(&["status", "--json"]).json()["watcher"]["process"], first);
}

#[test]
fn it_holds_nothing_of_the_hook_that_started_it() {
    let sandbox = watched_sandbox();
    let lock = sandbox.write(sandbox.root.join("lock"), "");
    let mut shell = sandbox.command("bash");
    shell
        .args(["-c", "exec 7<\"$0\" 8>&1 && flock 7 && SECRET=1 exec guard-repo-drift"])
        .arg(&lock);
    // This returns only once every process has closed the hook's output.
    Outcome::of(&mut shell, start_payload(&sandbox)).assert_success();
    let own = Path::new("/proc").join(process(&sandbox).to_string());
    File::open(lock).unwrap().try_lock().unwrap();
    assert_eq!(fs::read_link(own.join("cwd")).unwrap(), Path::new("/"));
    assert!(!fs::read_to_string(own.join("environ")).unwrap().contains("SECRET"));
}

#[test]
fn it_ends_when_idle() {
    let mut sandbox = watched_sandbox();
    sandbox.vars.push(("UNCLOBBER_WATCHER_IDLE_MS".into(), "1".into()));
    sandbox.session("s");
    assert!(sandbox.state_dir().join("watcher/cookies").exists());
    eventually(|| summary(&sandbox).is_none());
}

#[test]
fn it_ends_when_its_state_folder_goes() {
    let sandbox = watched_sandbox();
    sandbox.session("s");
    let old = process(&sandbox);
    fs::rename(sandbox.state_dir(), sandbox.root.join("gone")).unwrap();
    sandbox.session("next");
    eventually(|| !is_running(old));
    let new = process(&sandbox);
    drop(sandbox);
    eventually(|| !is_running(new));
}

#[test]
fn it_ends_when_its_program_is_replaced() {
    let sandbox = watched_sandbox();
    let install = format!("cp {} ../../new && mv ../../new ../../guard", binary(DRIFT).display());
    sandbox.sh(&install);
    Outcome::of(&mut sandbox.command(sandbox.home.join("guard")), start_payload(&sandbox));
    let old = process(&sandbox);
    sandbox.sh(&install);
    eventually(|| !is_running(old));
}

#[test]
fn the_setting_ends_it_and_keeps_it_off() {
    let sandbox = watched_sandbox();
    let host = trusting(&sandbox);
    let old = process(&sandbox);
    sandbox.user_config("[watcher]\nenabled = false\nmin_files = 0\n");
    eventually(|| !is_running(old));
    assert_notices_a_loss(&host, "a.md");
    assert!(summary(&sandbox).is_none());
    sandbox.unclobber(&["status"]).assert_says("turned off");
}

#[test]
fn a_kill_during_a_call_hides_nothing_and_it_starts_again() {
    let sandbox = watched_sandbox();
    sandbox.write("a.md", lines(30));
    let host = trusting(&sandbox);
    let [_, after] = host.run(&format!(": > a.md; kill -KILL {}", process(&sandbox)));
    after.assert_notice("loss");
    eventually(|| host.run("true")[1].is_silent() && summary(&sandbox).is_some());
    assert!(kill(&sandbox));
    settle(&host);
    assert_notices_a_loss(&host, "b.md");
}

#[test]
fn a_stopped_watcher_holds_up_no_hook() {
    let mut sandbox = watched_sandbox();
    trusting(&sandbox);
    sandbox.vars.clear();
    let (host, stopped) = (Host::new(&sandbox, "s", &sandbox.project), process(&sandbox));
    signal(&sandbox, "STOP", stopped);
    let outcome = std::panic::catch_unwind(|| {
        ["a.md", "b.md", "c.md"].iter().for_each(|name| assert_notices_a_loss(&host, name));
        sandbox.unclobber(&["status"]).assert_says("not answering");
    });
    signal(&sandbox, "CONT", stopped);
    outcome.unwrap();
    assert_notices_a_loss(&host, "d.md");
}

#[test]
fn more_events_than_the_kernel_queues_hide_nothing() {
    let sandbox = watched_sandbox();
    sandbox.write("deep/a.md", lines(30));
    let host = trusting(&sandbox);
    let queue = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    let flood = format!("for ((n = 0; n < {} / 2; n++)); do : > x; : > y; done", queue.trim());
    let watcher = process(&sandbox);
    let [_, after] =
        host.run(&format!("kill -STOP {watcher}; {flood}; : > deep/a.md; kill -CONT {watcher}"));
    after.assert_notice("loss").assert_says("a.md");
}

#[test]
fn a_tree_that_needs_too_many_watches_is_scanned() {
    let mut sandbox = watched_sandbox();
    sandbox.vars.push(("UNCLOBBER_WATCHER_WATCHES".into(), "40".into()));
    sandbox.sh("mkdir {1..50}");
    let host = trusting(&sandbox);
    assert_notices_a_loss(&host, "50/a.md");
    sandbox.unclobber(&["status"]).assert_says("too few inotify watches");
}

#[test]
fn what_a_tool_makes_again_is_not_watched() {
    let sandbox = watched_sandbox();
    sandbox.sh("echo {} > package.json; mkdir -p node_modules/{1..100}");
    trusting(&sandbox);
    assert!(summary(&sandbox).unwrap().watches < 50);
}

#[test]
fn a_state_folder_may_be_too_deep_for_a_sockets_address() {
    let mut sandbox = watched_sandbox();
    let state = sandbox.root.join("long".repeat(50));
    sandbox.vars.push(("UNCLOBBER_STATE_DIR".into(), state.display().to_string()));
    Host::new(&sandbox, "s", &sandbox.project).send("SessionStart", &Value::Null);
    sandbox.unclobber(&["status"]).assert_says("running as process");
}
