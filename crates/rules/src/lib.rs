//! The rules. Each is a pure function of effects and [`Facts`], so it holds alike for what is
//! predicted before a call, measured after it, or replayed from a transcript.

pub mod content;
mod facts;
mod finding;
pub mod headings;
pub mod lines;
pub mod net;
pub mod place;

pub use facts::{Doomed, Facts, Owner, Place, Worth};
pub use finding::{Finding, listed};
pub use unclobber_model::BINARIES;
