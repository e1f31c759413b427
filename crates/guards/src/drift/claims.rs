//! Records what is now the session's own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use unclobber_base::Digest;
use unclobber_base::path::resolve;
use unclobber_repo::snapshot::FileState;
use unclobber_repo::{Repo, Standing};
use unclobber_store::{Ownership, Property};

use super::blame::Blame;
use super::losses::Changed;
use super::verdict::Evidence;
use crate::{GuardError, Situation};

fn identity(state: FileState) -> Digest {
    state.digest.unwrap_or_else(|| Property::size_mark(state.size))
}

pub fn update(
    changed: &[Changed],
    moves: &HashMap<PathBuf, PathBuf>,
    evidence: &Evidence,
    situation: &Situation,
) -> Result<(), GuardError> {
    let worktrees = new_worktrees(evidence, situation);
    let ours: Vec<_> =
        changed.iter().filter(|file| file.blame == Blame::Ours && !file.is_checkout()).collect();
    let repositories: Vec<_> = evidence
        .observed
        .iter()
        .filter(|observed| observed.commit.is_none() && observed.is_kept)
        .map(|observed| &observed.root)
        .collect();
    if ours.is_empty() && worktrees.is_empty() && repositories.is_empty() {
        return Ok(());
    }
    let before = situation.property();
    let mut property = before.clone();
    property.worktrees.extend(worktrees.into_iter().map(Into::into));
    property.repositories.extend(
        repositories
            .into_iter()
            .filter(|root| situation.was_created_by_a_call(&root.join(".git")))
            .cloned(),
    );

    let old_states: HashMap<&Path, FileState> = ours
        .iter()
        .filter_map(|file| {
            Some((&*file.change.path, file.change.old.filter(|old| !old.is_folder())?))
        })
        .collect();
    let was_owned = |path: &Path| {
        old_states.get(path).and_then(|old| before.ownership(path, old.size, || old.digest))
    };
    // A stash holds anyone's work, and a restore brings back what was someone else's.
    let is_borrowed = |path: &Path| {
        (evidence.call.brings_content && evidence.text.contains("stash"))
            || evidence.call.mended.iter().any(|mended| **mended == *path)
    };
    for file in &ours {
        let path = &*file.change.path;
        let old = old_states.get(path);
        if let Some(old) =
            old.filter(|old| old.standing != Standing::Committed && was_owned(path).is_none())
        {
            property.displaced.extend(old.digest.filter(|_| {
                old.size > 0
                    && file.change.new.is_none_or(|new| new.standing == Standing::Committed)
            }));
        }
        let Some(new) = file.change.new.filter(|new| !new.is_folder()) else { continue };
        let content = new
            .digest
            .or_else(|| {
                (new.standing == Standing::Committed).then(|| Digest::of_entry(path).ok())?
            })
            .unwrap_or(identity(new));
        let ownership = match (moves.get(path), old) {
            (Some(source), _) => {
                was_owned(source).filter(|ownership| *ownership == Ownership::File)
            }
            _ if property.displaced.contains(&content) => None,
            // What comes back as the session left it, as from its own stash, keeps its claim.
            _ if before.files.get(path).is_some_and(|claim| claim.1 == content) => continue,
            _ if is_borrowed(path) && new.standing != Standing::Committed => None,
            (None, None) => Some(Ownership::File),
            (None, Some(old)) => was_owned(path)
                .or((old.standing == Standing::Committed).then_some(Ownership::Changes)),
        };
        match ownership {
            Some(Ownership::Changes) if new.standing == Standing::Committed => {}
            Some(ownership) => _ = property.files.insert(path.into(), (ownership, content)),
            None => _ = property.files.remove(path),
        }
    }
    if property != *before {
        situation.session.save_property(&property)?;
    }
    Ok(())
}

fn new_worktrees(evidence: &Evidence, situation: &Situation) -> Vec<PathBuf> {
    let entered = evidence
        .payload
        .filter(|payload| payload.tool() == "EnterWorktree")
        .and_then(|payload| payload.tool_response["worktreePath"].as_str());
    let added = evidence
        .call
        .added_worktrees
        .iter()
        .filter(|path| situation.was_created_by_a_call(&path.join(".git")));
    let all = entered
        .map(|path| resolve(Path::new(path)))
        .into_iter()
        .chain(added.map(|path| path.to_path_buf()));
    all.filter(|path| Repo::at(path).is_some_and(|repo| repo.main_checkout() != repo.root))
        .collect()
}
