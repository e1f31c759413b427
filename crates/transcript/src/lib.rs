//! Reads Claude Code and Codex transcripts, one line in memory at a time.
//!
//! ```text
//! for file in find(&Host::Claude.folder(&env))? {
//!     let mut reader = Reader::new(File::open(&file.path)?);
//!     while let Some(record) = reader.next_record()? {
//!         for event in &record.events { ... }
//!     }
//! }
//! ```
//!
//! Neither format is documented. `samples/` holds what the real clients wrote.

mod claude;
mod codex;
mod files;
mod json;
mod reader;
mod record;

pub use files::{FindError, Host, TranscriptFile, find};
pub use json::Json;
pub use reader::Reader;
pub use record::{Call, CallResult, Event, FileRead, Record, Speaker};
