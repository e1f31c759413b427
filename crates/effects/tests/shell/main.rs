//! The shell translator, against expectations and against real bash and git.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking, in its helpers too")]

mod bad_input;
mod differential;
mod generator;
mod git;
mod language;
mod own_commands;
mod read_only;
mod scene;
mod tree;
mod writers;
