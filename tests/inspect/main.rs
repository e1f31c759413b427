//! `log`, `explain` and `replay`.
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

mod explain;
mod log;
mod replay;
mod transcript;

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde_json::Value;
use unclobber_testkit::Outcome;

/// Text that would clear the screen, retitle the window, reverse a line and start a new one.
const HOSTILE: &str = "a\x1b[2J\x1b]0;t\x07\u{9b}31m\x7f\u{202E}\u{2028}\r\nforged";

fn json_lines(outcome: &Outcome) -> Vec<Value> {
    outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_harmless(outcome: &Outcome) {
    let text = format!("{}{}", outcome.stdout, outcome.stderr);
    let acts = |c: char| c != '\n' && c.is_control() || matches!(c, '\u{202E}' | '\u{2028}');
    assert!(text.contains("forged"), "{text}");
    assert!(!text.contains(acts) && !text.contains("\nforged"), "{text:?}");
}

/// Every file and folder in the sandbox, with what any change to it would alter.
fn fingerprint(folder: &Path) -> Vec<String> {
    let own = folder.symlink_metadata().unwrap();
    let (changed, size) = ((own.ctime(), own.ctime_nsec()), own.len());
    let mut lines = vec![format!("{} {changed:?} {size} {}", folder.display(), own.ino())];
    if own.is_dir() {
        let entries = folder.read_dir().unwrap();
        lines.extend(entries.flat_map(|entry| fingerprint(&entry.unwrap().path())));
    }
    lines.sort();
    lines
}
