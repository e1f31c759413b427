//! The bytes in a file or pipe.
//!
//! Most output goes to the terminal and never matters, so content is a recipe that is followed
//! only when its bytes are written to a file or become part of a command.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::arg::Arg;
use crate::Disk;

const MAX_CONTENT_BYTES: usize = 16 << 20;
/// All the bytes that one call may read, build and parse.
const BYTE_BUDGET: usize = 64 << 20;
/// All the folder entries that one call may look at.
const ENTRY_BUDGET: usize = 20_000;
const SHORT_TEXT_BYTES: usize = 512;
const MAX_RECIPE_DEPTH: usize = 64;
/// Up to this size it is cheaper to join two texts than to remember how to.
const SMALL_BYTES: usize = 64 << 10;

/// The disk, and how much more work may be done on it.
pub struct Reader<'a> {
    pub disk: &'a dyn Disk,
    bytes_left: Cell<usize>,
    pub entries_left: Cell<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(disk: &'a dyn Disk) -> Self {
        Self { disk, bytes_left: Cell::new(BYTE_BUDGET), entries_left: Cell::new(ENTRY_BUDGET) }
    }

    /// Accounts for work on this many bytes, and says whether it is within the budget.
    pub fn spend(&self, bytes: usize) -> bool {
        self.bytes_left.set(self.bytes_left.get().saturating_sub(bytes));
        self.bytes_left.get() > 0
    }

    /// The same, but short text is always allowed: a large file must not hide the `rm` after it.
    pub fn affords(&self, bytes: usize) -> bool {
        bytes <= SHORT_TEXT_BYTES || self.spend(bytes)
    }
}

type Make = dyn Fn(&Reader) -> Option<Vec<u8>>;

/// What is known about content even where its bytes are not.
#[derive(Clone)]
pub enum Origin {
    /// Each line is a path that starts like this, as in the output of `find`.
    Listing(Rc<str>),
    /// This file's lines, perhaps chosen or changed by what they say.
    File(Rc<Path>),
    /// Text that the command spells out, with `_` for each part that is not known.
    Template(Rc<str>),
}

#[derive(Clone)]
pub enum Content {
    Unknown,
    Bytes(Rc<[u8]>),
    Recipe {
        make: Rc<Make>,
        depth: usize,
        /// The lines are known but their order is not, as with the output of `find`.
        is_shuffled: bool,
        origin: Option<Origin>,
    },
}

