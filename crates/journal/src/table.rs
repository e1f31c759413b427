//! A large sorted map on disk, of which a few rows can be read or changed at little cost.
//!
//! The base file never changes, so several names may link to it. It holds an index and blocks of
//! rows, each with a checksum. Changes collect in a small delta file beside it, which is replaced
//! all at once and counts only beside the base that it names. When the delta has grown, the two
//! are merged into a new base. There always is a delta, so that the loss of one is noticed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};
use unclobber_base::file;
use xxhash_rust::xxh3::xxh3_64;

use crate::{AtPath, Result, StoreError, disk};

const FORMAT: &[u8] = b"unclobber table 2\n";
/// The format, then the length and the checksum of the index.
const PREAMBLE_BYTES: usize = FORMAT.len() + 16;
const BLOCK_BYTES: usize = 16 << 10;
const MAX_DELTA_BYTES: usize = 64 << 10;

/// A key and its value.
pub type Row = (Vec<u8>, Vec<u8>);

#[derive(Serialize, Deserialize)]
struct Index {
    id: String,
    head: ByteBuf,
    blocks: Vec<Block>,
}

#[derive(Serialize, Deserialize)]
struct Block {
    first_key: ByteBuf,
    /// From the end of the index.
    offset: u64,
    length: u32,
    checksum: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Delta {
    base: String,
    head: ByteBuf,
    /// `None` for a row that was removed.
    rows: BTreeMap<ByteBuf, Option<ByteBuf>>,
}

pub struct Table {
    path: PathBuf,
    base: File,
    blocks_start: u64,
    blocks: Vec<Block>,
    delta: Delta,
}

/// A table's next state, ready to be written.
pub struct Revision(Written);

enum Written {
    Base(Vec<u8>, Delta),
    Delta(Delta),
}

fn delta_path(path: &Path) -> PathBuf {
    path.with_extension("delta")
}

impl Table {
    pub(crate) fn open(path: PathBuf) -> Result<Option<Self>> {
        // In this order, a merge in between yields the new base, which holds all that the delta did.
        let delta: Result<Option<Delta>> = disk::unpack(&delta_path(&path));
        let Some((base, metadata)) = file::if_present(file::open_regular(&path)).at(&path)? else {
            return Ok(None);
        };
        let read_index = || {
            let preamble = read_at(&base, 0, PREAMBLE_BYTES)?;
            let (length, checksum) = preamble.strip_prefix(FORMAT)?.split_first_chunk()?;
            let length = Some(u64::from_le_bytes(*length)).filter(|it| *it < metadata.len())?;
            let bytes = read_at(&base, PREAMBLE_BYTES as u64, length as usize)?;
            let is_whole = xxh3_64(&bytes).to_le_bytes() == *checksum;
            let index: Index = is_whole.then(|| postcard::from_bytes(&bytes).ok())??;
            Some((index, PREAMBLE_BYTES as u64 + length))
        };
        let (Index { id, head, blocks }, blocks_start) =
            read_index().ok_or_else(|| StoreError::Damaged(path.clone()))?;
        let delta = match delta?.ok_or_else(|| StoreError::Damaged(path.clone()))? {
            delta if delta.base == id => delta,
            _ => Delta { base: id, head, rows: BTreeMap::new() },
        };
        Ok(Some(Self { path, base, blocks_start, blocks, delta }))
    }

    /// The one value that belongs to the table as a whole.
    pub fn head(&self) -> &[u8] {
        &self.delta.head
    }

    /// Visits the rows that have these keys, which are sorted.
    pub fn visit_some(&self, keys: &[&[u8]], mut visit: impl FnMut(&[u8], &[u8])) -> Result<()> {
        let block_of = |key: &[u8]| self.blocks.partition_point(|it| **it.first_key <= *key);
        for keys in keys.chunk_by(|a, b| block_of(a) == block_of(b)) {
            let block = block_of(keys[0]).checked_sub(1).map(|at| self.read(&self.blocks[at]));
            let block = block.transpose()?.unwrap_or_default();
            for key in keys {
                let value = match self.delta.rows.get(Bytes::new(key)) {
                    Some(changed) => changed.as_ref().map(|value| &value[..]),
                    None => rows_in(&block).find(|(known, _)| known == key).map(|row| row.1),
                };
                value.into_iter().for_each(|value| visit(key, value));
            }
        }
        Ok(())
    }

