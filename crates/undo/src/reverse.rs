//! Plans an undo: starting from the disk as it is, each change is taken out, newest first.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::slice;

use unclobber_base::{file, quote, text};
use unclobber_engine::keeping::Archive;
use unclobber_journal::history::{After, Operation, PathChange, Selected, Version};
use unclobber_model::RefMove;

use crate::contents::Bytes;
use crate::disk::{self, Survey, Writer};
use crate::plan::{Expected, Goal};
use crate::{Contents, Plan, Result, Subject, merge, refs};

/// A folder of build output is removed only if keeping it costs no more than this.
const MAX_OUTPUT_BYTES: u64 = 1 << 30;

/// What becomes of a file or a ref whose later change cannot be told apart from the agent's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnConflict {
    /// The plan cannot be applied.
    Stop,
    /// It stays as it is, and the rest is taken back.
    Skip,
    /// It is taken back, and the later change with it.
    Force,
}

impl<'a> Plan<'a> {
    /// The steps that an undo had yet to take when it was stopped. A file that has changed since
    /// then stays, because the undo's operation does not know of that content.
    pub fn finish(unfinished: &Operation, archive: &'a Archive) -> Result<Self> {
        let goal = |file: &PathChange| {
            let old = file.before.as_ref().and_then(|old| old.digest);
            let expected = old.map_or(Expected::Nothing, Expected::Content);
            Goal::new(&*file.path, file.after.version().cloned(), expected)
        };
        let goals: Vec<_> = unfinished.files.iter().map(goal).collect();
        let mut plan =
            Self::new(Contents::new(archive, goals.iter().flat_map(|goal| &goal.version)));
        plan.refs = refs::pending(&unfinished.refs)?;
        plan.settle(goals, slice::from_ref(unfinished), &mut Survey::default(), OnConflict::Skip)?;
        Ok(plan)
    }

    /// Removes the half-written files of an undo that was stopped.
    pub fn clean_up_after(unfinished: &Operation) -> Result<()> {
        let folders: HashSet<_> =
            unfinished.files.iter().filter_map(|file| file.path.parent()).collect();
        folders.into_iter().try_for_each(|folder| Writer::new(&unfinished.id).clean(folder))
    }

    /// Takes the selected changes back, and leaves those that anyone has made since.
    pub fn undo(
        selected: &Selected,
        on_conflict: OnConflict,
        archive: &'a Archive,
    ) -> Result<Self> {
        Self::take_back(&selected.operations, !selected.paths.is_empty(), on_conflict, archive)
    }

    /// With `is_named`, the user chose the paths, so even doubtful changes are taken back.
    pub(crate) fn take_back(
        operations: &[Operation],
        is_named: bool,
        on_conflict: OnConflict,
        archive: &'a Archive,
    ) -> Result<Self> {
        let changes = || operations.iter().flat_map(|operation| &operation.files);
        let files = || changes().filter(|file| !file.is_of_a_repository());
        let mut plan = Self::new(Contents::new(archive, files().flat_map(PathChange::versions)));
        plan.add_repositories(changes().filter(|change| is_named || !change.doubtful));
        let moves: Vec<&RefMove> =
            operations.iter().flat_map(|operation| &operation.refs).collect();
        let mut goals = refs::reverse(&moves, on_conflict, &mut plan)?;

        let mut survey = Survey::default();
        survey.add(files().map(|file| &*file.path))?;
        let mut reversal = Reversal { plan: &mut plan, survey: &survey, states: BTreeMap::new() };
        for operation in operations.iter().rev() {
            reversal.take_out(operation, is_named);
        }
        let states = reversal.states;
        for output in files().filter(|file| file.is_output && (is_named || !file.doubtful)) {
            goals.extend(plan.remove_output(output)?);
        }
        let removed: HashSet<PathBuf> = goals.iter().map(|goal| goal.path.clone()).collect();
        let states = states.into_iter().filter(|(path, _)| !removed.contains(*path));
        goals.extend(states.map(|(path, state)| Goal {
            is_merged: state.is_merged,
            ..Goal::new(path, state.version, Expected::Anything)
        }));
        plan.settle(goals, operations, &mut survey, on_conflict)?;
        Ok(plan)
    }

