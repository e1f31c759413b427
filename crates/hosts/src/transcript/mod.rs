//! Reads the hosts' transcripts, one line in memory at a time.
//!
//! ```text
//! for file in find(&host.transcript_folder(&env))? {
//!     let mut reader = Reader::new(File::open(&file.path)?);
//!     while let Some(record) = reader.next_record()? {
//!         for event in &record.events { ... }
//!     }
//! }
//! ```
//!
//! No format is documented. `payloads/transcripts` holds what the real clients wrote.

mod files;
mod json;
mod reader;
mod record;

use std::path::{Path, PathBuf};

pub use files::{FindError, TranscriptFile, find};
pub(crate) use json::Content;
pub use json::Json;
pub use reader::Reader;
pub use record::{Call, CallResult, Ending, Event, FileRead, Finished, Record, Recorded, Speaker};
use unclobber_base::Env;

use crate::{Host, claude, codex};

/// The hosts whose transcripts can be read.
pub const ALL: &[&dyn Transcripts] = &[&claude::Claude, &codex::Codex];

/// A trait apart from [`Host`], so that the guards link none of it.
pub trait Transcripts: Host {
    /// The folder that holds all of this host's transcripts.
    fn transcript_folder(&self, env: &Env) -> PathBuf;

    /// For one transcript.
    fn parser(&self) -> Box<dyn Parser>;

    /// What a result says of the call that it answers.
    fn finish(&self, call: &unclobber_model::Call, result: &CallResult) -> Finished;

    /// The session's own transcript, if this file is that of one of its subagents.
    fn parent_of(&self, _transcript: &Path) -> Option<PathBuf> {
        None
    }

    /// Where the transcripts of this one's subagents would be.
    fn subagent_folder(&self, _transcript: &Path) -> Option<PathBuf> {
        None
    }
}

pub trait Parser {
    /// `None` for a line that is not this host's.
    fn record<'a>(&'a mut self, line: &'a str) -> Option<Record<'a>>;
}
