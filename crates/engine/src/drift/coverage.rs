//! What a session launched in a folder would have covered, found out without copying anything.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use unclobber_base::{Digest, Env};
use unclobber_model::keeping::{CopyRequest, Gap, Stored, StoredRepository};
use unclobber_observe::snapshot::{Coverage, Effort, Keeper};

use super::baseline::{Baseline, Role, Tree};
use super::gaps;
use super::scanner::Scanner;
use super::workers::{self, Progress, Task};
use crate::Situation;
use crate::keeping::Archive;

const PATIENCE: Duration = Duration::from_secs(20);

pub struct Covered {
    pub root: PathBuf,
    pub role: Role,
    pub coverage: Coverage,
}

impl Covered {
    /// The gaps that the user would want closed.
    pub fn problems(&self) -> impl Iterator<Item = Gap> {
        self.coverage.gaps.keys().copied().filter(|gap| gaps::matters(*gap, self.role))
    }
}

/// Looks at each watched folder that has one of the wanted roles, those of greater roles first.
pub fn survey(env: &Env, folder: &Path, is_wanted: impl Fn(Role) -> bool) -> Vec<Covered> {
    let situation = Situation::in_folder(env.clone(), folder, None);
    let mut baseline = Baseline::default();
    baseline.watch_projects(&situation, &[]);
    baseline.watch_surroundings(&situation);
    baseline.watch_writable(&situation);
    // Only a session knows the folders that were added to it.
    let live = situation.store.live_sessions();
    for session in live
        .iter()
        .filter(|it| it.projects.first().is_some_and(|project| **project == *situation.project))
    {
        let theirs: Option<Baseline> =
            situation.store.session(&session.id).baseline().ok().flatten();
        for tree in theirs
            .iter()
            .flat_map(|it| &it.trees)
            .filter(|it| it.only.is_empty() && it.role.is_workplace())
        {
            baseline.watch(&tree.root, tree.role);
        }
    }
    let (mut covered, mut done) = (Vec::new(), 0);
    while done < baseline.trees.len() {
        let trees: Vec<Tree> =
            baseline.trees[done..].iter().filter(|tree| is_wanted(tree.role)).cloned().collect();
        done = baseline.trees.len();
        for (tree, found) in trees.iter().zip(scan(&trees, &baseline, &situation)) {
            let (coverage, nested) = match found {
                Progress::Done(None) => continue,
                Progress::Done(Some(found)) => found,
                _ => (Coverage::of_gap(Gap::Slow, &tree.root), Vec::new()),
            };
            nested.iter().for_each(|inner| _ = baseline.watch(&tree.root.join(inner), tree.role));
            covered.push(Covered { root: tree.root.to_path_buf(), role: tree.role, coverage });
        }
    }
    covered.sort_by_key(|it| std::cmp::Reverse(it.role));
    covered
}

/// A tree's coverage, and the repositories inside it.
type Found = (Coverage, Vec<PathBuf>);

/// `None` for a tree that does not exist.
fn scan(
    trees: &[Tree],
    baseline: &Baseline,
    situation: &Situation,
) -> Vec<Progress<Option<Found>>> {
    let Situation { store, user_config, project, .. } = situation;
    let scanner = Scanner::new(store, user_config, &baseline.layout, project, Effort::Recheck);
    let tasks =
        trees.iter().map(|tree| Task { input: tree.clone(), begin_by: None, patience: PATIENCE });
    workers::run(tasks.collect(), false, None, move |tree| {
        let snapshot = scanner.renew_seed(tree, &Forecast::new(&scanner.archive));
        (!snapshot.is_empty()).then(|| (snapshot.coverage(&tree.root), snapshot.repositories()))
    })
}

/// Says what would become of each copy, and makes none.
struct Forecast<'a> {
    archive: &'a Archive,
    /// The space of this tree's present contents, which no sweep would free.
    needed: AtomicU64,
}

impl<'a> Forecast<'a> {
    fn new(archive: &'a Archive) -> Self {
        Self { archive, needed: 0.into() }
    }
}

impl Keeper for Forecast<'_> {
    fn keep(&self, request: &CopyRequest, _: bool) -> Result<Stored, Gap> {
        let size = request.path.symlink_metadata().map_err(|_| Gap::Unreadable)?.len();
        if size > self.archive.copies.limits().file_bytes {
            return Err(Gap::TooLarge);
        }
        let ceiling = self.archive.copies.ceiling(size, request);
        let fits = |needed: u64| Some(needed + size).filter(|needed| *needed <= ceiling);
        Err(self.needed.fetch_update(Relaxed, Relaxed, fits).map_or(Gap::NoRoom, |_| Gap::Pending))
    }

    fn keep_now(&self, path: &Path, _: u64, is_link: bool) -> Result<Stored, Gap> {
        self.keep(&CopyRequest::urgent(path), is_link)
    }

    fn keep_repository(&self, _: &CopyRequest) -> Result<StoredRepository, Gap> {
        Err(Gap::Pending)
    }

    fn has(&self, digest: Digest, size: u64) -> bool {
        let has = self.archive.has(digest, size);
        self.needed.fetch_add(if has { size } else { 0 }, Relaxed);
        has
    }

    fn generation(&self) -> u64 {
        self.archive.generation()
    }

    fn note_origin(&self, _: &Path, _: Stored, _: Option<u64>) {}

    fn find_by_stamp(&self, stamp: u64) -> Option<Stored> {
        self.archive.find_by_stamp(stamp)
    }

    fn latest_of(&self, _: &Path) -> Option<Stored> {
        None
    }
}
