//! The kernel's events, and the proof that none is still on its way.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{
    Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, RecursiveMode, WatchPathConfig,
    Watcher,
};

/// With more paths than this waiting, it is cheaper to look at everything.
const MAX_WAITING: usize = 100_000;
const TIME_TO_CATCH_UP: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// It is the same file or folder as before.
    Modified,
    /// It came, went or was renamed, so watches at and below its path no longer mean that path.
    Replaced,
}

/// What has happened since the last batch.
#[derive(Default)]
pub struct Batch {
    pub paths: HashMap<PathBuf, Change>,
    pub has_lost_events: bool,
}

impl Batch {
    fn add(&mut self, event: notify::Result<Event>) {
        let event = event.ok().filter(|it| !it.need_rescan() && self.paths.len() < MAX_WAITING);
        let Some(event) = event else { return self.has_lost_events = true };
        let change = match event.kind {
            EventKind::Access(_)
            | EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_)) => Change::Modified,
            _ => Change::Replaced,
        };
        for path in event.paths {
            let known = self.paths.entry(path).or_insert(change);
            *known = change.max(*known);
        }
    }
}

pub struct Events {
    watcher: RecommendedWatcher,
    waiting: Arc<(Mutex<Batch>, Condvar)>,
    cookies: PathBuf,
    cookie: u64,
}

impl Events {
    pub fn new(cookies: PathBuf) -> io::Result<Self> {
        let waiting = Arc::new((Mutex::new(Batch::default()), Condvar::new()));
        let shared = Arc::clone(&waiting);
        let handler = move |event| {
            shared.0.lock().unwrap_or_else(PoisonError::into_inner).add(event);
            shared.1.notify_one();
        };
        // A write through a memory map has no event of its own, but closing the file has.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = notify::Config::default().with_event_kinds(kinds);
        let mut watcher = RecommendedWatcher::new(handler, config).map_err(io::Error::other)?;
        unclobber_base::file::if_present(fs::remove_dir_all(&cookies))?;
        fs::create_dir(&cookies)?;
        File::create(cookies.join("0"))?;
        watcher.watch(&cookies, RecursiveMode::NonRecursive).map_err(io::Error::other)?;
        Ok(Self { watcher, waiting, cookies, cookie: 0 })
    }

    /// The events that have arrived so far.
    pub fn take(&self) -> Batch {
        std::mem::take(&mut self.waiting.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The events of all that has happened until now. One queue holds those of every watch, so
    /// they have all arrived once the event of a change made now has.
    pub fn catch_up(&mut self) -> io::Result<Batch> {
        let [old, new] = [0, 1].map(|step| self.cookies.join((self.cookie + step).to_string()));
        fs::rename(old, &new)?;
        self.cookie += 1;
        let (batch, arrival) = &*self.waiting;
        let is_behind = |it: &mut Batch| !it.has_lost_events && !it.paths.contains_key(&new);
        let batch = batch.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut batch, wait) = arrival
            .wait_timeout_while(batch, TIME_TO_CATCH_UP, is_behind)
            .unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        Ok(std::mem::take(&mut batch))
    }

    /// Watches files, and folders with their entries. Returns those that it could not.
    pub fn watch(&mut self, paths: Vec<PathBuf>) -> Vec<(PathBuf, notify::ErrorKind)> {
        let config =
            || WatchPathConfig::new(RecursiveMode::NonRecursive).with_dereference_symlinks(false);
        self.update(paths.into_iter().map(|path| PathOp::Watch(path, config())).collect())
    }

    pub fn unwatch<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        // The watch of what was deleted has gone by itself. Each failure would end a batch.
        paths.for_each(|path| drop(self.watcher.unwatch(path)));
    }

    fn update(&mut self, mut operations: Vec<PathOp>) -> Vec<(PathBuf, notify::ErrorKind)> {
        let mut failures = Vec::new();
        while !operations.is_empty() {
            let Err(error) = self.watcher.update_paths(operations) else { break };
            operations = error.remaining;
            match (error.origin, error.source.kind) {
                (Some(failed), notify::ErrorKind::MaxFilesWatch) => {
                    let all = operations.drain(..).chain([failed]).map(PathOp::into_path);
                    failures.extend(all.map(|path| (path, notify::ErrorKind::MaxFilesWatch)));
                }
                (Some(failed), kind) => failures.push((failed.into_path(), kind)),
                (None, _) => panic!("the thread that reads events has ended"),
            }
        }
        failures
    }
}
