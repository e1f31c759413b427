//! A folder's whole content, as it is on disk and as effects say it will be.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use unclobber_predict::{Change, Effect};

#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    /// `None` for content that is not predicted.
    File(Option<Vec<u8>>),
    Folder,
    Link(PathBuf),
    /// Made by a `Touch`: an empty file, a folder or a link.
    Created,
}

#[derive(Debug, Clone, Default)]
pub struct Tree {
    root: PathBuf,
    pub items: BTreeMap<PathBuf, Item>,
    /// The inode, mode and modification time of each item on disk.
    pub stamps: BTreeMap<PathBuf, (u64, u32, i64, i64)>,
}

impl Tree {
    pub fn read(root: &Path) -> Self {
        let mut tree = Self { root: root.to_owned(), ..Self::default() };
        let mut folders = vec![root.to_owned()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap() {
                let path = entry.unwrap().path();
                let status = fs::symlink_metadata(&path).unwrap();
                let item = if status.is_symlink() {
                    Item::Link(fs::read_link(&path).unwrap())
                } else if status.is_dir() {
                    folders.push(path.clone());
                    Item::Folder
                } else {
                    Item::File(Some(fs::read(&path).unwrap()))
                };
                let stamp = (status.ino(), status.mode(), status.mtime(), status.mtime_nsec());
                tree.stamps.insert(path.clone(), stamp);
                tree.items.insert(path, item);
            }
        }
        tree
    }

    /// Makes the change, or says why it is impossible.
    pub fn apply(&mut self, effect: &Effect) -> Result<(), String> {
        let path = &effect.path;
        let old = self.items.get(path).cloned();
        match &effect.change {
            Change::Replace(content) | Change::Edit(content) => {
                self.items.insert(path.clone(), Item::File(content.clone()));
            }
            Change::Append(added) => {
                let old = if let Some(Item::File(old)) = old { old } else { Some(Vec::new()) };
                let content = old.zip(added.clone()).map(|(old, added)| [old, added].concat());
                self.items.insert(path.clone(), Item::File(content));
            }
            Change::Copy { from } | Change::Move { from } => {
                let inside = self.items.iter().filter_map(|(old, item)| {
                    Some((path.join(old.strip_prefix(from).ok()?), item.clone()))
                });
                let inside: Vec<_> = inside.collect();
                if inside.is_empty() {
                    return Err(format!("{} does not exist", from.display()));
                }
                if matches!(effect.change, Change::Move { .. }) {
                    self.items.retain(|old, _| !old.starts_with(from));
                }
                self.items.extend(inside);
            }
            Change::Delete if old.is_none() => return Err(format!("{effect:?} deletes nothing")),
            Change::Delete => self.items.retain(|old, _| !old.starts_with(path)),
            Change::Touch => {
                for created in path.ancestors().take_while(|it| *it != self.root) {
                    self.items.entry(created.to_owned()).or_insert(Item::Created);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The paths at which the disk is not as this tree says.
    pub fn differences<'a>(&'a self, real: &'a Self) -> impl Iterator<Item = &'a PathBuf> {
        let only_real = real.items.keys().filter(|path| !self.items.contains_key(*path));
        self.items.keys().chain(only_real).filter(|path| {
            match (self.items.get(*path), real.items.get(*path)) {
                (Some(Item::File(None)), Some(Item::File(_))) => false,
                (Some(Item::Created), Some(Item::File(Some(bytes)))) => !bytes.is_empty(),
                (Some(Item::Created), Some(_)) => false,
                (predicted, real) => predicted != real,
            }
        })
    }
}
