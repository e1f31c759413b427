//! The rules as a library: change sets and facts go in, findings come out, and no disk is touched.

mod append_only;
mod changes;
mod discard;
mod encoding;
mod git_folder;
mod headings;
mod irreversible;
mod judging;
mod large;
mod mismatch;
mod no_facts;
mod one_writer;
mod orders;
mod outside;
mod placeholder;
mod receipts;
mod replaced_work;
mod revert;
mod rewrite;
mod self_protection;
mod shrink;
mod unseen;
mod user_rules;
mod verdict;
mod vital;
mod world;
mod zones;

/// A text of so many distinct lines.
fn lines(count: usize) -> String {
    (1..=count).map(|n| format!("entry {n} holds fact{n} about topic{n}\n")).collect()
}

/// The same, with no word of [`lines`].
fn other_lines(count: usize) -> String {
    (1..=count).map(|n| format!("row{n} says thing{n} on subject{n}\n")).collect()
}
