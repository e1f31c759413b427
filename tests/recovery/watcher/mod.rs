//! The watcher: it finds what a scan finds, and starts and ends by itself.

mod blind_spots;
mod equivalence;
mod lifecycle;

use std::time::Duration;

use serde_json::Value;
use unclobber_testkit::{Sandbox, eventually};
use unclobber_watcher::{Client, Summary};

use crate::host::Host;

/// A sandbox in which any project is large enough for a watcher, however loaded the machine is.
fn watched_sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.user_config("[watcher]\nmin_files = 0\n");
    sandbox.vars.push(("UNCLOBBER_WATCHER_WAIT_MS".into(), "30000".into()));
    sandbox
}

fn summary(sandbox: &Sandbox) -> Option<Summary> {
    Client::new(&sandbox.state_dir(), Duration::from_secs(30)).summary().ok()
}

fn process(sandbox: &Sandbox) -> u32 {
    summary(sandbox).expect("no watcher runs").process
}

/// One that has ended may never be reaped.
fn is_running(process: u32) -> bool {
    std::fs::read_link(format!("/proc/{process}/cwd")).is_ok()
}

fn signal(sandbox: &Sandbox, name: &str, process: u32) {
    sandbox.sh_in(&sandbox.root, &format!("kill -{name} {process}"));
}

/// Returns whether there was one to kill.
fn kill(sandbox: &Sandbox) -> bool {
    let Some(Summary { process, .. }) = summary(sandbox) else { return false };
    signal(sandbox, "KILL", process);
    eventually(|| !is_running(process));
    true
}

/// A session whose next look at each tree rests on the watcher's word.
fn trusting(sandbox: &Sandbox) -> Host<'_> {
    let host = Host::new(sandbox, "s", &sandbox.project);
    host.send("SessionStart", &Value::Null).assert_success();
    settle(&host);
    host
}

fn settle(host: &Host) {
    for _ in 0..2 {
        host.run("true").iter().for_each(|outcome| outcome.assert_silent());
    }
    assert!(summary(host.sandbox).unwrap().scans_saved > 0);
}
