//! Where the hosts keep their transcripts.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use unclobber_base::{file, quote};
use walkdir::{DirEntry, WalkDir};

#[derive(Debug, Clone)]
pub struct TranscriptFile {
    pub path: PathBuf,
    pub bytes: u64,
    pub modified: SystemTime,
}

impl TranscriptFile {
    /// The session's own transcript, if this is a subagent's.
    pub fn parent(&self) -> Option<PathBuf> {
        super::ALL.iter().find_map(|host| host.parent_of(&self.path))
    }

    pub fn is_subagent(&self) -> bool {
        self.parent().is_some()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("cannot list the transcripts in {}", quote::shown(path))]
pub struct FindError {
    pub path: PathBuf,
    pub source: io::Error,
}

/// The transcripts in a folder at any depth, subagents' included, the least recently written first.
/// A file stands for itself, whatever its name, and a path that does not exist for none.
pub fn find(start: &Path) -> Result<Vec<TranscriptFile>, FindError> {
    let mut files = Vec::new();
    for entry in WalkDir::new(start) {
        let failed_at =
            entry.as_ref().map_or_else(walkdir::Error::path, |entry| Some(entry.path()));
        let path = failed_at.unwrap_or(start).to_owned();
        // The host deletes old transcripts while we look.
        let found = file::if_present(entry.map_err(io::Error::from).and_then(describe));
        files.extend(found.map_err(|source| FindError { path, source })?.flatten());
    }
    files.sort_by(|a, b| (a.modified, &a.path).cmp(&(b.modified, &b.path)));
    Ok(files)
}

fn describe(entry: DirEntry) -> io::Result<Option<TranscriptFile>> {
    if entry.depth() > 0 && entry.path().extension().is_none_or(|end| end != "jsonl") {
        return Ok(None);
    }
    let metadata = entry.path().metadata()?;
    let (bytes, modified) = (metadata.len(), metadata.modified()?);
    Ok(metadata.is_file().then(|| TranscriptFile { path: entry.into_path(), bytes, modified }))
}
