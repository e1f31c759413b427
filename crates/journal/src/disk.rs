//! The three ways in which state is written: whole files, packed values and lines.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde::Serialize;
use serde::de::DeserializeOwned;
use unclobber_base::file;
use xxhash_rust::xxh3::xxh3_64;

use crate::{AtPath, Result, StoreError};

/// Starts every packed file. Packed values name no fields, so one layout can pass for another: a
/// release that changes any needs a new number here. The state is then rebuilt, not migrated.
const PACKED_FORMAT: &[u8] = b"unclobber 2\n";
const EARLIER_PACKED_FORMATS: [&[u8]; 1] = [b"unclobber 1\n"];

/// Opens a private file to read and write, creating it and its folders as needed.
pub fn open(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false).mode(0o600);
    in_folder(path, || options.open(path))
}

/// Runs `create`, and again after making the folder if that was missing.
pub fn in_folder<T>(path: &Path, create: impl Fn() -> io::Result<T>) -> Result<T> {
    match create() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            file::create_private_dir(path.parent().unwrap_or(path)).and_then(|()| create())
        }
        result => result,
    }
    .at(path)
}

pub fn open_locked(path: &Path) -> Result<File> {
    let file = open(path)?;
    file.lock().at(path)?;
    Ok(file)
}

#[derive(Clone, Copy)]
pub enum Sharing {
    Shared,
    Exclusive,
}

/// The locked file, or `None` if the lock was still taken at `until`.
pub fn lock_until(path: &Path, sharing: Sharing, until: Option<Instant>) -> Result<Option<File>> {
    let file = open(path)?;
    loop {
        let attempt = match sharing {
            Sharing::Shared => file.try_lock_shared(),
            Sharing::Exclusive => file.try_lock(),
        };
        match attempt {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(error)) => return Err(error).at(path),
            Err(_) if until.is_some_and(|until| Instant::now() >= until) => return Ok(None),
            Err(_) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

pub fn staging_name(path: &Path) -> PathBuf {
    path.with_extension(format!("{}.tmp", crate::new_id()))
}

/// Replaces a file all at once.
pub fn write(path: &Path, parts: &[&[u8]]) -> Result<()> {
    write_by(|staged| fs::rename(staged, path), path, parts)
}

/// The same for what may be lost in a power cut. ext4 starts writing a file to the disk when it is
/// renamed over another, which takes ten times as long as the rest, but not when the two are swapped.
fn write_unflushed(path: &Path, bytes: &[u8]) -> Result<()> {
    let swap = |staged: &Path| match renameat_with(CWD, staged, CWD, path, RenameFlags::EXCHANGE) {
        Ok(()) => fs::remove_file(staged),
        Err(_) => fs::rename(staged, path),
    };
    write_by(swap, path, &[bytes])
}

fn write_by(put: impl Fn(&Path) -> io::Result<()>, path: &Path, parts: &[&[u8]]) -> Result<()> {
    let staged = staging_name(path);
    let mut file = open(&staged)?;
    let written =
        parts.iter().try_for_each(|part| file.write_all(part)).and_then(|()| put(&staged));
    if written.is_err() {
        let _ = fs::remove_file(&staged);
    }
    written.at(path)
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    file::if_present(file::read(path)).at(path)
}

pub fn remove(path: &Path) -> Result<()> {
    file::if_present(fs::remove_file(path)).map(drop).at(path)
}

pub fn remove_folder(path: &Path) -> Result<()> {
    file::if_present(fs::remove_dir_all(path)).map(drop).at(path)
}

/// A value in the form in which it is stored at this path.
pub fn encode(value: &impl Serialize, path: &Path) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(io::Error::other).at(path)
}

pub fn pack(path: &Path, value: &impl Serialize) -> Result<()> {
    write_unflushed(path, &packed(&encode(value, path)?))
}

/// For a small value that is often as it was. Reading it is faster than replacing it.
pub fn pack_if_changed(path: &Path, value: &impl Serialize) -> Result<()> {
    let new = packed(&encode(value, path)?);
    match read(path) {
        Ok(Some(old)) if old == new => touch(path),
        _ => write_unflushed(path, &new),
    }
}

fn packed(body: &[u8]) -> Vec<u8> {
    [PACKED_FORMAT, &xxh3_64(body).to_le_bytes(), body].concat()
}

pub fn unpack<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = read(path)? else { return Ok(None) };
    if EARLIER_PACKED_FORMATS.iter().any(|format| bytes.starts_with(format)) {
        return Err(StoreError::Outdated(path.to_owned()));
    }
    let decode = || {
        let (checksum, body) = bytes.strip_prefix(PACKED_FORMAT)?.split_first_chunk()?;
        (u64::from_le_bytes(*checksum) == xxh3_64(body)).then(|| postcard::from_bytes(body).ok())?
    };
    decode().map(Some).ok_or_else(|| StoreError::Damaged(path.to_owned()))
}

