//! The watcher: one process for each state folder, which knows where nothing has changed.
//!
//! It never says what changed, only which folders need no look. A hook names the paths that a
//! snapshot rests on, and later asks which of them may have changed since a [`Cursor`]. A path is
//! left out of the answer only if it was watched all that time and no event named it. So a new
//! folder, a renamed one or a lost event costs a look, and never hides a change.

mod client;
mod events;
mod protocol;
mod registry;
mod server;

pub use client::{Client, is_absent};
pub use protocol::{Cursor, Refusal, Report, Summary};
pub use registry::Registry;
pub use server::{Limits, serve};

use std::path::{Path, PathBuf};

const SOCKET: &str = "socket";

/// Holds the socket, the lock and the cookie.
fn folder_in(state_dir: &Path) -> PathBuf {
    state_dir.join("watcher")
}
