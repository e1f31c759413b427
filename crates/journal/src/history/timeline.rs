//! A project's operations, and which of them have been taken back.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unclobber_base::StoredPath;
use unclobber_base::path::is_within;

use super::{After, Operation, PathChange, Segment};
use crate::{Result, Store, key};

pub struct Timeline {
    pub root: PathBuf,
    /// Oldest first.
    pub operations: Vec<Operation>,
    /// Operations up to this time may be missing. `None` where all were read.
    pub(super) horizon: Option<Timestamp>,
    /// For an operation's id, the positions of those that take it back.
    reverted_by: HashMap<String, Vec<usize>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Undone {
    No,
    Partly,
    Wholly,
}

impl Store {
    /// The project that a command in this resolved folder is about: the nearest one that has a
    /// journal. A repository is no part of the folder around it, nor is anything part of the
    /// user's home folder, just because a session was once started there.
    pub fn project_of(&self, folder: &Path, user_home: &Path) -> PathBuf {
        let candidates =
            folder.ancestors().take_while(|root| *root == folder || !user_home.starts_with(root));
        let mut found = candidates
            .filter(|root| root.join(".git").is_dir() || !self.project_segments(root).is_empty());
        found.next().unwrap_or(folder).to_owned()
    }

    /// The same for a command that names resolved paths. A project that has been deleted can only
    /// be named from outside.
    pub fn project_named(
        &self,
        folder: &Path,
        paths: &BTreeSet<PathBuf>,
        user_home: &Path,
    ) -> PathBuf {
        let root = self.project_of(folder, user_home);
        match paths.first() {
            Some(path) if self.project_segments(&root).is_empty() => {
                let named = self.project_of(path, user_home);
                if self.project_segments(&named).is_empty() { root } else { named }
            }
            _ => root,
        }
    }

    /// The session of a project's latest call.
    pub fn latest_session(&self, root: &Path) -> Result<Option<String>> {
        let is_call = |operation: &Operation| operation.own_command().is_none();
        let recent = self.recent_timeline(root, 1, None, is_call)?;
        Ok(recent.operations.into_iter().rfind(is_call).map(|call| call.session))
    }

    /// A timeline that has every operation from this time on.
    pub fn timeline(&self, root: &Path, since: Timestamp) -> Result<Timeline> {
        self.recent_timeline(root, usize::MAX, Some(since), |_| false)
    }

    /// As much of a timeline as holds its latest `prompts` prompts that have a wanted operation.
    /// Sessions that ended before those are not read.
    pub fn recent_timeline(
        &self,
        root: &Path,
        prompts: usize,
        since: Option<Timestamp>,
        mut is_wanted: impl FnMut(&Operation) -> bool,
    ) -> Result<Timeline> {
        let mut sessions: HashMap<OsString, (Timestamp, Vec<Segment>)> = HashMap::new();
        for segment in self.project_segments(root) {
            let name = segment.session_key();
            // People's own commands are always read, since they take back what sessions did.
            let ended = if *name == *key("") { Timestamp::MAX } else { segment.last_written() };
            let session = sessions.entry(name.into()).or_insert((ended, Vec::new()));
            session.0 = session.0.max(ended);
            session.1.push(segment);
        }
        let mut sessions: Vec<_> = sessions.into_values().collect();
        sessions.sort_by_key(|(ended, _)| std::cmp::Reverse(*ended));

        let (mut operations, mut endings, mut horizon) = (Vec::new(), Vec::new(), None);
        for (ended, segments) in sessions {
            let later = endings.iter().filter(|ending| **ending > ended).count();
            if later >= prompts || since.is_some_and(|since| ended < since) {
                horizon = Some(ended);
                break;
            }
            let (read, mut seen) = (super::read_all(segments, "")?, HashSet::new());
            for operation in read.iter().rev() {
                if !seen.contains(operation.step_id()) && is_wanted(operation) {
                    seen.insert(operation.step_id());
                    endings.push(operation.time);
                }
            }
            operations.extend(read);
        }
        operations.sort_by_key(|operation| operation.time);
        Ok(Timeline { horizon, ..Timeline::new(root, operations) })
    }
}

impl Timeline {
    pub(super) fn new(root: &Path, mut operations: Vec<Operation>) -> Self {
        // A confirmation only keeps copies, and changes nothing.
        operations.retain(|operation| operation.own_command() != Some("confirm"));
        let mut reverted_by = HashMap::<_, Vec<_>>::new();
        let mut earlier = HashSet::new();
        for (at, operation) in operations.iter().enumerate() {
            // Only what came earlier can be taken back, so a damaged line cannot make a cycle.
            for id in operation.reverts.iter().filter(|id| earlier.contains(id)) {
                reverted_by.entry(id.clone()).or_default().push(at);
            }
            earlier.insert(&operation.id);
        }
        Self { root: root.to_owned(), operations, horizon: None, reverted_by }
    }

