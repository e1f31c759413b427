//! Unattended runs: `run`, `job`, the recipes, `unseen` and `transcripts`.
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

mod days;
mod kills;
mod machine;
mod news;
mod processes;
mod produces;
mod recipes;
mod run;
mod schedule;
mod sharing;
mod steps;
mod transcripts;
mod unseen;
