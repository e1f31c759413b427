//! The shell translator, against expectations and against real bash, zsh and git.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking, in its helpers too")]

mod bad_input;
#[cfg(target_os = "linux")]
mod differential;
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "part serves `differential`"))]
mod generator;
mod git;
mod irreversible;
mod language;
mod own_commands;
mod patches;
mod read_only;
mod scene;
#[cfg(target_os = "linux")]
mod tree;
mod writers;
mod zsh;
