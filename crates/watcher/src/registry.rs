//! Which paths are watched for which trees, and when each last may have changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::ops::Bound;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use unclobber_base::{file, sys};

use crate::events::{Batch, Change, Events};
use crate::protocol::{Cursor, Refusal, Report, Summary};

/// With more changed paths than this a scan is as fast, so they are forgotten.
const MAX_CHANGED: usize = 4096;
/// After this a tree that was refused may be offered again.
const REFUSAL_LASTS: Duration = Duration::from_secs(5 * 60);

/// A device and an inode.
type Identity = (u64, u64);

#[derive(Clone, Copy, PartialEq)]
enum State {
    Watched(Identity),
    /// Nothing is there, and a watch further up would tell if something came.
    Absent,
    /// It could change unnoticed.
    Unwatched,
}

struct Watch {
    state: State,
    roots: Vec<Rc<Path>>,
}

struct Tree {
    /// The paths whose parents are not part of the tree. No event tells when a folder above one
    /// of them is renamed, so each query checks that they are still the same folders.
    tops: BTreeSet<PathBuf>,
    unwatched: BTreeSet<PathBuf>,
    /// The tick at which each path last may have changed.
    changed: HashMap<PathBuf, u64>,
    /// Nothing is known about the time before this tick.
    known_since: u64,
    asked_at: Instant,
}

pub struct Registry {
    events: Events,
    max_watches: usize,
    watches: BTreeMap<PathBuf, Watch>,
    trees: HashMap<Rc<Path>, Tree>,
    refused: BTreeMap<PathBuf, (Refusal, Instant)>,
    /// Advances after each query.
    now: Cursor,
    scans_saved: u64,
}

fn from(path: &Path) -> (Bound<&Path>, Bound<&Path>) {
    (Bound::Included(path), Bound::Unbounded)
}

impl Registry {
    /// `cookies` is a folder that is this watcher's alone.
    pub fn new(cookies: PathBuf, max_watches: usize) -> io::Result<Self> {
        // The generator seeds itself from the time alone.
        let instance = fastrand::u64(..) ^ u64::from(std::process::id());
        Ok(Self {
            events: Events::new(cookies)?,
            max_watches,
            watches: BTreeMap::new(),
            trees: HashMap::new(),
            refused: BTreeMap::new(),
            now: Cursor { instance, tick: 0 },
            scans_saved: 0,
        })
    }

    /// Fails if it cannot be proven that every event has arrived.
    pub fn changes<'a>(
        &mut self,
        trees: impl Iterator<Item = (&'a Path, Option<Cursor>)>,
    ) -> io::Result<(Cursor, Vec<Report>)> {
        let batch = self.events.catch_up()?;
        self.apply(batch);
        // Renewing one tree may interrupt another's watches, so no report is made until all are renewed.
        let trees: Vec<_> = trees.inspect(|(root, _)| self.renew(root)).collect();
        let reports = trees.into_iter().map(|(root, since)| self.report(root, since)).collect();
        let now = self.now;
        self.now.tick += 1;
        Ok((now, reports))
    }

    pub fn watch(&mut self, root: &Path, paths: impl Iterator<Item = PathBuf>) {
        let (root, paths) = (Rc::<Path>::from(root), BTreeSet::from_iter(paths));
        let added = paths.iter().filter(|path| !self.watches.contains_key(*path)).count();
        if self.watches.len() + added > self.max_watches {
            // Much of an old tree may be gone by now, so it is judged when it is offered anew.
            return match self.trees.contains_key(&root) {
                true => self.forget(&root),
                false => self.refuse(&root, Refusal::TooFewWatches),
            };
        }
        let tree = self.trees.entry(root.clone()).or_insert_with(|| Tree {
            tops: BTreeSet::new(),
            unwatched: BTreeSet::new(),
            changed: HashMap::new(),
            known_since: self.now.tick,
            asked_at: Instant::now(),
        });
        for path in paths {
            let is_member = |path: &Path| {
                self.watches.get(path).is_some_and(|watch| watch.roots.contains(&root))
            };
            if is_member(&path) {
                continue;
            }
            if !path.parent().is_some_and(is_member) {
                tree.tops.insert(path.clone());
            }
            let new = || Watch { state: State::Unwatched, roots: Vec::new() };
            let watch = self.watches.entry(path.clone()).or_insert_with(new);
            watch.roots.push(root.clone());
            tree.note(&path, self.now.tick);
            if watch.state == State::Unwatched {
                tree.unwatched.insert(path);
            }
        }
        self.renew(&root);
    }

