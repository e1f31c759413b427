//! One transition under judgement, with what several rules ask of it fetched once.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use unclobber_base::text;
use unclobber_model::{Basis, ChangeSet, Content, Transition, Version};

use crate::lines::{self, Multiset};
use crate::{Facts, Place};

/// How much new content is searched for lines that have moved.
const MAX_SEARCHED_BYTES: usize = 16 << 20;

/// A change set, with the facts about it.
pub struct Case<'a> {
    pub changes: &'a ChangeSet<'a>,
    pub facts: &'a dyn Facts,
    /// The lines of each file that the call writes.
    written: OnceCell<HashMap<PathBuf, Vec<u64>>>,
    all_written: OnceCell<Multiset>,
}

impl<'a> Case<'a> {
    pub fn new(changes: &'a ChangeSet<'a>, facts: &'a dyn Facts) -> Self {
        Self { changes, facts, written: OnceCell::new(), all_written: OnceCell::new() }
    }

    pub fn is_measured(&self) -> bool {
        self.changes.basis == Basis::Measured
    }

    /// The wording for before the call, or for after it.
    pub fn tense<'t>(&self, present: &'t str, past: &'t str) -> &'t str {
        if self.is_measured() { past } else { present }
    }

    pub fn written(&self) -> &HashMap<PathBuf, Vec<u64>> {
        self.written.get_or_init(|| {
            let has_shrunk = |file: &Transition| {
                file.after.as_ref().and_then(|new| new.size).is_some_and(|it| it <= file.old_size())
            };
            let lasting = self.changes.files.iter().filter(|file| {
                file.new_file().is_some()
                    && !has_shrunk(file)
                    && self.facts.place(&file.path) != Place::Temp
                    && !self.facts.is_output(file)
            });
            let contents = lasting.filter_map(|file| {
                Some((file.path.clone(), self.facts.read(&file.path, file.new_file()?).ok()??))
            });
            let mut room = MAX_SEARCHED_BYTES;
            let fitting = contents.map_while(|(path, content)| {
                room = room.checked_sub(content.len())?;
                Some((path, lines::hashes(&text::decode(&content)).collect()))
            });
            fitting.collect()
        })
    }
}

type Fetched = OnceCell<io::Result<Option<Vec<u8>>>>;

pub struct Examined<'a> {
    pub transition: &'a Transition<'a>,
    pub case: &'a Case<'a>,
    pub path: &'a Path,
    pub facts: &'a dyn Facts,
    before: Fetched,
    after: Fetched,
    committed: OnceCell<Option<Vec<u8>>>,
    own_lines: OnceCell<Multiset>,
}

impl<'a> Examined<'a> {
    pub fn new(transition: &'a Transition<'a>, case: &'a Case<'a>) -> Self {
        let (before, after, committed, own_lines) = Default::default();
        let (path, facts) = (&*transition.path, case.facts);
        Self { transition, case, path, facts, before, after, committed, own_lines }
    }

    fn fetch<'s>(
        &self,
        version: Option<&'s Version>,
        cache: &'s Fetched,
    ) -> Result<Option<&'s [u8]>, &'s io::Error> {
        let Some(version) = version else { return Ok(None) };
        if let Content::Bytes(bytes) = &version.content {
            return Ok(Some(bytes));
        }
        let read = || Ok(self.facts.read(self.path, version)?.map(Into::into));
        cache.get_or_init(read).as_ref().map(Option::as_deref)
    }

    /// The old file's bytes, or why they cannot be had.
    pub fn read_before(&self) -> Result<Option<&[u8]>, &io::Error> {
        self.fetch(self.transition.old_file(), &self.before)
    }

    pub fn before(&self) -> Option<&[u8]> {
        self.read_before().ok()?
    }

    pub fn after(&self) -> Option<&[u8]> {
        self.fetch(self.transition.new_file(), &self.after).ok()?
    }

    /// Both contents, if they can be had and are small enough to compare.
    pub fn comparable(&self) -> Option<(&[u8], &[u8])> {
        let after = self.after()?;
        self.before().map(|before| (before, after)).filter(|it| lines::are_comparable(it.0, it.1))
    }

    /// The file in the commit that the call starts from.
    pub fn committed(&self) -> Option<&[u8]> {
        self.committed.get_or_init(|| self.facts.committed(self.path)).as_deref()
    }

    /// Whether the call puts the line with this hash into another file.
    pub fn is_written_elsewhere(&self, line: u64) -> bool {
        if self.case.changes.files.len() < 2 {
            return false;
        }
        let written = self.case.written();
        let all =
            self.case.all_written.get_or_init(|| written.values().flatten().copied().collect());
        let own = || written.get(self.path).into_iter().flatten().copied().collect();
        all.count(line) > self.own_lines.get_or_init(own).count(line)
    }
}
