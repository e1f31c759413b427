//! The items that a job has dealt with.
//!
//! A registry is a text file that only grows, so it can live in a repository. After the header,
//! each line is `seen` or the day on which the item comes back, perhaps a space and a verdict, then
//! a tab and the item. An item's last line counts. Lines before the header are bare items that are
//! seen, so a plain list is a registry too.

use std::borrow::Cow;
use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashMapExt};
use jiff::civil::Date;
use unclobber_base::text::UTF8_BOM;
use unclobber_base::{file, path, quote};
use xxhash_rust::xxh3::xxh3_128;

use crate::files::{Doing, FileError};

const HEADER: &str = "# unclobber registry, format 1";
const SEEN: &str = "seen";
const BYTES_PER_TABLE: usize = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum RegistryError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} is not a registry, nor a plain list of items", quote::shown(.0))]
    OtherFile(PathBuf),
    #[error("a verdict is one line of text without tabs")]
    BadVerdict,
    #[error("{}, line {line}: expected `{SEEN}` or a date, a tab and an item", quote::shown(path))]
    BadLine { path: PathBuf, line: usize },
}

pub struct Registry<'a> {
    pub path: &'a Path,
    pub today: Date,
    /// The most items that one call returns or records.
    pub limit: usize,
}

/// What is recorded about an item.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Mark<'a> {
    /// The day on which an item that was put off comes back.
    pub until: Option<Date>,
    pub verdict: &'a str,
}

/// Where [`Registry::unseen`] has met an item: in the registry, or in its input.
#[derive(Clone, Copy)]
enum Step {
    Marked {
        is_due: bool,
    },
    /// By its place among the items that are offered.
    Offered(usize),
}

/// A registry's content.
pub struct Marks<'a> {
    latest: HashMap<Cow<'a, [u8]>, Mark<'a>>,
    has_header: bool,
}

impl<'a> Marks<'a> {
    /// Each item, in composed form, with its latest mark.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], Mark<'a>)> {
        self.latest.iter().map(|(item, mark)| (&**item, *mark))
    }
}

