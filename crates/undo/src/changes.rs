//! What some operations changed, all in all.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;
use unclobber_base::file::MAX_TEXT_BYTES;
use unclobber_base::text;
use unclobber_journal::history::{After, Operation, PathChange, Version};

use crate::contents::Bytes;
use crate::{At, Contents, Result, merge};

/// The difference in one file or link.
#[derive(Debug, Clone)]
pub struct FileDiff {
    pub path: PathBuf,
    /// Its old path, if it was moved.
    pub from: Option<PathBuf>,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Added,
    Modified,
    Deleted,
    Moved,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Lines {
    pub added: usize,
    pub removed: usize,
}

impl std::iter::Sum for Lines {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, lines| Self {
            added: sum.added + lines.added,
            removed: sum.removed + lines.removed,
        })
    }
}

/// The net difference in each file over operations that come oldest first. What others did to a
/// file between two of them is on both sides, so that it does not show.
pub fn net_changes<'o>(
    operations: impl IntoIterator<Item = &'o Operation>,
    contents: &Contents,
) -> Vec<FileDiff> {
    let mut diffs = BTreeMap::<&Path, FileDiff>::new();
    let mut origins = HashMap::<&Path, &Path>::new();
    for file in operations.into_iter().flat_map(|operation| &operation.files) {
        let [old, new] = sides(file).map(|side| Some(contents.identified(&side?)));
        if let Some(from) = file.from.as_deref() {
            origins.insert(&file.path, origins.get(from).copied().unwrap_or(from));
        }
        match diffs.get_mut(&*file.path) {
            Some(diff) => {
                diff.old = with_later_changes(diff, old.as_ref(), contents);
                diff.new = new;
            }
            None => drop(diffs.insert(
                &file.path,
                FileDiff { path: file.path.to_path_buf(), from: None, old, new },
            )),
        }
    }
    for (to, from) in origins {
        let is_added = diffs.get(to).is_some_and(|diff| diff.old.is_none() && diff.new.is_some());
        let is_deleted =
            diffs.get(from).is_some_and(|diff| diff.old.is_some() && diff.new.is_none());
        if is_added
            && is_deleted
            && let Some(source) = diffs.remove(from)
            && let Some(target) = diffs.get_mut(to)
        {
            (target.from, target.old) = (Some(source.path), source.old);
        }
    }
    diffs
        .into_values()
        .filter(|diff| diff.from.is_some() || !is_alike(&diff.old, &diff.new))
        .collect()
}

/// A change's old and new file or link. Anything else counts as nothing.
fn sides(file: &PathChange) -> [Option<Version>; 2] {
    let new = match &file.after {
        After::Absent => None,
        After::Version(version) => Some(version.clone()),
        // A size that is not zero keeps a missing copy from passing for an empty file.
        vague => {
            let mode =
                file.before.as_ref().filter(|old| old.is_file()).map_or(0o100_644, |old| old.mode);
            Some(Version { mode, size: 1, digest: vague.digest(), commit: None })
        }
    };
    [file.before.clone(), new].map(|side| side.filter(|it| it.is_file() || it.is_link()))
}

fn is_alike(a: &Option<Version>, b: &Option<Version>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => {
            a.mode == b.mode && (a.has_content_of(b) || (a.commit.is_some() && a == b))
        }
        _ => a.is_none() && b.is_none(),
    }
}

/// The old side of a difference, with what turned its new side into `present`.
fn with_later_changes(
    diff: &FileDiff,
    present: Option<&Version>,
    contents: &Contents,
) -> Option<Version> {
    let merged = || {
        let (old, new, present) = (diff.old.as_ref()?, diff.new.as_ref()?, present?);
        if new.has_content_of(present) || old.size.max(new.size).max(present.size) > MAX_TEXT_BYTES
        {
            return None;
        }
        let read = |version| contents.read(version).ok();
        Some(contents.add(old.mode, merge::revert(&read(present)?, &read(new)?, &read(old)?)?))
    };
    merged().or_else(|| diff.old.clone())
}

impl FileDiff {
    pub fn kind(&self) -> Kind {
        match (&self.from, &self.old, &self.new) {
            (Some(_), ..) => Kind::Moved,
            (_, None, _) => Kind::Added,
            (_, _, None) => Kind::Deleted,
            _ => Kind::Modified,
        }
    }

    pub fn sizes(&self) -> [u64; 2] {
        [&self.old, &self.new].map(|side| side.as_ref().map_or(0, |it| it.size))
    }

    /// The size of the larger content, or nothing where only the name or the mode changed.
    pub fn compared_bytes(&self) -> u64 {
        let (sides, [old, new]) = (self.old.as_ref().zip(self.new.as_ref()), self.sizes());
        if sides.is_some_and(|(old, new)| old.has_content_of(new)) { 0 } else { old.max(new) }
    }

    /// Whether comparing it would take more than a second or two, or a hundred megabytes.
    pub fn is_too_large(&self, contents: &Contents) -> bool {
        const MAX_LINES: usize = 200_000;
        let is_long = |side: &Bytes| side.iter().filter(|byte| **byte == b'\n').count() > MAX_LINES;
        let has_many_lines = || self.read(contents).is_ok_and(|sides| sides.iter().any(is_long));
        let size = self.compared_bytes();
        size > MAX_TEXT_BYTES || (size > MAX_LINES as u64 && has_many_lines())
    }

    /// The old and the new content. Both are empty where only the name or the mode changed.
    pub(crate) fn read(&self, contents: &Contents) -> Result<[Bytes; 2]> {
        if self.compared_bytes() == 0 {
            return Ok(Default::default());
        }
        let read = |side: &Option<Version>| match side {
            Some(version) => contents.read(version).at(&self.path),
            None => Ok(Bytes::default()),
        };
        Ok([read(&self.old)?, read(&self.new)?])
    }

    fn texts(&self, contents: &Contents) -> Option<[Bytes; 2]> {
        let sides = (!self.is_too_large(contents)).then(|| self.read(contents).ok())??;
        (!sides.iter().any(|side| text::is_binary(side))).then_some(sides)
    }

    /// `None` where a side is not text, is large, or is no longer kept.
    pub fn lines(&self, contents: &Contents) -> Option<Lines> {
        let sides = self.texts(contents)?;
        let [old, new] = sides.each_ref().map(|side| text::decode(side));
        let patch =
            git2::Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, None).ok()?;
        let (_, added, removed) = patch.line_stats().ok()?;
        Some(Lines { added, removed })
    }
}

/// Whether a file holds a text fewer times than before, however either is encoded.
pub fn removes_text(diff: &FileDiff, wanted: &str, contents: &Contents) -> bool {
    let plain = |text: &str| unclobber_base::path::nfc(text).replace("\r\n", "\n");
    let Some(sides) = diff.old.as_ref().and_then(|_| diff.texts(contents)) else { return false };
    let wanted = plain(wanted);
    let count = |side: &Bytes| plain(&text::decode(side)).matches(&wanted).count();
    let before = count(&sides[0]);
    before > 0 && count(&sides[1]) < before
}
