//! What happened in one session, in order of time, across the transcripts of all its agents.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use jiff::Timestamp;
use unclobber_base::{file, quote};
use unclobber_hosts::{DEFAULT, claude};
use unclobber_model as model;
use unclobber_transcript::{CallResult, Event, Host, Reader, TranscriptFile};

use super::recorded::{self, Recorded};
use super::report::Report;

pub struct Step {
    pub time: Option<Timestamp>,
    pub session: String,
    /// Empty in the main conversation.
    pub agent: String,
    pub cwd: PathBuf,
    pub what: What,
}

pub enum What {
    /// The model issued a call, so it has seen the results of the turn before.
    Issued,
    Finished(Box<Call>),
    Compaction,
    Added(Vec<PathBuf>),
    /// The host itself showed the model a file, as for an `@file` mention.
    Attached {
        path: PathBuf,
        content: String,
        is_whole: bool,
    },
    /// The host noticed that a file had changed under the agent.
    Changed(PathBuf),
}

pub struct Call {
    pub told: model::CallResult,
    pub time: Option<Timestamp>,
    pub cwd: PathBuf,
    pub ending: Ending,
    pub recorded: Recorded,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    /// It ran, and may have done part of its work.
    Failed,
    /// A hook or the user refused it.
    Refused,
    /// The tool's own checks rejected it, before any hook.
    Invalid,
}

/// One agent's transcript.
struct Source<'a> {
    file: &'a TranscriptFile,
    reader: Reader<File>,
    issued: HashMap<String, Call>,
    ahead: VecDeque<Step>,
    /// Whose it is, once a line has shown that.
    host: Option<Host>,
}

/// Visits the steps until `visit` returns false.
pub fn for_each(
    files: &[TranscriptFile],
    progress: &ProgressBar,
    report: &mut Report,
    mut visit: impl FnMut(Step, &mut Report) -> bool,
) {
    // A session may have hundreds of subagents, so each file is only open while its agent works.
    let start = |file: &TranscriptFile| {
        let mut source = Source::open(file).ok()?;
        source.look_ahead().ok()?;
        source.next_time()
    };
    let mut waiting: Vec<_> =
        files.iter().map(|file| (file.is_subagent().then(|| start(file)), file)).collect();
    waiting.sort_by_key(|(start, _)| std::cmp::Reverse(*start));
    let mut open: Vec<Source> = Vec::new();
    loop {
        let earliest = (0..open.len()).min_by_key(|at| open[*at].next_time());
        let now = earliest.map(|at| open[at].next_time());
        let due = waiting.pop_if(|(start, _)| now.is_none_or(|now| start.flatten() < now));
        let mut source = match (due, earliest) {
            (Some((_, file)), _) => match Source::open(file) {
                Ok(source) => source,
                Err(error) => {
                    report.add_unreadable(&file.path, &error);
                    continue;
                }
            },
            (None, Some(at)) => open.remove(at),
            (None, None) => return,
        };
        if source.ahead.pop_front().is_some_and(|step| !visit(step, report)) {
            return progress.inc(files.iter().map(|file| file.bytes).sum());
        }
        let read = source.reader.bytes_read();
        if let Err(error) = source.look_ahead() {
            report.add_unreadable(&source.file.path, &error);
        }
        progress.inc(source.reader.bytes_read() - read);
        if source.ahead.is_empty() {
            report.bad_lines += source.reader.bad_lines();
            report.problems.extend(source.problem());
        } else {
            open.insert(0, source);
        }
    }
}

impl<'a> Source<'a> {
    fn open(file: &'a TranscriptFile) -> io::Result<Self> {
        let reader = Reader::new(file::open_regular(&file.path)?.0);
        Ok(Self { file, reader, issued: HashMap::new(), ahead: VecDeque::new(), host: None })
    }

    fn next_time(&self) -> Option<Timestamp> {
        self.ahead.front()?.time
    }

    /// Why a file that has been read to its end gave nothing to judge.
    fn problem(&self) -> Option<String> {
        let problem = match self.host {
            Some(Host::Codex) => "is a Codex transcript, and only Claude Code's can be replayed",
            None if self.reader.bad_lines() > 0 => "has no line of a Claude Code transcript",
            _ => return None,
        };
        Some(format!("{} {problem}", quote::shown(&self.file.path)))
    }

    /// Reads on until there is a step, or the file ends.
    fn look_ahead(&mut self) -> io::Result<()> {
        while self.ahead.is_empty()
            && let Some(record) = self.reader.next_record()?
        {
            if record.host == Host::Codex || !record.session.is_empty() {
                self.host.get_or_insert(record.host);
            }
            if record.host == Host::Codex {
                continue;
            }
            let (time, cwd) = (record.time, Path::new(&*record.cwd));
            for event in record.events {
                let what = match event {
                    Event::Call(call) => {
                        let named =
                            DEFAULT.call(&call.tool, call.input.parse().unwrap_or_default());
                        let named = model::Call { id: call.id.to_string(), ..named };
                        let told = model::CallResult { call: named, shown: None };
                        let (ending, recorded) = (Ending::Invalid, Recorded::Nothing);
                        let issued = Call { told, time, cwd: cwd.into(), ending, recorded };
                        self.issued.insert(call.id.into_owned(), issued);
                        What::Issued
                    }
                    Event::Result(result) => match self.issued.remove(&*result.id) {
                        Some(call) => What::Finished(Box::new(call.ended_by(&result))),
                        None => continue,
                    },
                    Event::Compaction => What::Compaction,
                    Event::Workspace { added, .. } => What::Added(added),
                    Event::Attached(file) => What::Attached {
                        path: (&*file.path).into(),
                        content: file.content.into_owned(),
                        is_whole: file.is_whole,
                    },
                    Event::ChangedOnDisk(path) => What::Changed(path),
                    Event::Said(..) => continue,
                };
                let agent = record.agent.as_deref().unwrap_or_default().to_owned();
                let (session, cwd) = (record.session.to_string(), cwd.to_owned());
                self.ahead.push_back(Step { time, session, agent, cwd, what });
            }
        }
        Ok(())
    }
}

impl Call {
    fn ended_by(mut self, result: &CallResult) -> Self {
        const REFUSALS: [&str; 5] =
            ["PreToolUse:", "Hook ", "The user doesn't want", "Permission ", "Claude requested"];
        let text = result.text();
        self.ending = match () {
            () if !result.is_error => Ending::Succeeded,
            () if text.starts_with("<tool_use_error>") => Ending::Invalid,
            () if REFUSALS.iter().any(|start| text.starts_with(start)) => Ending::Refused,
            () => Ending::Failed,
        };
        if self.ending == Ending::Succeeded {
            self.recorded = recorded::of(&self.told.call, result, &text);
        }
        self.told.shown = claude::shown(&self.told.call, text.into());
        self
    }

    pub fn tool(&self) -> &str {
        &self.told.call.tool
    }

    pub fn command(&self) -> Option<&str> {
        self.told.call.command()
    }
}