impl Content {
    pub fn empty() -> Self {
        Self::Bytes(Rc::default())
    }

    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self::Bytes(bytes.as_ref().into())
    }

    pub fn line(text: Option<impl AsRef<str>>) -> Self {
        text.map_or(Self::Unknown, |text| Self::of([text.as_ref(), "\n"].concat()))
    }

    pub fn lazy(make: impl Fn(&Reader) -> Option<Vec<u8>> + 'static) -> Self {
        Self::Recipe { make: Rc::new(make), depth: 0, is_shuffled: false, origin: None }
    }

    pub fn on_disk(path: PathBuf) -> Self {
        Self::lazy(move |reader| reader.disk.read(&path).ok()?)
    }

    pub fn shuffled(mut self, shuffled: bool) -> Self {
        if let Self::Recipe { is_shuffled, .. } = &mut self {
            *is_shuffled = shuffled;
        }
        self
    }

    pub fn with_origin(self, new: Option<Origin>) -> Self {
        match self {
            Self::Recipe { make, depth, is_shuffled, .. } => {
                Self::Recipe { make, depth, is_shuffled, origin: new }
            }
            _ if new.is_none() => self,
            Self::Bytes(_) => self.map(Some).with_origin(new),
            Self::Unknown => Self::lazy(|_| None).with_origin(new),
        }
    }

    /// Unknown text, of which these parts are known.
    pub fn template(text: String) -> Self {
        Self::Unknown.with_origin(Some(Origin::Template(text.into())))
    }

    pub fn origin(&self) -> Option<&Origin> {
        if let Self::Recipe { origin, .. } = self { origin.as_ref() } else { None }
    }

    /// What is known of any one line, where the bytes are not known.
    pub fn any_line(&self) -> Arg {
        match self.origin() {
            Some(Origin::Listing(start)) => Arg::starting_with(&**start),
            _ => Arg::unknown(),
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    pub fn is_shuffled(&self) -> bool {
        matches!(self, Self::Recipe { is_shuffled: true, .. })
    }

    /// Whether both are sure to be equal, without working either out.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bytes(a), Self::Bytes(b)) => Rc::ptr_eq(a, b) || a == b,
            (Self::Recipe { make: a, .. }, Self::Recipe { make: b, .. }) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    pub fn bytes(&self, reader: &Reader) -> Option<Vec<u8>> {
        self.bytes_in_any_order(reader).filter(|bytes| {
            !self.is_shuffled() || memchr::memchr2_iter(b'\n', 0, bytes).nth(1).is_none()
        })
    }

    pub fn bytes_in_any_order(&self, reader: &Reader) -> Option<Vec<u8>> {
        let bytes = match self {
            Self::Unknown => None,
            Self::Bytes(bytes) if bytes.len() <= SHORT_TEXT_BYTES => return Some(bytes.to_vec()),
            _ if !reader.spend(1) => None,
            Self::Bytes(bytes) => Some(bytes.to_vec()),
            Self::Recipe { make, .. } => make(reader),
        };
        bytes.filter(|bytes| reader.spend(bytes.len()) && bytes.len() <= MAX_CONTENT_BYTES)
    }

    /// The content after a filter.
    pub fn map(self, filter: impl Fn(Vec<u8>) -> Option<Vec<u8>> + 'static) -> Self {
        let origin = self.origin().cloned();
        self.derive(0, move |content, reader| filter(content.bytes(reader)?)).with_origin(origin)
    }

    /// The content after a filter that treats each line by itself.
    pub fn map_lines(self, filter: impl Fn(Vec<u8>) -> Option<Vec<u8>> + 'static) -> Self {
        let (is_shuffled, origin) = (self.is_shuffled(), self.origin().cloned());
        self.derive(0, move |content, reader| filter(content.bytes_in_any_order(reader)?))
            .shuffled(is_shuffled)
            .with_origin(origin)
    }

    pub fn followed_by(self, next: Self) -> Self {
        match (&self, &next) {
            (_, Self::Unknown) => Self::Unknown,
            (Self::Bytes(bytes), _) if bytes.is_empty() => next,
            (_, Self::Bytes(bytes)) if bytes.is_empty() => self,
            (Self::Bytes(a), Self::Bytes(b)) if a.len() + b.len() <= SMALL_BYTES => {
                Self::of([&a[..], &b[..]].concat())
            }
            _ => self.derive(next.depth(), move |content, reader| {
                let mut bytes = content.bytes(reader)?;
                bytes.extend(next.bytes(reader)?);
                Some(bytes)
            }),
        }
    }

    fn depth(&self) -> usize {
        if let Self::Recipe { depth, .. } = self { *depth } else { 0 }
    }

    fn derive(
        self,
        other_depth: usize,
        make: impl Fn(&Self, &Reader) -> Option<Vec<u8>> + 'static,
    ) -> Self {
        let depth = self.depth().max(other_depth) + 1;
        if self.is_unknown() || depth > MAX_RECIPE_DEPTH {
            return Self::Unknown;
        }
        Self::Recipe {
            make: Rc::new(move |reader| make(&self, reader)),
            depth,
            is_shuffled: false,
            origin: None,
        }
    }
}

/// Each line with its newline, where it has one.
pub fn lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n')
}

pub fn without_newline(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").unwrap_or(line)
}

/// The lines as one text, with a newline after each.
pub fn join_lines<'a>(lines: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut text = Vec::new();
    for line in lines {
        text.extend_from_slice(without_newline(line));
        text.push(b'\n');
    }
    text
}
