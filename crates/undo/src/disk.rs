//! Looking at names in folders, and replacing them. A link is never followed.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown, symlink};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use unclobber_base::path::{is_real, nfc};
use unclobber_base::{Digest, file};
use unclobber_journal::history::Version;

use crate::{At, Result};

/// What stands at a path now.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Found {
    pub mode: u32,
    pub size: u64,
    /// Of a file or a link.
    pub digest: Option<Digest>,
    pub changed_at: i64,
}

impl Found {
    pub(crate) fn at(path: &Path) -> Result<Option<Self>> {
        let Some(metadata) = file::if_present(path.symlink_metadata()).at(path)? else {
            return Ok(None);
        };
        let has_content = metadata.is_file() || metadata.is_symlink();
        Ok(Some(Self {
            mode: metadata.mode(),
            size: if has_content { metadata.len() } else { 0 },
            digest: has_content.then(|| Digest::of_entry(path)).transpose().at(path)?,
            changed_at: file::change_time(&metadata),
        }))
    }

    pub fn version(&self) -> Version {
        Version { mode: self.mode, size: self.size, digest: self.digest, commit: None }
    }

    pub fn is_folder(&self) -> bool {
        self.version().is_folder()
    }
}

/// Whether a path still holds what was found there. The content is read only if its time has moved.
pub fn still_holds(path: &Path, found: Option<Found>) -> Result<bool> {
    let now = file::if_present(path.symlink_metadata()).at(path)?;
    let stamp = now.map(|now| (file::change_time(&now), now.len()));
    Ok(stamp == found.map(|found| (found.changed_at, found.size))
        || Found::at(path)?.map(|now| now.digest) == found.map(|found| found.digest))
}

/// What stands at many paths, each looked at once.
#[derive(Default)]
pub struct Survey(HashMap<PathBuf, Option<Found>>);

impl Survey {
    pub fn add<'p>(&mut self, paths: impl IntoIterator<Item = &'p Path>) -> Result<()> {
        let new: HashSet<&Path> =
            paths.into_iter().filter(|path| !self.0.contains_key(*path)).collect();
        // What a link above leads to is not at this path.
        let mut folders: HashSet<&Path> = new.iter().filter_map(|path| path.parent()).collect();
        folders.retain(|folder| is_real(folder));
        // On a disk that ignores case, both names of a file that was respelled lead to it.
        let folded = |path: &Path| nfc(&path.to_string_lossy()).to_lowercase();
        let mut spellings = HashMap::<_, usize>::new();
        new.iter().for_each(|path| *spellings.entry(folded(path)).or_default() += 1);
        let look = |path: &&Path| {
            let is_here = path.parent().is_none_or(|folder| folders.contains(folder))
                && (spellings[&folded(path)] == 1 || path.is_symlink() || is_real(path));
            Ok((path.to_path_buf(), if is_here { Found::at(path)? } else { None }))
        };
        self.0.extend(new.par_iter().map(look).collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    pub fn get(&self, path: &Path) -> Option<Found> {
        self.0.get(path).copied().flatten()
    }
}

/// A folder and everything in it. A path that does not exist gives nothing.
pub fn tree(top: &Path) -> Result<Vec<PathBuf>> {
    let entries = walkdir::WalkDir::new(top).follow_root_links(false).into_iter();
    let paths = entries.map(|entry| Ok(entry?.into_path())).collect::<io::Result<_>>();
    Ok(file::if_present(paths).at(top)?.unwrap_or_default())
}

pub fn set_mode(path: &Path, mode: u32) -> Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode)).at(path)
}

/// Puts files in place, each all at once.
pub struct Writer {
    /// Starts the name of a file until it is whole.
    prefix: String,
    /// A file reaches the disk before it replaces another.
    pub syncs: bool,
}

impl Writer {
    pub fn new(operation_id: &str) -> Self {
        Self { prefix: format!(".unclobber-{operation_id}-"), syncs: true }
    }

    /// Unlike [`file::replace`], it takes over the name alone: a link or a hard link that is there
    /// now may lead to someone else's file.
    pub fn put(
        &self,
        path: &Path,
        version: &Version,
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        let mut staging = tempfile::Builder::new();
        staging.prefix(&self.prefix);
        if version.is_link() {
            let mut target = Vec::new();
            fill(&mut target)?;
            let link = staging.make_in(folder, |name| symlink(OsStr::from_bytes(&target), name));
            return link.at(path)?.persist(path).map_err(|failed| failed.error).at(path);
        }
        let mut staged = staging.tempfile_in(folder).at(path)?;
        fill(staged.as_file_mut())?;
        if let Some(old) = file::if_present(path.symlink_metadata()).at(path)? {
            // Only root may give a file away, and for anyone else the owner is already right.
            let _ = fchown(staged.as_file(), Some(old.uid()), Some(old.gid()));
            // Where nothing is replaced, a crash costs only a second run.
            self.syncs.then(|| staged.as_file().sync_all()).transpose().at(path)?;
        }
        staged.as_file().set_permissions(Permissions::from_mode(version.mode)).at(path)?;
        staged.persist(path).map(drop).map_err(|failed| failed.error).at(path)
    }

    /// Removes the half-written files of a run that was killed.
    pub fn clean(&self, folder: &Path) -> Result<()> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut left = entries
            .filter(|entry| entry.file_name().as_bytes().starts_with(self.prefix.as_bytes()));
        left.try_for_each(|entry| fs::remove_file(entry.path()).at(&entry.path()))
    }
}
