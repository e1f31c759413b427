//! Saves what is about to be replaced, and takes the steps.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use rustix::fs::{Access, access};
use unclobber_base::quote;
use unclobber_journal::history::{After, Operation, PathChange, Version};

use super::super::lock;
use super::entry::{self, Found};
use super::{Restoration, Step, Wanted};
use crate::output;

impl Restoration<'_> {
    /// Returns the id that undoes the restoration.
    pub(super) fn apply(&self) -> Result<String> {
        let undo = self.prepare().context("nothing was changed")?;
        self.write().with_context(|| {
            format!(
                "stopped partway; the same command goes on from here, and `unclobber restore {undo}` goes back"
            )
        })?;
        Ok(undo)
    }

    fn prepare(&self) -> Result<String> {
        for folder in self.steps.keys().filter_map(|path| path.parent()) {
            if self.steps.get(folder).is_none_or(Step::finds_folder) {
                access(folder, Access::WRITE_OK)
                    .with_context(|| format!("cannot write in {}", quote::shown(folder)))?;
            }
        }
        let replaced = self.steps.par_iter().map(|(path, step)| {
            let before = step.found.map(|found| self.save(path, found)).transpose()?;
            let after = match &step.wanted {
                Wanted::Nothing => After::Absent,
                Wanted::Folder(_) => After::Unknown,
                Wanted::Content(content) => After::Content(content.digest),
            };
            Ok(PathChange::lost(path, before, after))
        });
        let record = Operation::of_command("restore", replaced.collect::<Result<_>>()?);
        self.state.store.record(&record)?;
        Ok(record.id)
    }

    fn save(&self, path: &Path, found: Found) -> Result<Version> {
        // These need no copy, so a store that is full does not hold up the commonest restore.
        if found.is_folder() || (found.size == 0 && found.digest.is_some()) {
            return Ok(Version { mode: found.mode, size: 0, digest: found.digest, commit: None });
        }
        let name = quote::shown(path);
        match self.state.archive.save(path) {
            Ok(Some(version)) if version.digest == found.digest => Ok(version),
            Ok(_) if found.digest.is_none() => bail!("{name} is not a file; move it away first"),
            Ok(_) => bail!("{name} is being changed by another program"),
            Err(error) => bail!("{error}. Move it away, and run this again"),
        }
    }

    fn write(&self) -> Result<()> {
        let cannot = |path: &Path| format!("cannot restore {}", quote::shown(path));
        for (path, step) in self.steps.iter().rev() {
            self.make_way(path, step).with_context(|| cannot(path))?;
        }
        let folders = self.steps.iter().filter_map(|(path, step)| match step.wanted {
            Wanted::Folder(mode) => Some((path, mode)),
            _ => None,
        });
        for (path, mode) in folders.clone() {
            fs::DirBuilder::new()
                .mode(mode.map_or(0o777, |mode| mode | 0o700))
                .create(path)
                .with_context(|| cannot(path))?;
        }
        let progress = output::progress("Restoring", self.steps.len() as u64);
        let written = self.steps.par_iter().try_for_each(|(path, step)| {
            progress.inc(1);
            let Wanted::Content(content) = &step.wanted else { return Ok(()) };
            let found = step.found.filter(|found| !found.is_folder());
            let put = || Ok(entry::put(path, content.version.mode, &content.read(self.state)?)?);
            self.if_still(path, found, put).with_context(|| cannot(path))
        });
        progress.finish_and_clear();
        written?;
        // The umask has had its say so far, and a read-only folder could not have been filled.
        for (path, mode) in folders.rev().filter_map(|(path, mode)| Some((path, mode?))) {
            entry::set_mode(path, mode).with_context(|| cannot(path))?;
        }
        Ok(())
    }

    /// Removes what a rename will not replace.
    fn make_way(&self, path: &Path, step: &Step) -> Result<()> {
        match (step.found, &step.wanted) {
            (Some(found), _) if found.is_folder() => Ok(fs::remove_dir(path)?),
            (None, _) | (_, Wanted::Content(_)) => Ok(()),
            (found, _) => self.if_still(path, found, || Ok(fs::remove_file(path)?)),
        }
    }

    /// Acts unless the path holds something other than what was saved.
    fn if_still(
        &self,
        path: &Path,
        saved: Option<Found>,
        act: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let _turn =
            saved.map(|_| lock(&self.state.store, path, "unclobber restore")).transpose()?;
        let content = |found: Found| found.digest;
        ensure!(
            Found::at(path)?.map(content) == saved.map(content),
            "another program changed it just now"
        );
        act()
    }
}
