//! Works out what each path goes back to. It starts from the disk as it is, and takes each change
//! out in turn, newest first.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use unclobber_base::{file, quote, text};
use unclobber_journal::history::{After, Operation, PathChange, Version};

use crate::contents::Bytes;
use crate::disk::Survey;
use crate::plan::Expected;
use crate::{Plan, Subject, merge};

/// What a path would hold, with the changes taken out so far.
#[derive(Clone)]
pub struct State<'o> {
    pub version: Option<Version>,
    /// Where the content lies now, while it is one that was found on the disk.
    on_disk: Option<&'o Path>,
    pub is_merged: bool,
}

pub struct Reversal<'r, 'a, 'o> {
    pub plan: &'r mut Plan<'a>,
    pub survey: &'r Survey,
    pub states: BTreeMap<&'o Path, State<'o>>,
}

impl<'o> Reversal<'_, '_, 'o> {
    fn state(&self, path: &'o Path) -> State<'o> {
        self.states.get(path).cloned().unwrap_or_else(|| State {
            version: self.survey.get(path).map(|found| found.version()),
            on_disk: Some(path),
            is_merged: false,
        })
    }

    pub fn take_out(&mut self, operation: &'o Operation, is_named: bool) {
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
            // Someone may have moved both files back by hand.
            let old = file.before.as_ref().map(|old| self.plan.contents.identified(old));
            let is_back =
                old.zip(state.version.as_ref()).is_some_and(|(old, now)| old.has_content_of(now));
            if is_edited && !is_back && !carried.contains_key(from) {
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
        if [now, after, before].iter().any(|side| side.size > file::MAX_TEXT_BYTES) {
            return Err(unmergeable("it is too large".into()));
        }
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