    /// Visits every row, in the order of the keys.
    pub fn visit_all(&self, visit: impl FnMut(&[u8], &[u8])) -> Result<()> {
        self.visit_with(&self.delta, visit)
    }

    fn visit_with(&self, delta: &Delta, mut visit: impl FnMut(&[u8], &[u8])) -> Result<()> {
        let mut changes = delta.rows.iter().peekable();
        for block in &self.blocks {
            for (key, value) in rows_in(&self.read(block)?) {
                let mut is_replaced = false;
                while let Some((changed, value)) = changes.next_if(|(it, _)| it[..] <= *key) {
                    value.iter().for_each(|value| visit(changed, value));
                    is_replaced = changed[..] == *key;
                }
                if !is_replaced {
                    visit(key, value);
                }
            }
        }
        changes.for_each(|(key, value)| value.iter().for_each(|value| visit(key, value)));
        Ok(())
    }

    /// This table with another head, and with rows set or, for `None`, removed.
    pub fn revise(
        &self,
        head: Vec<u8>,
        changes: impl Iterator<Item = (Vec<u8>, Option<Vec<u8>>)>,
    ) -> Result<Revision> {
        let mut delta = Delta { head: head.into(), ..self.delta.clone() };
        delta.rows.extend(changes.map(|(key, value)| (key.into(), value.map(Into::into))));
        let sizes =
            delta.rows.iter().map(|(key, it)| key.len() + it.as_ref().map_or(0, |it| it.len()));
        if sizes.sum::<usize>() <= MAX_DELTA_BYTES {
            return Ok(Revision(Written::Delta(delta)));
        }
        let mut writer = Writer::default();
        self.visit_with(&delta, |key, value| writer.add(key, value))?;
        Ok(writer.finish(delta.head))
    }

    fn read(&self, block: &Block) -> Result<Vec<u8>> {
        let bytes = read_at(&self.base, self.blocks_start + block.offset, block.length as usize);
        let whole = bytes.filter(|bytes| xxh3_64(bytes) == block.checksum);
        whole.ok_or_else(|| StoreError::Damaged(self.path.clone()))
    }
}

fn read_at(file: &File, offset: u64, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
}

fn rows_in(mut block: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let row;
        (row, block) = postcard::take_from_bytes(block).ok()?;
        Some(row)
    })
}

#[derive(Default)]
struct Writer {
    blocks: Vec<Block>,
    bytes: Vec<u8>,
}

impl Writer {
    fn add(&mut self, key: &[u8], value: &[u8]) {
        if self.blocks.last().is_none_or(|last| last.length as usize >= BLOCK_BYTES) {
            let offset = self.bytes.len() as u64;
            self.blocks.push(Block {
                first_key: key.to_vec().into(),
                offset,
                length: 0,
                checksum: 0,
            });
        }
        let row = (Bytes::new(key), Bytes::new(value));
        self.bytes = postcard::to_extend(&row, std::mem::take(&mut self.bytes)).expect(HAS_ROOM);
        if let Some(last) = self.blocks.last_mut() {
            last.length = (self.bytes.len() as u64 - last.offset) as u32;
        }
    }

    fn finish(self, head: ByteBuf) -> Revision {
        let Self { mut blocks, bytes } = self;
        for block in &mut blocks {
            block.checksum = xxh3_64(&bytes[block.offset as usize..][..block.length as usize]);
        }
        let delta = Delta { base: crate::new_id(), head, rows: BTreeMap::new() };
        let index = Index { id: delta.base.clone(), head: delta.head.clone(), blocks };
        let index = postcard::to_stdvec(&index).expect(HAS_ROOM);
        let sums = [index.len() as u64, xxh3_64(&index)].map(u64::to_le_bytes);
        Revision(Written::Base([FORMAT, sums.as_flattened(), &index, &bytes].concat(), delta))
    }
}

const HAS_ROOM: &str = "a vector has room";

impl Revision {
    /// A whole table, from rows that are sorted by key.
    pub fn whole(head: Vec<u8>, rows: impl Iterator<Item = Row>) -> Self {
        let mut writer = Writer::default();
        rows.for_each(|(key, value)| writer.add(&key, &value));
        writer.finish(head.into())
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        match &self.0 {
            Written::Delta(delta) => disk::pack(&delta_path(path), delta),
            Written::Base(bytes, delta) => {
                disk::write(path, &[bytes]).and_then(|()| disk::pack(&delta_path(path), delta))
            }
        }
    }
}

