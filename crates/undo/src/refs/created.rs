//! A repository or worktree that the agent created goes as a whole, or else stays usable.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use unclobber_base::{file, quote};
use unclobber_engine::keeping::Archive;
use unclobber_journal::history::{Operation, PathChange};
use unclobber_model::{RefMove, Target};
use unclobber_observe::Repo;

use super::reversal::Reversal;
use crate::{At, Contents, OnConflict, Plan, Result, Subject, disk};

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

/// Where a worktree had its commits, going by the files that were checked out in it.
pub fn common_dir_of<'o>(root: &Path, operations: &'o [Operation]) -> Option<&'o Path> {
    operations.iter().flat_map(|operation| &operation.files).find_map(|file| {
        let committed = file.after.version()?.commit.as_ref()?;
        (root.join(&committed.path) == *file.path).then_some(&*committed.git_dir)
    })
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
            let later = match later_history(&reversal, head, &repo) {
                Some(what) => Some(what.to_owned()),
                None => later_setting(&repo.git_dir, operations, is_later, archive)?
                    .map(|name| format!("its {} has changed", quote::shown(&name))),
            };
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
            files.retain(|file| !is_part_of(&repo, file));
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

/// Whether a change is the making of the git folder, or of a file that git checked out.
fn is_part_of(repo: &Repo, file: &PathChange) -> bool {
    let is_committed = file.after.version().is_some_and(|new| new.commit.is_some());
    file.before.is_none()
        && file.path.starts_with(&repo.root)
        && (is_committed || file.is_of_a_repository())
}

/// What remains of a repository's refs and index once all that the agent did is taken out.
fn later_history(reversal: &Reversal, head: &RefMove, repo: &Repo) -> Option<&'static str> {
    let rest = &reversal.wanted;
    if reversal.has_conflicts()
        || rest.named.get(RefMove::HEAD) != head.new.as_ref()
        || !(is_linked(repo) || rest.has_no_refs())
    {
        return Some("its commits, branches or stashes have changed");
    }
    (!rest.staged.is_empty()).then_some("changes have been staged in it")
}

/// A file of settings or a hook that is not as the operations left it. Where no copy says how they
/// left it, its time tells.
fn later_setting(
    git_dir: &Path,
    operations: &[Operation],
    is_later: &dyn Fn(&Path) -> bool,
    archive: &Archive,
) -> Result<Option<PathBuf>> {
    let last = operations.iter().flat_map(|it| &it.files).rfind(|file| *file.path == *git_dir);
    let copy = last.and_then(|change| archive.copies.git_folder(change.after.digest()?).ok()?);
    for top in SETTINGS {
        for path in disk::tree(&git_dir.join(top))?.into_iter().filter(|path| !path.is_dir()) {
            let name = path.strip_prefix(git_dir).unwrap_or(&path);
            let has_changed = match &copy {
                Some(copy) => {
                    let content = file::read_entry(&path).at(&path)?;
                    !copy.files.iter().any(|kept| *kept.path == *name && kept.content == content)
                }
                None => is_later(&path),
            };
            if has_changed {
                return Ok(Some(name.into()));
            }
        }
    }
    Ok(None)
}
