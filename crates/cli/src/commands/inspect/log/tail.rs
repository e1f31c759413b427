//! Reads the log from its oldest line on, and keeps its place while writers append and rotate.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;

use anyhow::Context as _;
use unclobber_base::{file, quote, text};
use unclobber_journal::Store;
use unclobber_journal::audit::Entry;

/// Far longer than any entry. A damaged file may have no line endings at all.
const MAX_LINE_BYTES: u64 = 4 << 20;

pub struct Tail<'a> {
    store: &'a Store,
    newest: Option<Part>,
    /// How many lines were not entries.
    pub skipped: usize,
}

/// One of the log's files. Rotation renames it, so it is known by its inode.
struct Part {
    file: File,
    inode: u64,
    offset: u64,
}

impl<'a> Tail<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, newest: None, skipped: 0 }
    }

    /// Visits the entries that have not been visited yet, oldest first. Unless this is the last
    /// look, a line that has no ending yet is left to its writer.
    pub fn read(
        &mut self,
        is_last_look: bool,
        mut visit: impl FnMut(Entry) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        let mut parts = self.open_newer_parts()?;
        parts.extend(self.newest.take());
        while let Some(mut part) = parts.pop() {
            self.skipped += part.read(is_last_look || !parts.is_empty(), &mut visit)?;
            self.newest = Some(part);
        }
        Ok(())
    }

    /// Newest first: a rotation meanwhile then shows a file twice, rather than hiding one.
    fn open_newer_parts(&self) -> anyhow::Result<Vec<Part>> {
        let current = self.store.log_path();
        let rotated = self.store.log_files().into_iter().rev().filter(|path| *path != current);
        let mut parts: Vec<Part> = Vec::new();
        for path in std::iter::once(current.clone()).chain(rotated) {
            let opened = file::if_present(file::open_regular(&path))
                .with_context(|| format!("cannot read {}", quote::shown(&path)))?;
            let Some((file, metadata)) = opened else { continue };
            let inode = metadata.ino();
            if self.newest.as_ref().is_some_and(|newest| newest.inode == inode) {
                break;
            }
            if parts.iter().all(|part| part.inode != inode) {
                parts.push(Part { file, inode, offset: 0 });
            }
        }
        Ok(parts)
    }
}

impl Part {
    /// Returns how many lines were not entries.
    fn read(
        &mut self,
        is_finished: bool,
        visit: &mut impl FnMut(Entry) -> io::Result<()>,
    ) -> io::Result<usize> {
        if self.file.metadata()?.len() < self.offset {
            self.offset = 0;
        }
        self.file.seek(SeekFrom::Start(self.offset))?;
        let mut reader = BufReader::with_capacity(64 << 10, &self.file);
        let (mut line, mut skipped) = (Vec::new(), 0);
        loop {
            line.clear();
            let mut length = (&mut reader).take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                if length as u64 == MAX_LINE_BYTES {
                    length += reader.skip_until(b'\n')?;
                } else if length == 0 || !is_finished {
                    return Ok(skipped);
                }
            }
            self.offset += length as u64;
            let text = text::decode(&line);
            let text = text.trim();
            match serde_json::from_str(text) {
                Ok(entry) => visit(entry)?,
                Err(_) => skipped += usize::from(!text.is_empty()),
            }
        }
    }
}
