//! `log`, `explain` and `replay`.
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

mod log;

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
