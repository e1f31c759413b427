//! A scratch machine for tests: its own home, state and git project, and nothing of the real ones.
//!
//! ```text
//! let sandbox = Sandbox::new();
//! sandbox.commit("notes.md", &lines(30));
//! sandbox.session("s").bash("echo x > notes.md").assert_denied("shrink");
//! ```
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

mod outcome;
mod running;
mod sandbox;
mod session;

use std::time::{Duration, Instant};

pub use outcome::Outcome;
pub use running::Running;
pub use sandbox::{Sandbox, binary, repository_root};
pub use session::Session;

pub const SHRINK: &str = "guard-shrinking-write";
pub const BOUNDARY: &str = "guard-repo-boundary";
pub const HEADING: &str = "guard-mcp-heading";
pub const DRIFT: &str = "guard-repo-drift";

/// A text of so many distinct lines.
pub fn lines(count: usize) -> String {
    (1..=count).map(|n| format!("entry {n} holds fact{n} about topic{n}\n")).collect()
}

/// A command that runs this script, and from whose text nothing can be predicted.
pub fn opaque(sandbox: &Sandbox, script: &str) -> String {
    let path = sandbox.write(sandbox.root.join(format!("tmp/{}.sh", fastrand::u64(..))), script);
    format!("bash {}", path.display())
}

/// Waits for something that another process brings about, though not for ever.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
