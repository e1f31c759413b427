//! Headings and sections of an Obsidian note. Text in, text out.
//!
//! [`Outline`] finds the headings and [`Key`] compares them. Two headings that compare equal and
//! stand beside each other are *twins*; the same name under different parents is ordinary. Edits
//! splice the note's own bytes and never render it anew.

mod consolidate;
mod duplicates;
mod edit;
mod front_matter;
mod hidden;
mod html;
mod inject;
mod key;
mod lines;
mod log;
mod outline;
mod scan;
mod select;
mod skeleton;
mod sources;

pub use consolidate::{Consolidated, consolidate};
pub use duplicates::{NewDuplicate, Policy, new_duplicates};
pub use edit::EditError;
pub use front_matter::{FrontMatter, Value};
pub use inject::{Injected, inject};
pub use key::{Key, bare_heading};
pub use outline::{Heading, NoteKind, Outline, Unclosed};
pub use scan::{Cause, Findings, Repeat, scan};
pub use select::Selector;
pub use sources::{Citation, citations};
