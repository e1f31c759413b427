//! Proof that a host really calls the guards, for `unclobber doctor`.

use std::time::SystemTime;

use crate::{Store, disk};

impl Store {
    /// Notes that Claude Code called this guard. Failing to is no reason to fail the call.
    pub fn beat(&self, guard: &'static str) {
        let _ = disk::touch(&self.dir.join("heartbeat").join(guard));
    }

    pub fn last_beat(&self, guard: &str) -> Option<SystemTime> {
        std::fs::metadata(self.dir.join("heartbeat").join(guard)).ok()?.modified().ok()
    }

    /// Notes a call from a host that is not protected, and returns whether it is the first for an hour.
    pub fn beat_foreign(&self, host: &'static str) -> bool {
        let path = self.dir.join("heartbeat/foreign").join(host);
        let is_news = disk::age(&path).is_none_or(|age| age.as_secs() > 3600);
        is_news && disk::touch(&path).is_ok()
    }

    /// The other hosts that have called, each with the time, to within an hour.
    pub fn foreign_hosts(&self) -> Vec<(String, SystemTime)> {
        let describe = |path: std::path::PathBuf| {
            Some((
                path.file_name()?.to_string_lossy().into_owned(),
                path.metadata().ok()?.modified().ok()?,
            ))
        };
        disk::list(&self.dir.join("heartbeat/foreign")).filter_map(describe).collect()
    }
}
