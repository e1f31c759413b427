//! The disk at the time of a call. Contents come from the record alone; today's disk only tells
//! where links lead and which folders there are.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unclobber_base::path;
use unclobber_predict::{Disk, FileKind, RealDisk};

use super::files::Files;
use super::steps::RecordedCall;

/// Today's disk, asked once about each path.
#[derive(Default)]
pub struct Layout {
    resolved: RefCell<HashMap<OsString, PathBuf>>,
    entries: RefCell<HashMap<OsString, Option<(FileKind, Timestamp)>>>,
}

impl Layout {
    pub fn resolve(&self, path: &Path) -> PathBuf {
        let mut known = self.resolved.borrow_mut();
        known.entry(path.into()).or_insert_with(|| path::resolve(path)).clone()
    }

    /// What is at a path, and a time by which it was there.
    fn entry(&self, path: &Path) -> Option<(FileKind, Timestamp)> {
        let look = || {
            let metadata = path.symlink_metadata().ok()?;
            let since = [metadata.created(), metadata.modified()].into_iter().flatten().min()?;
            Some((metadata.file_type().into(), since.try_into().ok()?))
        };
        *self.entries.borrow_mut().entry(path.into()).or_insert_with(look)
    }
}

/// What to assume of a path that the record says nothing about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    Absent,
    Present,
}

pub struct RecordedDisk<'a> {
    files: &'a Files,
    layout: &'a Layout,
    call: &'a RecordedCall,
    unknown: Unknown,
    /// The part of a file that an Edit names, where it has to stand for the whole.
    pub excerpt: Option<(&'a Path, &'a str)>,
    /// Set while an MCP call is translated, which needs its server's settings.
    pub reads_settings: Cell<bool>,
    pub has_assumed: Cell<bool>,
    /// The files that were asked for, and whose content is not recorded.
    pub missed: RefCell<Vec<PathBuf>>,
    /// The files that were asked for, and may have changed since they were recorded.
    pub stale: RefCell<Vec<PathBuf>>,
}

impl<'a> RecordedDisk<'a> {
    pub fn new(
        files: &'a Files,
        layout: &'a Layout,
        call: &'a RecordedCall,
        unknown: Unknown,
    ) -> Self {
        Self {
            files,
            layout,
            call,
            unknown,
            excerpt: None,
            reads_settings: Cell::default(),
            has_assumed: Cell::default(),
            missed: RefCell::default(),
            stale: RefCell::default(),
        }
    }

    /// The command's own words are the only hint.
    fn likely_kind(&self, path: &Path) -> FileKind {
        let command = self.call.command().unwrap_or_default();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_used_as_folder = command.contains(&format!("{name}/"))
            || (path.extension().is_none()
                && ["cd ", "-C ", "-r", "-R", "-fr", "rmdir"]
                    .iter()
                    .any(|it| command.contains(it)));
        if is_used_as_folder { FileKind::Folder } else { FileKind::File }
    }
}

impl Disk for RecordedDisk<'_> {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        if let Some((first, _)) = self.files.under(path).next() {
            return Some(if first == path { FileKind::File } else { FileKind::Folder });
        }
        if self.files.get(path).is_some_and(|gone| !self.files.is_stale(gone)) {
            return None;
        }
        if self.call.cwd.starts_with(path) {
            return Some(self.layout.entry(path).map_or(FileKind::Folder, |entry| entry.0));
        }
        let today = self.layout.entry(path);
        let is_old = |since| Some(since) < self.call.time;
        // Which folders are vaults is a setting, and so today's.
        if path.ends_with(".obsidian") || today.is_some_and(|(_, since)| is_old(since)) {
            return today.map(|entry| entry.0);
        }
        self.has_assumed.set(true);
        (self.unknown == Unknown::Present)
            .then(|| today.map_or_else(|| self.likely_kind(path), |entry| entry.0))
    }

    fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        let file = self.files.get(path);
        let excerpt = self.excerpt.filter(|(of, _)| *of == path).map(|(_, text)| text.as_bytes());
        if let Some(content) = excerpt.or(file.and_then(|file| file.content.as_deref())) {
            if excerpt.is_some() || file.is_some_and(|file| self.files.is_stale(file)) {
                self.stale.borrow_mut().push(path.to_owned());
            }
            return Ok(Some(content.to_vec()));
        }
        let is_setting =
            path.extension().is_none_or(|end| ["json", "toml", "env"].iter().any(|it| end == *it));
        if is_setting && self.reads_settings.get() {
            self.missed.borrow_mut().push(path.to_owned());
            return RealDisk.read(path);
        }
        if self.kind(path).is_none() {
            return Ok(None);
        }
        self.missed.borrow_mut().push(path.to_owned());
        Err(io::Error::other("its content is not recorded"))
    }

    fn list(&self, folder: &Path, limit: usize) -> Vec<(OsString, FileKind)> {
        let entry = |(path, _): (&PathBuf, _)| {
            let mut parts = path.strip_prefix(folder).ok()?.iter();
            let name = parts.next()?.to_owned();
            Some((name, if parts.next().is_some() { FileKind::Folder } else { FileKind::File }))
        };
        let mut entries: Vec<_> = self.files.under(folder).filter_map(entry).collect();
        entries.dedup();
        entries.truncate(limit);
        self.missed.borrow_mut().push(folder.to_owned());
        entries
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        self.layout.resolve(path)
    }

    fn resolve_entry(&self, path: &Path) -> PathBuf {
        match self.layout.entry(path) {
            Some((FileKind::Link, _)) => path::resolve_entry(path),
            _ => self.resolve(path),
        }
    }
}
