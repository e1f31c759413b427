//! One transition under judgement, with what several rules ask of it fetched once.

use std::borrow::Cow;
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
/// And how much for phrases, which are many more.
pub(crate) const MAX_PHRASED_BYTES: usize = 2 << 20;

/// A change set, with the facts about it.
pub struct Case<'a> {
    pub changes: &'a ChangeSet<'a>,
    pub facts: &'a dyn Facts,
    /// The lines of each file that the call writes.
    written: OnceCell<HashMap<PathBuf, Vec<u64>>>,
    all_written: OnceCell<Multiset>,
    created_phrases: OnceCell<Multiset>,
}

impl<'a> Case<'a> {
    pub fn new(changes: &'a ChangeSet<'a>, facts: &'a dyn Facts) -> Self {
        let (written, all_written, created_phrases) = Default::default();
        Self { changes, facts, written, all_written, created_phrases }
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
            let has_grown = |file: &Transition| {
                file.after.as_ref().and_then(|new| new.size).is_none_or(|it| it > file.old_size())
            };
            let lines = |content: &[u8]| lines::hashes(&text::decode(content)).collect();
            let contents = self.new_contents(has_grown, MAX_SEARCHED_BYTES);
            contents.map(|(path, content)| (path.into(), lines(&content))).collect()
        })
    }

    /// The phrases in the files that the call creates.
    pub fn created_phrases(&self) -> &Multiset {
        self.created_phrases.get_or_init(|| {
            let is_created = |file: &Transition| {
                file.before.is_none()
                    && file.new_file().is_some_and(|new| new.size <= Some(MAX_PHRASED_BYTES as u64))
            };
            let contents = self.new_contents(is_created, MAX_PHRASED_BYTES);
            contents
                .flat_map(|(_, it)| Vec::from_iter(lines::phrases(&text::decode(&it))))
                .collect()
        })
    }

    /// What the call leaves in files that will last, as far as it fits in so many bytes.
    fn new_contents(
        &self,
        is_wanted: impl Fn(&Transition) -> bool,
        mut room: usize,
    ) -> impl Iterator<Item = (&Path, Cow<'_, [u8]>)> {
        let lasting = self.changes.files.iter().filter(move |file| {
            file.new_file().is_some()
                && is_wanted(file)
                && self.facts.place(&file.path) != Place::Temp
                && !self.facts.is_output(file)
        });
        let contents = lasting.filter_map(|file| {
            Some((&*file.path, self.facts.read(&file.path, file.new_file()?).ok()??))
        });
        contents.map_while(move |(path, content)| {
            room = room.checked_sub(content.len())?;
            Some((path, content))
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