    /// For operations that were picked from anywhere in the journal.
    pub(super) fn of_excerpt(root: &Path, operations: Vec<Operation>) -> Self {
        Self { horizon: Some(Timestamp::MAX), ..Self::new(root, operations) }
    }

    /// The undos that have taken back an operation's change to a path, or else to the refs, and
    /// that have not been taken back themselves.
    fn undos(&self, operation: &Operation, path: Option<&Path>) -> Vec<&Operation> {
        let reverting = |operation: &Operation| {
            let all = self.reverted_by.get(&operation.id).into_iter().flatten().copied();
            all.filter(move |at| {
                let limits = &self.operations[*at].limited_to;
                limits.is_empty() || path.is_some_and(|path| is_within(path, limits))
            })
        };
        let (mut reached, mut waiting) = (BTreeSet::new(), Vec::from_iter(reverting(operation)));
        while let Some(at) = waiting.pop() {
            if reached.insert(at) {
                waiting.extend(reverting(&self.operations[at]));
            }
        }
        // Only a later one can take an undo back, so the latest are settled first.
        let mut standing = BTreeSet::new();
        for at in reached.into_iter().rev() {
            if !reverting(&self.operations[at]).any(|later| standing.contains(&later)) {
                standing.insert(at);
            }
        }
        let standing = reverting(operation).filter(|at| standing.contains(at));
        standing.map(|at| &self.operations[at]).collect()
    }

    /// An operation without the changes that have been taken back.
    pub fn remainder(&self, operation: &Operation) -> Operation {
        let mut rest = operation.clone();
        rest.files.retain(|file| {
            // A change that may be someone else's is taken back only when its path is named.
            let undos = self.undos(operation, Some(&file.path));
            undos.iter().all(|undo| file.doubtful && undo.limited_to.is_empty())
        });
        rest.refs.retain(|_| self.undos(operation, None).is_empty());
        rest
    }

    /// Points each change of some operations at where later calls, which stay, have moved its file.
    pub(super) fn follow_later_moves(&self, selected: &mut [Operation]) {
        let mut pending = selected.iter_mut().peekable();
        let mut changes = HashMap::<StoredPath, Vec<&mut PathChange>>::new();
        for operation in &self.operations {
            if let Some(reached) = pending.next_if(|next| next.id == operation.id) {
                for file in reached.files.iter_mut().filter(|file| file.after != After::Absent) {
                    changes.entry(file.path.clone()).or_default().push(file);
                }
            } else if operation.reverts.is_empty() && !changes.is_empty() {
                let removed = operation.files.iter().filter(|file| file.after == After::Absent);
                let gone: HashSet<_> = removed.map(|file| &file.path).collect();
                for file in &operation.files {
                    let from = file.from.as_ref().filter(|from| changes.contains_key(*from));
                    let stands = || self.undos(operation, Some(&file.path)).is_empty();
                    if let Some(from) = from.filter(|from| gone.contains(from) && stands()) {
                        let mut moved = changes.remove(from).unwrap_or_default();
                        moved.iter_mut().for_each(|change| change.path = file.path.clone());
                        changes.entry(file.path.clone()).or_default().extend(moved);
                    }
                }
            }
        }
    }

    pub fn undone(&self, operation: &Operation) -> Undone {
        if !self.reverted_by.contains_key(&operation.id) {
            return Undone::No;
        }
        match self.remainder(operation) {
            rest if rest == *operation => Undone::No,
            rest if !rest.is_certain() => Undone::Wholly,
            _ => Undone::Partly,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_undos_of_any_length_is_followed() {
        let files = vec![PathChange::new(Path::new("/a"), None, After::Unknown)];
        for (length, expected) in [(100_000, Undone::No), (100_001, Undone::Wholly)] {
            let link = |at: usize| Operation {
                id: at.to_string(),
                reverts: Vec::from_iter(at.checked_sub(1).map(|earlier| earlier.to_string())),
                files: files.clone(),
                ..Operation::default()
            };
            let timeline = Timeline::new(Path::new("/"), (0..=length).map(link).collect());
            assert_eq!(timeline.undone(&timeline.operations[0]), expected);
        }
    }
}
