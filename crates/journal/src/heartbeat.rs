//! Proof that a host really calls the guards, for `unclobber doctor`.

use std::path::PathBuf;
use std::time::SystemTime;

use unclobber_hosts::{DEFAULT, Host};

use crate::{Store, disk};

impl Store {
    /// Notes that a host called this guard. Failing to is no reason to fail the call.
    pub fn beat(&self, host: &dyn Host, guard: &'static str) {
        let _ = disk::touch(&self.heartbeat(host, guard));
    }

    pub fn last_beat(&self, host: &dyn Host, guard: &str) -> Option<SystemTime> {
        self.heartbeat(host, guard).metadata().ok()?.modified().ok()
    }

    fn heartbeat(&self, host: &dyn Host, guard: &str) -> PathBuf {
        let suffix = if host.name() == DEFAULT.name() { "" } else { host.name() };
        self.dir.join("heartbeat").join(guard).with_extension(suffix)
    }

    /// Notes a call from a host that is not protected, and returns whether it is the first for an hour.
    pub fn beat_foreign(&self, host: &'static str) -> bool {
        let path = self.dir.join("heartbeat/foreign").join(host);
        let is_news = disk::age(&path).is_none_or(|age| age.as_secs() > 3600);
        is_news && disk::touch(&path).is_ok()
    }

    /// The other hosts that have called, each with the time, to within an hour.
    pub fn foreign_hosts(&self) -> Vec<(String, SystemTime)> {
        let describe = |path: PathBuf| {
            Some((
                path.file_name()?.to_string_lossy().into_owned(),
                path.metadata().ok()?.modified().ok()?,
            ))
        };
        disk::list(&self.dir.join("heartbeat/foreign")).filter_map(describe).collect()
    }
}
