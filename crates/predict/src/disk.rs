//! The files that a translator may look at. A replay supplies recorded ones instead.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use unclobber_base::text::Encoding;
use unclobber_base::{file, path};
use unclobber_model::FileKind;

pub trait Disk {
    /// What is at the path itself, without following a link there.
    fn kind(&self, path: &Path) -> Option<FileKind>;

    /// A regular file's content; `None` where there is no file. A large one is an error.
    fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>>;

    /// The same for a program's settings, which are needed however large they have grown.
    fn read_settings(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        self.read(path)
    }

    /// The encoding that a Write to this file keeps.
    fn encoding(&self, path: &Path) -> Encoding {
        Encoding::of(&self.read(path).ok().flatten().unwrap_or_default())
    }

    /// Up to `limit` of a folder's entries, in no order.
    fn list(&self, folder: &Path, limit: usize) -> Vec<(OsString, FileKind)>;

    /// The files under a folder, nearest first and up to a limit.
    fn files_under(&self, folder: &Path) -> Vec<PathBuf> {
        let (mut files, mut room) = (Vec::new(), 10_000);
        let mut folders = std::collections::VecDeque::from([folder.to_owned()]);
        while let Some(folder) = folders.pop_front().filter(|_| room > 0) {
            for (name, kind) in self.list(&folder, room) {
                room -= 1;
                match kind {
                    FileKind::Folder if name == ".git" || name == "node_modules" => {}
                    FileKind::Folder => folders.push_back(folder.join(name)),
                    _ => files.push(folder.join(name)),
                }
            }
        }
        files
    }

    /// Where a write to this absolute path lands.
    fn resolve(&self, path: &Path) -> PathBuf;

    /// The same, but a link at the very end is not followed.
    fn resolve_entry(&self, path: &Path) -> PathBuf;
}

pub struct RealDisk;

impl Disk for RealDisk {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        Some(fs::symlink_metadata(path).ok()?.file_type().into())
    }

    fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        file::if_present(file::read_small(path))
    }

    fn read_settings(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        file::if_present(file::read(path))
    }

    fn encoding(&self, path: &Path) -> Encoding {
        let mut start = [0; 3];
        let length = file::open_regular(path).and_then(|(mut file, _)| file.read(&mut start));
        Encoding::of(&start[..length.unwrap_or(0)])
    }

    fn list(&self, folder: &Path, limit: usize) -> Vec<(OsString, FileKind)> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(limit);
        entries
            .filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?.into())))
            .collect()
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        path::resolve(path)
    }

    fn resolve_entry(&self, path: &Path) -> PathBuf {
        path::resolve_entry(path)
    }
}
