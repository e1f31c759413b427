//! Copies, the commands that bring content back, and survival under faults and load.
#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

mod accidents;
mod append;
mod copies;
mod crowd;
mod damaged_state;
mod formats;
mod full_disk;
mod history;
mod host;
mod kills;
mod recover;
mod repositories;
mod restore;
#[cfg(target_os = "linux")]
mod sandboxed;
mod soak;
mod support;
mod undo;
#[cfg(target_os = "linux")]
mod watcher;
