//! Saves what is about to be replaced, and takes the steps.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;
use rustix::fs::{Access, access};
use unclobber_base::Digest;
use unclobber_engine::keeping::NotKept;
use unclobber_journal::Store;
use unclobber_journal::history::{After, Operation, PathChange, Version};

use super::{Plan, Source, Step, Wanted};
use crate::disk::{self, Writer};
use crate::{At, Error, Found, Result, refs};

/// Long enough for a queue of writers whose commits each run slow hooks.
const LOCK_WAIT: Duration = Duration::from_secs(300);
/// Past this many steps, syncing each file and making a lock for it would take most of the time.
/// Like git's checkout, a larger plan leaves the syncing to the system.
const MAX_CAREFUL_STEPS: usize = 100;

impl Plan<'_> {
    /// Keeps all that the plan replaces, and returns the operation that describes the plan. The
    /// caller records that before it applies the plan. Nothing of the user's is changed yet.
    pub fn prepare(&self, command: &str) -> Result<Operation> {
        let folders: HashSet<&Path> = self.steps.keys().filter_map(|path| path.parent()).collect();
        for folder in folders {
            if self.steps.get(folder).is_none_or(Step::removes_folder) {
                let denied = |cause: rustix::io::Errno| Error::ReadOnly {
                    folder: folder.into(),
                    cause: cause.into(),
                };
                access(folder, Access::WRITE_OK).map_err(denied)?;
            }
        }
        refs::check_unlocked(&self.refs)?;
        let renamed: HashSet<&Path> = self.renames().map(|(from, _)| from).collect();
        let removed = self.steps.iter().filter(|(_, step)| matches!(step.wanted, Wanted::Nothing));
        let removed: HashMap<Digest, &PathBuf> =
            removed.filter_map(|(path, step)| Some((step.found?.digest?, path))).collect();
        let change = |(path, step): (&PathBuf, &Step)| {
            let stays_on_disk = renamed.contains(path.as_path())
                || matches!(step.wanted, Wanted::Content(_, Source::InPlace));
            let before = match step.found {
                Some(found) if !stays_on_disk => Some(self.save(path, found)?),
                found => found.map(|found| found.version()),
            };
            let after = After::from(self.keep_new(path, &step.wanted)?);
            let from =
                after.digest().and_then(|digest| Some(removed.get(&digest)?.as_path().into()));
            Ok(PathChange { from, ..PathChange::lost(path, before, after) })
        };
        let mut files: Vec<_> = self.steps.par_iter().map(change).collect::<Result<_>>()?;
        for repository in &self.repositories {
            files.extend(self.contents.archive.save_replaced(repository)?);
        }
        if self.steps.len() <= MAX_CAREFUL_STEPS {
            self.contents.archive.sync(files.iter().flat_map(|file| &file.before))?;
        }
        Ok(Operation { refs: self.refs.clone(), ..Operation::of_command(command, files) })
    }

    fn save(&self, path: &Path, found: Found) -> Result<Version> {
        let (archive, version) = (self.contents.archive, found.version());
        let Some(digest) = found.digest else {
            return if found.is_folder() { Ok(version) } else { Err(Error::NotAFile(path.into())) };
        };
        let commit = self.contents.commit_with(digest);
        let commit = commit.filter(|at| !self.steps.contains_key(&*at.git_dir));
        // These need no copy, so a store that is full does not hold up the commonest restore.
        if found.size == 0 || commit.is_some() {
            return Ok(Version { commit: commit.cloned(), ..version });
        }
        if archive.copies.verify(digest) {
            archive.copies.renew(digest);
            return Ok(version);
        }
        let saved = archive.save(path)?.filter(|saved| saved.digest == found.digest);
        saved.ok_or_else(|| Error::Busy(path.into()))
    }

    /// What a step leaves. A merged text is stored, as the base for taking this plan back in turn.
    fn keep_new(&self, path: &Path, wanted: &Wanted) -> Result<Option<Version>> {
        if let Wanted::Content(version, Source::Merged) = wanted {
            let stored = self.contents.archive.copies.put(&self.contents.read(version).at(path)?);
            stored.map_err(|cause| NotKept { path: path.into(), cause: cause.to_string() })?;
        }
        Ok(wanted.version())
    }

    fn renames(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.steps.iter().filter_map(|(to, step)| match &step.wanted {
            Wanted::Content(_, Source::Moved(from)) => Some((from.as_path(), to.as_path())),
            _ => None,
        })
    }

    /// Writes, as the recorded operation with this id. `on_step` is called once for each step.
    pub fn apply(&self, store: &Store, id: &str, on_step: impl Fn() + Sync) -> Result<()> {
        let mut writer = Writer::new(id);
        writer.syncs = self.steps.len() <= MAX_CAREFUL_STEPS;
        // A folder whose mode is to change may be read-only now.
        for (path, step) in self.steps.iter().filter(|(_, step)| step.finds_folder()) {
            if let Wanted::Folder(Some(mode)) = step.wanted {
                disk::set_mode(path, mode | 0o700)?;
            }
        }
        let mut renamed = HashSet::new();
        for (from, to) in self.renames() {
            fs::create_dir_all(to.parent().unwrap_or(to)).at(to)?;
            self.if_still(store, to, None, || fs::rename(from, to).at(to))?;
            renamed.insert(from);
        }
        // Whatever a rename will not replace is removed first.
        self.steps.par_iter().try_for_each(|(path, step)| match (step.found, &step.wanted) {
            (None, _) | (_, Wanted::Content(..)) => Ok(()),
            _ if step.finds_folder() || renamed.contains(path.as_path()) => Ok(()),
            (found, _) => self.if_still(store, path, found, || fs::remove_file(path).at(path)),
        })?;
        for (path, _) in self.steps.iter().rev().filter(|(_, step)| step.removes_folder()) {
            fs::remove_dir(path).at(path)?;
        }
        let folders = self.steps.iter().filter_map(|(path, step)| match step.wanted {
            Wanted::Folder(mode) => Some((path, mode)),
            _ => None,
        });
        for (path, mode) in folders.clone().filter(|(path, _)| !path.is_dir()) {
            fs::DirBuilder::new()
                .mode(mode.map_or(0o777, |mode| mode | 0o700))
                .create(path)
                .at(path)?;
        }
        self.steps.par_iter().try_for_each(|(path, step)| {
            on_step();
            let found = step.found.filter(|found| !found.is_folder());
            match &step.wanted {
                Wanted::Nothing | Wanted::Folder(_) | Wanted::Content(_, Source::Moved(_)) => {
                    Ok(())
                }
                Wanted::Content(version, Source::InPlace) => disk::set_mode(path, version.mode),
                Wanted::Content(version, _) => self.if_still(store, path, found, || {
                    writer.put(path, version, |out| self.contents.write(version, out).at(path))
                }),
            }
        })?;
        // The umask has had its say so far, and a read-only folder could not have been filled.
        for (path, mode) in folders.rev().filter_map(|(path, mode)| Some((path, mode?))) {
            disk::set_mode(path, mode)?;
        }
        let archive = self.contents.archive;
        self.repositories.iter().try_for_each(|it| archive.bring_back_repository(it))?;
        refs::apply(&self.refs, &format!("unclobber: {id}"), archive)
    }

    /// Acts unless the path holds something other than what was saved.
    fn if_still(
        &self,
        store: &Store,
        path: &Path,
        saved: Option<Found>,
        act: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let takes_turns = saved.is_some()
            && (self.steps.len() <= MAX_CAREFUL_STEPS || store.has_been_locked(path));
        let lock = || store.lock(path, "unclobber restore", LOCK_WAIT, |_| {});
        let _turn = takes_turns.then(lock).transpose()?;
        if disk::still_holds(path, saved)? { act() } else { Err(Error::Busy(path.into())) }
    }
}
