//! Redirections, and the streams that commands write to.

use std::mem;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use shuck_ast::{Redirect, RedirectKind, RedirectTarget, WordPart};

use super::arg::Arg;
use super::content::Content;
use super::state::{Outcome, Sink, State, Status, Stream};
use super::writes::{Attempt, Stop};
use super::{Shell, slice};
use crate::{Change, FileKind};

/// What one command's redirections have changed, to be undone after it.
#[derive(Default)]
struct Frame {
    stdin: Option<Content>,
    /// The file that the input is read from, which a later redirection may still empty.
    input_file: Option<PathBuf>,
    stdout: Option<Sink>,
    stderr: Option<Sink>,
    files: Vec<OpenFile>,
}

struct OpenFile {
    path: Rc<Path>,
    /// The index of the effect, whose content is filled in when the file is closed.
    effect: usize,
    /// What the file keeps from before: nothing, unless it is appended to.
    kept: Content,
}

pub fn redirects_stdin(redirect: &Redirect) -> bool {
    is_input(redirect) && redirect.fd.unwrap_or(0) == 0
}

pub fn redirects_stdout(redirect: &Redirect) -> bool {
    !is_input(redirect) && redirect.fd.unwrap_or(1) == 1
}

fn is_input(redirect: &Redirect) -> bool {
    use RedirectKind::{Append, Clobber, DupOutput, Output, OutputBoth};
    !matches!(redirect.kind, Output | Clobber | Append | DupOutput | OutputBoth)
}

