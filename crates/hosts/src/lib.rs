//! What Claude Code sends to a hook, what a hook may answer, and a runner that fails closed.

mod answer;
mod deadline;
mod payload;
mod runner;

pub use answer::{Answer, Decision, Reply};
pub use payload::{BatchCall, Event, Incoming, MAX_PAYLOAD_BYTES, Payload, PayloadError};
pub use runner::{Failure, Hook, run};
