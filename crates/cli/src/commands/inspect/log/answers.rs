//! Which blocks were then confirmed or allowed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use jiff::{SignedDuration, Timestamp};
use unclobber_config::Rule;
use unclobber_journal::audit::{Entry, Kind};

/// A confirmation that comes later than this is about something else.
const WINDOW: SignedDuration = SignedDuration::from_hours(24);
/// Keeps memory bounded on a log that a runaway loop has filled.
const MAX_PATHS: usize = 20_000;
/// The rules that a confirmation lifts.
const CONFIRMABLE: [Rule; 5] =
    [Rule::Shrink, Rule::Unseen, Rule::Placeholder, Rule::Encoding, Rule::Discard];

/// The recent denials that nobody has answered, each with a value of the caller's.
pub struct OpenBlocks<T> {
    blocks: BTreeMap<u64, Block<T>>,
    by_id: HashMap<u64, u64>,
    by_path: BTreeSet<(Rc<str>, u64)>,
    next: u64,
}

struct Block<T> {
    id: u64,
    time: Timestamp,
    paths: Box<[Rc<str>]>,
    is_confirmable: bool,
    value: T,
}

impl<T> OpenBlocks<T> {
    pub fn new() -> Self {
        Self { blocks: BTreeMap::new(), by_id: HashMap::new(), by_path: BTreeSet::new(), next: 0 }
    }

    /// Remembers the entry if it is a denial.
    pub fn add(&mut self, entry: &Entry, value: T) {
        if entry.decision != Kind::Deny {
            return;
        }
        self.forget_before(entry.time);
        self.next += 1;
        let id = hashed(&entry.id);
        let paths: Box<[Rc<str>]> = entry.paths.iter().map(|path| path.as_str().into()).collect();
        self.by_id.insert(id, self.next);
        self.by_path.extend(paths.iter().map(|path| (path.clone(), self.next)));
        let is_confirmable = CONFIRMABLE.iter().any(|rule| rule.name() == entry.rule);
        self.blocks.insert(self.next, Block { id, time: entry.time, paths, is_confirmable, value });
    }

    /// Takes out the blocks that an entry lifts: the one it names, and those on its paths or below.
    pub fn answered_by(&mut self, entry: &Entry) -> Vec<T> {
        if !matches!(entry.decision, Kind::Confirm | Kind::Allow) {
            return Vec::new();
        }
        self.forget_before(entry.time);
        let named = entry.answers.as_ref().and_then(|id| self.by_id.get(&hashed(id)));
        let sharing =
            entry.paths.iter().flat_map(|path| self.on(path)).filter(|number| {
                entry.decision == Kind::Allow || self.blocks[number].is_confirmable
            });
        let numbers: Vec<u64> = named.copied().into_iter().chain(sharing).collect();
        numbers.into_iter().filter_map(|number| self.remove(number)).collect()
    }

    fn on(&self, path: &str) -> impl Iterator<Item = u64> {
        let at = self.by_path.range((path.into(), 0)..=(path.into(), u64::MAX));
        // `0` is the character after `/`.
        let below =
            self.by_path.range((format!("{path}/").into(), 0)..(format!("{path}0").into(), 0));
        at.chain(below).map(|(_, number)| *number)
    }

    fn forget_before(&mut self, now: Timestamp) {
        while let Some((&number, oldest)) = self.blocks.first_key_value()
            && (now.duration_since(oldest.time) > WINDOW
                || self.by_path.len().max(self.blocks.len()) > MAX_PATHS)
        {
            self.remove(number);
        }
    }

    fn remove(&mut self, number: u64) -> Option<T> {
        let block = self.blocks.remove(&number)?;
        self.by_id.remove(&block.id);
        for path in block.paths {
            self.by_path.remove(&(path, number));
        }
        Some(block.value)
    }
}

/// A fifth of the memory that the id itself would take.
fn hashed(id: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(id)
}
