//! Works out the steps, and what stands in their way. Nothing here writes.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result};
use rayon::prelude::*;
use unclobber_base::{Digest, quote};
use unclobber_engine::keeping::NoContent;
use unclobber_journal::history::Operation;
use unclobber_observe::Repo;

use super::entry::{Found, kind};
use super::{Content, Expected, Goal, Restoration, State, Step, Wanted};

const HELD_BYTES: u64 = 64 << 20;
const BATCH_FILES: usize = 256;
const MAX_BATCHED_BYTES: u64 = 256 << 10;

type Wishes = BTreeMap<PathBuf, (Wanted, Expected)>;

impl<'a> Restoration<'a> {
    pub fn plan(goals: Vec<Goal>, source: &'a Operation, state: &'a State) -> Result<Self> {
        let (steps, conflicts, missing) = Default::default();
        let mut plan = Self { state, source, steps, conflicts, missing };
        let mut wishes = plan.fetch(&goals);
        add_folders(&mut wishes, source);
        for (path, (wanted, expected)) in wishes {
            plan.add(&path, wanted, expected).with_context(|| quote::shown(&path))?;
        }
        plan.steps.retain(|_, step| !step.is_done());
        plan.clear_folders()?;
        Ok(plan)
    }

    pub fn overrule_conflicts(&mut self) {
        self.conflicts.clear();
    }

    /// Reads every version, so that a missing or damaged copy is known before the first write.
    fn fetch(&mut self, goals: &[Goal]) -> Wishes {
        let held = AtomicU64::new(0);
        let want = |goal: &Goal, stored: Option<Vec<u8>>| -> Result<Wanted, NoContent> {
            let Some(version) = goal.version.clone() else { return Ok(Wanted::Nothing) };
            if kind(version.mode).is_dir() {
                return Ok(Wanted::Folder(Some(version.mode)));
            }
            let bytes = stored.map_or_else(|| self.state.archive.content(&version), Ok)?;
            let fits = held.fetch_add(version.size, Relaxed) + version.size <= HELD_BYTES;
            let (digest, is_normalized) = (Digest::of(&bytes), bytes.len() as u64 != version.size);
            let bytes = fits.then_some(bytes);
            Ok(Wanted::Content(Content { version, digest, is_normalized, bytes }))
        };
        let fetch_batch = |batch: &[Goal]| {
            let mut stored = small_files_in_git(batch).unwrap_or_default();
            let fetch = |goal: &Goal| {
                (goal.path.clone(), want(goal, stored.remove(&*goal.path)), goal.expected)
            };
            batch.iter().map(fetch).collect::<Vec<_>>()
        };
        let fetched: Vec<_> = goals.par_chunks(BATCH_FILES).flat_map_iter(fetch_batch).collect();
        let mut wishes = Wishes::new();
        for (path, wanted, expected) in fetched {
            match wanted {
                Ok(wanted) => drop(wishes.insert(path, (wanted, expected))),
                Err(cause) => drop(self.missing.insert(path, cause.to_string())),
            }
        }
        wishes
    }

    /// Every folder above the path has its step already.
    fn add(&mut self, path: &Path, wanted: Wanted, expected: Expected) -> Result<()> {
        let is_in_folder = match path.parent().map(|parent| (parent, self.steps.get(parent))) {
            Some((_, Some(parent))) => parent.finds_folder(),
            Some((parent, None)) => parent.canonicalize().is_ok_and(|real| real == parent),
            None => true,
        };
        // What a link above leads to is not at this path.
        let found = if is_in_folder { Found::at(path)? } else { None };
        let step = Step { found, wanted };
        if let Some(found) = found.filter(|found| !step.is_done() && !found.is_folder()) {
            let is_same_content = matches!(&step.wanted, Wanted::Content(content) if found.digest == Some(content.digest));
            if !is_same_content && !expected.admits(&found) {
                let why = match (&step.wanted, kind(found.mode).is_symlink()) {
                    (Wanted::Folder(_), true) => "was a folder, and is a link now",
                    (Wanted::Folder(_), false) => "was a folder, and is a file now",
                    (_, true) => "has become a link since",
                    (_, false) => "has changed since",
                };
                self.conflicts.insert(path.to_owned(), why);
            }
        }
        self.steps.insert(path.to_owned(), step);
        Ok(())
    }

    /// A folder that is to go may hold more than the record knows of.
    fn clear_folders(&mut self) -> Result<()> {
        let going = self.steps.iter().rev().filter(|(_, step)| step.finds_folder());
        for folder in going.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            let mut others = fs::read_dir(&folder).with_context(|| quote::shown(&folder))?;
            if others.all(|entry| entry.is_ok_and(|entry| self.steps.contains_key(&entry.path()))) {
                continue;
            }
            if matches!(self.steps[&folder].wanted, Wanted::Nothing) {
                self.steps.remove(&folder);
                continue;
            }
            for entry in walkdir::WalkDir::new(&folder).min_depth(1) {
                let path = entry?.into_path();
                let found = Found::at(&path).with_context(|| quote::shown(&path))?;
                self.steps.insert(path, Step { found, wanted: Wanted::Nothing });
            }
            self.conflicts.insert(folder, "is a folder now, with files in it");
        }
        Ok(())
    }
}

/// Wishes for every folder above what is to be put back, as the record has it if it does.
fn add_folders(wishes: &mut Wishes, source: &Operation) {
    let recorded: HashMap<&Path, _> = source.files.iter().map(|file| (&*file.path, file)).collect();
    let staying = wishes.iter().filter(|(_, (wanted, _))| !matches!(wanted, Wanted::Nothing));
    for path in staying.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
        for folder in path.ancestors().skip(1) {
            if wishes.contains_key(folder) {
                break;
            }
            let known = recorded.get(folder).and_then(|file| {
                let mode = file.before.as_ref().filter(|old| kind(old.mode).is_dir())?.mode;
                Some((Wanted::Folder(Some(mode)), Expected::after(file, source)))
            });
            let wish = known.unwrap_or((Wanted::Folder(None), Expected::Nothing));
            wishes.insert(folder.to_owned(), wish);
        }
    }
}

/// Asks one git process for many files. It leaves out any that the worktree held in another form.
fn small_files_in_git(goals: &[Goal]) -> Option<HashMap<&Path, Vec<u8>>> {
    let committed = goals.iter().filter_map(|goal| {
        let version = goal.version.as_ref().filter(|version| version.digest.is_none())?;
        Some((&*goal.path, version.size, version.commit.as_ref()?))
    });
    let (.., first) = committed.clone().next()?;
    let wanted: Vec<_> =
        committed.filter(|(_, size, at)| *size <= MAX_BATCHED_BYTES && at.id == first.id).collect();
    let names: Vec<&Path> = wanted.iter().map(|(.., at)| &*at.path).collect();
    let stored = Repo::at(first.git_dir.parent()?)?.files_at(&first.id, &names).ok()?;
    let as_on_disk = wanted.into_iter().zip(stored).filter_map(|((path, size, _), bytes)| {
        Some((path, bytes.filter(|bytes| bytes.len() as u64 == size)?))
    });
    Some(as_on_disk.collect())
}
