//! One file of the journal.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::Operation;
use crate::{Result, disk};

/// What one session did on one day.
#[derive(Debug, Clone)]
pub struct Segment {
    pub(super) path: PathBuf,
    /// In UTC.
    pub day: Date,
    /// Where its project is now, if it could be found.
    root: Option<PathBuf>,
}

impl Segment {
    /// Pinned operations are kept apart, since they outlive the others.
    pub(super) fn name_for(operation: &Operation) -> String {
        let day = operation.time.strftime("%Y-%m-%d");
        format!("{day}{}.jsonl", if operation.pinned { ".pinned" } else { "" })
    }

    pub(super) fn list(folder: &Path, root: Option<&Path>) -> Vec<Self> {
        let segment = |path: PathBuf| {
            let day =
                path.file_name()?.to_str()?.strip_suffix(".jsonl")?.get(..10)?.parse().ok()?;
            Some(Self { path, day, root: root.map(Path::to_owned) })
        };
        disk::list(folder).filter_map(segment).collect()
    }

    pub(super) fn is_pinned(&self) -> bool {
        self.path.as_os_str().as_encoded_bytes().ends_with(b".pinned.jsonl")
            || self.path.parent().is_some_and(|folder| folder.ends_with("pinned"))
    }

    /// The key of the session whose operations it holds.
    pub(super) fn session_key(&self) -> &OsStr {
        self.path.parent().and_then(Path::file_name).unwrap_or_default()
    }

    pub(super) fn has_project(&self) -> bool {
        self.path.ancestors().nth(2).is_some_and(|project| project.join("root").exists())
    }

    /// No operation in it is later than this.
    pub(super) fn last_written(&self) -> Timestamp {
        let modified = self.path.metadata().and_then(|file| file.modified()).ok();
        // File times lag the clock, and some file systems count two seconds at a time.
        let modified =
            modified.and_then(|time| Timestamp::try_from(time + Duration::from_secs(2)).ok());
        let midnight = self.day.tomorrow().and_then(|day| TimeZone::UTC.to_timestamp(day.into()));
        modified.into_iter().chain(midnight).min().unwrap_or(Timestamp::MAX)
    }

    /// Text that every line about this path holds, whatever the project was called at the time.
    pub fn needle_for(&self, path: &Path) -> String {
        let lasting = match &self.root {
            Some(root) if root.starts_with(path) => Path::new(""),
            Some(root) => path.strip_prefix(root).unwrap_or(path),
            None => path,
        };
        let quoted = lasting.to_str().and_then(|text| serde_json::to_string(text).ok());
        quoted.map(|quoted| quoted[1..quoted.len() - 1].to_owned()).unwrap_or_default()
    }

    /// Its operations, oldest first. Only lines that hold `needle` are parsed, and one that does not
    /// parse is passed over.
    pub fn read(&self, needle: &str) -> Result<Vec<Operation>> {
        let (finder, mut operations) = (memchr::memmem::Finder::new(needle), Vec::new());
        disk::for_each_line(&self.path, |line| {
            operations.extend(finder.find(line).and_then(|_| serde_json::from_slice(line).ok()));
        })?;
        if let Some(root) = &self.root {
            operations.iter_mut().for_each(|operation: &mut Operation| operation.relocate(root));
        }
        Ok(operations)
    }
}
