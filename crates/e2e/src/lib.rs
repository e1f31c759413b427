//! Runs the real clients, from npm, against a scripted model on loopback.
//!
//! ```text
//! let sandbox = Sandbox::new();
//! let notes = sandbox.commit("notes.md", lines(30));
//! let run = Client::guarded(&sandbox).run([
//!     read(&notes),
//!     meanwhile(|| sandbox.sh("echo theirs >> notes.md")),
//!     write(&notes, "mine\n"),
//! ]);
//! run.calls[1].assert_denied("shrink");
//! ```
//!
//! [`Host`] plays such a script through any of the five clients.
//! [`serve`] offers the model alone, for a test in which something else starts `claude -p`.
//! Scripted calls really run, so aim them at the sandbox. `tests/e2e.sh` runs the tests.
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

mod api;
mod client;
mod host;
mod model;
pub mod npm;
mod recorder;
mod report;
mod script;
mod server;

pub use client::{Client, claude, within_deadline};
pub use host::Host;
pub use recorder::Recorder;
pub use report::{Answered, Run};
pub use script::{
    Step, bash, call, edit, meanwhile, prompt, react, read, read_head, say, subagent, together,
    write,
};
pub use server::{Mock, serve};