/// Adds one line of JSON, safely beside other writers. `rotate` is offered the file's size under
/// the lock, and returns whether it moved the file away.
pub fn append_line(
    path: &Path,
    value: &impl Serialize,
    rotate: impl Fn(u64) -> bool,
) -> Result<()> {
    let mut line = serde_json::to_vec(value).at(path)?;
    line.push(b'\n');
    loop {
        let file = open_locked(path)?;
        let opened = file.metadata().at(path)?;
        let is_current = fs::metadata(path).is_ok_and(|named| named.ino() == opened.ino());
        if !is_current || rotate(opened.len()) {
            continue;
        }
        let end = end_of_last_line(&file, opened.len()).at(path)?;
        if end < opened.len() {
            file.set_len(end).at(path)?;
        }
        // Half a line from a full disk must not stay.
        return file.write_all_at(&line, end).inspect_err(|_| drop(file.set_len(end))).at(path);
    }
}

/// Anything after the last line ending was left by a writer that died.
fn end_of_last_line(file: &File, mut end: u64) -> io::Result<u64> {
    let mut block = [0; 512];
    while end > 0 {
        let start = end.saturating_sub(block.len() as u64);
        let block = &mut block[..(end - start) as usize];
        file.read_exact_at(block, start)?;
        if let Some(at) = memchr::memrchr(b'\n', block) {
            return Ok(start + at as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

/// Calls `visit` with each line of a file that may not exist.
pub fn for_each_line(path: &Path, mut visit: impl FnMut(&[u8])) -> Result<()> {
    let Some((file, _)) = file::if_present(file::open_regular(path)).at(path)? else {
        return Ok(());
    };
    let (mut reader, mut line) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    while reader.read_until(b'\n', &mut line).at(path)? > 0 {
        visit(&line);
        line.clear();
    }
    Ok(())
}

/// The paths in a folder that may not exist.
pub fn list(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// How long ago a file was last written.
pub fn age(path: &Path) -> Option<Duration> {
    Some(fs::metadata(path).ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// Sets a file's time to now, creating the file if need be.
pub fn touch(path: &Path) -> Result<()> {
    set_time_to_now(path).or_else(|_| open(path).map(drop))
}

pub fn set_time_to_now(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::utimensat(rustix::fs::CWD, path, &NOW, rustix::fs::AtFlags::empty())?)
}

const NOW_TIME: rustix::fs::Timespec =
    rustix::fs::Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_NOW };
pub const NOW: rustix::fs::Timestamps =
    rustix::fs::Timestamps { last_access: NOW_TIME, last_modification: NOW_TIME };

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_line_is_gone_after_the_next_append() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("lines");
        fs::write(&path, format!("1\n{}", "x".repeat(2000))).unwrap();
        append_line(&path, &2, |_| false).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "1\n2\n");
    }

    #[test]
    fn any_damage_to_a_packed_file_is_noticed() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("packed");
        pack(&path, &vec![1_u32, 2, 3]).unwrap();
        assert_eq!(unpack::<Vec<u32>>(&path).unwrap(), Some(vec![1, 2, 3]));
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped, &whole[..at]] {
                fs::write(&path, damaged).unwrap();
                assert!(
                    matches!(unpack::<Vec<u32>>(&path), Err(StoreError::Damaged(_))),
                    "byte {at}"
                );
            }
        }
    }
}