    /// Takes in the events so far, and gives back the watches of trees that nobody asks about.
    pub fn tidy(&mut self, max_idle: Duration) {
        self.apply(self.events.take());
        let idle = self.trees.iter().filter(|(_, tree)| tree.asked_at.elapsed() > max_idle);
        for root in idle.map(|(root, _)| root.clone()).collect::<Vec<_>>() {
            self.forget(&root);
        }
        self.refused.retain(|_, (_, since)| since.elapsed() < REFUSAL_LASTS);
    }

    pub fn distrust_all(&mut self) {
        self.distrust(Path::new("/"));
    }

    pub fn summary(&self) -> Summary {
        let is_watched = |watch: &&Watch| matches!(watch.state, State::Watched(_));
        Summary {
            process: std::process::id(),
            watches: self.watches.values().filter(is_watched).count(),
            scans_saved: self.scans_saved,
            refused: self.refused.iter().map(|(root, it)| (root.clone().into(), it.0)).collect(),
        }
    }

    fn apply(&mut self, batch: Batch) {
        if batch.has_lost_events {
            return self.distrust_all();
        }
        for (path, change) in &batch.paths {
            for path in path.ancestors().take(2) {
                for root in self.watches.get(path).iter().flat_map(|watch| &watch.roots) {
                    if let Some(tree) = self.trees.get_mut(root) {
                        tree.changed.insert(path.to_owned(), self.now.tick);
                    }
                }
            }
            if *change == Change::Replaced {
                self.distrust(path);
            }
        }
    }

    fn report(&mut self, root: &Path, since: Option<Cursor>) -> Report {
        let Some(tree) = self.trees.get_mut(root) else {
            return if self.refused.contains_key(root) { Report::Refused } else { Report::Unknown };
        };
        tree.asked_at = Instant::now();
        if tree.changed.len() > MAX_CHANGED {
            (tree.changed, tree.known_since) = (HashMap::new(), self.now.tick);
        }
        let is_known =
            |it: &Cursor| it.instance == self.now.instance && it.tick >= tree.known_since;
        let Some(since) = since.filter(is_known) else { return Report::Unknown };
        let changed = tree.changed.iter().filter(|(_, tick)| **tick > since.tick);
        let mut paths: BTreeSet<&Path> = changed.map(|(path, _)| &**path).collect();
        for unwatched in &tree.unwatched {
            // What lies below may be watched for another tree, and yet be moved with it unnoticed.
            let below = self.watches.range::<Path, _>(from(unwatched)).map(|(path, _)| &**path);
            paths.extend(below.take_while(|path| path.starts_with(unwatched)));
            paths.extend(unwatched.parent());
        }
        self.scans_saved += 1;
        Report::Changed(paths.into_iter().map(Into::into).collect())
    }

    /// Watches again what can be of a tree, from the top down: a path is looked up only once its
    /// parent is watched, so whatever happens to it from then on has an event.
    fn renew(&mut self, root: &Path) {
        let Some(tree) = self.trees.get(root) else { return };
        let has_moved = |top: &&PathBuf| {
            let found = top.symlink_metadata().ok().map(|it| State::Watched((it.dev(), it.ino())));
            found != self.state(top)
        };
        for top in tree.tops.iter().filter(has_moved).cloned().collect::<Vec<_>>() {
            self.distrust(&top);
        }
        let mut depth = 0;
        while let Some(level) = self.next_level(root, &mut depth) {
            if let Err(refusal) = self.watch_level(level) {
                return self.refuse(root, refusal);
            }
        }
    }

