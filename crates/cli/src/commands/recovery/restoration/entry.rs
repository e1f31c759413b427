//! Looking at one name in a folder, and replacing it. A link is never followed.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown, symlink};
use std::path::Path;

use rustix::fs::{FileType, RawMode};
use unclobber_base::{Digest, file};

pub fn kind(mode: u32) -> FileType {
    FileType::from_raw_mode(mode as RawMode)
}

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
    pub fn at(path: &Path) -> io::Result<Option<Self>> {
        let Some(metadata) = file::if_present(path.symlink_metadata())? else { return Ok(None) };
        let has_content = metadata.is_file() || metadata.is_symlink();
        Ok(Some(Self {
            mode: metadata.mode(),
            size: metadata.len(),
            digest: has_content.then(|| Digest::of_entry(path)).transpose()?,
            changed_at: file::change_time(&metadata),
        }))
    }

    pub fn is_folder(&self) -> bool {
        kind(self.mode).is_dir()
    }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Puts a file or link in place all at once. Unlike [`file::replace`], it takes over the name
/// alone: a link or a hard link that is there now may lead to someone else's file.
pub fn put(path: &Path, mode: u32, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut staging = tempfile::Builder::new();
    staging.prefix(".unclobber-");
    if kind(mode).is_symlink() {
        let link = staging.make_in(folder, |name| symlink(OsStr::from_bytes(content), name))?;
        return Ok(link.persist(path)?);
    }
    let mut staged = staging.tempfile_in(folder)?;
    staged.write_all(content)?;
    let old = file::if_present(path.symlink_metadata())?;
    if let Some(old) = &old {
        // Only root may give a file away, and for anyone else the owner is already right.
        let _ = fchown(staged.as_file(), Some(old.uid()), Some(old.gid()));
        // Where nothing is replaced, a crash costs only a second run.
        staged.as_file().sync_all()?;
    }
    staged.as_file().set_permissions(Permissions::from_mode(mode))?;
    staged.persist(path)?;
    Ok(())
}
