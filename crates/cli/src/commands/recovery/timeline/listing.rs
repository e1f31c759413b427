//! The part of a timeline that is asked for, grouped by session and prompt.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;
use unclobber_journal::history::{LAST, Operation, PathChange, Undone, resolve_named};
use unclobber_undo::{Contents, FileDiff, Lines, net_changes, removes_text};

use super::super::{State, here};
use super::Filter;

/// A call that changed more files than this gets no count of lines, which `diff --stat` has.
const MAX_COUNTED_FILES: usize = 500;
/// How many calls are searched for a text at a time.
const BATCH_CALLS: usize = 1000;

pub struct Listing {
    pub root: PathBuf,
    /// The most recently active comes first.
    pub sessions: Vec<Session>,
    /// There are older prompts that match.
    pub is_cut: bool,
    /// The project has calls that do not match.
    pub has_unlisted: bool,
}

pub struct Session {
    /// Empty for the commands that people ran.
    pub id: String,
    /// Newest first.
    pub prompts: Vec<Prompt>,
}

/// A prompt's calls, or one call that has no prompt.
pub struct Prompt {
    /// Oldest first, and never empty.
    pub calls: Vec<ListedCall>,
}

pub struct ListedCall {
    pub operation: Operation,
    pub undone: Undone,
    pub files: Vec<(FileDiff, Option<Lines>)>,
}

impl Listing {
    pub fn read(filter: &Filter, state: &State) -> Result<Self> {
        let (store, folder) = (&state.store, here());
        let paths = resolve_named(&folder, &[&filter.paths[..], &filter.path].concat());
        let root = store.project_named(&folder, &paths, &state.env.user_home);
        let session = match filter.session.as_deref() {
            Some(LAST) => store.latest_session(&root)?.or(Some(LAST.into())),
            other => other.map(str::to_owned),
        };
        let is_wanted = |operation: &Operation| {
            let has_refs = paths.is_empty() && !operation.refs.is_empty();
            (has_refs || operation.files.iter().any(|file| operation.is_asked_for(file, &paths)))
                && session.as_ref().is_none_or(|start| operation.session.starts_with(start))
                && filter.since.is_none_or(|since| operation.time >= since)
                && filter.until.is_none_or(|until| operation.time < until)
        };
        let (limit, reach) = (filter.limit(), filter.limit().saturating_add(1));
        let to_read = if filter.grep.is_some() { usize::MAX } else { reach };
        let timeline = store.recent_timeline(&root, to_read, filter.since, is_wanted)?;

        let narrowed = |operation: &Operation| ListedCall {
            undone: timeline.undone(operation),
            operation: operation.clone().limited(&paths),
            files: Vec::new(),
        };
        let wanted: Vec<_> = timeline.operations.iter().rev().filter(|it| is_wanted(it)).collect();
        let (mut prompts, mut positions) = (Vec::<Prompt>::new(), HashMap::new());
        for batch in wanted.chunks(BATCH_CALLS) {
            let is_listed = |operation: &&&Operation| {
                prompts.len() < reach || positions.contains_key(operation.step_id())
            };
            let mut calls: Vec<_> =
                batch.iter().filter(is_listed).map(|operation| narrowed(operation)).collect();
            if let Some(text) = &filter.grep {
                keep_removals(&mut calls, text, state);
            }
            for call in calls {
                let at =
                    *positions.entry(call.operation.step_id().to_owned()).or_insert(prompts.len());
                match prompts.get_mut(at) {
                    Some(prompt) => prompt.calls.push(call),
                    None => prompts.push(Prompt { calls: vec![call] }),
                }
            }
        }
        let is_cut = prompts.len() > limit;
        prompts.truncate(limit);
        prompts.iter_mut().for_each(|prompt| prompt.calls.reverse());
        count_lines(prompts.iter_mut().flat_map(|prompt| &mut prompt.calls).collect(), state);
        let has_unlisted = prompts.is_empty() && !store.project_segments(&root).is_empty();
        Ok(Self { sessions: by_session(prompts), root, is_cut, has_unlisted })
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Prompt) -> bool) {
        self.sessions.iter_mut().for_each(|session| session.prompts.retain(&is_kept));
        self.sessions.retain(|session| !session.prompts.is_empty());
    }

    /// In the order in which they are shown.
    pub fn prompt_ids(&self) -> Vec<String> {
        let prompts = self.sessions.iter().flat_map(|session| &session.prompts);
        prompts.map(|prompt| prompt.first().step_id().to_owned()).collect()
    }
}

fn contents_of<'a, 'o>(
    operations: impl Iterator<Item = &'o Operation>,
    state: &'a State,
) -> Contents<'a> {
    let files = operations.flat_map(|operation| &operation.files);
    Contents::new(&state.archive, files.flat_map(PathChange::versions))
}

/// Keeps the calls that removed a text, each with only the files that it went from.
fn keep_removals(calls: &mut Vec<ListedCall>, text: &str, state: &State) {
    let contents = contents_of(calls.iter().map(|call| &call.operation), state);
    calls.par_iter_mut().for_each(|ListedCall { operation, .. }| {
        let mut diffs = net_changes([&*operation], &contents);
        operation.refs.clear();
        diffs.retain(|diff| removes_text(diff, text, &contents));
        operation.files.retain(|file| diffs.iter().any(|diff| diff.path == *file.path));
    });
    calls.retain(|call| !call.operation.files.is_empty());
}

fn count_lines(mut calls: Vec<&mut ListedCall>, state: &State) {
    let is_counted = |operation: &Operation| operation.files.len() <= MAX_COUNTED_FILES;
    let contents =
        contents_of(calls.iter().map(|call| &call.operation).filter(|it| is_counted(it)), state);
    calls.par_iter_mut().for_each(|call| {
        let count = |diff: &FileDiff| is_counted(&call.operation).then(|| diff.lines(&contents))?;
        let diffs = net_changes([&call.operation], &contents);
        let counts: Vec<_> = diffs.par_iter().map(count).collect();
        call.files = diffs.into_iter().zip(counts).collect();
    });
}

fn by_session(prompts: Vec<Prompt>) -> Vec<Session> {
    let (mut sessions, mut positions) = (Vec::<Session>::new(), HashMap::new());
    for prompt in prompts {
        let id = prompt.first().session.clone();
        let at = *positions.entry(id.clone()).or_insert(sessions.len());
        match sessions.get_mut(at) {
            Some(session) => session.prompts.push(prompt),
            None => sessions.push(Session { id, prompts: vec![prompt] }),
        }
    }
    sessions
}

impl Prompt {
    pub fn first(&self) -> &Operation {
        &self.calls[0].operation
    }

    pub fn time(&self) -> Timestamp {
        self.first().time
    }

    /// Its first line, which an early call may have been recorded without.
    pub fn text(&self) -> Option<&str> {
        let prompts = self.calls.iter().filter_map(|call| call.operation.prompt.as_ref());
        prompts.map(|prompt| &*prompt.text).find(|text| !text.is_empty())
    }

    pub fn is_an_agents(&self) -> bool {
        self.first().own_command().is_none()
    }

    pub fn undone(&self) -> Undone {
        let first = self.calls[0].undone;
        if self.calls.iter().all(|call| call.undone == first) { first } else { Undone::Partly }
    }
}

impl ListedCall {
    /// `None` where no file's lines were counted.
    pub fn lines(&self) -> Option<Lines> {
        let counts = || self.files.iter().filter_map(|(_, lines)| *lines);
        counts().next().map(|_| counts().sum())
    }
}
