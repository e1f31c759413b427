//! What the record has told of each file so far.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use unclobber_base::text;
use unclobber_predict::rebase;
use unclobber_rules::lines;

/// Past this, a session's contents are forgotten, and calls that need them count as not judged.
const MAX_BYTES: usize = 64 << 20;
/// How much of the latest unpredictable commands is searched for a file's name.
const MAX_SCRIPT_BYTES: usize = 256 << 10;

/// Whether the session created a file, as far as the record tells.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Created {
    Yes,
    Maybe,
    #[default]
    No,
}

#[derive(Clone, Default)]
pub struct File {
    pub is_gone: bool,
    pub content: Option<Rc<[u8]>>,
    pub created: Created,
    /// What it held before the session first changed it, which may be what was committed.
    pub base: Option<Rc<[u8]>>,
    /// The count of unpredictable calls when `content` was last known to be right.
    as_of: Option<usize>,
}

#[derive(Default)]
pub struct Files {
    known: BTreeMap<PathBuf, File>,
    unpredictable_calls: usize,
    scripts: String,
    /// Paths that the session may have created, with all that is under them.
    maybe_made: Vec<PathBuf>,
    bytes: usize,
}

impl Files {
    pub fn get(&self, path: &Path) -> Option<&File> {
        self.known.get(path)
    }

    /// The files at this path or below it that are still there.
    pub fn under<'a>(&'a self, top: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a File)> {
        let from_top = self.known.range(top.to_owned()..);
        from_top
            .take_while(move |(path, _)| path.starts_with(top))
            .filter(|(_, file)| !file.is_gone)
    }

    /// Whether something may have changed the file since it was recorded.
    pub fn is_stale(&self, file: &File) -> bool {
        file.as_of != Some(self.unpredictable_calls)
    }

    /// The record shows what a file holds, or only that it is there.
    pub fn observe(&mut self, path: &Path, content: Option<&str>) {
        let content = content.map(|text| text.trim_start_matches('\u{FEFF}'));
        let mut file = match self.known.remove(path).filter(|file| !file.is_gone) {
            Some(file) => file,
            None => File { created: self.first_guess(path), ..File::default() },
        };
        if let Some(content) = content {
            // The host drops carriage returns when it reads, and trailing spaces when it writes.
            let is_same = |old: &Rc<[u8]>| {
                **old == *content.as_bytes()
                    || lines::hashes(&text::decode(old)).eq(lines::hashes(content))
            };
            if file.content.as_ref().is_some_and(|old| !is_same(old)) {
                if !self.is_stale(&file) {
                    (file.created, file.base) = (Created::No, None);
                } else if file.created == Created::Yes {
                    file.created = Created::Maybe;
                }
            }
            (file.content, file.as_of) = (Some(self.keep(content.as_bytes())), self.now());
        }
        self.known.insert(path.to_owned(), file);
    }

    pub fn observe_part(&mut self, path: &Path, part: &str) {
        let content = self.get(path).and_then(|file| file.content.as_deref());
        if content.is_some_and(|all| memchr::memmem::find(all, part.as_bytes()).is_none()) {
            self.note_change(path);
        }
        self.observe(path, None);
    }

    /// The session wrote a file. `is_new` says whether that created it.
    pub fn write(&mut self, path: &Path, content: Option<&[u8]>, is_new: Created) {
        let (content, as_of) = (content.map(|content| self.keep(content)), self.now());
        let file = match self.known.remove(path).filter(|file| !file.is_gone) {
            Some(old) => File { base: old.base.or(old.content), content, as_of, ..old },
            None => File { created: is_new, content, as_of, ..File::default() },
        };
        self.known.insert(path.to_owned(), file);
    }

    /// A moved file keeps its owner. All the moves of one call happen at once.
    pub fn rename(&mut self, moves: &[(&Path, &Path)]) {
        let arrivals = moves.iter().flat_map(|(from, to)| {
            self.under(from).map(|(old, file)| (rebase(old, from, to), file.clone()))
        });
        let arrivals: Vec<_> = arrivals.collect();
        moves.iter().for_each(|(_, to)| self.forget(to));
        moves.iter().for_each(|(from, _)| self.remove(from));
        self.known.extend(arrivals);
    }

    /// The contents of the files that the session has written.
    pub fn written(&self) -> impl Iterator<Item = (&Path, &[u8])> {
        let own = self
            .known
            .iter()
            .filter(|(_, file)| file.created == Created::Yes || file.base.is_some());
        own.filter_map(|(path, file)| Some((&**path, &**file.content.as_ref()?)))
    }

    pub fn remove(&mut self, top: &Path) {
        let inside: Vec<_> = self.under(top).map(|(path, _)| path.clone()).collect();
        let gone = File { is_gone: true, as_of: self.now(), ..File::default() };
        self.known.extend(inside.into_iter().chain([top.into()]).map(|path| (path, gone.clone())));
    }

    /// The session may have changed or created anything at this path or below it.
    pub fn forget(&mut self, top: &Path) {
        let inside = self.known.range_mut(top.to_owned()..);
        inside
            .take_while(|(path, _)| path.starts_with(top))
            .for_each(|(_, file)| file.as_of = None);
        self.add_maybe_made(top);
    }

    pub fn add_maybe_made(&mut self, top: &Path) {
        if !self.maybe_made.iter().any(|known| known == top) {
            self.maybe_made.push(top.to_owned());
        }
    }

    /// The host saw that the file had changed.
    pub fn note_change(&mut self, path: &Path) {
        if let Some(mut file) = self.known.remove(path) {
            if !self.is_stale(&file) {
                (file.created, file.base) = (Created::No, None);
            }
            self.known.insert(path.to_owned(), File { as_of: None, ..file });
        }
    }

    pub fn note_unpredictable(&mut self, command: &str) {
        self.unpredictable_calls += 1;
        self.scripts.extend([command, "\n"]);
        if self.scripts.len() > 2 * MAX_SCRIPT_BYTES {
            self.scripts.drain(..self.scripts.floor_char_boundary(MAX_SCRIPT_BYTES));
        }
    }

    /// A file that first appears in the record was there before, unless a command hints otherwise.
    pub fn first_guess(&self, path: &Path) -> Created {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_hinted = self.maybe_made.iter().any(|top| path.starts_with(top))
            || memchr::memmem::find(self.scripts.as_bytes(), name.as_bytes()).is_some();
        if is_hinted { Created::Maybe } else { Created::No }
    }

    fn now(&self) -> Option<usize> {
        Some(self.unpredictable_calls)
    }

    fn keep(&mut self, content: &[u8]) -> Rc<[u8]> {
        self.bytes += content.len();
        if self.bytes > 2 * MAX_BYTES {
            let held = self.known.values().flat_map(|file| file.content.iter().chain(&file.base));
            self.bytes = held.map(|content| content.len()).sum();
            if self.bytes > MAX_BYTES {
                self.known.values_mut().for_each(|file| (file.content, file.base) = (None, None));
                self.bytes = 0;
            }
        }
        content.into()
    }
}
