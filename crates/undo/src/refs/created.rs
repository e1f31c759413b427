//! A repository or worktree that the agent created goes as a whole, or else stays usable.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use unclobber_base::quote;
use unclobber_engine::keeping::Archive;
use unclobber_journal::history::{Operation, PathChange};
use unclobber_model::{RefMove, Target};
use unclobber_observe::Repo;

use super::reversal::Reversal;
use crate::{Contents, OnConflict, Plan, Result, Subject, disk};

/// What people write in a git folder, and no ref shows.
const SETTINGS: [&str; 4] = ["config", "hooks", "info/exclude", "info/attributes"];

pub struct Spared<'o> {
    /// Without the making of each repository that stays.
    pub operations: Cow<'o, [Operation]>,
    /// The repositories that someone has worked in since.
    pub conflicts: BTreeMap<Subject, String>,
    /// Those from which commits were pushed.
    pub left: BTreeMap<Subject, String>,
}

/// Whether there was no repository at `root` before these moves, which come oldest first.
pub fn is_created(root: &Path, moves: &[&RefMove]) -> bool {
    creation(root, moves).is_some()
}

fn creation<'m>(root: &Path, moves: &[&'m RefMove]) -> Option<&'m RefMove> {
    let first = moves.iter().find(|it| *it.repository == *root && it.name == RefMove::HEAD)?;
    first.old.is_none().then_some(first)
}

/// Finds the repositories that these operations created and that must stay. Each keeps the refs and
/// the checked-out files that it began with, so only what the agent did in it afterwards goes back.
pub fn spare_repositories<'o>(
    operations: &'o [Operation],
    is_later: &dyn Fn(&Path) -> bool,
    on_conflict: OnConflict,
    archive: &Archive,
) -> Result<Spared<'o>> {
    let (conflicts, left) = Default::default();
    let mut spared = Spared { operations: operations.into(), conflicts, left };
    let moves: Vec<_> = operations.iter().flat_map(|operation| &operation.refs).collect();
    for (at, operation) in operations.iter().enumerate() {
        let is_creation = |moved: &&RefMove| {
            moved.old.is_none() && creation(&moved.repository, &moves) == Some(moved)
        };
        for head in operation.refs.iter().filter(is_creation) {
            let Some(repo) = Repo::at(&head.repository) else { continue };
            let mut trial = Plan::new(Contents::new(archive, []));
            let mut reversal = Reversal::new(&repo, OnConflict::Stop, &mut trial)?;
            let its_moves = moves.iter().rev().filter(|moved| belongs_to(head, moved, &repo));
            its_moves.for_each(|moved| reversal.take_out(moved));
            let later = later_work(&reversal, head, &repo, is_later)?;
            reversal.leave_what_was_pushed()?;
            let subject = Subject::Path(repo.root.join(".git"));
            match later.filter(|_| on_conflict != OnConflict::Force) {
                Some(what) => {
                    spared.conflicts.insert(subject, format!("was created, and {what} since"))
                }
                None if trial.left.is_empty() || is_linked(&repo) => continue,
                None => spared.left.insert(subject, "has commits that were pushed".into()),
            };
            let Operation { files, refs, .. } = &mut spared.operations.to_mut()[at];
            refs.retain(|moved| !belongs_to(head, moved, &repo));
            files.retain(|file| !is_checked_out(file, &repo));
        }
    }
    Ok(spared)
}

fn is_linked(repo: &Repo) -> bool {
    Repo::is_linked_git_dir(&repo.git_dir)
}

/// The branch that a linked worktree starts on is seen to come in the worktree that adds it.
fn belongs_to(head: &RefMove, moved: &RefMove, repo: &Repo) -> bool {
    let is_its_branch = matches!(&head.new, Some(Target::Branch(name)) if *name == moved.name);
    let is_relative =
        || Repo::at(&moved.repository).is_some_and(|other| other.common_dir() == repo.common_dir());
    moved.repository == head.repository
        || (super::is_shared(moved) && (is_its_branch || !is_linked(repo)) && is_relative())
}

fn is_checked_out(file: &PathChange, repo: &Repo) -> bool {
    let is_committed = file.after.version().is_some_and(|new| new.commit.is_some());
    file.before.is_none() && is_committed && file.path.starts_with(&repo.root)
}

/// What remains of a repository once all that the agent did in it is taken out.
fn later_work(
    reversal: &Reversal,
    head: &RefMove,
    repo: &Repo,
    is_later: &dyn Fn(&Path) -> bool,
) -> Result<Option<String>> {
    let rest = &reversal.wanted;
    if reversal.has_conflicts()
        || rest.named.get(RefMove::HEAD) != head.new.as_ref()
        || !(is_linked(repo) || rest.has_no_refs())
    {
        return Ok(Some("its commits, branches or stashes have changed".into()));
    } else if !rest.staged.is_empty() {
        return Ok(Some("changes have been staged in it".into()));
    }
    for name in SETTINGS {
        if let Some(path) = disk::tree(&repo.git_dir.join(name))?.iter().find(|it| is_later(it)) {
            let inside = path.strip_prefix(&repo.git_dir).unwrap_or(path);
            return Ok(Some(format!("its {} has changed", quote::shown(inside))));
        }
    }
    Ok(None)
}
