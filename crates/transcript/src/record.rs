//! What a transcript's line says, whichever host wrote it.

use std::borrow::Cow;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Deserialize;

use crate::{Host, Json};

/// One line. Most have no events, since the hosts also log their own housekeeping.
#[derive(Debug)]
pub struct Record<'a> {
    pub host: Host,
    /// A forked session repeats its parent's lines under the same ids.
    pub id: Option<Cow<'a, str>>,
    pub session: Cow<'a, str>,
    /// The subagent that the line belongs to; `None` in the main conversation.
    pub agent: Option<Cow<'a, str>>,
    pub cwd: Cow<'a, str>,
    pub time: Option<Timestamp>,
    pub events: Vec<Event<'a>>,
}

/// Codex's transcripts give only `Said`.
#[derive(Debug)]
pub enum Event<'a> {
    /// What a person typed or the model answered, without what the host injected.
    Said(Speaker, Cow<'a, str>),
    Call(Call<'a>),
    Result(CallResult<'a>),
    /// A file that the model was shown without a call, as for an `@file` mention.
    Attached(FileRead<'a>),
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
    pub input: Json<'a>,
}

/// A call's result. The calls of one turn all stand before the first of their results.
#[derive(Debug)]
pub struct CallResult<'a> {
    /// The id of the call.
    pub id: Cow<'a, str>,
    pub is_error: bool,
    /// What the model was sent: a string or a list of blocks.
    pub content: Json<'a>,
    /// `toolUseResult`, which is a PostToolUse's `tool_response`. A subagent's results lack it.
    pub details: Json<'a>,
}

/// What a Read found.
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

    /// The file as it was before a Write or an Edit. `None` for a new file, or if not recorded.
    pub fn original_file(&self) -> Option<Cow<'a, str>> {
        #[derive(Deserialize)]
        struct Details<'a> {
            #[serde(borrow, rename = "originalFile")]
            original_file: Json<'a>,
        }
        self.details.parse::<Details>().ok()?.original_file.text()
    }

    pub fn file_read(&self) -> Option<FileRead<'a>> {
        FileRead::of(self.details)
    }
}

impl<'a> FileRead<'a> {
    pub(crate) fn of(details: Json<'a>) -> Option<Self> {
        #[derive(Deserialize)]
        struct Details<'a> {
            #[serde(borrow)]
            file: File<'a>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct File<'a> {
            #[serde(borrow)]
            file_path: Json<'a>,
            content: Json<'a>,
            num_lines: u64,
            start_line: u64,
            total_lines: u64,
            truncated_by_token_cap: Option<bool>,
        }
        let file = details.parse::<Details>().ok()?.file;
        Some(Self {
            path: file.file_path.text()?,
            content: file.content.text()?,
            is_whole: file.start_line <= 1
                && file.num_lines >= file.total_lines
                && file.truncated_by_token_cap != Some(true),
        })
    }
}
