//! The disk as it will be once the earlier parts of the command have run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use unclobber_base::path::is_device;

use super::content::{Content, Reader};
use crate::{Disk, FileKind};

const MAX_LINKS: usize = 40;

#[derive(Clone)]
enum Node {
    Absent,
    /// The content holds for as long as the epoch lasts.
    File {
        content: Content,
        epoch: usize,
    },
    /// A new folder, with nothing in it but what the overlay lists.
    Folder,
    Link(PathBuf),
    /// Whatever the real disk has at that path.
    Real(PathBuf),
}

/// Every path given to the overlay is absolute and resolved, except in [`Files::resolve`].
#[derive(Clone, Default)]
pub struct Files {
    changed: Rc<BTreeMap<PathBuf, Node>>,
    /// Counts the times that something may have changed files behind the model's back.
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
        let differs = !Rc::ptr_eq(&self.changed, &other.changed);
        if other.version > self.version {
            *self = other;
        }
        self.epoch = epoch + usize::from(differs);
    }

    fn node(&self, path: &Path) -> Node {
        let nearest = path.ancestors().find_map(|start| self.changed.get_key_value(start));
        match nearest {
            None => Node::Real(path.to_owned()),
            Some((start, node)) if start == path => node.clone(),
            Some((start, Node::Real(real))) => {
                Node::Real(real.join(path.strip_prefix(start).unwrap_or(path)))
            }
            Some(_) => Node::Absent,
        }
    }

    fn below(&self, folder: &Path) -> impl Iterator<Item = (&PathBuf, &Node)> {
        let after = self.changed.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        after.take_while(move |(path, _)| path.starts_with(folder))
    }

    pub fn kind(&self, path: &Path, disk: &dyn Disk) -> Option<FileKind> {
        match self.node(path) {
            Node::Absent => None,
            Node::File { .. } => Some(FileKind::File),
            Node::Folder => Some(FileKind::Folder),
            Node::Link(_) => Some(FileKind::Link),
            Node::Real(real) => disk.kind(&real),
        }
    }

    /// Whether an earlier part of the command put this here.
    pub fn is_new(&self, path: &Path) -> bool {
        !matches!(self.node(path), Node::Real(real) if real == path)
    }

    pub fn content(&self, path: &Path) -> Content {
        match self.node(path) {
            Node::File { content, epoch } if epoch == self.epoch => content,
            Node::Real(real) if !self.is_disturbed() => Content::on_disk(real),
            _ => Content::Unknown,
        }
    }

    /// A folder's entries by name, and whether those are all of them.
    pub fn list(&self, folder: &Path, reader: &Reader) -> (Vec<(OsString, FileKind)>, bool) {
        let limit = reader.entries_left.get();
        let mut entries = match self.node(folder) {
            Node::Real(real) if limit > 0 => reader.disk.list(&real, limit),
            _ => Vec::new(),
        };
        let is_complete = entries.len() < limit;
        entries.retain(|(name, _)| {
            self.changed.is_empty() || !self.changed.contains_key(&folder.join(name))
        });
        let changed = self.below(folder).filter(|(path, _)| path.parent() == Some(folder));
        entries.extend(changed.filter_map(|(path, _)| {
            Some((path.file_name()?.to_owned(), self.kind(path, reader.disk)?))
        }));
        reader.entries_left.set(limit.saturating_sub(entries.len() + 1));
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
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
            let target = match self.node(&resolved) {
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

    fn set(&mut self, path: &Path, node: Node) {
        let replaced: Vec<_> = self.below(path).map(|(path, _)| path.clone()).collect();
        let changed = Rc::make_mut(&mut self.changed);
        for path in replaced {
            changed.remove(&path);
        }
        changed.insert(path.to_owned(), node);
        self.version += 1;
    }

    pub fn write(&mut self, path: &Path, content: Content) {
        self.set(path, Node::File { content, epoch: self.epoch });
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
        let inside = self.below(from).filter_map(|(path, node)| {
            Some((to.join(path.strip_prefix(from).ok()?), node.clone()))
        });
        let inside: Vec<_> = inside.collect();
        self.set(to, self.node(from));
        Rc::make_mut(&mut self.changed).extend(inside);
    }
}
