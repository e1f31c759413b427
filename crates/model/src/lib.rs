//! The types that every part of unclobber shares, in no host's words.

mod action;
mod refs;

pub use action::Dialect;
pub use refs::RefMove;
