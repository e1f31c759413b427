//! Copies the files of a snapshot that git could not give back, the likeliest handiwork first.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use unclobber_base::{Digest, sys};
use unclobber_model::keeping::{CopyRequest, Gap, LARGE_FILE_BYTES, Stored};

use super::entries::ByName;
use super::stamp::{self, UNSURE};
use super::{Effort, Entries, Entry, FileState, Folder, Kind, MAX_HASHED_BYTES, Scope, Snapshot};
use crate::{Standing, disposable, sqlite};

/// So many small files are copied however late it is, so that an edit never waits for a dataset.
const ALWAYS_COPIED: usize = 128;
/// With more to read than this, it pays to ask which files have been copied under another path.
const FEW_FILES: usize = 256;
const FEW_BYTES: u64 = 64 << 20;
/// No disk is read and hashed much faster, so a larger file is not even begun.
const BYTES_PER_MILLISECOND: u64 = 1 << 20;
const BLOCK_BYTES: u64 = 4096;

struct File {
    /// From the root.
    path: PathBuf,
    stamp: u64,
    state: FileState,
    previous: Option<Stored>,
}

/// A file that needs a copy, with the journals beside it if it may be a database.
struct Job {
    folder: usize,
    file: File,
    journals: Vec<File>,
    weight: u64,
}

pub struct Backlog<'a> {
    scope: Scope<'a>,
    /// In the order in which they are copied.
    jobs: Vec<Job>,
    /// Another process has copied these, or is about to.
    looked_up: Vec<Job>,
}

impl Job {
    fn files(&mut self) -> impl Iterator<Item = &mut File> {
        std::iter::once(&mut self.file).chain(&mut self.journals)
    }

    fn is_large(&self) -> bool {
        self.file.state.size > LARGE_FILE_BYTES
    }

    /// Files of one type below one folder at the top are weighed together.
    fn group(&self) -> (Option<&OsStr>, Option<&OsStr>) {
        let path = &self.file.path;
        (path.parent().and_then(|folder| folder.iter().next()), path.extension())
    }
}

impl<'a> Backlog<'a> {
    /// With `rechecks`, copies that failed or have vanished are due as well.
    pub fn of(snapshot: &Snapshot, old: &Snapshot, rechecks: bool, scope: Scope<'a>) -> Self {
        let has_vanished =
            |file: FileState| file.stored().is_some_and(|it| !scope.keeper.has(it.digest, it.size));
        let is_due = |entry: &Entry| {
            let is_open =
                |file: FileState| file.gap.is_some_and(Gap::may_close) || has_vanished(file);
            entry.is_pending() || (rechecks && entry.file().is_some_and(is_open))
        };
        let folders = snapshot.folders.iter().enumerate();
        let folders = folders.filter(|(_, folder)| rechecks || folder.entries.has_pending());
        let mut jobs: Vec<Job> =
            folders.flat_map(|(at, folder)| jobs_in(at, folder, old, &is_due)).collect();

        let was_deferred = |job: &Job| job.file.state.gap.is_some();
        let bytes: u64 = jobs
            .iter()
            .filter(|job| job.file.previous.is_none())
            .map(|job| job.file.state.size)
            .sum();
        let looks_up = jobs.len() > FEW_FILES || bytes > FEW_BYTES || jobs.iter().any(was_deferred);
        let is_left_to_others = |job: &mut Job| {
            let found: Option<Vec<_>> =
                job.files().map(|file| scope.keeper.find_by_stamp(file.stamp)).collect();
            job.files()
                .zip(found.iter().flatten())
                .for_each(|(file, found)| file.state.settle(Ok(*found)));
            // A committed file that needs a copy is pending before anyone has tried.
            let FileState { gap, standing, .. } = job.file.state;
            let was_tried = gap == Some(Gap::Pending) && standing != Standing::Committed;
            found.is_some() || (was_tried && scope.effort != Effort::Everything)
        };
        let mut looked_up: Vec<_> =
            if looks_up { jobs.extract_if(.., is_left_to_others).collect() } else { Vec::new() };
        looked_up.retain(|job| job.file.state.is_copied);

        let mut weights: HashMap<_, u64> = HashMap::new();
        for job in &jobs {
            *weights.entry(job.group()).or_default() += job.file.state.size.max(BLOCK_BYTES);
        }
        let weights: Vec<u64> = jobs.iter().map(|job| weights[&job.group()]).collect();
        jobs.iter_mut().zip(weights).for_each(|(job, weight)| job.weight = weight);
        jobs.sort_by_key(|job| (job.is_large(), job.weight, job.file.state.size));
        Self { scope, jobs, looked_up }
    }

