//! Keeps the state within its limits.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use unclobber_base::Digest;

use crate::copies::{Copies, space_for, update_usage};
use crate::{Result, Store, disk};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// A copy this young may belong to a snapshot that is still being taken.
const IN_FLIGHT: Duration = Duration::from_secs(2);

impl Store {
    /// Whether the copies are close to their limit, and have grown enough for a sweep to help.
    pub fn is_crowded(&self, copies: &Copies) -> bool {
        let (usage, limit) = (copies.usage(), copies.limits.total_bytes);
        usage.bytes > limit / 10 * 8 && usage.bytes > usage.after_last_sweep + limit / 20
    }

    pub fn is_sweep_due(&self) -> bool {
        disk::age(&self.dir.join("swept")).is_none_or(|age| age > DAY / 4)
    }

    /// Removes what has expired, and then the oldest copies until there is room again. Copies of
    /// pinned records stay for twice the usual time, and those that `in_use` gives stay as well.
    pub fn sweep(&self, copies: &Copies, in_use: impl FnOnce() -> HashSet<Digest>) -> Result<()> {
        let marker = self.dir.join("swept");
        let only_sweeper = disk::open(&marker)?;
        if only_sweeper.try_lock().is_err() {
            return Ok(());
        }
        let lifetime = DAY.saturating_mul(copies.limits.days.try_into().unwrap_or(u32::MAX));
        self.expire_operations(lifetime);
        for (folder, lifetime) in [
            ("confirmed", DAY),
            ("blocks", DAY),
            ("brokers", DAY),
            ("live", DAY),
            ("sessions", DAY * 7),
            ("seeds", DAY * 7),
        ] {
            disk::list(&self.dir.join(folder))
                .filter(|path| is_older(path, lifetime))
                .for_each(|path| remove(&path));
        }
        let mut needed = in_use();
        let pinned = self.pinned_operations()?.into_iter().flat_map(|operation| operation.files);
        needed.extend(pinned.filter_map(|file| file.before?.digest));
        evict(copies, &needed, lifetime)?;
        disk::touch(&marker)
    }
}

fn evict(copies: &Copies, needed: &HashSet<Digest>, lifetime: Duration) -> Result<()> {
    let counted_before = update_usage(&copies.dir, |_| {})?.bytes;
    let needed: HashSet<_> = needed.iter().map(|digest| copies.path(*digest)).collect();
    let (mut total, mut spare) = (0, Vec::new());
    for path in disk::list(&copies.dir).flat_map(|folder| disk::list(&folder)) {
        let Ok(metadata) = fs::metadata(&path) else { continue };
        let age = metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
        total += space_for(metadata.len());
        if age > IN_FLIGHT && !needed.contains(&path) {
            spare.push((age, space_for(metadata.len()), path));
        }
    }
    spare.sort_unstable_by_key(|copy| std::cmp::Reverse(copy.0));
    let (measured, limit) = (total, copies.limits.total_bytes);
    let goal = if total > limit / 10 * 8 { limit / 10 * 6 } else { limit };
    for (age, space, path) in spare {
        // It may have been renewed since it was listed.
        if (total > goal || age > lifetime)
            && is_older(&path, IN_FLIGHT)
            && fs::remove_file(&path).is_ok()
        {
            total -= space;
        }
    }
    update_usage(&copies.dir, |usage| {
        usage.bytes = total + usage.bytes.saturating_sub(counted_before);
        usage.after_last_sweep = total;
        if total < measured.max(counted_before) {
            usage.generation = fastrand::u64(..);
        }
    })
    .map(drop)
}

fn is_older(path: &Path, limit: Duration) -> bool {
    disk::age(path).is_some_and(|age| age > limit)
}

/// What cannot be removed now is tried again by the next sweep.
fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;
    use crate::copies::{Limits, NotCopied};
    use crate::history::{After, Operation, PathChange, Version};

    const LIMITS: Limits = Limits { file_bytes: 4096, total_bytes: 10 * 4096, days: 14 };

    fn put_aged(store: &Store, content: u8, days: u32) -> Digest {
        let copies = store.copies(LIMITS);
        let digest = copies.put(&[content]).unwrap();
        fs::File::open(copies.path(digest))
            .unwrap()
            .set_modified(SystemTime::now() - DAY * days)
            .unwrap();
        digest
    }

    #[test]
    fn the_oldest_copies_make_room_unless_they_are_pinned_or_in_use() {
        let (_dir, store) = crate::scratch_store();
        let digests: Vec<_> = (0..10).map(|n| put_aged(&store, n, 11 - u32::from(n))).collect();
        let before =
            Some(Version { mode: 0o100644, size: 1, digest: Some(digests[0]), commit: None });
        let file = PathChange::lost(Path::new("/a"), before, After::Absent);
        store.record(&Operation::of_command("confirm", vec![file])).unwrap();

        let full = store.copies(LIMITS);
        assert!(matches!(full.put(b"more"), Err(NotCopied::NoRoom)));
        assert!(matches!(full.put(&[0; 4097]), Err(NotCopied::TooLarge)));
        assert!(store.is_crowded(&full));
        store.sweep(&full, || HashSet::from([digests[1]])).unwrap();

        let swept = store.copies(LIMITS);
        let kept: Vec<_> = (0..10).filter(|&n| swept.path(digests[n]).exists()).collect();
        assert_eq!(kept, [0, 1, 6, 7, 8, 9]);
        assert_ne!(swept.generation(), full.generation());
        assert!(swept.put(b"more").is_ok() && !store.is_crowded(&swept));
    }

    #[test]
    fn copies_expire() {
        let (_dir, store) = crate::scratch_store();
        let (old, young) = (put_aged(&store, 0, 15), put_aged(&store, 1, 13));
        let copies = store.copies(LIMITS);
        store.sweep(&copies, HashSet::new).unwrap();
        assert_eq!([old, young].map(|digest| copies.path(digest).exists()), [false, true]);
    }
}
