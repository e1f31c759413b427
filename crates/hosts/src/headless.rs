//! Having an agent do one piece of work with nobody there.

use std::process::Command;

use crate::{Host, claude};

/// The host that the ready-made jobs start.
pub const DEFAULT: &dyn Headless = &claude::Claude;

pub struct Task<'a> {
    pub prompt: &'a str,
    /// Whether it may also search for files and edit them, besides reading and writing whole ones.
    pub may_explore: bool,
    /// The only files that it may write, as a pattern from the working folder.
    pub writes: &'a str,
}

/// A trait apart from [`Host`], so that the guards link none of it.
pub trait Headless: Host {
    /// Does the task with file tools alone, takes its material from stdin, and saves no session.
    fn command_for(&self, task: &Task) -> Command;

    /// A line of shell that carries out the prompt on stdin, and may edit its working folder.
    fn editing_script(&self) -> &'static str;
}
