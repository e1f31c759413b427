//! A changed file in home or a vault, and its content before and after.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use unclobber_base::{Digest, StoredPath, file};
use unclobber_journal::history::{Committed, Version};
use unclobber_observe::snapshot::{FileChange, FileState};
use unclobber_observe::{Repo, Standing};

use super::baseline::Observed;
use super::blame::Blame;
use crate::keeping::{Archive, version};

/// How much old content is in memory at a time.
const BATCH_BYTES: u64 = 16 << 20;
const MAX_COMPARED_BYTES: u64 = 40 << 20;

/// A change that may be this session's.
pub struct Changed<'a> {
    pub change: &'a FileChange,
    pub blame: Blame,
    /// It is not known just when the call ran.
    pub is_guessed: bool,
    /// `None` for a file that was compared by itself.
    pub observed: Option<&'a Observed>,
    /// Committed files that changed were written here, and not brought by a switch or a pull.
    pub is_written: bool,
}

/// A changed file with its contents, where they can be had.
pub struct Contents<'a> {
    pub file: &'a Changed<'a>,
    pub before: Option<&'a [u8]>,
    pub after: Option<&'a [u8]>,
    pub base: OnceCell<Vec<u8>>,
}

impl Contents<'_> {
    /// What the uncommitted changes were made to. git is asked once, and only if need be.
    pub fn base(&self) -> &[u8] {
        let show = || {
            let observed = self.file.observed?;
            Repo::at(&observed.root)?.show(&observed.commit.as_ref()?.0, self.file.path()).ok()
        };
        self.base.get_or_init(|| show().unwrap_or_default())
    }
}

pub fn is_written_here(observed: &Observed) -> bool {
    !observed.difference.has_moved
        || Repo::at(&observed.root).is_none_or(|repo| repo.last_moved_by_commit())
}

pub fn is_committed(state: Option<FileState>) -> bool {
    state.is_some_and(|state| state.standing == Standing::Committed)
}

impl Changed<'_> {
    pub fn path(&self) -> &Path {
        &self.change.path
    }

    /// The old state, if it had content that anyone could miss.
    pub fn old_file(&self) -> Option<FileState> {
        self.change.old.filter(|old| old.is_regular() && old.size > 0 && !old.is_program)
    }

    /// git swapped one committed content for another, or for none.
    pub fn is_checkout(&self) -> bool {
        let mut states = [self.change.old, self.change.new].into_iter().flatten();
        !self.is_written
            && states.all(|state| state.is_folder() || state.standing == Standing::Committed)
    }

    pub fn old_version(&self) -> Option<Version> {
        Some(self.version(self.change.old?, self.observed.and_then(|seen| seen.commit.as_ref())))
    }

    pub fn new_version(&self) -> Option<Version> {
        let commit = self.observed.and_then(|seen| seen.difference.commit.as_ref());
        Some(self.version(self.change.new?, commit))
    }

    fn version(&self, state: FileState, commit: Option<&(String, StoredPath)>) -> Version {
        let commit = commit.filter(|_| is_committed(Some(state))).and_then(|(id, git_dir)| {
            let path = self.path().strip_prefix(&self.observed?.root).ok()?.into();
            Some(Committed { git_dir: git_dir.clone(), id: id.clone(), path })
        });
        version(&state, commit)
    }

    pub fn new_content(&self, archive: &Archive) -> Option<Vec<u8>> {
        let new = self
            .change
            .new
            .filter(|new| new.is_regular() && new.size <= MAX_COMPARED_BYTES && !new.is_program)?;
        let copied = new
            .digest
            .filter(|_| new.is_copied)
            .and_then(|digest| archive.copies.get(digest).ok()?);
        copied.or_else(|| file::read(self.path()).ok())
    }

    /// A committed file has no digest in the snapshot, so it is read.
    pub fn new_digest(&self) -> Option<Digest> {
        let new = self.change.new.filter(|new| !new.is_folder())?;
        new.digest.or_else(|| {
            (new.standing == Standing::Committed).then(|| Digest::of_entry(self.path()).ok())?
        })
    }
}

/// Visits each change with the file's old content, where that is wanted and can be had. git is
/// asked for a batch at a time.
pub fn for_each_with_old(
    changed: &[Changed],
    archive: &Archive,
    is_wanted: impl Fn(&Changed) -> bool,
    mut visit: impl FnMut(&Changed, Option<Vec<u8>>),
) {
    let size = |file: &Changed| file.change.old.map_or(0, |old| old.size);
    let is_wanted = |file: &Changed| is_wanted(file) && size(file) <= MAX_COMPARED_BYTES;
    let mut bytes = 0;
    let is_same_batch = |a: &Changed, b: &Changed| {
        let fits = a.observed.map(std::ptr::from_ref) == b.observed.map(std::ptr::from_ref)
            && bytes + size(b) < BATCH_BYTES;
        bytes = if fits { bytes + size(b) } else { 0 };
        fits
    };
    for batch in changed.chunk_by(is_same_batch) {
        let is_only_in_git = |old: FileState| old.standing == Standing::Committed && !old.is_copied;
        let in_git = batch
            .iter()
            .filter(|file| is_wanted(file) && file.change.old.is_some_and(is_only_in_git));
        let paths: Vec<&Path> = in_git.map(Changed::path).collect();
        let ask = |observed: &Observed| {
            Repo::at(&observed.root)?.files_at(&observed.commit.as_ref()?.0, &paths).ok()
        };
        let mut stored: HashMap<_, _> = paths
            .iter()
            .copied()
            .zip(batch[0].observed.and_then(ask).unwrap_or_default())
            .collect();
        for file in batch {
            let as_on_disk = stored
                .remove(file.path())
                .flatten()
                .filter(|bytes| bytes.len() as u64 == size(file));
            let one_by_one =
                || archive.content(&file.old_version().filter(|_| is_wanted(file))?).ok();
            visit(file, as_on_disk.or_else(one_by_one));
        }
    }
}
