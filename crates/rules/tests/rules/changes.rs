//! Transitions as a call makes them. The world adds what was at each path before.

use unclobber_model::{
    Content, Extent, FileKind, Foreseen, Manner, Source, Survivor, Transition, Version, Work,
};

use crate::world::path;

/// A session's part in a file that it made for the present prompt.
pub const CREATED: Work = Work { extent: Extent::File, is_earlier: false, is_presumed: false };
/// Its part in a file that was committed when it began.
pub const CHANGED: Work = Work { extent: Extent::Changes, ..CREATED };

pub fn version(content: impl AsRef<[u8]>) -> Version<'static> {
    let content = content.as_ref().to_vec();
    let size = Some(content.len() as u64);
    Version { size, ..Version::new(FileKind::File, Content::Bytes(content.into())) }
}

/// A file whose content cannot be had.
pub fn of_size(size: u64) -> Option<Version<'static>> {
    Some(Version { size: Some(size), ..Version::new(FileKind::File, Content::Unknown) })
}

pub fn write(name: &str, manner: Manner, content: impl AsRef<[u8]>) -> Transition<'static> {
    Transition { after: Some(version(content)), ..Transition::new(path(name), manner) }
}

/// A write whose result is not known beforehand.
pub fn write_blindly(name: &str, manner: Manner) -> Transition<'static> {
    let after = Some(Version::new(FileKind::File, Content::Unknown));
    Transition { after, ..Transition::new(path(name), manner) }
}

pub fn delete(name: &str) -> Transition<'static> {
    Transition::new(path(name), Manner::Delete)
}

pub fn revert(name: &str) -> Transition<'static> {
    by_git(write_blindly(name, Manner::Revert))
}

pub fn rename(from: &str, to: &str) -> Transition<'static> {
    Transition { survivor: Some(Survivor::MovedTo(path(to))), ..delete(from) }
}

pub fn by_git(file: Transition) -> Transition {
    Transition { source: Source::Git, ..file }
}

/// The call commits or stashes the file first.
pub fn saved(file: Transition) -> Transition {
    Transition { survivor: Some(Survivor::InGit), ..file }
}

/// The call named the path, so the rules about places saw it beforehand.
pub fn named(file: Transition) -> Transition {
    Transition { foreseen: Foreseen::Path, ..file }
}

/// This very outcome passed before the call.
pub fn passed(file: Transition) -> Transition {
    Transition { foreseen: Foreseen::Outcome, ..file }
}
