//! The crate through its public functions.
#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

mod consolidate;
mod duplicates;
mod headings;
mod inject;
mod properties;
mod sources;

use unclobber_markdown::Policy;

fn policy() -> Policy {
    Policy::new(&["Key Decisions".into(), "Links".into()], &["For future agent".into()])
}
