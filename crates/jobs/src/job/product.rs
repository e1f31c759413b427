//! The file that a step `produces`.

use std::collections::HashSet;
use std::fs::{self, OpenOptions};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use unclobber_base::{Digest, file, quote, text};
use unclobber_config::job::{Job, Step};
use unclobber_observe::{Repo, same_text};

use super::state::{JobDir, State, StepState};
use crate::files::{Doing, FileError, read, remove};

/// File times can be this much coarser than the clock.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

pub(super) struct Product<'a> {
    pub path: PathBuf,
    pub step: &'a str,
    pub kept_in: &'a JobDir,
}

/// What tells a file that was written from one that was left alone.
pub(super) struct Before {
    started: SystemTime,
    version: Option<Version>,
    content: Option<Vec<u8>>,
}

#[derive(PartialEq)]
struct Version {
    inode: u64,
    bytes: u64,
    modified: SystemTime,
}

impl Before {
    pub fn differs_from(&self, new: &[u8]) -> bool {
        self.content.as_deref() != Some(new)
    }

    pub fn has_lines_missing_in(&self, new: &[u8]) -> bool {
        let (old, new) =
            (text::decode(self.content.as_deref().unwrap_or_default()), text::decode(new));
        let kept: HashSet<&str> = new.lines().chain([""]).collect();
        !old.lines().all(|line| kept.contains(line))
    }
}

impl Product<'_> {
    /// Keeps the file as it is now, since the user may have improved it since it was produced.
    pub fn prepare(&self, state: &StepState) -> Result<Before, FileError> {
        let good = self.kept_in.good_version(self.step);
        let is_of_this_file = state.produced.as_ref().is_some_and(|(path, _)| *path == self.path);
        let content = read(&self.path)?.filter(|bytes| !is_blank(bytes));
        match &content {
            Some(bytes) => copy(bytes, &self.path, &good)?,
            None if is_of_this_file => {}
            // Yesterday's file must never come back under today's name.
            None => remove(&good)?,
        }
        self.path.parent().map_or(Ok(()), fs::create_dir_all).doing("create", &self.path)?;
        Ok(Before { started: SystemTime::now(), version: version(&self.path), content })
    }

    /// Whether the file holds text of the user's that nothing else has. What this job's steps left
    /// is not theirs, and their later edits to it are safe once committed.
    pub fn is_the_users(&self, job: &Job, state: &State) -> Result<bool, FileError> {
        let Some(found) = read(&self.path)?.filter(|bytes| !is_blank(bytes)) else {
            return Ok(false);
        };
        let wrote_it = |step: &&Step| {
            let produced = state.steps.get(&step.name).and_then(|step| step.produced.as_ref());
            produced.is_some_and(|(path, _)| *path == self.path)
        };
        let mut is_known = false;
        for step in job.steps.iter().filter(wrote_it) {
            let is_the_steps = match state.steps[&step.name].content {
                Some(made) => made == Digest::of(&found),
                // State from before digests were kept has only the last good version to go by.
                None => read(&self.kept_in.good_version(&step.name))?.as_ref() == Some(&found),
            };
            if is_the_steps {
                return Ok(false);
            }
            is_known = true;
        }
        let committed = || Repo::around(&self.path)?.show("HEAD", &self.path).ok();
        Ok(!is_known || committed().is_none_or(|bytes| !same_text(&bytes, &found)))
    }

    /// Keeps the new file as the last good one, or says why it will not do. Returns its content.
    pub fn accept(&self, before: &Before) -> Result<Vec<u8>, String> {
        let shown = quote::shown(&self.path);
        let bytes = read(&self.path).map_err(|error| error.to_string())?;
        let is_new = version(&self.path).is_some_and(|now| {
            now.modified + CLOCK_SLACK >= before.started && Some(now) != before.version
        });
        match bytes.filter(|_| is_new) {
            None => Err(format!("did not write {shown}")),
            Some(bytes) if is_blank(&bytes) => Err(format!("left {shown} empty")),
            Some(bytes) => copy(&bytes, &self.path, &self.kept_in.good_version(self.step))
                .map(|()| bytes)
                .map_err(|error| error.to_string()),
        }
    }

    pub fn has_changed_since(&self, time: i64) -> bool {
        self.path.metadata().is_ok_and(|found| file::change_time(&found) > time)
    }

    /// Leaves a file that someone has edited since its step was killed. It may hold the step's
    /// unfinished text, and will count as the good version, so the earlier one is saved apart.
    pub fn leave(&self) -> Result<String, FileError> {
        let good_path = self.kept_in.good_version(self.step);
        let mut done = format!("{} was changed afterwards, so it stays", quote::shown(&self.path));
        if let Some(bytes) = read(&good_path)? {
            let before = self.kept_in.output(self.step, "before");
            copy(&bytes, &good_path, &before)?;
            done += &format!("; the version from before the step is in {}", quote::shown(&before));
        }
        Ok(done)
    }

    /// Puts the last good version back, keeps what stood there, and says what was done.
    pub fn put_back(&self) -> Result<Option<String>, FileError> {
        let good_path = self.kept_in.good_version(self.step);
        let (good, found) = (read(&good_path)?, read(&self.path)?);
        let shown = quote::shown(&self.path);
        if found == good {
            return Ok(good.map(|_| format!("{shown} is stale")));
        }
        let mut kept = String::new();
        if let Some(bytes) = found.filter(|bytes| !is_blank(bytes)) {
            let rejected = self.kept_in.output(self.step, "rejected");
            copy(&bytes, &self.path, &rejected)?;
            kept = format!(", and what stood there is in {}", quote::shown(&rejected));
        }
        let done = match good {
            Some(bytes) => copy(&bytes, &good_path, &self.path)
                .map(|()| "is stale: the last good version is back"),
            None => remove(&self.path).map(|()| "was removed as unfinished"),
        }?;
        Ok(Some(format!("{shown} {done}{kept}")))
    }
}

/// `claude -p > file` leaves a line end even when the model said nothing.
fn is_blank(bytes: &[u8]) -> bool {
    text::decode(bytes).trim().is_empty()
}

fn version(path: &Path) -> Option<Version> {
    let file = path.metadata().ok()?;
    Some(Version { inode: file.ino(), bytes: file.len(), modified: file.modified().ok()? })
}

/// Writes the bytes that were read from `from`, with its mode, so that a private file stays private.
fn copy(bytes: &[u8], from: &Path, to: &Path) -> Result<(), FileError> {
    let write = || {
        to.parent().map_or(Ok(()), fs::create_dir_all)?;
        if !to.exists() {
            OpenOptions::new().write(true).create_new(true).mode(0o600).open(to)?;
        }
        file::replace(to, bytes)?;
        fs::set_permissions(to, from.metadata()?.permissions())
    };
    write().doing("write", to)
}
