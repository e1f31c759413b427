//! One queue of work across projects. No hook links this crate.
//!
//! An [`Order`] is a Markdown file that anyone may write, so nothing in it can make it run. What
//! the user approved is kept in the state folder, for the order's exact content.
//!
//! - [`Queue`] adds, finds and closes orders, and says where each stands at the gates.
//! - [`inbox`] files what arrives in the drop box.
//! - [`dispatch`] runs what has passed the gates.
//! - [`overview`] counts the flow and finds the quiet projects.

pub mod dispatch;
mod document;
mod error;
mod gates;
mod hold;
pub mod inbox;
mod order;
pub mod overview;
mod projects;
mod queue;
mod words;

pub use error::OrderError;
pub use gates::{Listed, Status};
pub use order::{Author, Order, Trigger};
pub use projects::Project;
pub use queue::{Closing, Draft, Queue};
