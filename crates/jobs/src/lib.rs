//! Unattended runs that cannot fail silently. No hook links this crate.
//!
//! - [`watched`] runs one command between a baseline and a comparison.
//! - [`job`] takes a job's steps to success once a day or an interval, each of them watched.
//! - [`schedule`] has launchd or systemd start a job.
//! - [`registry`] remembers which items a job has dealt with.

mod clock;
pub mod files;
mod format;
pub mod job;
mod output;
mod process;
pub mod registry;
pub mod schedule;
mod status;
mod undoable;
pub mod watched;
pub mod worktree;

pub use clock::{Moment, today};
pub use files::{Doing, FileError};
pub use output::Output;
pub use process::{Ending, Supervisor, shell, watchdog};
pub use status::{Health, JobStatus, Stale, orphans, status, take_untold_warnings};
pub use undoable::{KeepError, Undoable};
