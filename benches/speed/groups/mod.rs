//! The groups of rows. Each makes its own inputs, so any can run alone.

mod agents;
pub mod bash;
mod bulk;
mod calls;
mod commands;
mod drift;
mod keeping;
mod late;
mod memory;
mod notes;
mod orders;
mod overwrite;
mod recipes;
mod records;
mod undo;
mod watcher;

use crate::Options;
use crate::table::{Table, Target};

type Group = fn(&Options) -> Vec<Table>;

pub const GROUPS: &[(&str, Group)] = &[
    ("calls", calls::run),
    ("agents", agents::run),
    ("bash", bash::run),
    ("drift", drift::run),
    ("watcher", watcher::run),
    ("keeping", keeping::run),
    ("late", late::run),
    ("bulk", bulk::run),
    ("overwrite", overwrite::run),
    ("memory", memory::run),
    ("notes", notes::run),
    ("recipes", recipes::run),
    ("undo", undo::run),
    ("records", records::run),
    ("orders", orders::run),
    ("commands", commands::run),
];

/// For a hook that has nothing to do but look, beside `true`.
const NEARLY_FREE: [Target; 2] = [Target::Ratio(1.5), Target::Megabytes(10.0)];
