//! What the topics share.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::Value;
use unclobber_base::Digest;
use unclobber_testkit::{Outcome, Sandbox};

/// Bytes that do not compress.
pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Runs the `restore` or `undo` that a guard or a command offered.
#[track_caller]
pub fn take_offer(sandbox: &Sandbox, outcome: &Outcome) -> Outcome {
    let offered =
        |verb| Some([verb, outcome.stdout.split_once(&format!("unclobber {verb} "))?.1.get(..10)?]);
    let command = offered("restore").or_else(|| offered("undo"));
    let taken = sandbox.unclobber(&command.unwrap_or_else(|| panic!("no offer in {outcome:#?}")));
    taken.assert_success();
    taken
}

/// Every name below a folder but for `.git`, with its mode and the digest of its content.
pub fn listing(folder: &Path) -> String {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| !path.ends_with(".git"));
    paths.sort();
    let describe = |path: &PathBuf| {
        let found = path.symlink_metadata().unwrap();
        let line = format!("{path:?} {:o} {:?}\n", found.mode(), Digest::of_entry(path).ok());
        if found.is_dir() { line + &listing(path) } else { line }
    };
    paths.iter().map(describe).collect()
}

/// All that a person could miss of a repository, after git has checked it.
pub fn history(sandbox: &Sandbox, folder: &Path) -> String {
    let script = "set -e; git fsck --full --no-dangling; git for-each-ref; git symbolic-ref HEAD
        git stash list --format=%H; git ls-files --stage; git config --local --list";
    sandbox.sh_in(folder, script)
}

pub fn status(sandbox: &Sandbox) -> Value {
    sandbox.unclobber(&["status", "--json"]).assert_success().json()
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

pub fn stored_bytes(sandbox: &Sandbox) -> u64 {
    let files = files_below(&sandbox.state_dir().join("copies"));
    files.iter().map(|path| path.metadata().unwrap().len()).sum()
}

/// Whether any file of the state holds this text as it is.
pub fn state_holds(sandbox: &Sandbox, text: &str) -> bool {
    let holds = |path| String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text);
    files_below(&sandbox.state_dir()).into_iter().any(holds)
}

/// Makes all state older by so many seconds.
pub fn age_state(sandbox: &Sandbox, seconds: u64) {
    for path in files_below(&sandbox.state_dir()) {
        let time: SystemTime = path.metadata().unwrap().modified().unwrap();
        fs::File::open(path).unwrap().set_modified(time - Duration::from_secs(seconds)).unwrap();
    }
}

#[track_caller]
pub fn assert_holds(sandbox: &Sandbox, path: impl AsRef<Path>, content: &[u8]) {
    let path = sandbox.path(path);
    assert!(fs::read(&path).unwrap() == content, "{path:?} differs");
}
