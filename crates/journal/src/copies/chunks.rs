//! Large contents, cut where their bytes say so that versions share all chunks but the changed ones.
//!
//! The chunks of a content are named in pages, which are cut and stored like chunks themselves, and
//! the content's list names the pages. So a small change to a huge file also adds only a small list.

use std::io::{Read, Seek, SeekFrom};

use fastcdc::v2020::FastCDC;
use unclobber_base::{Digest, Hasher};
use unclobber_model::keeping::{CopyRequest, Gap, Stored};

use super::{CHUNKS, Copies, LISTS, NotCopied, unreadable};
use crate::{AtPath, Result, StoreError, disk};

const MIN_CHUNK: usize = 16 << 10;
const AVERAGE_CHUNK: usize = 64 << 10;
const MAX_CHUNK: usize = 128 << 10;
const BLOCK: usize = 4 * MAX_CHUNK;
/// On average one chunk in so many ends a page.
const AVERAGE_PAGE: u8 = 64;
const MAX_PAGE: usize = 1024;
const FASTEST_LEVEL: i32 = 1;

#[derive(serde::Serialize, serde::Deserialize)]
struct List {
    size: u64,
    pages: Vec<Stored>,
}

/// Feeds all that is left of `source` to the hasher, and returns how much that was.
pub(super) fn hash_into(
    hasher: &mut Hasher,
    source: &mut impl Read,
    request: &CopyRequest,
) -> Result<u64, Gap> {
    let (mut block, mut total) = (vec![0; MAX_CHUNK], 0);
    while let read @ 1.. = source.read(&mut block).map_err(unreadable)? {
        if request.is_overdue() {
            return Err(Gap::Pending);
        }
        hasher.update(&block[..read]);
        total += read as u64;
    }
    Ok(total)
}

impl Copies {
    fn list(&self, digest: Digest) -> Result<Option<List>> {
        let path = self.path(LISTS, digest);
        let decode = |bytes: Vec<u8>| postcard::from_bytes(&bytes).ok();
        let list = disk::read(&path)?.map(decode);
        list.map(|list| list.ok_or(StoreError::Damaged(path))).transpose()
    }

    pub(super) fn has_list(&self, digest: Digest, size: u64) -> bool {
        self.list(digest).is_ok_and(|list| list.is_some_and(|list| list.size == size))
    }

    pub(super) fn pages_of(&self, digest: Digest) -> Result<Vec<Stored>> {
        Ok(self.list(digest)?.map(|list| list.pages).unwrap_or_default())
    }

    pub(super) fn read_page(&self, page: Stored) -> Result<Vec<Stored>> {
        let damaged = |_| StoreError::Damaged(self.path(CHUNKS, page.digest));
        postcard::from_bytes(&self.read_chunk(page)?).map_err(damaged)
    }

    /// In the order of the content. `None` if it is not stored in chunks.
    pub(super) fn chunks_of(&self, digest: Digest) -> Result<Option<Vec<Stored>>> {
        let Some(list) = self.list(digest)? else { return Ok(None) };
        let pages: Result<Vec<_>> = list.pages.iter().map(|page| self.read_page(*page)).collect();
        Ok(Some(pages?.concat()))
    }

    /// Its pages too.
    pub(super) fn all_chunks_of(&self, digest: Digest) -> Result<Vec<Digest>> {
        let all = [self.pages_of(digest)?, self.chunks_of(digest)?.unwrap_or_default()].concat();
        Ok(all.iter().map(|chunk| chunk.digest).collect())
    }

    pub(super) fn read_chunk(&self, chunk: Stored) -> Result<Vec<u8>> {
        let path = self.path(CHUNKS, chunk.digest);
        let size = MAX_CHUNK.min(chunk.size as usize);
        let bytes =
            disk::read(&path)?.and_then(|packed| zstd::bulk::decompress(&packed, size).ok());
        bytes.filter(|bytes| Digest::of(bytes) == chunk.digest).ok_or(StoreError::Damaged(path))
    }

