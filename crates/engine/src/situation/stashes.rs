//! What is lost with a stash that is dropped.

use std::path::{Path, PathBuf};

use unclobber_base::{Digest, file, text};
use unclobber_model::{
    ChangeSet, Content, FileKind, Manner, RefMove, Source, Stake, Transition, Version,
};
use unclobber_observe::{Blob, Repo, Stash, StashedFile};
use unclobber_rules::lines::{self, LineDiff, Multiset};
use unclobber_rules::{Facts, are_changes_gone};

use super::Situation;

const STASH_PREFIX: &str = "dropped-stash-";

/// Stands for a stash wherever a path is needed. A restore writes its patch there.
fn stash_path(repo: &Repo, id: &str) -> PathBuf {
    repo.root.join(format!("{STASH_PREFIX}{id}.patch"))
}

pub(crate) fn stash_of(path: &Path) -> Option<(Repo, &str)> {
    let id = path.file_name()?.to_str()?.strip_prefix(STASH_PREFIX)?.strip_suffix(".patch")?;
    Some((Repo::at(path.parent()?).filter(|_| !path.exists())?, id))
}

/// `None` if all of a stash's changes are in the worktree, or are the session's own.
pub fn loss(
    repo: &Repo,
    stash: Stash,
    files: &[StashedFile],
    situation: &Situation,
) -> Option<Transition<'static>> {
    let unique = files.iter().filter(|file| is_only_in_stash(file, situation));
    let before = Some(Version {
        size: Some(unique.map(|file| file.content.size()).reduce(|a, b| a + b)?),
        digest: Some(Digest::of(stash.id.as_bytes())),
        ..Version::new(FileKind::File, Content::Unknown)
    });
    let dropped = Transition::new(stash_path(repo, &stash.id), Manner::Delete);
    Some(Transition { before, stake: Stake::Stash(stash.name), source: Source::Git, ..dropped })
}

/// Whether a call has dropped a stash with such a loss, and unconfirmed.
pub fn is_any_lost(changes: &ChangeSet, situation: &Situation) -> bool {
    let is_lost = |moved: &RefMove| {
        let (repo, id) = (Repo::at(&moved.repository)?, moved.old.as_ref()?.object()?);
        // The call may also have pruned it, and then only its other changes tell.
        let Ok(files) = repo.stashed_files(id) else { return Some(changes.files.is_empty()) };
        let stash = Stash { id: id.into(), name: String::new() };
        let lost = loss(&repo, stash, &files, situation)
            .filter(|_| !files.iter().any(|file| was_applied(file, changes, situation)))?;
        Some(!situation.is_confirmed(&lost) && !situation.is_allowed(&lost.path))
    };
    let mut dropped =
        changes.refs.iter().filter(|it| it.name == RefMove::STASH && it.new.is_none());
    dropped.any(|moved| is_lost(moved) == Some(true))
}

/// Whether the call brought a stashed file's changes out, however it has edited them since. It may
/// have committed them, on a branch that it has left again.
fn was_applied(stashed: &StashedFile, changes: &ChangeSet, situation: &Situation) -> bool {
    let StashedFile { path, base, content } = stashed;
    let is_changed = changes.files.iter().any(|it| it.path == *path);
    let on_disk = is_changed.then(|| file::read_small(path).ok());
    let tips = changes.refs.iter().filter(|it| it.is_branch_or_head());
    let committed = tips
        .filter_map(|it| situation.stored_in(it.new.as_ref()?.object()?, path))
        .map(Blob::into_bytes)
        .filter(|it| *it != situation.at_base(path));
    let base = base.clone().and_then(Blob::into_bytes).unwrap_or_default();
    on_disk.into_iter().chain(committed).any(|new| match (content, new) {
        (Blob::Bytes(content), Some(new)) => !are_changes_gone(&base, content, &new),
        _ => true,
    })
}

fn is_only_in_stash(stashed: &StashedFile, situation: &Situation) -> bool {
    let StashedFile { path, base, content } = stashed;
    let digest = match content {
        Blob::Bytes(bytes) => Digest::of(bytes),
        Blob::Large { digest, .. } => *digest,
    };
    let before = Some(Version {
        size: Some(content.size()),
        digest: Some(digest),
        ..Version::new(FileKind::File, Content::Unknown)
    });
    let file = Transition { before, ..Transition::new(path.clone(), Manner::Delete) };
    if content.size() == 0 || content.is_at(path) || situation.owned_file(&file).is_some() {
        return false;
    }
    let Blob::Bytes(content) = content else { return true };
    let base = base.clone().and_then(Blob::into_bytes).unwrap_or_default();
    let on_disk = file::read_small(path).unwrap_or_default();
    let present: Multiset = lines::hashes(&text::decode(&on_disk)).collect();
    let (base, changed) = (text::decode(&base), text::decode(content));
    text::is_binary(content)
        || LineDiff::new(&base, &changed).added.iter().any(|line| !present.contains(line.hash))
}
