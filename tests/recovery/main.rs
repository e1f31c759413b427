//! Copies, the commands that bring content back, and survival under faults and load.
#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

mod append;
mod history;
mod recover;
mod restore;
mod support;
