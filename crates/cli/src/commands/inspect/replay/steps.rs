//! What happened in one session, in order of time, across the transcripts of all its agents.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use jiff::Timestamp;
use unclobber_base::{file, quote};
use unclobber_hosts::Host;
use unclobber_hosts::transcript::{
    self, Ending, Event, Finished, Reader, Recorded, TranscriptFile,
};
use unclobber_model as model;

use super::report::Report;

pub struct Step {
    pub host: &'static dyn Host,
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
    Finished(Box<RecordedCall>),
    Compaction,
    Added(Vec<PathBuf>),
    /// The host itself showed the model a file, as for an `@file` mention.
    Attached {
        path: PathBuf,
        content: String,
        is_whole: bool,
    },
    /// What a file held, whether or not the model saw it.
    Found {
        path: PathBuf,
        content: String,
    },
    /// The host noticed that a file had changed under the agent.
    Changed(PathBuf),
}

pub struct RecordedCall {
    pub told: model::CallResult,
    pub time: Option<Timestamp>,
    pub cwd: PathBuf,
    pub ending: Ending,
    pub recorded: Recorded,
}

/// One agent's transcript.
struct Source<'a> {
    file: &'a TranscriptFile,
    reader: Reader<File>,
    issued: HashMap<String, RecordedCall>,
    ahead: VecDeque<Step>,
    /// A line has shown it to be some session's.
    has_session: bool,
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
        Ok(Self {
            file,
            reader,
            issued: HashMap::new(),
            ahead: VecDeque::new(),
            has_session: false,
        })
    }

    fn next_time(&self) -> Option<Timestamp> {
        self.ahead.front()?.time
    }

    /// Why a file that has been read to its end gave nothing to judge.
    fn problem(&self) -> Option<String> {
        let is_alien = !self.has_session && self.reader.bad_lines() > 0;
        let name = quote::shown(&self.file.path);
        let hosts = Vec::from_iter(transcript::ALL.iter().map(|host| host.title())).join(" or ");
        is_alien.then(|| format!("{name} has no line of a transcript of {hosts}"))
    }

    /// Reads on until there is a step, or the file ends.
    fn look_ahead(&mut self) -> io::Result<()> {
        while self.ahead.is_empty()
            && let Some(record) = self.reader.next_record()?
        {
            self.has_session |= !record.session.is_empty();
            let (host, time, cwd) = (record.host, record.time, Path::new(&*record.cwd));
            for event in record.events {
                let what = match event {
                    Event::Call(call) => {
                        let named = host.call(&call.tool, call.arguments());
                        let named = model::Call { id: call.id.to_string(), ..named };
                        let told = model::CallResult { call: named, shown: None };
                        let (ending, recorded) = (Ending::Invalid, Recorded::Nothing);
                        let cwd = call.cwd.unwrap_or_else(|| cwd.into());
                        self.issued.insert(
                            call.id.into_owned(),
                            RecordedCall { told, time, cwd, ending, recorded },
                        );
                        What::Issued
                    }
                    Event::Result(result) => {
                        let Some(mut call) = self.issued.remove(&*result.id) else { continue };
                        Finished {
                            ending: call.ending,
                            shown: call.told.shown,
                            recorded: call.recorded,
                        } = host.finish(&call.told.call, &result);
                        What::Finished(Box::new(call))
                    }
                    Event::Found(file) => What::Found {
                        path: (&*file.path).into(),
                        content: file.content.into_owned(),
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
                self.ahead.push_back(Step { host, time, session, agent, cwd, what });
            }
        }
        Ok(())
    }
}

impl RecordedCall {
    pub fn tool(&self) -> &str {
        &self.told.call.tool
    }

    pub fn command(&self) -> Option<&str> {
        self.told.call.command()
    }
}
