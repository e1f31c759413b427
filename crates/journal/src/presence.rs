//! What each live session tells the others: where it works, and when its calls ran.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use unclobber_base::StoredPath;

use crate::{Result, SessionStore, Store, disk};

/// A session that has made no writing call for this long is taken to have ended.
const LIVE_FOR: Duration = Duration::from_secs(4 * 60 * 60);
/// The same, where no process can show that it still runs.
const LIVE_WITHOUT_PROCESS: Duration = Duration::from_secs(30 * 60);
const ENDED: &str = "ended";

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    pub id: String,
    /// The launch folder's project comes first.
    pub projects: Vec<StoredPath>,
    pub host_process: Option<u32>,
    /// The `unclobber run` that the session runs under.
    pub run: Option<String>,
    /// Oldest first.
    pub windows: Vec<Window>,
    /// When a background command may have been alive.
    pub background: Range<i64>,
}

/// The time in which one call ran.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// The call's id, while it is open.
    pub call: String,
    pub agent: String,
    /// When its PreToolUse ended.
    pub announced: i64,
    /// When it began to run, after any wait for permission.
    pub start: i64,
    /// `None` while it is open.
    pub end: Option<i64>,
    /// No event said that it ran, so it was most likely refused.
    pub abandoned: bool,
    /// No event marked its start, or none its end, so it may take in what a person did just then.
    pub is_guessed: bool,
    pub is_mcp: bool,
    /// The only paths that it writes, where that is known.
    pub only: Option<Vec<StoredPath>>,
    /// The watched folders that its text names.
    pub names: Vec<StoredPath>,
}

impl Presence {
    /// Whether its process is known to be gone.
    pub fn has_died(&self) -> bool {
        let process =
            self.host_process.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?));
        process.is_some_and(|process| {
            rustix::process::test_kill_process(process) == Err(rustix::io::Errno::SRCH)
        })
    }
}

impl Window {
    pub fn may_write(&self, path: &Path) -> bool {
        self.only.as_ref().is_none_or(|only| only.iter().any(|known| path.starts_with(known)))
    }
}

impl SessionStore {
    fn presence_path(&self) -> PathBuf {
        self.state_dir.join("live").join(&self.key)
    }

    pub fn presence(&self) -> Option<Presence> {
        disk::unpack(&self.presence_path()).ok().flatten()
    }

    /// Notes that the host has ended the session, or has resumed it.
    pub fn mark_ended(&self, has_ended: bool) -> Result<()> {
        let flag = self.dir.join(ENDED);
        if has_ended { disk::touch(&flag) } else { disk::remove(&flag) }
    }

    /// Whether the session may still come back to its files.
    pub fn is_live(&self) -> bool {
        let is_running = |presence: Presence| {
            let limit =
                if presence.host_process.is_some() { LIVE_FOR } else { LIVE_WITHOUT_PROCESS };
            !presence.has_died() && disk::age(&self.presence_path()).is_some_and(|age| age < limit)
        };
        !self.has_flag(ENDED) && self.presence().is_some_and(is_running)
    }

    pub fn save_presence(&self, presence: &Presence) -> Result<()> {
        disk::pack_if_changed(&self.presence_path(), presence)
    }
}

impl Store {
    /// The most recently active comes first.
    pub fn live_sessions(&self) -> Vec<Presence> {
        self.live_sessions_but(None)
    }

    pub fn live_sessions_but(&self, own: Option<&SessionStore>) -> Vec<Presence> {
        let own = own.map(SessionStore::presence_path);
        let files = disk::list(&self.dir.join("live"))
            .filter(|path| path.extension().is_none() && Some(path) != own.as_ref());
        let mut live: Vec<_> = files
            .filter_map(|path| Some((disk::age(&path).filter(|age| *age < LIVE_FOR)?, path)))
            .collect();
        live.sort();
        live.iter().filter_map(|(_, path)| disk::unpack(path).ok().flatten()).collect()
    }
}
