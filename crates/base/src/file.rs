//! Reading without hanging, and writing without tearing.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::OFlags;

/// The largest file that a command reads into memory.
pub const MAX_FILE_BYTES: u64 = 256 << 20;
/// The largest of a user's files that a hook reads into memory. Lines take several times their bytes.
pub const MAX_TEXT_BYTES: u64 = 10 << 20;

/// Opens a regular file. A FIFO or a device is an error rather than a wait.
pub fn open_regular(path: &Path) -> io::Result<(File, fs::Metadata)> {
    let flags = (OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed();
    let file = OpenOptions::new().read(true).custom_flags(flags).open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() {
        Ok((file, metadata))
    } else {
        Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"))
    }
}

/// Reads a regular file of at most [`MAX_FILE_BYTES`].
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_up_to(path, MAX_FILE_BYTES)
}

/// Reads a regular file of at most [`MAX_TEXT_BYTES`].
pub fn read_small(path: &Path) -> io::Result<Vec<u8>> {
    read_up_to(path, MAX_TEXT_BYTES)
}

fn read_up_to(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, metadata) = open_regular(path)?;
    if metadata.len() > limit {
        let message = format!("it is larger than {} MiB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The last so many bytes of a regular file.
pub fn read_tail(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let ((mut file, metadata), mut bytes) = (open_regular(path)?, Vec::new());
    file.seek(SeekFrom::Start(metadata.len().saturating_sub(length)))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What a copy of this path holds: a file's bytes, or a link's target.
pub fn read_entry(path: &Path) -> io::Result<Vec<u8>> {
    match fs::read_link(path) {
        Ok(target) => Ok(target.into_os_string().into_encoded_bytes()),
        Err(_) => read(path),
    }
}

/// When a file or its metadata last changed, in nanoseconds since 1970. No program can set this.
pub fn change_time(metadata: &fs::Metadata) -> i64 {
    metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec())
}

/// When something was created, in the same unit. Not every file system records that.
pub fn birth_time(path: &Path) -> Option<i64> {
    let born = path.symlink_metadata().ok()?.created().ok()?;
    Some(born.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos() as i64)
}

/// Turns "there is no such file" into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Whether writing is not permitted, which is how a host's sandbox shows on any system.
pub fn is_refusal(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::ReadOnlyFilesystem | io::ErrorKind::PermissionDenied)
}

/// Only trying tells, since `access` does not know of every kind of sandbox.
pub fn is_folder_read_only(folder: &Path) -> bool {
    tempfile::tempfile_in(folder).is_err_and(|error| is_refusal(&error))
}

/// Creates a folder and its parents for the owner alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Changes a note in place, as its editor does, so that it keeps its creation time and extended
/// attributes, which a new file could not be given everywhere. `old` is what it holds now.
///
/// Growth is written first, so a full disk leaves the old text whole. Against a crash, the new
/// text is staged beside the file until it is on the disk.
pub fn rewrite(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let path = crate::path::resolve(&std::path::absolute(path)?);
    let file = OpenOptions::new().write(true).open(&path)?;
    let mut staged = tempfile::Builder::new()
        .prefix(".unclobber-")
        .tempfile_in(path.parent().unwrap_or(&path))?;
    staged.write_all(new)?;
    staged.as_file().sync_all()?;
    let overlap = old.len().min(new.len());
    if let Err(error) = file.write_all_at(&new[overlap..], overlap as u64) {
        file.set_len(old.len() as u64)?;
        return Err(error);
    }
    let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let written = file
        .write_all_at(&new[same..overlap], same as u64)
        .and_then(|()| file.set_len(new.len() as u64))
        .and_then(|()| file.sync_all());
    written.or_else(|error| {
        let kept = crate::quote::shown(&staged.keep()?.1);
        Err(io::Error::new(error.kind(), format!("{error}; the whole new text is in {kept}")))
    })
}

/// Replaces one of the user's files all at once and durably. A link stays a link, and the file
/// keeps its mode, its owner where that is possible, and its other hard-linked names.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = crate::path::resolve(&std::path::absolute(path)?);
    let old = if_present(fs::metadata(&path))?;
    let mut staged = tempfile::Builder::new()
        .prefix(".unclobber-")
        .permissions(Permissions::from_mode(old.as_ref().map_or(0o666, |_| 0o600)))
        .tempfile_in(path.parent().unwrap_or(&path))?;
    staged.write_all(bytes)?;
    if let Some(old) = &old {
        // Only root may give a file away, and for anyone else the owner is already right.
        let _ = std::os::unix::fs::fchown(staged.as_file(), Some(old.uid()), Some(old.gid()));
        staged.as_file().set_permissions(old.permissions())?;
    }
    staged.as_file().sync_all()?;
    if old.is_some_and(|old| old.nlink() > 1) {
        // A rename would part the names. The staged file holds the text should this be cut short.
        let mut file = OpenOptions::new().write(true).open(&path)?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        return file.sync_all();
    }
    staged.persist(&path).map(drop).map_err(|failed| failed.error)
}
