//! The disk as it will be once the earlier parts of the command have run.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use unclobber_base::path::is_device;

use super::content::{Content, Reader};
use crate::overlay::{Node, Overlay};
use crate::{Disk, FileKind};

const MAX_LINKS: usize = 40;

/// Every path given to the overlay is absolute and resolved, except in [`Files::resolve`].
#[derive(Clone, Default)]
pub struct Files {
    /// A written file has its content and the epoch of the write, after which the content is unknown.
    overlay: Overlay<(Content, usize)>,
    /// Counts the times that files may have changed in ways that are not listed.
    epoch: usize,
    /// Counts all changes, to tell which of two branches got further.
    version: usize,
    /// Links may lead elsewhere than on the real disk.
    is_reshaped: bool,
}

impl Files {
    /// Notes that unlisted changes may have happened. From here on no earlier content is known and
    /// a missing file may have appeared; what exists is still taken to exist.
    pub fn disturb(&mut self) {
        self.epoch += 1;
    }

    pub fn is_disturbed(&self) -> bool {
        self.epoch > 0
    }

    /// The files after one of two branches has run.
    pub fn merge(&mut self, other: Self) {
        let epoch = self.epoch.max(other.epoch);
        let differs = !self.overlay.is_same(&other.overlay);
        if other.version > self.version {
            *self = other;
        }
        self.epoch = epoch + usize::from(differs);
    }

    pub fn kind(&self, path: &Path, disk: &dyn Disk) -> Option<FileKind> {
        self.overlay.kind(path, disk)
    }

    /// Whether an earlier part of the command put this here.
    pub fn is_new(&self, path: &Path) -> bool {
        !matches!(self.overlay.node(path), Node::Real(real) if real == path)
    }

    pub fn content(&self, path: &Path) -> Content {
        match self.overlay.node(path) {
            Node::File((content, epoch)) if epoch == self.epoch => content,
            Node::Real(real) if !self.is_disturbed() => Content::on_disk(real),
            _ => Content::Unknown,
        }
    }

    /// A folder's entries by name, and whether those are all of them.
    pub fn list(&self, folder: &Path, reader: &Reader) -> (Vec<(OsString, FileKind)>, bool) {
        let limit = reader.entries_left.get();
        let (entries, is_complete) = self.overlay.list(folder, limit, reader.disk);
        reader.entries_left.set(limit.saturating_sub(entries.len() + 1));
        (entries, is_complete)
    }

    /// Follows the links in an absolute path, and one at its very end only if `follow` is set.
    pub fn resolve(&self, path: &Path, follow: bool, disk: &dyn Disk) -> Option<PathBuf> {
        match (self.is_reshaped, follow) {
            (true, _) => self.walk(path, follow, disk, &mut 0),
            (false, true) => Some(disk.resolve(path)),
            (false, false) => Some(disk.resolve_entry(path)),
        }
    }

    fn walk(
        &self,
        path: &Path,
        follow: bool,
        disk: &dyn Disk,
        links: &mut usize,
    ) -> Option<PathBuf> {
        let mut resolved = PathBuf::new();
        let mut parts = path.components().peekable();
        while let Some(part) = parts.next() {
            if part == Component::ParentDir {
                resolved.pop();
                continue;
            }
            resolved.push(part);
            if (!follow && parts.peek().is_none()) || is_device(&resolved) {
                continue;
            }
            let target = match self.overlay.node(&resolved) {
                Node::Link(target) => resolved.parent()?.join(target),
                Node::Real(real) if disk.kind(&real) == Some(FileKind::Link) => {
                    // The disk does not tell a link's text, which a link in a new place needs.
                    (real.parent() == resolved.parent()).then(|| disk.resolve(&real))?
                }
                _ => continue,
            };
            *links += 1;
            if *links > MAX_LINKS {
                return None;
            }
            resolved = self.walk(&target, true, disk, links)?;
        }
        Some(resolved)
    }

    fn set(&mut self, path: &Path, node: Node<(Content, usize)>) {
        self.overlay.set(path, node);
        self.version += 1;
    }

    pub fn write(&mut self, path: &Path, content: Content) {
        self.set(path, Node::File((content, self.epoch)));
    }

    pub fn make_folder(&mut self, path: &Path) {
        self.set(path, Node::Folder);
    }

    pub fn link(&mut self, path: &Path, target: &str) {
        self.is_reshaped = true;
        self.set(path, Node::Link(target.into()));
    }

    pub fn remove(&mut self, path: &Path, kind: FileKind) {
        self.is_reshaped |= kind != FileKind::File;
        self.set(path, Node::Absent);
    }

    pub fn copy(&mut self, from: &Path, to: &Path, kind: FileKind) {
        self.is_reshaped |= kind != FileKind::File;
        self.overlay.copy(from, to);
        self.version += 1;
    }
}