    pub fn copy_small_files(&mut self) {
        let small = self.jobs.partition_point(|job| !job.is_large());
        let (first, rest) = self.jobs[..small].split_at_mut(small.min(ALWAYS_COPIED));
        copy_all(first, Scope { deadline: None, ..self.scope });
        copy_all(rest, self.scope);
    }

    pub fn copy_large_files(&mut self) {
        let small = self.jobs.iter().rposition(|job| !job.is_large()).map_or(0, |at| at + 1);
        // One at a time, so that the lighter one gets what room there is.
        self.jobs[small..].iter_mut().for_each(|job| copy(job, self.scope));
    }

    /// Writes the outcomes into the snapshot, and returns whether any is news.
    pub fn apply(self, snapshot: &mut Snapshot) -> bool {
        let mut by_folder: BTreeMap<usize, Vec<File>> = BTreeMap::new();
        for job in self.jobs.into_iter().chain(self.looked_up) {
            by_folder
                .entry(job.folder)
                .or_default()
                .extend([job.file].into_iter().chain(job.journals));
        }
        let mut has_news = false;
        for (at, files) in by_folder {
            let folder = &mut snapshot.folders[at];
            let mut entries: Vec<_> = folder.entries.iter().collect();
            for file in files {
                let found = entries
                    .binary_search_by(|entry| Some(entry.name()).cmp(&file.path.file_name()));
                found.into_iter().for_each(|at| entries[at].kind = Kind::File(file.state));
            }
            let entries = Entries::new(&entries);
            has_news |= entries != folder.entries;
            folder.entries = entries;
        }
        has_news
    }
}

fn jobs_in(
    at: usize,
    folder: &Folder,
    old: &Snapshot,
    is_due: &dyn Fn(&Entry) -> bool,
) -> Vec<Job> {
    let due: Vec<Entry> = folder.entries.notable().filter(is_due).collect();
    if due.is_empty() {
        return Vec::new();
    }
    let known = old.folder(&folder.path).map(|old| old.entries.by_name()).unwrap_or_default();
    let present: ByName = folder.entries.by_name();
    let file = |name: &[u8]| {
        let entry = present.get(name)?;
        let mut state = entry.file().filter(|state| state.gap.is_none_or(Gap::may_close))?;
        state.is_copied &= due.binary_search_by(|due| due.name.cmp(name)).is_err();
        let previous = known.get(name).and_then(|known| known.file()?.stored());
        Some(File { path: folder.path.join(entry.name()), stamp: entry.stamp, state, previous })
    };
    // A journal is copied with its database, whichever of them has changed.
    let leader = |entry: &Entry| {
        let database =
            sqlite::database_of(Path::new(entry.name())).map(|it| it.as_os_str().as_bytes());
        database.filter(|name| file(name).is_some()).unwrap_or(entry.name).to_owned()
    };
    let mut names: Vec<Vec<u8>> = due.iter().map(leader).collect();
    names.sort_unstable();
    names.dedup();
    let job = |name: Vec<u8>| {
        let journals =
            sqlite::JOURNAL_ENDINGS.map(|ending| file(&[&name, ending.as_bytes()].concat()));
        let journals = journals.into_iter().flatten().collect();
        Some(Job { folder: at, file: file(&name)?, journals, weight: 0 })
    };
    names.into_iter().filter_map(job).collect()
}

