//! Installing, checking and configuring.
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

mod agents;
mod config;
mod conventions;
mod doctor;
mod install;
mod install_script;
mod other_hosts;
mod plugin;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;
use unclobber_testkit::{BOUNDARY, DRIFT, HEADING, SHRINK, Sandbox, binary};

const GUARDS: [&str; 4] = [HEADING, SHRINK, BOUNDARY, DRIFT];

/// A sandbox whose PATH has the system's tools and a `claude` that only tells its version. Neither
/// the machine's own client nor the binaries are on it.
fn machine() -> Sandbox {
    let mut sandbox = Sandbox::new();
    set_host_version(&sandbox, "2.1.358");
    let path = format!("{}:/usr/bin:/bin", sandbox.root.join("path").display());
    sandbox.vars.push(("PATH".into(), path));
    sandbox
}

fn set_host_version(sandbox: &Sandbox, version: &str) {
    script(sandbox, &sandbox.root.join("path/claude"), &format!("echo '{version} (Claude Code)'"));
}

/// Written by another process: one that this process forks meanwhile could hold the file open for
/// writing, and it could then not be run.
fn script(sandbox: &Sandbox, path: &Path, body: &str) {
    let text = sandbox.write(sandbox.root.join("script"), format!("#!/bin/sh\n{body}\n"));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let _ = fs::remove_file(path);
    assert!(sandbox.command("cp").arg(text).arg(path).status().unwrap().success());
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Copies the five binaries, and returns the new `unclobber`.
fn copy_programs(sandbox: &Sandbox, folder: &Path) -> PathBuf {
    fs::create_dir_all(folder).unwrap();
    let mut copy = sandbox.command("cp");
    copy.args(GUARDS.map(binary)).arg(binary("unclobber")).arg(folder);
    assert!(copy.status().unwrap().success());
    folder.join("unclobber")
}

fn user_settings(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join(".claude/settings.json")
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn change_json(path: &Path, change: impl FnOnce(&mut Value)) {
    let mut json = read_json(path);
    change(&mut json);
    fs::write(path, format!("{json:#}\n")).unwrap();
}