impl Shell<'_> {
    pub fn write_to(&mut self, sink: Sink, content: Content) {
        let Some(stream) = sink.and_then(|index| self.state.streams.get_mut(index)) else { return };
        let written = mem::replace(&mut stream.content, Content::Unknown);
        stream.content = written.followed_by(content.clone());
        let copy_to = stream.copy_to;
        if let Some(path) = &stream.file
            && self.state.files.kind(path, self.context.disk) == Some(FileKind::File)
        {
            self.state.files.write(path, Content::Unknown);
        }
        self.write_to(copy_to, content);
    }

    /// Something may read the input and write to the outputs without being followed.
    pub fn use_streams_unseen(&mut self) {
        self.state.stdin = Content::Unknown;
        self.write_to(self.state.scope.stdout, Content::Unknown);
        self.write_to(self.state.scope.stderr, Content::Unknown);
    }

    pub fn take_stdin(&mut self) -> Content {
        mem::replace(&mut self.state.stdin, Content::Unknown)
    }

    pub fn redirected(
        &mut self,
        redirects: &[Redirect],
        body: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        if redirects.is_empty() {
            return body(self);
        }
        if redirects.iter().any(|redirect| self.is_number_range(redirect)) {
            return self.give_up_in_same_folder();
        }
        let (mut frame, since) = (Frame::default(), self.jumps.len());
        let mut outcome = if self.open_all(redirects, &mut frame) {
            body(self)
        } else {
            self.skip(body);
            self.write_to(self.state.scope.stderr, Content::Unknown);
            self.outcome(Status::Failure)
        };
        let mut jumps = self.jumps.split_off(since);
        let jumped = jumps.iter_mut().flat_map(|jump| jump.outcome.states());
        self.close(frame, outcome.states().chain(jumped).collect());
        self.jumps.append(&mut jumps);
        outcome
    }

    /// `exec > file`. What is written from here on is not followed.
    pub fn redirect_for_good(&mut self, redirects: &[Redirect]) -> Outcome {
        self.use_streams_unseen();
        let outcome = self.redirected(redirects, |shell| {
            shell.state.streams.iter_mut().for_each(|stream| stream.content = Content::Unknown);
            shell.outcome(Status::Success)
        });
        let status = self.join(outcome);
        self.state.files.disturb();
        self.outcome(status)
    }

    /// The stages of a pipeline start together, so in `cat f | sort > f` the file is nearly always
    /// emptied before it is read.
    pub fn truncate_early(&mut self, redirects: &[Redirect]) {
        for redirect in redirects {
            if let (RedirectKind::Output | RedirectKind::Clobber, RedirectTarget::Word(word)) =
                (redirect.kind, &redirect.target)
                && !slice(&self.source, word.span).contains(['(', '`'])
                && !self.state.scope.settings.noclobber
                && let target = self.expand_one(word)
                && let Ok(place) = self.follow(&target)
                && place.kind == Some(FileKind::File)
            {
                self.state.files.write(&place.path, Content::empty());
            }
        }
    }

    /// Says whether the command gets to run.
    fn open_all(&mut self, redirects: &[Redirect], frame: &mut Frame) -> bool {
        redirects.iter().all(|redirect| {
            let attempt = self.open(redirect, frame);
            self.settle(attempt) != Status::Failure
        })
    }

    fn open(&mut self, redirect: &Redirect, frame: &mut Frame) -> Attempt {
        let word = match &redirect.target {
            RedirectTarget::Word(word) => word,
            RedirectTarget::Heredoc(heredoc) => {
                let content = self.here_document(heredoc);
                self.connect_input(redirect, content, frame);
                return Ok(());
            }
        };
        if redirect.kind == RedirectKind::HereString {
            let content = match self.expand_one(word) {
                text if text.is_known => Content::line(text.known()),
                text => Content::template(text.outline()),
            };
            self.connect_input(redirect, content, frame);
            return Ok(());
        }
        if let (RedirectKind::Input, [part]) = (redirect.kind, &word.parts[..])
            && let WordPart::ProcessSubstitution { is_input: true, .. } = part.kind
        {
            let content = self.process_substitution(part.span);
            self.connect_input(redirect, content, frame);
            return Ok(());
        }
        let targets = self.expand_all(std::slice::from_ref(word)).map_err(|_| Stop::Unknown)?;
        match &targets[..] {
            [only] => self.open_target(redirect, only, frame),
            several if !several.iter().all(|arg| arg.is_known) => {
                self.open_target(redirect, &Arg::unknown(), frame)
            }
            [_, ..] if self.is_zsh() => {
                targets.iter().try_for_each(|target| self.open_target(redirect, target, frame))
            }
            _ => Err(Stop::Fails),
        }
    }

    fn open_target(&mut self, redirect: &Redirect, target: &Arg, frame: &mut Frame) -> Attempt {
        match redirect.kind {
            RedirectKind::DupInput => self.connect_input(redirect, Content::Unknown, frame),
            RedirectKind::Input => {
                let (content, status) = self.read_file(target);
                if status == Status::Failure && self.follow(target)?.kind.is_none() {
                    return Err(Stop::Fails);
                }
                self.connect_input(redirect, content, frame);
                frame.input_file = self.follow(target).ok().map(|place| place.path);
            }
            RedirectKind::ReadWrite => {
                self.connect_input(redirect, Content::Unknown, frame);
                self.write_file(target, Content::Unknown, Change::Edit)?;
            }
            _ => return self.open_output(redirect, target, frame),
        }
        Ok(())
    }

    fn connect_input(&mut self, redirect: &Redirect, content: Content, frame: &mut Frame) {
        if redirect.fd.unwrap_or(0) == 0 && redirect.fd_var.is_none() {
            // zsh reads each of several inputs in turn.
            let is_further = self.is_zsh() && frame.stdin.is_some();
            let content = if is_further { Content::Unknown } else { content };
            let outer = mem::replace(&mut self.state.stdin, content);
            frame.stdin.get_or_insert(outer);
            frame.input_file = None;
        }
    }

    fn open_output(&mut self, redirect: &Redirect, target: &Arg, frame: &mut Frame) -> Attempt {
        let is_duplicate = redirect.kind == RedirectKind::DupOutput;
        let descriptor = match target.known() {
            Some("/dev/stdout") => Some("1"),
            Some("/dev/stderr") => Some("2"),
            Some(text) if is_duplicate && text.bytes().all(|b| b.is_ascii_digit() || b == b'-') => {
                Some(text)
            }
            text => text.and_then(|text| text.strip_prefix("/dev/fd/")),
        };
        let opened = match descriptor {
            Some("1") => Ok(self.state.scope.stdout),
            Some("2") => Ok(self.state.scope.stderr),
            Some(_) => Ok(None),
            None => self.open_file(redirect.kind, target, frame),
        };
        let sink = opened.unwrap_or(None);
        let both =
            redirect.kind == RedirectKind::OutputBoth || (is_duplicate && descriptor.is_none());
        let fd = if redirect.fd_var.is_some() { -1 } else { redirect.fd.unwrap_or(1) };
        let is_new = descriptor.is_none();
        if fd == 1 {
            let sink = self.added_to(frame.stdout.and(self.state.scope.stdout), sink, is_new);
            frame.stdout.get_or_insert(mem::replace(&mut self.state.scope.stdout, sink));
        }
        if fd == 2 || both {
            let earlier = frame.stderr.and(self.state.scope.stderr);
            let sink = self.added_to(earlier, sink, is_new && !both);
            frame.stderr.get_or_insert(mem::replace(&mut self.state.scope.stderr, sink));
        }
        // Other descriptors are not followed, so anything may be written through them.
        if fd != 1 && fd != 2 {
            self.write_to(sink, Content::Unknown);
        }
        opened.map(drop)
    }

    /// Where output goes that the same command has already redirected to `earlier`. zsh writes to
    /// both. `is_new` says that nothing else writes to `sink`.
    fn added_to(&mut self, earlier: Sink, sink: Sink, is_new: bool) -> Sink {
        if !self.is_zsh() || earlier.is_none() {
            return sink;
        }
        match sink.and_then(|index| self.state.streams.get_mut(index)) {
            Some(stream) if is_new => stream.copy_to = earlier,
            Some(_) => {
                [earlier, sink].into_iter().for_each(|it| self.write_to(it, Content::Unknown))
            }
            None => return earlier,
        }
        sink
    }

    fn open_file(&mut self, kind: RedirectKind, target: &Arg, frame: &mut Frame) -> Attempt<Sink> {
        let Some(place) = self.writable_file(target)? else { return Ok(None) };
        let appends = kind == RedirectKind::Append;
        // With settings that are not known, `noclobber` may be among them.
        self.prediction.opaque |= self.state.scope.settings.globs_are_unknown;
        let refuses = self.state.scope.settings.noclobber && kind != RedirectKind::Clobber;
        if refuses && !appends && place.kind.is_some() {
            return Err(Stop::Fails);
        }
        // zsh refuses to create the file for `>>`, but not for `>>|`.
        if refuses && appends && place.kind.is_none() && self.is_zsh() {
            return Err(Stop::Unknown);
        }
        let kept = match place.kind {
            Some(_) if appends => self.state.files.content(&place.path),
            _ => Content::empty(),
        };
        let path: Rc<Path> = place.path.into();
        self.state.files.write(&path, if appends { Content::Unknown } else { Content::empty() });
        if frame.input_file.as_deref() == Some(&path) {
            self.state.stdin = self.state.files.content(&path);
        }
        let effect = self.prediction.effects.len();
        self.record(&path, if appends { Change::Append(None) } else { Change::Replace(None) });
        self.state.streams.push(Stream {
            content: Content::empty(),
            file: Some(path.clone()),
            copy_to: None,
        });
        frame.files.push(OpenFile { path, effect, kept });
        Ok(Some(self.state.streams.len() - 1))
    }

    fn close(&mut self, frame: Frame, mut states: Vec<&mut State>) {
        for file in frame.files.iter().rev() {
            let written = states.iter_mut().filter_map(|state| Some(state.streams.pop()?.content));
            let written = written.reduce(|a, b| if a.is_same(&b) { a } else { Content::Unknown });
            let origin = written.as_ref().and_then(Content::origin);
            self.origins.extend(origin.map(|origin| (file.effect, origin.clone())));
            let is_shared = self.is_opened_twice(file, &frame.files);
            let bytes = written.filter(|_| !is_shared).and_then(|content| self.exact(&content));
            let content = bytes.as_ref().map_or(Content::Unknown, Content::of);
            for state in &mut states {
                if state.files.kind(&file.path, self.context.disk) == Some(FileKind::File) {
                    state.files.write(&file.path, file.kept.clone().followed_by(content.clone()));
                }
            }
            if let Some(Change::Replace(slot) | Change::Append(slot)) =
                self.prediction.effects.get_mut(file.effect).map(|effect| &mut effect.change)
            {
                *slot = bytes;
            }
        }
        for state in states {
            state.scope.stdout = frame.stdout.unwrap_or(state.scope.stdout);
            state.scope.stderr = frame.stderr.unwrap_or(state.scope.stderr);
            if let Some(stdin) = &frame.stdin {
                state.stdin = stdin.clone();
            }
        }
    }

    /// Whether something else wrote to the file, or moved it, while it was open.
    fn is_opened_twice(&self, file: &OpenFile, all: &[OpenFile]) -> bool {
        let later = self.prediction.effects.get(file.effect + 1..).unwrap_or_default();
        all.iter().any(|other| other.effect != file.effect && other.path == file.path)
            || later.iter().any(|effect| match &effect.change {
                Change::Move { from } | Change::Copy { from } if file.path.starts_with(from) => {
                    true
                }
                _ => effect.path == *file.path,
            })
    }
}