fn copy_all(jobs: &mut [Job], scope: Scope) {
    match jobs.len() {
        0..8 => jobs.iter_mut().for_each(|job| copy(job, scope)),
        _ => jobs.iter_mut().par_bridge().for_each(|job| copy(job, scope)),
    }
}

fn copy(job: &mut Job, scope: Scope) {
    let (path, size, weight) = (scope.root.join(&job.file.path), job.file.state.size, job.weight);
    let needed = Duration::from_millis(size / BYTES_PER_MILLISECOND);
    let outcome = if scope.deadline.is_some_and(|deadline| Instant::now() + needed >= deadline) {
        Err(Gap::Pending)
    } else if path.symlink_metadata().is_ok_and(|metadata| sys::is_evicted(&path, &metadata)) {
        Err(Gap::InCloud)
    } else if job.file.state.is_regular() && sqlite::is_database(&path, size) {
        copy_database(job, &path, scope)
    } else {
        return job.files().for_each(|file| copy_alone(file, weight, scope));
    };
    if let Err(gap) = outcome {
        job.files().for_each(|file| file.state.settle(Err(gap)));
    }
}

fn copy_alone(file: &mut File, weight: u64, scope: Scope) {
    let (path, outcome) = (scope.root.join(&file.path), keep(file, weight, scope));
    outcome.iter().for_each(|content| note_origin(file, *content, scope));
    let state = &mut file.state;
    state.settle(outcome);
    let is_executable = state.is_regular() && state.mode & 0o100 != 0;
    state.is_program =
        is_executable && state.standing != Standing::Changed && disposable::is_program(&path);
    // Even without a copy, the digest tells a move from a deletion, and a touch from a change.
    if matches!(outcome, Err(Gap::NoRoom | Gap::TooLarge | Gap::Failed))
        && state.size <= MAX_HASHED_BYTES
    {
        state.digest = state.digest.or_else(|| Digest::of_entry(&path).ok());
        let size = state.size;
        let stored = state.digest.filter(|digest| scope.keeper.has(*digest, size));
        stored.into_iter().for_each(|digest| state.settle(Ok(Stored { digest, size })));
    }
}

fn copy_database(job: &mut Job, path: &Path, scope: Scope) -> Result<(), Gap> {
    let empty = Stored { digest: Digest::of(&[]), size: 0 };
    let contents = sqlite::copy_consistently(path, !job.journals.is_empty(), |is_whole| {
        let journal = |journal: &File| match is_whole {
            true => Ok(empty),
            false => keep(journal, job.weight, scope).or_else(|gap| {
                // It goes once the database holds all that was in it.
                if scope.root.join(&journal.path).exists() { Err(gap) } else { Ok(empty) }
            }),
        };
        let database = std::iter::once(keep(&job.file, job.weight, scope));
        database.chain(job.journals.iter().map(journal)).collect::<Result<Vec<_>, Gap>>()
    })?;
    for (file, content) in job.files().zip(contents.ok_or(Gap::Changing)?) {
        note_origin(file, content, scope);
        file.state.settle(Ok(content));
    }
    Ok(())
}

fn keep(file: &File, weight: u64, scope: Scope) -> Result<Stored, Gap> {
    let path = &scope.root.join(&file.path);
    if let Some(content) = file.state.stored().filter(|_| stamp::of_path(path) == file.stamp) {
        return Ok(content);
    }
    let latest = || (file.state.size > LARGE_FILE_BYTES).then(|| scope.keeper.latest_of(path))?;
    let (previous, Scope { priority, deadline, .. }) = (file.previous.or_else(latest), scope);
    let request = CopyRequest { path, previous, weight, priority, deadline };
    scope.keeper.keep(&request, !file.state.is_regular())
}

fn note_origin(file: &File, content: Stored, scope: Scope) {
    let path = scope.root.join(&file.path);
    // A call may delete the file while it is read, and is then in most need of this copy.
    let is_as_listed = [file.stamp, stamp::ABSENT].contains(&stamp::of_path(&path));
    let is_certain = file.stamp != UNSURE && is_as_listed && content.size == file.state.size;
    scope.keeper.note_origin(&path, content, is_certain.then_some(file.stamp));
}
