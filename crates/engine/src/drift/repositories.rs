//! What a call did to git folders themselves: which it deleted, and whose history it destroyed.

use std::path::Path;

use unclobber_base::quote;
use unclobber_config::Rule;
use unclobber_journal::history::{After, PathChange};
use unclobber_model::RefMove;
use unclobber_observe::snapshot::FileChange;
use unclobber_observe::{Repo, Standing, has_commit, is_readable};
use unclobber_rules::{Facts, Finding, UNDO_FIRST};

use super::attribution::Attribution;
use super::baseline::Observed;
use super::blame::Blame;
use crate::Situation;
use crate::keeping::version;

/// The changes for the journal, and a finding for each loss where the session works. A neighbour's
/// is reported by `drift`.
pub fn changes(attribution: &Attribution) -> (Vec<PathChange>, Vec<Finding>) {
    let (mut changes, mut findings) = (Vec::<PathChange>::new(), Vec::new());
    let mut observed: Vec<_> = attribution.evidence.checked.observed.iter().collect();
    // Of the worktrees that share a git folder, the one in which the session works speaks for it.
    observed.sort_by_key(|observed| std::cmp::Reverse(observed.role));
    for observed in observed {
        let Some(change) = &observed.difference.repository_copy else { continue };
        let (root, is_open) = (&observed.root, observed.role.is_workplace());
        let blame = attribution.timeline.blame(root, root, change.time, is_open);
        if blame <= Blame::Nobody || changes.iter().any(|known| known.path == change.path) {
            continue;
        }
        let is_deleted = change.new.is_none();
        // The old snapshot has a commit only if git could read the repository then.
        let is_broken = || {
            observed.commit.is_some()
                && observed.difference.commit.is_none()
                && !is_readable(&change.path)
        };
        let lost = is_deleted || has_lost_history(observed, attribution.situation) || is_broken();
        // People fetch, and git tidies up, in the neighbours all day.
        if !lost && (blame < Blame::Ours || !is_open) {
            continue;
        }
        let [before, after] = [change.old, change.new].map(|state| Some(version(&state?, None)));
        before
            .iter()
            .filter_map(|old| old.digest)
            .for_each(|old| attribution.situation.archive().copies.renew(old));
        changes.push(PathChange {
            lost,
            doubtful: blame < Blame::Ours,
            ..PathChange::new(&change.path, before, After::from(after))
        });
        if lost && is_open && blame == Blame::Ours {
            findings.extend(lost_history(observed, &change.path, is_deleted, attribution));
        }
    }
    (changes, findings)
}

/// An amend with a tidy-up also drops the commit that a repository was on, and loses nothing.
fn has_lost_history(observed: &Observed, situation: &Situation) -> bool {
    let Some((id, git_dir)) = &observed.commit else { return false };
    let was_committed =
        |change: &FileChange| change.old.is_some_and(|old| old.standing == Standing::Committed);
    let has_lost_files =
        || observed.difference.files.iter().any(|it| it.new.is_none() && was_committed(it));
    !has_commit(git_dir, id)
        && (has_lost_files()
            || situation.was_created_by_a_call(git_dir)
            || !has_commit(git_dir, RefMove::HEAD))
}

fn lost_history(
    observed: &Observed,
    git_dir: &Path,
    is_deleted: bool,
    attribution: &Attribution,
) -> Option<Finding> {
    let (root, expected, situation) =
        (&observed.root, attribution.evidence.expected, attribution.situation);
    if !observed.difference.had_commits
        || observed.difference.is_relocated
        || Repo::is_linked_git_dir(git_dir)
        || expected.has_passed(&root.join(".git"), None)
        || expected.destination(&root.join(".git")).is_some_and(|place| place.exists())
        || situation.ownership().repositories.contains(root)
    {
        return None;
    }
    // Another repository may have been made in its place.
    let is_replaced = Repo::at(root).is_some() && situation.was_created_by_a_call(git_dir);
    let problem = match is_deleted || is_replaced {
        true => format!("The repository at {} was deleted, with its history.", quote::shown(root)),
        false if !is_readable(git_dir) => {
            format!(
                "The repository at {} was damaged, and git now fails there.",
                quote::shown(root)
            )
        }
        false => format!(
            "The history of {} was rewritten or damaged, and git no longer has the commit that it was on.",
            quote::shown(root)
        ),
    };
    Finding::new(Rule::Loss, &situation.config(root), git_dir, problem, UNDO_FIRST)
}
