//! The rules as a library: change sets and facts go in, findings come out, and no disk is touched.

mod encoding;
mod mismatch;
mod placeholder;
mod replaced_work;
mod shrink;
mod unseen;
mod world;

/// A text of so many distinct lines.
fn lines(count: usize) -> String {
    (1..=count).map(|n| format!("entry {n} holds fact{n} about topic{n}\n")).collect()
}

/// The same, with no word of [`lines`].
fn other_lines(count: usize) -> String {
    (1..=count).map(|n| format!("row{n} says thing{n} on subject{n}\n")).collect()
}
