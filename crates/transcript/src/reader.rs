//! Splits a transcript into lines and hands each to its host's module.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use serde::Deserialize;
use unclobber_base::text::UTF8_BOM;

use crate::{Host, Json, Record, claude, codex};

/// A longer line counts as bad, which bounds the memory that any file can take.
const MAX_LINE_BYTES: usize = 64 << 20;

/// The fields of both hosts' lines. Large ones stay text until the line's kind asks for them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Line<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Cow<'a, str>,
    pub subtype: Json<'a>,
    pub uuid: Json<'a>,
    pub timestamp: Json<'a>,
    pub session_id: Json<'a>,
    pub agent_id: Json<'a>,
    pub cwd: Json<'a>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub is_api_error_message: Option<bool>,
    pub message: Json<'a>,
    pub attachment: Json<'a>,
    pub tool_use_result: Json<'a>,
    pub payload: Option<Json<'a>>,
}

pub struct Reader<R> {
    source: BufReader<R>,
    line: Vec<u8>,
    codex: codex::Session,
    bad_lines: usize,
    bytes_read: u64,
}

impl<R: Read> Reader<R> {
    pub fn new(source: R) -> Self {
        Self {
            source: BufReader::with_capacity(128 << 10, source),
            line: Vec::new(),
            codex: codex::Session::default(),
            bad_lines: 0,
            bytes_read: 0,
        }
    }

    /// The next line, or `None` at the end. A bad line is counted and has no events.
    pub fn next_record(&mut self) -> io::Result<Option<Record<'_>>> {
        self.line.clear();
        let mut limited = self.source.by_ref().take(MAX_LINE_BYTES as u64);
        let length = limited.read_until(b'\n', &mut self.line)?;
        if length == 0 {
            return Ok(None);
        }
        self.bytes_read += length as u64;
        if length == MAX_LINE_BYTES && !self.line.ends_with(b"\n") {
            self.bytes_read += self.source.skip_until(b'\n')? as u64;
        }
        let line = self.line.strip_prefix(UTF8_BOM).unwrap_or(&self.line).trim_ascii();
        let record = parse(line, &mut self.codex);
        self.bad_lines += usize::from(record.is_none() && !line.is_empty());
        Ok(Some(record.unwrap_or_else(|| Record::empty(Host::Claude))))
    }

    /// How many lines so far were not what either host writes.
    pub fn bad_lines(&self) -> usize {
        self.bad_lines
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }
}

fn parse<'a>(line: &'a [u8], session: &'a mut codex::Session) -> Option<Record<'a>> {
    // serde would also fill a struct from a list.
    let text = str::from_utf8(line).ok().filter(|text| text.starts_with('{'))?;
    let line: Line = serde_json::from_str(text).ok()?;
    let mut record = match line.payload {
        Some(payload) if line.session_id.text().is_none() => session.record(&line.kind, payload),
        _ => claude::record(&line),
    }
    .ok()?;
    if !record.events.is_empty() {
        record.time = line.timestamp.text().and_then(|time| time.parse().ok());
    }
    Some(record)
}

impl Record<'_> {
    pub(crate) fn empty(host: Host) -> Self {
        let (session, cwd) = Default::default();
        Self { host, id: None, session, agent: None, cwd, time: None, events: Vec::new() }
    }
}
