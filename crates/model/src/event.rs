//! What a host tells the guards.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Call;

/// Who an event comes from. Anything may be missing, since people test hooks with hand-typed payloads.
#[derive(Debug, Default, Clone)]
pub struct Caller {
    pub session: Option<String>,
    /// A subagent of the session.
    pub agent: Option<String>,
    /// The id of the prompt that is being worked on.
    pub prompt: Option<String>,
    pub cwd: Option<PathBuf>,
    /// The folder that the session was started in.
    pub launch_dir: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    /// A folder that the host gave the session for throwaway files.
    pub scratch_dir: Option<PathBuf>,
    /// The host's process id.
    pub process: Option<u32>,
    pub asking: Asking,
    /// A person is at the host's own interface, which shows them the reason of a question or a block.
    pub sees_reasons: bool,
}

/// Whether the host holds a call until the user has answered a guard's question.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Asking {
    Always,
    /// It may drop a question about a call that writes a file, and run the call.
    UnlessItWrites,
    Never,
    /// No host is known to be listening.
    #[default]
    Unknown,
}

#[derive(Debug)]
pub enum Event {
    SessionStart(Start),
    /// A prompt was submitted. The text is `None` where no person typed it.
    Prompt(Option<String>),
    BeforeCall(Call),
    AfterCall(Call, Outcome),
    /// The model has received the results of some calls, refused ones included.
    Results(Vec<CallResult>),
    TurnEnd {
        /// A guard has sent the model back to work once already.
        is_repeated: bool,
        /// The host says that nothing runs in the background any more.
        is_idle: bool,
    },
    SessionEnd,
    Other,
}

/// Why a session starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    New,
    Resumed,
    /// The model has forgotten what it read, and the session goes on.
    Compacted,
    /// It carries on the work of another session, which is not named.
    Continued,
}

#[derive(Debug, Default, Clone)]
pub struct Outcome {
    /// A failed call may still have done part of its work.
    pub has_failed: bool,
    /// Without any wait for permission.
    pub duration: Option<Duration>,
    /// The user changed the write, or held it back.
    pub is_altered: bool,
    /// The call goes on in the background until the host says that it is idle.
    pub runs_on: bool,
    /// The same, on a host that never says so.
    pub detaches: bool,
    /// The id of an outer call, which only led to this one and gets no event of its own.
    pub also_ends: Option<String>,
    /// The worktree that the session has entered.
    pub worktree: Option<PathBuf>,
    /// The host may have chosen the written file's line endings and byte-order mark itself.
    pub may_recode: bool,
    /// The texts that the model received, from a host that sends no [`Event::Results`].
    pub shown: Option<Vec<String>>,
}

#[derive(Debug)]
pub struct CallResult {
    pub call: Call,
    /// The texts that the model received. `None` where the call was refused.
    pub shown: Option<Vec<String>>,
}

/// An event without its details, which is all that the form of an answer depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    SessionStart,
    Prompt,
    BeforeCall,
    AfterCall,
    AfterFailedCall,
    Results,
    TurnEnd,
    SessionEnd,
    Other,
}

impl Event {
    pub fn phase(&self) -> Phase {
        match self {
            Self::SessionStart(_) => Phase::SessionStart,
            Self::Prompt(_) => Phase::Prompt,
            Self::BeforeCall(_) => Phase::BeforeCall,
            Self::AfterCall(_, outcome) if outcome.has_failed => Phase::AfterFailedCall,
            Self::AfterCall(..) => Phase::AfterCall,
            Self::Results(_) => Phase::Results,
            Self::TurnEnd { .. } => Phase::TurnEnd,
            Self::SessionEnd => Phase::SessionEnd,
            Self::Other => Phase::Other,
        }
    }

    pub fn call(&self) -> Option<&Call> {
        match self {
            Self::BeforeCall(call) | Self::AfterCall(call, _) => Some(call),
            _ => None,
        }
    }
}