    /// Stores the first `size` bytes of `source`, so that a file that keeps growing has an end.
    pub(super) fn put_chunked(
        &self,
        source: &mut (impl Read + Seek),
        size: u64,
        request: &CopyRequest,
    ) -> Result<Stored, NotCopied> {
        // No sweep may remove a chunk between our finding it there and our naming it in a list.
        let _no_sweep = self.lock(disk::Sharing::Shared, request.deadline)?.ok_or(Gap::Pending)?;
        let (mut chunks, mut hasher) = self.unchanged_start(source, request)?.unwrap_or_default();
        let mut stored: u64 = chunks.iter().map(|chunk| chunk.size).sum();
        source.seek(SeekFrom::Start(stored)).map_err(unreadable)?;
        let mut source = source.take(size.saturating_sub(stored));
        let compressor = zstd::bulk::Compressor::new(FASTEST_LEVEL).at(&self.dir)?;
        let mut writer = ChunkWriter { copies: self, request, size, compressor };
        let (mut block, mut is_last) = (Vec::with_capacity(BLOCK), false);
        while !is_last {
            if request.is_overdue() {
                return Err(Gap::Pending.into());
            }
            let room = (BLOCK - block.len()) as u64;
            source.by_ref().take(room).read_to_end(&mut block).map_err(unreadable)?;
            is_last = block.len() < BLOCK;
            let cuts = FastCDC::new(&block, MIN_CHUNK, AVERAGE_CHUNK, MAX_CHUNK);
            let mut done = 0;
            // A cut near the end of the block might lie elsewhere once more has been read.
            for cut in cuts.take_while(|cut| is_last || cut.offset + MAX_CHUNK <= BLOCK) {
                done = cut.offset + cut.length;
                chunks.push(writer.put(&block[cut.offset..done])?);
            }
            hasher.update(&block[..done]);
            block.drain(..done);
            stored += done as u64;
        }
        let content = Stored { digest: hasher.finish(), size: stored };
        if self.has(content.digest, content.size) {
            self.renew(content.digest);
        } else {
            writer.put_list(content, &chunks)?;
        }
        Ok(content)
    }

    /// For a file that has only grown: all its old chunks but the last, and their hash so far.
    /// Hashing them is several times faster than cutting and looking for them again.
    fn unchanged_start(
        &self,
        source: &mut (impl Read + Seek),
        request: &CopyRequest,
    ) -> Result<Option<(Vec<Stored>, Hasher)>, Gap> {
        let Some(old) = request.previous else { return Ok(None) };
        let mut chunks = self.chunks_of(old.digest).ok().flatten().unwrap_or_default();
        let Some(last) = chunks.pop() else { return Ok(None) };
        let start = old.size.saturating_sub(last.size);
        let mut read_at = |offset, length| {
            let mut bytes = Vec::new();
            source.seek(SeekFrom::Start(offset))?;
            source.by_ref().take(length).read_to_end(&mut bytes).map(|_| bytes)
        };
        let tail = read_at(start, last.size).map_err(unreadable)?;
        let first = chunks.first().unwrap_or(&last);
        if Digest::of(&tail) != last.digest
            || Digest::of(&read_at(0, first.size).map_err(unreadable)?) != first.digest
        {
            return Ok(None);
        }
        let mut hasher = Hasher::default();
        source.rewind().map_err(unreadable)?;
        hash_into(&mut hasher, &mut source.take(start), request)?;
        let mut whole = hasher.clone();
        whole.update(&tail);
        Ok((whole.finish() == old.digest).then_some((chunks, hasher)))
    }

    /// Whether `new` is `old` with more at its end, as far as their chunks show.
    pub fn extends(&self, new: Stored, old: Stored) -> bool {
        let check = || {
            let [old, new] =
                [old, new].map(|content| self.chunks_of(content.digest).ok().flatten());
            let (last, start) = old.as_ref()?.split_last()?;
            let next = new.as_ref()?.strip_prefix(start)?.iter().take(2);
            let next: Option<Vec<_>> = next.map(|chunk| self.read_chunk(*chunk).ok()).collect();
            Some(next?.concat().starts_with(&self.read_chunk(*last).ok()?))
        };
        new.size > old.size && old.size > super::MAX_WHOLE_BYTES && check() == Some(true)
    }
}

struct ChunkWriter<'a> {
    copies: &'a Copies,
    request: &'a CopyRequest<'a>,
    /// Of the whole content.
    size: u64,
    compressor: zstd::bulk::Compressor<'static>,
}

impl ChunkWriter<'_> {
    fn put(&mut self, bytes: &[u8]) -> Result<Stored, NotCopied> {
        let digest = Digest::of(bytes);
        let path = self.copies.path(CHUNKS, digest);
        // A power cut can leave one empty.
        if !path.metadata().is_ok_and(|stored| stored.len() > 0) {
            let packed = self.compressor.compress(bytes).at(&path)?;
            self.copies.budget.take(packed.len() as u64, self.size, self.request)?;
            disk::write(&path, &[&packed])?;
        }
        Ok(Stored { digest, size: bytes.len() as u64 })
    }

    fn put_list(&mut self, content: Stored, chunks: &[Stored]) -> Result<(), NotCopied> {
        let path = self.copies.path(LISTS, content.digest);
        let ends_page = |chunk: &Stored| chunk.digest.as_bytes()[0].is_multiple_of(AVERAGE_PAGE);
        let mut list = List { size: content.size, pages: Vec::new() };
        for page in chunks.split_inclusive(ends_page).flat_map(|page| page.chunks(MAX_PAGE)) {
            list.pages.push(self.put(&disk::encode(&page, &path)?)?);
        }
        let list = disk::encode(&list, &path)?;
        self.copies.budget.take(list.len() as u64, self.size, self.request)?;
        Ok(disk::write(&path, &[&list])?)
    }
}
