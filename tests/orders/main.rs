//! `unclobber order`, and what the guards do for it.
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

mod dispatch;
mod gates;
mod in_a_session;
mod inbox;
mod kills;
mod list;
mod office;
