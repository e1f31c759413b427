//! Unattended runs: `run`, `job`, `unseen` and `transcripts`.
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

mod days;
mod kills;
mod machine;
mod processes;
mod produces;
mod run;
mod schedule;
mod steps;
mod transcripts;
mod unseen;