/// Makes `to` the same table as `from`, without copying it.
pub(crate) fn link(from: &Path, to: &Path) -> Result<()> {
    let inode = |path: &Path| path.metadata().ok().map(|it| it.ino());
    for (from, to) in [(delta_path(from), delta_path(to)), (from.to_owned(), to.to_owned())] {
        if inode(&from) != inode(&to) {
            let staged = disk::staging_name(&to);
            let link = || fs::hard_link(&from, &staged).and_then(|()| fs::rename(&staged, &to));
            disk::in_folder(&staged, link)?;
        }
    }
    Ok(())
}

/// Changes whenever the table is written, and is `None` where there is none. Links to it do not count.
pub(crate) fn version(path: &Path) -> Option<u64> {
    let of = |path: &Path| {
        let it = path.metadata().ok()?;
        Some([it.ino(), it.len(), it.mtime() as u64, it.mtime_nsec() as u64].map(u64::to_le_bytes))
    };
    let parts = [of(path)?, of(&delta_path(path))?];
    Some(xxh3_64(parts.as_flattened().as_flattened()))
}

#[cfg(test)]
mod tests {
    use super::*;

    type Model = BTreeMap<Vec<u8>, Vec<u8>>;

    fn rows_of(path: &Path) -> Result<(Vec<u8>, Model)> {
        let (table, mut rows) = (Table::open(path.to_owned())?.unwrap(), Vec::new());
        table.visit_all(|key, value| rows.push((key.to_vec(), value.to_vec())))?;
        assert!(rows.is_sorted_by(|a, b| a.0 < b.0));
        Ok((table.head().to_vec(), rows.into_iter().collect()))
    }

    #[test]
    fn it_holds_what_a_map_would_through_deltas_and_merges() {
        let (dir, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        let (path, mut model) = (dir.path().join("table"), BTreeMap::new());
        Revision::whole(Vec::new(), [].into_iter()).write(&path).unwrap();
        let mut merges = 0;
        for round in 0..100 {
            let mut change = |_| {
                let value = (random.u8(..4) > 0).then(|| vec![round; random.usize(..3000)]);
                (vec![random.u8(..100)], value)
            };
            let changes: Vec<_> = (0..5).map(&mut change).collect();
            for (key, value) in changes.clone() {
                match value {
                    Some(value) => model.insert(key, value),
                    None => model.remove(&key),
                };
            }
            let table = Table::open(path.clone()).unwrap().unwrap();
            table.revise(vec![round], changes.into_iter()).unwrap().write(&path).unwrap();
            assert_eq!(rows_of(&path).unwrap(), (vec![round], model.clone()));

            let (keys, mut some) = ([&[0][..], &[7], &[8], &[99], &[200]], Vec::new());
            let table = Table::open(path.clone()).unwrap().unwrap();
            merges += usize::from(table.delta.rows.is_empty());
            table.visit_some(&keys, |_, value| some.push(value.to_vec())).unwrap();
            assert_eq!(some, Vec::from_iter(keys.iter().filter_map(|it| model.get(*it).cloned())));
        }
        assert!((2..20).contains(&merges), "{merges}");
    }

    #[test]
    fn a_delta_that_outlives_its_base_is_ignored() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("table");
        let whole = || Revision::whole(vec![1], [(vec![1], vec![1])].into_iter());
        whole().write(&path).unwrap();
        let table = Table::open(path.clone()).unwrap().unwrap();
        let late = table.revise(vec![2], [(vec![1], None)].into_iter()).unwrap();
        whole().write(&path).unwrap();
        late.write(&path).unwrap();
        assert_eq!(rows_of(&path).unwrap(), (vec![1], [(vec![1], vec![1])].into()));
    }

    #[test]
    fn any_damage_is_noticed() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("table");
        Revision::whole(vec![1], [(vec![2], vec![3])].into_iter()).write(&path).unwrap();
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped, &whole[..at]] {
                fs::write(&path, damaged).unwrap();
                assert!(matches!(rows_of(&path), Err(StoreError::Damaged(_))), "byte {at}");
            }
        }
        fs::write(&path, whole).unwrap();
        fs::remove_file(delta_path(&path)).unwrap();
        assert!(matches!(rows_of(&path), Err(StoreError::Damaged(_))));
    }
}
