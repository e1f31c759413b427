//! What a transcript's line says, whichever host wrote it.

use std::borrow::Cow;
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::Value;

use super::{Json, Transcripts};

/// One line. Most have no events, since the hosts also log their own housekeeping.
pub struct Record<'a> {
    pub host: &'static dyn Transcripts,
    /// A forked session repeats its parent's lines under the same ids.
    pub id: Option<Cow<'a, str>>,
    pub session: Cow<'a, str>,
    /// The subagent that the line belongs to; `None` in the main conversation.
    pub agent: Option<Cow<'a, str>>,
    pub cwd: Cow<'a, str>,
    pub time: Option<Timestamp>,
    pub events: Vec<Event<'a>>,
}

impl Record<'_> {
    pub(crate) fn empty(host: &'static dyn Transcripts) -> Self {
        let (session, cwd) = Default::default();
        Self { host, id: None, session, agent: None, cwd, time: None, events: Vec::new() }
    }

    /// With its time, which is parsed only for a line that has events.
    pub(crate) fn at(self, timestamp: Json) -> Self {
        let time = (!self.events.is_empty()).then(|| timestamp.text()?.parse().ok()).flatten();
        Self { time, ..self }
    }
}

#[derive(Debug)]
pub enum Event<'a> {
    /// What a person typed or the model answered, without what the host injected.
    Said(Speaker, Cow<'a, str>),
    Call(Call<'a>),
    Result(CallResult<'a>),
    /// A file that the model was shown without a call, as for an `@file` mention.
    Attached(FileRead<'a>),
    /// What a file held when the call whose result comes next found it.
    Found(FileRead<'a>),
    /// The host told the model that someone else had changed a file which it had read.
    ChangedOnDisk(PathBuf),
    /// The model has forgotten what came before.
    Compaction,
    /// Where the session works, and the folders that the user added to it.
    Workspace {
        folder: PathBuf,
        added: Vec<PathBuf>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    User,
    Model,
}

#[derive(Debug)]
pub struct Call<'a> {
    pub id: Cow<'a, str>,
    pub tool: Cow<'a, str>,
    /// As JSON, in the form that the host gives its hooks.
    pub input: Cow<'a, str>,
    /// Where it ran, if not in the line's own folder.
    pub cwd: Option<PathBuf>,
}

impl Call<'_> {
    pub fn arguments(&self) -> Value {
        serde_json::from_str(&self.input).unwrap_or_default()
    }
}

/// A call's result. The calls of one turn all stand before the first of their results.
#[derive(Debug, Default)]
pub struct CallResult<'a> {
    /// The id of the call.
    pub id: Cow<'a, str>,
    pub is_error: bool,
    /// What the model was sent: a string or a list of blocks.
    pub content: Json<'a>,
    /// Whatever else the host has kept of it.
    pub(crate) details: Json<'a>,
}

/// What a file held.
#[derive(Debug, PartialEq, Eq)]
pub struct FileRead<'a> {
    pub path: Cow<'a, str>,
    pub content: Cow<'a, str>,
    /// Whether `content` is all of the file.
    pub is_whole: bool,
}

impl<'a> CallResult<'a> {
    /// The text that the model received.
    pub fn text(&self) -> Cow<'a, str> {
        self.content.joined_text()
    }
}

impl FileRead<'_> {
    pub(crate) fn whole(path: &str, content: &str) -> Self {
        Self { path: path.to_owned().into(), content: content.to_owned().into(), is_whole: true }
    }
}

/// What a result says of its call.
pub struct Finished {
    pub ending: Ending,
    /// The texts that the model received. `None` where the call was refused.
    pub shown: Option<Vec<String>>,
    pub recorded: Recorded,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    /// It ran, and may have done part of its work.
    Failed,
    /// A hook or the user refused it.
    Refused,
    /// The tool's own checks rejected it, and it changed nothing.
    Invalid,
}

/// What a file tool's result says that the file held before the call.
pub enum Recorded {
    Nothing,
    Absent,
    /// There was a file, and its content is not recorded in full.
    Present,
    Part(String),
    Content(String),
    /// An edit made these lines, in a file that is not recorded.
    Edited(String),
}
