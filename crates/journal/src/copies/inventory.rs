//! Everything in the store, with what removing each copy would free.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use unclobber_base::Digest;

use super::budget::space_for;
use super::eviction::Removed;
use super::repositories::{Mirror, objects_in};
use super::{CHUNKS, Copies, LISTS, WHOLE};
use crate::{Result, disk};

/// An unfinished file this old was left by a process that died.
const ABANDONED: Duration = Duration::from_secs(60 * 60);

/// A content, or the objects that only a kept repository still has.
pub(super) struct Item {
    pub digest: Option<Digest>,
    /// The file that it was last read from. One of unknown origin stands for itself.
    pub owner: PathBuf,
    pub age: Duration,
    /// A chunk counts for the newest content that has it.
    pub space: u64,
    files: Vec<(PathBuf, u64)>,
    pages: Vec<Digest>,
}

#[derive(Default)]
struct Chunk {
    space: u64,
    /// How many lists or pages name it.
    users: usize,
    /// What it names, if it is a page.
    named: Vec<Digest>,
}

/// Taken and used under the exclusive lock.
pub(super) struct Inventory<'a> {
    copies: &'a Copies,
    chunks: HashMap<Digest, Chunk>,
    contents: HashSet<Digest>,
    counted_before: u64,
    removed: Removed,
    pub total: u64,
    pub is_dry_run: bool,
}

fn age_of(time: SystemTime) -> Duration {
    time.elapsed().unwrap_or_default()
}

impl<'a> Inventory<'a> {
    /// Returns the items too, newest first. Repositories' objects older than `lifetime` go at once.
    pub fn take(copies: &'a Copies, lifetime: Duration) -> Result<(Self, Vec<Item>)> {
        copies.flush();
        let counted_before = copies.budget.update(|_| {})?.bytes;
        let (chunks, contents, removed) = Default::default();
        let mut inventory =
            Self { copies, chunks, contents, counted_before, removed, total: 0, is_dry_run: false };
        for (digest, _, metadata) in inventory.files_in(CHUNKS) {
            let space = space_for(metadata.len());
            inventory.chunks.insert(digest, Chunk { space, ..Chunk::default() });
            inventory.total += space;
        }
        let mut owners = HashMap::new();
        copies.origins.for_each(|origin| _ = owners.insert(origin.digest, origin.path.0))?;
        let mut items = Vec::new();
        for (digest, path, metadata) in
            [WHOLE, LISTS].into_iter().flat_map(|it| inventory.files_in(it))
        {
            let (owner, space) = (owners.remove(&digest), space_for(metadata.len()));
            items.push(Item {
                digest: Some(digest),
                owner: owner.unwrap_or_else(|| path.join("unknown")),
                age: metadata.modified().map(age_of).unwrap_or_default(),
                space,
                files: vec![(path, space)],
                pages: Vec::new(),
            });
        }
        items.extend(copies.mirrors().into_iter().filter_map(|it| dropped_objects(it, lifetime)));
        items.sort_by_key(|item| item.age);
        for item in &mut items {
            inventory.total += item.space;
            inventory.contents.extend(item.digest);
            inventory.count_chunks(item);
        }
        Ok((inventory, items))
    }

    fn files_in(&self, folder: &str) -> Vec<(Digest, PathBuf, fs::Metadata)> {
        let describe = |path: PathBuf| {
            let (start, rest) =
                (path.parent()?.file_name()?.to_str()?, path.file_name()?.to_str()?);
            let digest = Digest::from_hex(&format!("{start}{rest}"));
            if digest.is_none() && disk::age(&path).is_some_and(|age| age > ABANDONED) {
                let _ = fs::remove_file(&path);
            }
            let metadata = path.metadata().ok()?;
            Some((digest?, path, metadata))
        };
        let folders = disk::list(&self.copies.dir.join(folder));
        folders.flat_map(|folder| disk::list(&folder)).filter_map(describe).collect()
    }

