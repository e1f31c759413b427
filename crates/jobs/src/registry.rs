//! The items that a job has dealt with.
//!
//! A registry is a text file that only grows, so it can live in a repository. After the header,
//! each line is `seen` or the day on which the item comes back, a tab, and the item. An item's
//! last line counts.

use std::borrow::Cow;
use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashMapExt};
use jiff::civil::Date;
use unclobber_base::text::UTF8_BOM;
use unclobber_base::{file, path, quote};

use crate::error::{Doing, FileError};

const HEADER: &str = "# unclobber registry, format 1";
const SEEN: &str = "seen";

#[derive(Debug, thiserror::Error)]
pub enum RegistryError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} is not a registry: its first line is not `{HEADER}`", quote::shown(.0))]
    OtherFile(PathBuf),
    #[error("{}, line {line}: expected `{SEEN}` or a date, a tab and an item", quote::shown(path))]
    BadLine { path: PathBuf, line: usize },
}

pub struct Registry<'a> {
    pub path: &'a Path,
    pub today: Date,
    /// The most items that one call returns or records.
    pub limit: usize,
}

impl Registry<'_> {
    /// The distinct lines of `input` that were never marked, or are due again.
    pub fn unseen<'i>(&self, input: &'i [u8]) -> Result<Vec<&'i [u8]>, RegistryError> {
        let opened = file::if_present(file::open_regular(self.path)).doing("read", self.path)?;
        let mut stored = Vec::new();
        if let Some((mut file, _)) = opened {
            let read = file.lock_shared().and_then(|()| file.read_to_end(&mut stored));
            read.doing("read", self.path)?;
        }
        self.select(&stored, input, Date::MAX, |back| back <= self.today)
    }

    /// Records the lines of `input` as seen, or as put off `until` a day, whatever was recorded
    /// for them before. Returns those for which that is a change.
    pub fn mark<'i>(
        &self,
        input: &'i [u8],
        until: Option<Date>,
    ) -> Result<Vec<&'i [u8]>, RegistryError> {
        let (mut file, mut stored) = (self.open_locked()?, Vec::new());
        file.read_to_end(&mut stored).doing("read", self.path)?;
        let new = until.unwrap_or(Date::MAX);
        let items = self.select(&stored, input, new, |back| back != new)?;
        let mut added = match stored.last() {
            None => format!("{HEADER}\n").into_bytes(),
            Some(b'\n') => Vec::new(),
            Some(_) => b"\n".to_vec(),
        };
        let state = until.map_or(SEEN.to_owned(), |day| day.to_string());
        for item in &items {
            for part in [state.as_bytes(), b"\t", item, b"\n"] {
                added.extend_from_slice(part);
            }
        }
        let written = file.write_all(&added).and_then(|()| file.sync_data());
        if written.is_err() {
            // Half a line would mark an item that nobody named.
            let _ = file.set_len(stored.len() as u64);
        }
        written.doing("write", self.path)?;
        Ok(items)
    }

    fn open_locked(&self) -> Result<File, FileError> {
        let open = || {
            file::if_present(file::open_regular(self.path))?;
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let file = OpenOptions::new().read(true).append(true).create(true).open(self.path)?;
            file.lock().map(|()| file)
        };
        open().doing("write", self.path)
    }

    /// `is_wanted` is asked about the day on which a registered item comes back. It must reject
    /// `taken`, which is the day of an item that the input repeats.
    fn select<'i>(
        &self,
        stored: &[u8],
        input: &'i [u8],
        taken: Date,
        is_wanted: impl Fn(Date) -> bool,
    ) -> Result<Vec<&'i [u8]>, RegistryError> {
        let mut days = self.parse(stored)?;
        let is_new = |item: &&'i [u8]| {
            !item.trim_ascii().is_empty() && days.insert(key(item), taken).is_none_or(&is_wanted)
        };
        Ok(lines(input).filter(is_new).take(self.limit).collect())
    }

    fn parse<'s>(&self, stored: &'s [u8]) -> Result<HashMap<Cow<'s, [u8]>, Date>, RegistryError> {
        let mut days = HashMap::with_capacity(memchr::memchr_iter(b'\n', stored).count());
        let mut lines = lines(stored).zip(1..).filter(|(line, _)| !line.trim_ascii().is_empty());
        if lines.next().is_some_and(|(first, _)| first != HEADER.as_bytes()) {
            return Err(RegistryError::OtherFile(self.path.to_owned()));
        }
        for (text, line) in lines.filter(|(text, _)| !text.starts_with(b"#")) {
            let bad = || RegistryError::BadLine { path: self.path.to_owned(), line };
            let (back, item) = entry(text).ok_or_else(bad)?;
            days.insert(key(item), back);
        }
        Ok(days)
    }
}

fn entry(line: &[u8]) -> Option<(Date, &[u8])> {
    let tab = line.iter().position(|&byte| byte == b'\t')?;
    let back = match &line[..tab] {
        state if state == SEEN.as_bytes() => Date::MAX,
        day => str::from_utf8(day).ok()?.parse().ok()?,
    };
    Some((back, &line[tab + 1..]))
}

/// A file name is the same item in either Unicode form.
fn key(item: &[u8]) -> Cow<'_, [u8]> {
    match str::from_utf8(item).map(path::nfc) {
        Ok(Cow::Owned(composed)) => composed.into_bytes().into(),
        _ => item.into(),
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let (text, mut start) = (text.strip_prefix(UTF8_BOM).unwrap_or(text), 0);
    memchr::memchr_iter(b'\n', text).chain([text.len()]).map(move |end| {
        let mut line = &text[std::mem::replace(&mut start, end + 1)..end];
        while let [rest @ .., b'\r'] = line {
            line = rest;
        }
        line
    })
}