    /// The shallowest unwatched paths that are deeper than `depth`, each with whether it is a top.
    fn next_level(&self, root: &Path, depth: &mut usize) -> Option<Vec<(PathBuf, bool)>> {
        let tree = self.trees.get(root)?;
        let depths = tree.unwatched.iter().map(|path| (path.components().count(), path));
        *depth = depths.clone().map(|(it, _)| it).filter(|it| it > depth).min()?;
        let level = depths.filter(|(it, _)| it == depth);
        Some(level.map(|(_, path)| (path.clone(), tree.tops.contains(path))).collect())
    }

    fn watch_level(&mut self, level: Vec<(PathBuf, bool)>) -> Result<(), Refusal> {
        let (mut found, mut devices) = (BTreeMap::new(), BTreeSet::new());
        for (path, is_top) in level {
            let parent = path.parent().and_then(|parent| self.state(parent)).filter(|_| !is_top);
            let metadata = match parent {
                Some(State::Unwatched) => continue,
                Some(State::Absent) => Ok(None),
                _ => file::if_present(path.symlink_metadata()),
            };
            match metadata {
                Ok(None) if !is_top => self.set(&path, State::Absent),
                Ok(Some(it)) if it.is_dir() || it.is_file() => {
                    if devices.insert(it.dev()) && sys::reports_every_change(&path) == Some(false) {
                        return Err(Refusal::NotLocal);
                    }
                    // Another tree's watches below here may date from before a rename.
                    self.distrust(&path);
                    found.insert(path, (it.dev(), it.ino()));
                }
                _ => {}
            }
        }
        let mut outcome = Ok(());
        for (path, error) in self.events.watch(found.keys().cloned().collect()) {
            found.remove(&path);
            if matches!(error, notify::ErrorKind::MaxFilesWatch) {
                outcome = Err(Refusal::TooFewWatches);
            }
        }
        found.into_iter().for_each(|(path, identity)| self.set(&path, State::Watched(identity)));
        outcome
    }

    fn state(&self, path: &Path) -> Option<State> {
        self.watches.get(path).map(|watch| watch.state)
    }

    fn set(&mut self, path: &Path, state: State) {
        let Some(watch) = self.watches.get_mut(path) else { return };
        watch.state = state;
        for root in &watch.roots {
            let Some(tree) = self.trees.get_mut(root) else { continue };
            tree.note(path, self.now.tick);
            match state {
                State::Unwatched => tree.unwatched.insert(path.to_owned()),
                _ => tree.unwatched.remove(path),
            };
        }
    }

    /// Gives up the watches at and below a path.
    fn distrust(&mut self, top: &Path) {
        let below = self.watches.range::<Path, _>(from(top));
        let trusted: Vec<_> = below
            .take_while(|(path, _)| path.starts_with(top))
            .filter(|(_, watch)| watch.state != State::Unwatched)
            .map(|(path, watch)| (path.clone(), watch.state))
            .collect();
        let watched = trusted.iter().filter(|(_, state)| *state != State::Absent);
        self.events.unwatch(watched.map(|(path, _)| &**path));
        trusted.iter().for_each(|(path, _)| self.set(path, State::Unwatched));
    }

    fn refuse(&mut self, root: &Path, refusal: Refusal) {
        self.forget(root);
        self.refused.insert(root.to_owned(), (refusal, Instant::now()));
    }

    fn forget(&mut self, root: &Path) {
        self.trees.remove(root);
        let is_unused = |_: &PathBuf, watch: &mut Watch| {
            watch.roots.retain(|known| **known != *root);
            watch.roots.is_empty()
        };
        let unused: Vec<_> = self.watches.extract_if(.., is_unused).collect();
        let watched = unused.iter().filter(|(_, it)| matches!(it.state, State::Watched(_)));
        self.events.unwatch(watched.map(|(path, _)| &**path));
    }
}

impl Tree {
    /// For a path that was not watched all along. If it is a file, its folder needs the look.
    fn note(&mut self, path: &Path, tick: u64) {
        // Whoever asks about an earlier time is told nothing anyway.
        if tick > self.known_since {
            self.changed.extend(path.ancestors().take(2).map(|path| (path.to_owned(), tick)));
        }
    }
}
