//! Which call replaced which version of a file.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unclobber_base::{Digest, StoredPath, env};

use crate::{Result, Store, disk, new_id};

pub const FORMAT: u32 = 1;

/// What one call or command replaced.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub v: u32,
    pub id: String,
    pub time: Timestamp,
    /// Someone was told this id, so its copies are not evicted to make room.
    pub pinned: bool,
    pub session: String,
    /// A tool's name, or one of unclobber's commands.
    pub tool: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    pub files: Vec<Replaced>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replaced {
    pub path: StoredPath,
    /// `None` where there was nothing.
    pub before: Option<Version>,
    pub after: After,
    /// Whether `restore ID` brings it back. A call's other changes are only history.
    pub lost: bool,
}

/// What stood at the path afterwards, so that a restore can tell if it has changed since.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum After {
    Absent,
    Content(Digest),
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// As `stat` gives it: the kind of file and its permissions.
    pub mode: u32,
    pub size: u64,
    /// Names the copy, if one was kept. A link's content is its target.
    pub digest: Option<Digest>,
    /// Where git has the content.
    pub commit: Option<Committed>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Committed {
    /// The folder that all the repository's worktrees share.
    pub git_dir: StoredPath,
    pub id: String,
    /// From the top of the worktree.
    pub path: StoredPath,
}

impl Record {
    /// What `restore` brings back: the files that were lost, or else all that were replaced.
    pub fn restorable(&self) -> impl Iterator<Item = &Replaced> {
        let any_lost = self.files.iter().any(|file| file.lost);
        self.files
            .iter()
            .filter(move |file| if any_lost { file.lost } else { file.before.is_some() })
    }

    /// A pinned record of one of unclobber's own commands.
    pub fn of_command(name: &str, files: Vec<Replaced>) -> Self {
        Self {
            v: FORMAT,
            id: new_id(),
            time: Timestamp::now(),
            pinned: true,
            session: env::session_id().unwrap_or_default(),
            tool: format!("unclobber {name}"),
            command: None,
            files,
        }
    }
}

impl Store {
    pub fn record(&self, record: &Record) -> Result<()> {
        let day = record.time.strftime("%Y-%m-%d");
        // Pinned records are kept apart, since they outlive the others.
        let folder = if record.pinned { "history/pinned" } else { "history/calls" };
        disk::append_line(&self.dir.join(format!("{folder}/{day}.jsonl")), record, |_| false)
    }

    pub fn find_record(&self, id: &str) -> Result<Option<Record>> {
        let mut found = None;
        for folder in ["history/pinned", "history/calls"] {
            if found.is_none() {
                self.read_records(folder, id, |record| {
                    found = found.take().or((record.id == id).then_some(record))
                })?;
            }
        }
        Ok(found)
    }

    /// The records that hold a version of this resolved path, oldest first, each with that file alone.
    pub fn history_of(&self, path: &Path) -> Result<Vec<Record>> {
        let needle = serde_json::to_string(&StoredPath::from(path)).unwrap_or_default();
        let mut records = Vec::new();
        for folder in ["history/pinned", "history/calls"] {
            self.read_records(folder, &needle, |mut record| {
                record.files.retain(|file| *file.path == *path);
                records.extend((!record.files.is_empty()).then_some(record));
            })?;
        }
        records.sort_by_key(|record| record.time);
        Ok(records)
    }

    /// Only lines that hold `needle` are parsed, and one that does not parse is passed over.
    pub(crate) fn read_records(
        &self,
        folder: &str,
        needle: &str,
        mut visit: impl FnMut(Record),
    ) -> Result<()> {
        let finder = memchr::memmem::Finder::new(needle);
        let days: Vec<PathBuf> = disk::list(&self.dir.join(folder)).collect();
        days.iter().try_for_each(|day| {
            disk::for_each_line(day, |line| {
                if let Some(record) =
                    finder.find(line).and_then(|_| serde_json::from_slice(line).ok())
                {
                    visit(record);
                }
            })
        })
    }
}
