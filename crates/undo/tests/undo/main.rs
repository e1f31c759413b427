//! Undo as a library: real files, with operations that are made here and not by the guards.

mod applying;
mod changes;
mod conflicts;
mod databases;
mod lost_copies;
mod outputs;
mod patches;
mod project;
mod restoring;
mod words;
