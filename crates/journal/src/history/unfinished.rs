//! Undos that were begun and not finished. An undo is recorded before its first write, so that all
//! it replaces is known, and a mark stays beside it until its last.

use std::path::{Path, PathBuf};

use super::Operation;
use crate::{Result, Store, disk};

impl Store {
    pub(super) fn unfinished_marks(&self) -> PathBuf {
        self.dir.join("history/unfinished")
    }

    pub fn record_unfinished(&self, operation: &Operation) -> Result<()> {
        disk::touch(&self.unfinished_marks().join(&operation.id))?;
        self.record(operation)
    }

    pub fn mark_finished(&self, id: &str) -> Result<()> {
        disk::remove(&self.unfinished_marks().join(id))
    }

    /// The latest one in the project at `root`.
    pub fn unfinished_operation(&self, root: &Path) -> Result<Option<Operation>> {
        let marks: Vec<_> = disk::list(&self.unfinished_marks()).collect();
        if marks.is_empty() {
            return Ok(None);
        }
        let pinned = self.project_segments(root).into_iter().filter(super::Segment::is_pinned);
        let is_marked =
            |operation: &Operation| marks.iter().any(|mark| mark.ends_with(&operation.id));
        Ok(super::read_all(pinned, "")?.into_iter().rfind(is_marked))
    }
}
