//! Generated inputs. They are seeded, so every run times the same work.

pub mod fleet;
pub mod state;
pub mod text;
pub mod transcripts;