    fn count_chunks(&mut self, item: &mut Item) {
        let is_list =
            item.files.iter().any(|(path, _)| path.starts_with(self.copies.dir.join(LISTS)));
        let Some(digest) = item.digest.filter(|_| is_list) else { return };
        for page in self.copies.pages_of(digest).unwrap_or_default() {
            item.pages.push(page.digest);
            let Some(space) = self.add_user(page.digest) else { continue };
            let named = self.copies.read_page(page).unwrap_or_default();
            let named: Vec<_> = named.iter().map(|chunk| chunk.digest).collect();
            item.space += space + named.iter().filter_map(|it| self.add_user(*it)).sum::<u64>();
            self.chunks.entry(page.digest).or_default().named = named;
        }
    }

    /// Returns the chunk's space to its first user.
    fn add_user(&mut self, digest: Digest) -> Option<u64> {
        let chunk = self.chunks.entry(digest).or_default();
        chunk.users += 1;
        (chunk.users == 1).then_some(chunk.space)
    }

    fn drop_user(&mut self, digest: Digest) {
        let Some(chunk) = self.chunks.get_mut(&digest) else { return };
        chunk.users = chunk.users.saturating_sub(1);
        if chunk.users == 0 {
            self.total -= chunk.space;
            self.removed.bytes += std::mem::take(&mut chunk.space);
            std::mem::take(&mut chunk.named).into_iter().for_each(|named| self.drop_user(named));
        }
    }

    /// Returns whether it is gone. It stays if it has been renewed since it was listed.
    pub fn remove(&mut self, item: &Item) -> bool {
        for (path, space) in &item.files {
            let is_renewed =
                item.digest.is_some() && disk::age(path).is_some_and(|age| age < item.age);
            if is_renewed || (!self.is_dry_run && disk::remove(path).is_err()) {
                return false;
            }
            self.total -= space;
            self.removed.bytes += space;
        }
        self.removed.copies += 1;
        item.digest.iter().for_each(|digest| _ = self.contents.remove(digest));
        item.pages.iter().for_each(|page| self.drop_user(*page));
        true
    }

    /// Removes the chunks that nothing names any more, and puts the running total right.
    pub fn finish(mut self) -> Result<Removed> {
        if self.is_dry_run {
            return Ok(self.removed);
        }
        for (digest, chunk) in self.chunks.iter().filter(|(_, chunk)| chunk.users == 0) {
            disk::remove(&self.copies.path(CHUNKS, *digest))?;
            self.total -= chunk.space;
        }
        let is_kept =
            |digest| self.contents.contains(&digest) || self.copies.path(WHOLE, digest).exists();
        self.copies.origins.retain(is_kept)?;
        self.copies.budget.update(|usage| {
            usage.bytes = self.total + usage.bytes.saturating_sub(self.counted_before);
            usage.after_last_sweep = self.total;
            if self.removed.copies > 0 || self.total < self.counted_before {
                usage.generation = fastrand::u64(..);
            }
        })?;
        Ok(self.removed)
    }
}

/// The objects that take room because the repository itself no longer shares them.
fn dropped_objects(mirror: Mirror, lifetime: Duration) -> Option<Item> {
    if mirror.since_visit > lifetime && disk::remove_folder(&mirror.folder).is_ok() {
        return None;
    }
    let (mut files, mut youngest) = (Vec::new(), Duration::MAX);
    for object in objects_in(&mirror.folder) {
        let path = mirror.folder.join(&object);
        let Some(metadata) = path.metadata().ok().filter(|found| found.nlink() == 1) else {
            continue;
        };
        // An object's change time is when its last other link went. A copy's is set here.
        let changed = Duration::from_secs(metadata.ctime().try_into().unwrap_or(0));
        let mut age = age_of(SystemTime::UNIX_EPOCH + changed);
        if mirror.source.join(&object).exists() && disk::set_time_to_now(&path).is_ok() {
            age = Duration::ZERO;
        }
        if age <= lifetime || disk::remove(&path).is_err() {
            youngest = youngest.min(age);
            files.push((path, space_for(metadata.len())));
        }
    }
    let space = files.iter().map(|(_, space)| space).sum();
    let item =
        Item { digest: None, owner: mirror.source, age: youngest, space, files, pages: Vec::new() };
    (space > 0).then_some(item)
}
