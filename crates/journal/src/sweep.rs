//! Keeps the state within its limits.

use std::collections::HashSet;
use std::fs;
use std::time::{Duration, Instant, SystemTime};

use unclobber_base::Digest;

use crate::copies::{Copies, InUse, Removal, Removed};
use crate::history::Operation;
use crate::{Result, Store, disk};

pub(crate) const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn contents_of(operations: Vec<Operation>) -> HashSet<Digest> {
    let files = operations.into_iter().flat_map(|operation| operation.files);
    files
        .flat_map(|file| [file.after.digest(), file.before.and_then(|old| old.digest)])
        .flatten()
        .collect()
}

impl Store {
    pub fn is_sweep_due(&self) -> bool {
        disk::age(&self.dir.join("swept")).is_none_or(|age| age > DAY / 4)
    }

    /// Removes what has expired, and makes room if the copies are crowded or one was refused.
    /// Copies that are being written are waited for only `until` then.
    pub fn sweep(
        &self,
        copies: &Copies,
        until: Option<Instant>,
        in_use: impl FnOnce() -> InUse,
    ) -> Result<()> {
        let only_sweeper =
            disk::lock_until(&self.dir.join("locks/sweep"), disk::Sharing::Exclusive, until)?;
        if only_sweeper.is_none() {
            return Ok(());
        }
        let lifetime = DAY.saturating_mul(copies.limits().days.try_into().unwrap_or(u32::MAX));
        self.expire_operations(lifetime);
        for (folder, lifetime) in [
            ("confirmed", DAY),
            ("blocks", DAY),
            ("brokers", DAY),
            ("live", DAY),
            ("sessions", DAY * 7),
            ("seeds", DAY * 7),
            ("copiers", DAY * 7),
            ("told", DAY * 30),
        ] {
            let paths = disk::list(&self.dir.join(folder));
            for path in paths.filter(|path| disk::age(path).is_some_and(|age| age > lifetime)) {
                // What cannot be removed now is tried again by the next sweep.
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            }
        }
        // What a guard that is still at work has copied is in no stored snapshot yet.
        let busy_for = self.sessions().filter_map(|it| it.busy_for()).max().unwrap_or_default();
        let known_until = SystemTime::now() - busy_for;
        // A check pins a loss before its snapshot lets go of the content. So in this order, a content
        // that is lost meanwhile is in one of the two.
        let in_use = in_use();
        let pinned = contents_of(self.pinned_operations()?);
        match copies.evict(&in_use, &pinned, known_until, lifetime, until)? {
            true => disk::touch(&self.dir.join("swept")),
            false => Ok(()),
        }
    }

    /// Removes copies for good. The journal still says what happened, and that no copy is left.
    pub fn forget(&self, copies: &Copies, removal: Removal, in_use: &InUse) -> Result<Removed> {
        let recorded: Result<Vec<_>> =
            removal.paths.iter().map(|path| self.history_below(path)).collect();
        if !removal.is_dry_run {
            // A confirmation lets a content go only because its copy is there.
            disk::remove_folder(&self.dir.join("confirmed"))?;
        }
        copies.remove(removal, contents_of(recorded?.concat()), in_use)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::copies::Limits;

    #[test]
    fn what_a_slow_guard_has_copied_stays_until_it_is_done() {
        let (_dir, store) = crate::scratch_store();
        let limits =
            Limits { file_bytes: 100, total_bytes: 1 << 20, follows_free_space: false, days: 1 };
        let (copies, session) = (store.copies(limits), store.session("slow"));
        let ago = |hours| SystemTime::now() - Duration::from_hours(hours);
        let lock = session.lock().unwrap();
        lock.set_modified(ago(40)).unwrap();
        let digest = copies.put(b"typed").unwrap();
        let stored = disk::list(&store.dir.join("copies/v1")).flat_map(|it| disk::list(&it));
        stored.for_each(|path| fs::File::open(path).unwrap().set_modified(ago(30)).unwrap());

        store.sweep(&copies, None, InUse::default).unwrap();
        assert!(copies.has(digest, 5));
        drop(lock);
        store.sweep(&copies, None, InUse::default).unwrap();
        assert!(!copies.has(digest, 5));
    }
}
