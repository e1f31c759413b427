//! Which copies go, when they expire, when room is short and when the user says so.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use unclobber_base::Digest;
use unclobber_base::path::is_within;
use unclobber_model::keeping::LARGE_FILE_BYTES;

use super::Copies;
use super::inventory::{Inventory, Item};
use crate::sweep::DAY;
use crate::{Result, disk};

/// A copy this young may belong to a snapshot that is still being taken.
const IN_FLIGHT: Duration = Duration::from_secs(2);
/// So many files in one folder are a dataset, which is weighed as a whole.
const DATASET_FILES: usize = 100;

/// What live sessions would need if their files were destroyed now.
#[derive(Default)]
pub struct InUse {
    pub contents: HashSet<Digest>,
    pub git_dirs: HashSet<PathBuf>,
}

/// What the user wants removed.
#[derive(Debug, Clone, Copy)]
pub struct Removal<'a> {
    /// Only the versions of these files, and of the files below these folders. None stands for all.
    pub paths: &'a BTreeSet<PathBuf>,
    pub older_than: Option<Duration>,
    pub is_dry_run: bool,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Removed {
    pub copies: usize,
    pub bytes: u64,
}

/// A copy that no live session needs.
struct Spare<'a> {
    item: &'a Item,
    is_pinned: bool,
    /// Of all versions of its file, or of all files of its dataset.
    weight: u64,
    is_heavy: bool,
    /// A later version of its file is spare too.
    is_superseded: bool,
}

impl Copies {
    /// Shared by those who add chunks, and exclusive to whoever removes them.
    pub(super) fn lock(
        &self,
        sharing: disk::Sharing,
        until: Option<Instant>,
    ) -> Result<Option<File>> {
        disk::lock_until(&self.dir.join("v2/lock"), sharing, until)
    }

    /// Removes what has expired, and then what must go to make room. Returns whether it got its turn.
    pub(crate) fn evict(
        &self,
        in_use: &InUse,
        pinned: &HashSet<Digest>,
        known_until: SystemTime,
        lifetime: Duration,
        until: Option<Instant>,
    ) -> Result<bool> {
        let Some(_alone) = self.lock(disk::Sharing::Exclusive, until)? else { return Ok(false) };
        in_use.git_dirs.iter().for_each(|git_dir| self.renew_repository(git_dir));
        let (mut inventory, items) = Inventory::take(self, lifetime.saturating_mul(2))?;
        let is_in_use = |item: &Item| item.digest.is_some_and(|it| in_use.contents.contains(&it));
        // A copy's age counts from when it was last a file's content.
        let aging = items.iter().filter(|item| item.age > DAY && is_in_use(item));
        aging.filter_map(|item| item.digest).for_each(|digest| self.renew(digest));

        let mut spare = self.weigh(&items, is_in_use, pinned);
        // `in_use` and `pinned` know nothing of what was copied or lost since.
        let unknown = IN_FLIGHT + known_until.elapsed().unwrap_or_default();
        spare.retain(|copy| copy.item.age > unknown);
        let mut evict = |goal: u64, may_go: &dyn Fn(&Spare) -> bool| {
            spare.retain(|copy| {
                !(inventory.total > goal && may_go(copy) && inventory.remove(copy.item))
            });
        };
        evict(0, &|copy| !copy.is_pinned && copy.item.age > lifetime);
        let percent = |percent| self.budget.percent(percent);
        let shortfall = self.budget.shortfall();
        let wanted = shortfall.as_ref().map_or(0, |shortfall| shortfall.bytes);
        let used = self.used();
        if used.saturating_add(wanted) > percent(70) {
            evict(percent(60).saturating_sub(wanted), &|copy| match copy.is_pinned {
                true => copy.item.age > lifetime,
                false => copy.is_heavy && copy.is_superseded,
            });
        }
        // A large file or a dataset never takes the room of what is lighter, nor of today's work.
        if let Some(heavy) = shortfall.as_ref().filter(|shortfall| shortfall.is_heavy) {
            evict(heavy.ceiling.saturating_sub(wanted), &|copy| {
                (copy.item.owner == heavy.path && !copy.is_pinned)
                    || (copy.is_heavy && copy.weight >= heavy.weight && copy.item.age > DAY)
            });
        }
        let wanted = shortfall.filter(|it| !it.is_heavy).map_or(0, |it| it.bytes);
        if used.saturating_add(wanted) > percent(90) {
            let goal = percent(80).min(self.cap().saturating_sub(wanted));
            evict(goal, &|copy| !copy.is_pinned || copy.item.age > DAY);
        }
        inventory.finish().map(|_| true)
    }

    /// The spare copies in the order in which they go: the pinned last, and before that those of
    /// the heaviest owner first, the oldest first.
    fn weigh<'a>(
        &self,
        items: &'a [Item],
        is_in_use: impl Fn(&Item) -> bool,
        pinned: &HashSet<Digest>,
    ) -> Vec<Spare<'a>> {
        let mut files: HashMap<&Path, u64> = HashMap::new();
        items.iter().for_each(|item| *files.entry(&item.owner).or_default() += item.space);
        let mut folders: HashMap<_, (usize, u64)> = HashMap::new();
        for (file, space) in &files {
            let folder = folders.entry((file.parent(), file.extension())).or_default();
            *folder = (folder.0 + 1, folder.1 + space);
        }
        let mut seen = HashSet::new();
        let spare = items.iter().filter(|item| item.age > IN_FLIGHT && !is_in_use(item));
        let describe = |item: &'a Item| {
            let (count, all) = folders[&(item.owner.parent(), item.owner.extension())];
            let weight = if count >= DATASET_FILES { all } else { files[&*item.owner] };
            Spare {
                item,
                is_pinned: item.digest.is_none_or(|digest| pinned.contains(&digest)),
                weight,
                is_heavy: item.space > LARGE_FILE_BYTES || self.budget.is_bulk(weight),
                is_superseded: !seen.insert(&item.owner),
            }
        };
        let mut spare: Vec<_> = spare.map(describe).collect();
        spare.sort_by_key(|copy| {
            let weight = if copy.is_heavy { copy.weight } else { 0 };
            (copy.is_pinned, Reverse(weight), Reverse(copy.item.age))
        });
        spare
    }

    /// Removes copies for good, pinned or not. `recorded` are the contents that the journal has
    /// under the paths. By age alone, what live sessions need stays.
    pub fn remove(
        &self,
        removal: Removal,
        mut recorded: HashSet<Digest>,
        in_use: &InUse,
    ) -> Result<Removed> {
        let _alone = self.lock(disk::Sharing::Exclusive, None)?;
        let is_below = |path: &Path| removal.paths.is_empty() || is_within(path, removal.paths);
        self.origins.for_each(|origin| {
            recorded.extend(Some(origin.digest).filter(|_| is_below(&origin.path)));
        })?;
        let (mut inventory, items) = Inventory::take(self, Duration::MAX)?;
        inventory.is_dry_run = removal.is_dry_run;
        for item in &items {
            let is_named =
                is_below(&item.owner) || item.digest.is_some_and(|it| recorded.contains(&it));
            let is_needed = item.digest.is_some_and(|digest| in_use.contents.contains(&digest));
            if is_named && removal.older_than.is_none_or(|age| item.age > age && !is_needed) {
                inventory.remove(item);
            }
        }
        if removal.older_than.is_none() && !removal.is_dry_run {
            let mirrors = self.mirrors().into_iter().filter(|mirror| is_below(&mirror.source));
            mirrors.into_iter().try_for_each(|mirror| disk::remove_folder(&mirror.folder))?;
        }
        inventory.finish()
    }
}
