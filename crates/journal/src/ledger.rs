//! The lines that one agent has seen, as hashes.
//!
//! New hashes are appended to a short tail, which is merged into a sorted file when it fills. So
//! adding and asking cost the same late in a session as early.

use std::collections::HashSet;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use crate::{AtPath, Result, disk};

const TAIL_BYTES: u64 = 16 << 10;

pub struct Ledger {
    pub(crate) folder: PathBuf,
}

fn hashes(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes)
}

fn bytes(hashes: &[u64]) -> Vec<u8> {
    hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect()
}

impl Ledger {
    fn tail(&self) -> PathBuf {
        self.folder.join("tail.v1")
    }

    fn sorted(&self) -> PathBuf {
        self.folder.join("sorted.v1")
    }

    pub fn exists(&self) -> bool {
        self.tail().exists()
    }

    pub fn add(&self, new: &[u64]) -> Result<()> {
        let path = self.tail();
        let tail = disk::open_locked(&path)?;
        let end = tail.metadata().at(&path)?.len() / 8 * 8;
        if end + 8 * new.len() as u64 <= TAIL_BYTES {
            return tail.write_all_at(&bytes(new), end).at(&path);
        }
        let mut all: Vec<u64> = hashes(&disk::read(&self.sorted())?.unwrap_or_default()).collect();
        all.extend(hashes(&disk::read(&path)?.unwrap_or_default()).chain(new.iter().copied()));
        // The stable sort finds the long run that is in order already.
        all.sort();
        all.dedup();
        disk::write(&self.sorted(), &[&bytes(&all)])?;
        tail.set_len(0).at(&path)
    }

    /// Those of `lines` that are not in the ledger. What cannot be read counts as not seen.
    pub fn missing(&self, mut lines: HashSet<u64>) -> HashSet<u64> {
        // The tail goes first, because a merge moves hashes from it to the sorted file.
        let mut remove_all = |path| {
            hashes(&disk::read(path).ok().flatten().unwrap_or_default())
                .for_each(|hash| _ = lines.remove(&hash))
        };
        let (tail, sorted) = (self.tail(), self.sorted());
        remove_all(&tail);
        let Ok(file) = File::open(&sorted) else { return lines };
        let count = file.metadata().map_or(0, |metadata| metadata.len() / 8);
        if count < 512 * lines.len() as u64 {
            hashes(&disk::read(&sorted).ok().flatten().unwrap_or_default())
                .for_each(|hash| _ = lines.remove(&hash));
        } else {
            lines.retain(|&hash| !is_in_sorted(&file, count, hash));
        }
        lines
    }

    /// After compaction the agent no longer has the lines before it.
    pub fn forget(&self) -> Result<()> {
        let tail = disk::open_locked(&self.tail())?;
        disk::remove(&self.sorted())?;
        tail.set_len(0).at(&self.tail())
    }
}

fn is_in_sorted(file: &File, count: u64, wanted: u64) -> bool {
    let (mut low, mut high) = (0, count);
    while low < high {
        let (middle, mut found) = (low.midpoint(high), [0; 8]);
        if file.read_exact_at(&mut found, middle * 8).is_err() {
            return false;
        }
        match u64::from_le_bytes(found).cmp(&wanted) {
            std::cmp::Ordering::Equal => return true,
            std::cmp::Ordering::Less => low = middle + 1,
            std::cmp::Ordering::Greater => high = middle,
        }
    }
    false
}

#[cfg(test)]
mod tests {
    #[test]
    fn hashes_are_found_before_and_after_a_merge_until_forgotten() {
        let (_dir, store) = crate::scratch_store();
        let ledger = store.session("s").ledger(None);
        let even: Vec<u64> = (0..10_000).rev().map(|n| n * 2).collect();
        even.chunks(700).for_each(|chunk| ledger.add(chunk).unwrap());
        assert_eq!(ledger.missing([0, 1, 9_998, 19_998, 20_000].into()), [1, 20_000].into());
        assert_eq!(ledger.missing((0..20_000).collect()), (0..10_000).map(|n| n * 2 + 1).collect());
        ledger.forget().unwrap();
        assert_eq!(ledger.missing([0, 19_998].into()).len(), 2);
    }
}
