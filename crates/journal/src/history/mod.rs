//! The journal: an operation for every call that changed anything.
//!
//! ```text
//! history/projects/PROJECT/root                        where the project was last seen
//! history/projects/PROJECT/SESSION/DATE.jsonl          one operation a line
//! history/projects/PROJECT/SESSION/DATE.pinned.jsonl   those whose ids were printed
//! history/unfinished/ID                                marks an undo that is under way
//! history/calls/DATE.jsonl, history/pinned/DATE.jsonl  format 1, which is only read
//! ```
//!
//! So a session, a project's latest days and what has expired are each found without reading the
//! rest. Operations are handed out with their paths moved to where their project is now.

mod lookup;
mod operation;
mod project;
mod prompt;
mod segment;
mod select;
mod timeline;
mod unfinished;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use operation::{After, Committed, FORMAT, Operation, PathChange, Version};
pub use project::Project;
pub use prompt::Prompt;
pub use segment::Segment;
pub use select::{Asker, LAST, SelectError, Selected, resolve_named};
pub use timeline::{Timeline, Undone};

use crate::{Result, Store, disk, key};

const PROJECTS: &str = "history/projects";
const FORMAT_1: [&str; 2] = ["history/calls", "history/pinned"];
/// Stands for the project of a command that changed files where no session has worked.
const NO_PROJECT: &str = "none";

impl Store {
    /// Adds an operation. One without a project is filed under the one that holds its first path.
    pub fn record(&self, operation: &Operation) -> Result<()> {
        if operation.project.is_none()
            && let Some(first) = operation.files.first()
            && let Some(project) = self.project_around(&first.path)
        {
            return self.record(&Operation { project: Some(project), ..operation.clone() });
        }
        let id = operation.project.as_ref().map_or(NO_PROJECT, |project| &project.id);
        let folder = self.dir.join(PROJECTS).join(id);
        if let Some(Project { root, .. }) = &operation.project {
            let (note, root) = (folder.join("root"), root.as_os_str().as_bytes());
            if disk::read(&note)?.as_deref() != Some(root) {
                disk::write(&note, &[root])?;
            }
        }
        let path = folder.join(key(&operation.session)).join(Segment::name_for(operation));
        disk::append_line(&path, operation, |_| false)
    }

    /// The nearest folder around a resolved path that the journal knows as a project.
    pub fn project_around(&self, path: &Path) -> Option<Project> {
        let is_known = |project: &Project| self.dir.join(PROJECTS).join(&project.id).exists();
        path.ancestors().map(Project::at).find(is_known)
    }

    /// What one session did in the project at `root`, oldest first.
    pub fn session_operations(&self, root: &Path, session: &str) -> Result<Vec<Operation>> {
        let folder = self.dir.join(PROJECTS).join(Project::at(root).id).join(key(session));
        read_all(Segment::list(&folder, Some(root)), "")
    }

    /// The journal of the project at `root`, and of any folder that stood there before it.
    pub fn project_segments(&self, root: &Path) -> Vec<Segment> {
        let id = Project::at(root).id;
        let is_it = |folder: &PathBuf| {
            folder.ends_with(&id)
                || last_seen(folder).is_some_and(|old| *old.root == *root && old.locate().is_none())
        };
        let folders = disk::list(&self.dir.join(PROJECTS)).filter(is_it);
        newest_first(folders.flat_map(|folder| sessions_of(&folder, Some(root))).collect())
    }

    /// The journal of every project.
    pub fn segments(&self) -> Vec<Segment> {
        let of_project = |folder: PathBuf| {
            sessions_of(&folder, last_seen(&folder).and_then(|project| project.locate()).as_deref())
        };
        let mut all: Vec<_> = disk::list(&self.dir.join(PROJECTS)).flat_map(of_project).collect();
        all.extend(FORMAT_1.iter().flat_map(|folder| Segment::list(&self.dir.join(folder), None)));
        newest_first(all)
    }

    pub fn find_operation(&self, id: &str) -> Result<Option<Operation>> {
        for segment in self.segments() {
            if let Some(found) = segment.read(id)?.into_iter().find(|found| found.id == id) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The operations that changed this resolved path, oldest first, each with that change alone.
    pub fn history_of(&self, path: &Path) -> Result<Vec<Operation>> {
        let mut operations = self.history_below(path)?;
        operations.retain_mut(|operation| {
            operation.files.retain(|file| *file.path == *path);
            !operation.files.is_empty()
        });
        Ok(operations)
    }

    /// The operations that changed anything at or below this resolved path, oldest first, each with
    /// those changes alone.
    pub fn history_below(&self, path: &Path) -> Result<Vec<Operation>> {
        let mut operations = Vec::new();
        for segment in self.segments() {
            operations.extend(segment.read(&segment.needle_for(path))?);
        }
        operations.retain_mut(|operation| {
            operation.files.retain(|file| file.path.starts_with(path));
            !operation.files.is_empty()
        });
        operations.sort_by_key(|operation| operation.time);
        Ok(operations)
    }

    /// The operations whose ids someone was told, oldest first.
    pub fn pinned_operations(&self) -> Result<Vec<Operation>> {
        read_all(self.segments().into_iter().filter(Segment::is_pinned), "")
    }

    /// Removes operations older than `lifetime`, and pinned ones older than twice that. What cannot
    /// be removed now is tried again the next time.
    pub(crate) fn expire_operations(&self, lifetime: Duration) {
        for segment in self.segments() {
            let lifetime = lifetime.saturating_mul(if segment.is_pinned() { 2 } else { 1 });
            if disk::age(&segment.path).is_some_and(|age| age > lifetime) {
                let _ = fs::remove_file(&segment.path);
            }
        }
        disk::list(&self.unfinished_marks())
            .filter(|mark| disk::age(mark).is_some_and(|age| age > lifetime.saturating_mul(2)))
            .for_each(|mark| _ = fs::remove_file(mark));
        for project in disk::list(&self.dir.join(PROJECTS)) {
            // Only empty folders go, and only old ones, into which nobody is about to write.
            let is_old = |path: &Path| disk::age(path).is_some_and(|age| age > lifetime);
            disk::list(&project)
                .filter(|path| is_old(path))
                .for_each(|old| _ = fs::remove_dir(old));
            if is_old(&project) && disk::list(&project).all(|path| !path.is_dir()) {
                let _ = fs::remove_dir_all(&project);
            }
        }
    }
}

fn last_seen(folder: &Path) -> Option<Project> {
    let root = disk::read(&folder.join("root")).ok()??;
    let id = folder.file_name()?.to_str()?.to_owned();
    Some(Project { id, root: Path::new(OsStr::from_bytes(&root)).into() })
}

fn sessions_of(project: &Path, root: Option<&Path>) -> Vec<Segment> {
    disk::list(project).flat_map(|session| Segment::list(&session, root)).collect()
}

fn newest_first(mut segments: Vec<Segment>) -> Vec<Segment> {
    segments.sort_by_key(|segment| std::cmp::Reverse(segment.day));
    segments
}

fn read_all(segments: impl IntoIterator<Item = Segment>, needle: &str) -> Result<Vec<Operation>> {
    let mut operations = Vec::new();
    for segment in segments {
        operations.extend(segment.read(needle)?);
    }
    operations.sort_by_key(|operation| operation.time);
    Ok(operations)
}