impl Registry<'_> {
    /// The file's bytes, for [`Self::parse`]. Empty if there is no file yet.
    pub fn read(&self) -> Result<Vec<u8>, FileError> {
        let opened = file::if_present(file::open_regular(self.path)).doing("read", self.path)?;
        let mut stored = Vec::new();
        if let Some((mut file, _)) = opened {
            let read = file.lock_shared().and_then(|()| file.read_to_end(&mut stored));
            read.doing("read", self.path)?;
        }
        Ok(stored)
    }

    /// The distinct lines of `input` that were never marked or are due again, and then the due
    /// items that `input` lacks.
    pub fn unseen<'a>(
        &self,
        stored: &'a [u8],
        input: &'a [u8],
    ) -> Result<Vec<&'a [u8]>, RegistryError> {
        // A table of a million items would miss the processor's cache at every step, so the items
        // are dealt into small ones. Each holds an item's hash and what happens to it, in order.
        let tables = (stored.len() + input.len()) / BYTES_PER_TABLE + 1;
        let mut tables = vec![Vec::new(); tables];
        let mut deal = |item: &[u8], step: Step| {
            let (hash, count) = (xxh3_128(&key(item)).to_le_bytes(), tables.len());
            tables[u128::from_le_bytes(hash) as usize % count].push((hash, step));
        };
        let mut deferred = Vec::new();
        self.for_each(stored, |item, mark| {
            deferred.extend(mark.until.map(|_| item));
            deal(item, Step::Marked { is_due: mark.until.is_some_and(|day| day <= self.today) });
        })?;
        let offered = || items(input).chain(deferred.iter().copied());
        let mut is_new = Vec::new();
        for item in offered() {
            deal(item, Step::Offered(is_new.len()));
            is_new.push(false);
        }
        let mut is_open = HashMap::new();
        for table in tables {
            is_open.clear();
            for (hash, step) in table {
                match step {
                    Step::Marked { is_due } => _ = is_open.insert(hash, is_due),
                    Step::Offered(at) => is_new[at] = is_open.insert(hash, false).unwrap_or(true),
                }
            }
        }
        let new = offered().zip(is_new).filter_map(|(item, is_new)| is_new.then_some(item));
        Ok(new.take(self.limit).collect())
    }

    /// Gives the lines of `input` this mark, whatever was recorded for them before. Returns those
    /// for which that is a change. A mark without a verdict leaves an earlier verdict alone.
    pub fn mark<'i>(&self, input: &'i [u8], mark: Mark) -> Result<Vec<&'i [u8]>, RegistryError> {
        self.mark_each(items(input).map(|item| (item, mark)))
    }

    /// The same, with a mark for each item.
    pub fn mark_each<'i, 'v>(
        &self,
        marks: impl Iterator<Item = (&'i [u8], Mark<'v>)>,
    ) -> Result<Vec<&'i [u8]>, RegistryError> {
        let (mut file, mut stored) = (self.open_locked()?, Vec::new());
        file.read_to_end(&mut stored).doing("read", self.path)?;
        let Marks { mut latest, has_header } = self.parse(&stored)?;
        // Other programs may read a plain list, so it stays one for as long as it can.
        let mut layout = match (has_header, latest.is_empty()) {
            (true, _) => Layout::Marks,
            (false, true) => Layout::Empty,
            (false, false) => Layout::List,
        };
        let mut added =
            Vec::from(if stored.last().is_some_and(|&last| last != b'\n') { "\n" } else { "" });
        let mut changed = Vec::new();
        for (item, mark) in marks {
            if mark.verdict.contains(char::is_control) {
                return Err(RegistryError::BadVerdict);
            } else if changed.len() == self.limit {
                break;
            }
            let old = latest.get(&*key(item)).copied();
            let earlier = old.filter(|_| mark.verdict.is_empty());
            let mark = Mark { verdict: earlier.unwrap_or(mark).verdict, ..mark };
            if old != Some(mark) {
                latest.insert(key(item), mark);
                layout.write(&mut added, item, mark);
                changed.push(item);
            }
        }
        let written = file.write_all(&added).and_then(|()| file.sync_data());
        if written.is_err() {
            // Half a line would mark an item that nobody named.
            let _ = file.set_len(stored.len() as u64);
        }
        written.doing("write", self.path)?;
        Ok(changed)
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

    pub fn parse<'s>(&self, stored: &'s [u8]) -> Result<Marks<'s>, RegistryError> {
        let mut latest = HashMap::with_capacity(memchr::memchr_iter(b'\n', stored).count());
        let has_header = self.for_each(stored, |item, mark| _ = latest.insert(key(item), mark))?;
        Ok(Marks { latest, has_header })
    }

    /// Visits each line's item and mark, and returns whether there is a header.
    fn for_each<'s>(
        &self,
        stored: &'s [u8],
        mut visit: impl FnMut(&'s [u8], Mark<'s>),
    ) -> Result<bool, RegistryError> {
        let mut has_header = false;
        for (text, line) in lines(stored).zip(1..).filter(|(text, _)| !text.trim_ascii().is_empty())
        {
            if text == HEADER.as_bytes() {
                has_header = true;
            } else if !has_header {
                visit(text, Mark::default());
            } else if !text.starts_with(b"#") {
                let bad = || RegistryError::BadLine { path: self.path.to_owned(), line };
                let (mark, item) = entry(text).ok_or_else(bad)?;
                visit(item, mark);
            }
        }
        if !has_header && self.is_no_list(stored) {
            return Err(RegistryError::OtherFile(self.path.to_owned()));
        }
        Ok(has_header)
    }

    /// Whether a file without our header was more likely named by mistake: binary data, a note,
    /// or a registry of another format.
    fn is_no_list(&self, stored: &[u8]) -> bool {
        let is_heading = |line: &[u8]| line.starts_with(b"# ");
        let is_note = self.path.extension().is_some_and(|ending| ending == "md");
        let opens_otherwise = |first: &[u8]| {
            first == b"---"
                || first.starts_with(b"# unclobber registry")
                || (is_heading(first) && (is_note || items(stored).all(is_heading)))
        };
        memchr::memchr(0, stored).is_some() || items(stored).next().is_some_and(opens_otherwise)
    }
}

/// What a registry's file ends with.
#[derive(PartialEq)]
enum Layout {
    Empty,
    List,
    Marks,
}

impl Layout {
    fn write(&mut self, out: &mut Vec<u8>, item: &[u8], mark: Mark) {
        // In a plain list, such an item would make the file look like something else.
        let is_odd = item.starts_with(b"#") || item.contains(&0);
        if *self == Self::Empty || (*self == Self::List && (mark != Mark::default() || is_odd)) {
            out.extend(HEADER.bytes().chain([b'\n']));
            *self = Self::Marks;
        }
        if *self == Self::Marks {
            let state = mark.until.map_or(SEEN.to_owned(), |day| day.to_string());
            let space = if mark.verdict.is_empty() { "" } else { " " };
            out.extend([&state, space, mark.verdict, "\t"].map(str::as_bytes).concat());
        }
        out.extend(item.iter().chain(b"\n"));
    }
}

fn entry(line: &[u8]) -> Option<(Mark<'_>, &[u8])> {
    let tab = memchr::memchr(b'\t', line)?;
    let mark = str::from_utf8(&line[..tab]).ok()?;
    let (state, verdict) = mark.split_once(' ').unwrap_or((mark, ""));
    let until = if state == SEEN { None } else { Some(state.parse().ok()?) };
    Some((Mark { until, verdict }, &line[tab + 1..]))
}

fn items(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(text).filter(|line| !line.trim_ascii().is_empty())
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