    /// Works out the steps, and deals with the conflicts.
    fn settle(
        &mut self,
        mut goals: Vec<Goal>,
        sources: &[Operation],
        survey: &mut Survey,
        on_conflict: OnConflict,
    ) -> Result<()> {
        self.set_goals(&goals, sources, survey)?;
        while on_conflict == OnConflict::Skip && !self.conflicts.is_empty() {
            self.left.append(&mut self.conflicts);
            let is_left = |path: &Path| {
                path.ancestors().any(|path| self.left.contains_key(&Subject::Path(path.into())))
            };
            // A file must not leave its new place if it cannot return to its old one.
            let files = sources.iter().flat_map(|operation| &operation.files);
            let moved = files.filter(|file| file.from.as_deref().is_some_and(is_left));
            let stranded: HashSet<&Path> = moved.map(|file| &*file.path).collect();
            goals.retain(|goal| !is_left(&goal.path) && !stranded.contains(&*goal.path));
            self.set_goals(&goals, sources, survey)?;
        }
        if on_conflict == OnConflict::Force {
            self.conflicts.clear();
        }
        Ok(())
    }

    /// Build output is not followed file by file, so it can only go as a whole.
    fn remove_output(&mut self, output: &PathChange) -> Result<Vec<Goal>> {
        let subject = Subject::Path(output.path.to_path_buf());
        if output.before.is_some() {
            let why =
                "is installed or built, and its changes are not followed; install or build again";
            self.left.insert(subject, why.into());
            return Ok(Vec::new());
        }
        let paths = disk::tree(&output.path)?;
        let sizes = paths.iter().filter_map(|path| path.symlink_metadata().ok());
        if sizes.map(|metadata| metadata.len()).sum::<u64>() > MAX_OUTPUT_BYTES {
            self.left.insert(
                subject,
                "is build output, and too large to keep; delete it yourself".into(),
            );
            return Ok(Vec::new());
        }
        self.left.remove(&subject);
        Ok(paths.into_iter().map(|path| Goal::new(path, None, Expected::Anything)).collect())
    }
}

/// What a path would hold, with the changes taken out so far.
#[derive(Clone)]
struct State<'o> {
    version: Option<Version>,
    /// Where the content lies now, while it is one that was found on the disk.
    on_disk: Option<&'o Path>,
    is_merged: bool,
}

struct Reversal<'r, 'a, 'o> {
    plan: &'r mut Plan<'a>,
    survey: &'r Survey,
    states: BTreeMap<&'o Path, State<'o>>,
}

