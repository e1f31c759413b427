//! Whose work a file holds.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    ThisSession(Work),
    EndedSession(Work),
    LiveSession(Work),
    /// A person, or nobody knows.
    Someone,
}

/// A session's part in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Work {
    pub extent: Extent,
    /// Some of it was done for an earlier prompt, or by the agent that started this one.
    pub is_earlier: bool,
    /// The file appeared during a call in which a person could as well have saved it.
    pub is_presumed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extent {
    /// The session created the file.
    File,
    /// The file was committed when the session first changed it.
    Changes,
}
