//! Records what is now the session's own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use unclobber_base::path::resolve;
use unclobber_journal::{Ownership, Property, StoreError, Visit};
use unclobber_observe::snapshot::FileState;
use unclobber_observe::{Repo, Standing};

use super::blame::Blame;
use super::changed::{Changed, is_committed};
use super::losses::Moves;
use super::verdict::Evidence;
use crate::Situation;

pub fn update(
    changed: &[Changed],
    moves: &Moves,
    evidence: &Evidence,
    situation: &Situation,
) -> Result<(), StoreError> {
    let call = evidence.call;
    let is_ours = |file: &&Changed| {
        file.blame == Blame::Ours && (!file.is_guessed || call.has_cleared(file.change))
    };
    let ours: Vec<_> = changed.iter().filter(is_ours).collect();
    let worktrees = new_worktrees(evidence, situation);
    let without_commit = evidence
        .checked
        .observed
        .iter()
        .filter(|observed| observed.role.is_workplace() && observed.commit.is_none());
    let repositories: Vec<_> = without_commit
        .map(|observed| observed.root.clone())
        .filter(|root| situation.was_created_by_a_call(&root.join(".git")))
        .collect();
    if ours.is_empty() && worktrees.is_empty() && repositories.is_empty() {
        return Ok(());
    }
    let mut property = situation.property().clone();
    property.worktrees.extend(worktrees.into_iter().map(Into::into));
    property.repositories.extend(repositories);

    let old_states: HashMap<&Path, FileState> = ours
        .iter()
        .filter_map(|file| Some((file.path(), file.change.old.filter(|old| !old.is_folder())?)))
        .collect();
    let was_owned = |path: &Path| {
        old_states.get(path).and_then(|old| situation.ownership(path, old.size, &|| old.digest))
    };
    for file in ours {
        let (path, old) = (file.path(), old_states.get(file.path()));
        let is_displaced = file.change.new.is_none() || is_committed(file.change.new);
        if is_displaced
            && let Some(old) = old.filter(|old| {
                old.size > 0 && old.standing != Standing::Committed && was_owned(path).is_none()
            })
        {
            property.displaced.extend(old.digest);
        }
        let Some(new) = file.change.new.filter(|new| !new.is_folder()) else { continue };
        let content = file.new_digest().unwrap_or_else(|| Property::size_mark(new.size));
        let ownership = match (moves.get(path), old) {
            (Some(source), None) => {
                was_owned(source).filter(|ownership| *ownership == Ownership::File)
            }
            _ if property.displaced.contains(&content) => None,
            // What comes back as the session left it, as from its own stash, keeps its claim.
            _ if property.files.get(path).is_some_and(|(_, claimed)| *claimed == content) => {
                continue;
            }
            // So a claim stays while its content is away.
            _ if call.brings_content && new.standing == Standing::Committed => continue,
            _ if call.mends(path) => None,
            _ if call.pops_stash && new.standing != Standing::Ignored => {
                was_owned(path).filter(|ownership| *ownership == Ownership::File)
            }
            (_, None) => Some(Ownership::File),
            (_, Some(old)) => was_owned(path)
                .or((old.standing == Standing::Committed).then_some(Ownership::Changes)),
        };
        match ownership {
            Some(Ownership::Changes) if new.standing == Standing::Committed => {}
            Some(ownership) => _ = property.files.insert(path.into(), (ownership, content)),
            None => {
                property.files.remove(path);
                let earlier = property.visits.remove(path);
                if let Some(before) =
                    old.and_then(|old| old.digest).filter(|_| !call.pops_stash && !call.mends(path))
                {
                    let found = earlier
                        .filter(|visit| visit.left == before)
                        .map_or(before, |visit| visit.found);
                    property.visits.insert(path.into(), Visit { found, left: content });
                }
            }
        }
    }
    if property == *situation.property() {
        Ok(())
    } else {
        situation.session.save_property(&property)
    }
}

fn new_worktrees(evidence: &Evidence, situation: &Situation) -> Vec<PathBuf> {
    let entered = evidence.outcome.worktree.as_deref();
    let added = evidence
        .call
        .added_worktrees
        .iter()
        .filter(|path| situation.was_created_by_a_call(&path.join(".git")));
    let all = entered.map(resolve).into_iter().chain(added.map(|path| path.to_path_buf()));
    all.filter(|path| Repo::at(path).is_some_and(|repo| repo.main_checkout() != repo.root))
        .collect()
}