impl<'o> Reversal<'_, '_, 'o> {
    fn state(&self, path: &'o Path) -> State<'o> {
        self.states.get(path).cloned().unwrap_or_else(|| State {
            version: self.survey.get(path).map(|found| found.version()),
            on_disk: Some(path),
            is_merged: false,
        })
    }

    fn take_out(&mut self, operation: &'o Operation, is_named: bool) {
        let followed =
            operation.files.iter().filter(|file| !file.is_output && !file.is_of_a_repository());
        let (doubtful, files): (Vec<_>, Vec<_>) =
            followed.partition(|file| file.doubtful && !is_named);
        for file in doubtful.iter().filter(|file| !file.versions().all(Version::is_folder)) {
            let why = "may have been changed by someone else; name the path to take it back";
            self.plan.left.insert(Subject::Path(file.path.to_path_buf()), why.into());
        }
        // A file that was moved takes its later changes back to its old place.
        let removed = files.iter().filter(|file| file.after == After::Absent);
        let paths: HashSet<&Path> = removed.map(|file| &*file.path).collect();
        let (mut carried, mut vacated) = (HashMap::new(), HashSet::new());
        for file in &files {
            let Some(from) = file.from.as_deref().filter(|from| paths.contains(from)) else {
                continue;
            };
            let state = self.state(&file.path);
            let is_edited = state.version.as_ref().zip(self.after(file, operation)).is_some_and(
                |(now, left)| now.is_file() && left.is_file() && now.digest != left.digest,
            );
            if is_edited && !carried.contains_key(from) {
                carried.insert(from, state);
                vacated.insert(&*file.path);
            }
        }
        for file in files {
            let before = file.before.as_ref().map(|old| self.plan.contents.identified(old));
            let old = State { version: before, on_disk: None, is_merged: false };
            let reverted = match vacated.contains(&*file.path) {
                true => Ok(old.clone()),
                false => self.revert(self.state(&file.path), self.after(file, operation), &old),
            };
            let state = match reverted {
                Ok(state) => carried.remove(&*file.path).unwrap_or(state),
                Err(why) => {
                    self.plan
                        .conflicts
                        .entry(Subject::Path(file.path.to_path_buf()))
                        .or_insert(why);
                    old
                }
            };
            self.states.insert(&file.path, state);
        }
    }

    /// What a change left. Where the journal lacks the digest, a file that has not been touched
    /// since supplies it.
    fn after(&self, file: &PathChange, operation: &Operation) -> Option<Version> {
        let known = match &file.after {
            After::Absent => return None,
            After::Version(version) => Some(self.plan.contents.identified(version)),
            After::Content(_) | After::Unknown => None,
        };
        if known.as_ref().is_some_and(|known| known.is_folder() || known.digest.is_some()) {
            return known;
        }
        let untouched = self
            .survey
            .get(&file.path)
            .filter(|found| Expected::after(file, operation).admits(found));
        let vague =
            || Some(Version { digest: file.after.digest(), commit: None, ..file.before.clone()? });
        untouched.map(|found| found.version()).or(known).or_else(vague)
    }

    /// The state without the change from `old` to `after`, or why that cannot be had.
    fn revert(
        &self,
        now: State<'o>,
        after: Option<Version>,
        old: &State<'o>,
    ) -> Result<State<'o>, String> {
        let is_same = |a: &Option<Version>, b: &Option<Version>| match (a, b) {
            (Some(a), Some(b)) => (a.is_folder() && b.is_folder()) || a.has_content_of(b),
            _ => a.is_none() && b.is_none(),
        };
        let all = match (&now.version, &after, &old.version) {
            (Some(now), Some(after), Some(before)) => Some([now, after, before]),
            _ => None,
        };
        let [files, folders] = [Version::is_file, Version::is_folder]
            .map(|is_of_kind| all.filter(|all| all.iter().copied().all(is_of_kind)));
        let mut reverted = match (files, &now.version, &after) {
            _ if is_same(&now.version, &old.version) || is_same(&after, &old.version) => {
                now.clone()
            }
            _ if is_same(&now.version, &after) => old.clone(),
            (Some(files), ..) => self.merge(files, now.on_disk)?,
            (_, None, _) => return Err("has been deleted or moved since".into()),
            (_, _, None) => return Err("was deleted, and has been made anew since".into()),
            _ if old.version.is_none() => return Err("was created, and has changed since".into()),
            _ => return Err("has been replaced since".into()),
        };
        if let (Some([now, after, before]), Some(version)) =
            (files.or(folders), &mut reverted.version)
        {
            version.mode = if now.mode == after.mode { before.mode } else { now.mode };
        }
        Ok(reverted)
    }

    fn merge(
        &self,
        [now, after, before]: [&Version; 3],
        on_disk: Option<&Path>,
    ) -> Result<State<'o>, String> {
        let unmergeable = |cause: String| {
            format!("has changed since, and cannot be merged: {}", quote::printable(&cause))
        };
        let read = |version| {
            self.plan.contents.read(version).map_err(|error| unmergeable(error.to_string()))
        };
        let present = match on_disk {
            Some(path) => {
                file::read(path).map(Bytes::new).map_err(|error| unmergeable(error.to_string()))?
            }
            None => read(now)?,
        };
        let sides = [present, read(after)?, read(before)?];
        match merge::revert(&sides[0], &sides[1], &sides[2]) {
            Some(merged) => {
                let version = Some(self.plan.contents.add(now.mode, merged));
                Ok(State { version, on_disk: None, is_merged: true })
            }
            None if sides.iter().any(|side| text::is_binary(side)) => {
                Err(unmergeable("it is not text".into()))
            }
            None => Err("has changed since, in the same lines".into()),
        }
    }
}
