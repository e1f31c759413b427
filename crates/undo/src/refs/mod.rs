//! Takes back what happened to a repository: branches, tags, HEAD, stashes and the index.

mod apply;
mod state;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use unclobber_base::quote;
use unclobber_model::{RefMove, Target};
use unclobber_observe::{Repo, missing_objects};

pub use apply::{apply, check_unlocked};
use state::State;

use crate::plan::{Expected, Goal};
use crate::{At, OnConflict, Plan, Result, Subject, disk};

/// What git keeps in its folder during a merge, a rebase or the like.
const UNFINISHED_FILES: [&str; 11] = [
    "MERGE_HEAD",
    "MERGE_MSG",
    "MERGE_MODE",
    "MERGE_RR",
    "AUTO_MERGE",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "REBASE_HEAD",
    "sequencer",
    "rebase-merge",
    "rebase-apply",
];

/// Adds to a plan the moves that reverse these, which come oldest first. Returns goals for the
/// files in git's own folder that go with them.
pub fn reverse(moves: &[&RefMove], on_conflict: OnConflict, plan: &mut Plan) -> Result<Vec<Goal>> {
    let mut worktrees = BTreeMap::new();
    for root in moves.iter().map(|moved| &*moved.repository).collect::<BTreeSet<_>>() {
        match Repo::at(root) {
            Some(repo) => drop(worktrees.insert(root, (repo.common_dir(), repo))),
            None if moves.iter().any(|moved| is_creation(moved, root)) => {}
            None if plan.repositories.iter().any(|it| it.git_dir == root.join(".git")) => {
                if moves.iter().any(|moved| *moved.repository == *root && moved.new.is_some()) {
                    let why =
                        "returns as it was when it was deleted, with the commits made until then";
                    plan.left.insert(Subject::Path(root.join(".git")), why.into());
                }
            }
            None => {
                let why = "is no repository any more, so its branches cannot return";
                plan.missing.insert(Subject::Path(root.into()), why.into());
            }
        }
    }
    let (mut goals, mut planned) = (Vec::new(), BTreeSet::new());
    for (root, (common_dir, repo)) in &worktrees {
        let is_relative =
            |other: &Path| worktrees.get(other).is_some_and(|(its, _)| its == common_dir);
        let applies = |moved: &&RefMove| {
            *moved.repository == **root || (is_shared(moved) && is_relative(&moved.repository))
        };
        let moves: Vec<_> = moves.iter().copied().filter(applies).collect();
        let mut reversal = Reversal::new(repo, on_conflict, plan)?;
        moves.iter().rev().for_each(|moved| reversal.take_out(moved));
        reversal.leave_what_was_pushed()?;
        reversal.leave_what_is_gone()?;
        let is_created = moves.iter().any(|moved| is_creation(moved, root));
        if worktrees.keys().filter(|other| is_relative(other)).count() == 1 {
            reversal.spare_checked_out_branches(&moves);
        }
        let Reversal { now, wanted, .. } = reversal;
        let mut changes = now.moves_to(&wanted, root);
        if is_created && (repo.git_dir != *common_dir || wanted.has_no_refs()) {
            changes.retain(|moved| is_shared(moved) && repo.git_dir != *common_dir);
            goals.extend(removal_of([root.join(".git"), repo.git_dir.clone()])?);
        } else {
            goals.extend(unfinished_goals(repo, &now, &wanted, plan)?);
        }
        // Every worktree of a repository arrives at the same shared moves, and the first makes them.
        let is_first = planned.insert(common_dir);
        for mut moved in changes.into_iter().filter(|moved| is_first || !is_shared(moved)) {
            if is_shared(&moved) && is_created {
                moved.repository = repo.main_checkout().into();
            }
            plan.refs.push(moved);
        }
    }
    Ok(goals)
}

/// Those of an interrupted plan's moves that are still to be made.
pub fn pending(moves: &[RefMove]) -> Result<Vec<RefMove>> {
    let mut pending = Vec::new();
    for moves in moves.chunk_by(|a, b| a.repository == b.repository) {
        let Some(repo) = Repo::at(&moves[0].repository) else { continue };
        let now = State::read(&repo)?;
        let is_pending = |moved: &&RefMove| match (&moved.old, &moved.new) {
            (Some(Target::Index(old)), Some(Target::Index(new))) => {
                [&old.commit, &new.commit].contains(&&now.commit())
            }
            _ => moved.name == RefMove::STASH || now.named.get(&moved.name) == moved.old.as_ref(),
        };
        pending.extend(moves.iter().filter(is_pending).cloned());
    }
    Ok(pending)
}

fn is_shared(moved: &RefMove) -> bool {
    moved.name.starts_with("refs/")
}

fn is_creation(moved: &RefMove, root: &Path) -> bool {
    *moved.repository == *root && moved.name == RefMove::HEAD && moved.old.is_none()
}

fn removal_of(tops: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Goal>> {
    let mut paths = BTreeSet::new();
    for top in tops {
        paths.extend(disk::tree(&top)?);
    }
    Ok(paths.into_iter().map(|path| Goal::new(path, None, Expected::Anything)).collect())
}

/// Ends a merge or rebase that the agent left unfinished, and reopens a merge that it finished.
fn unfinished_goals(
    repo: &Repo,
    now: &State,
    wanted: &State,
    plan: &mut Plan,
) -> Result<Vec<Goal>> {
    let is_unfinished =
        |state: &State| RefMove::UNFINISHED.iter().any(|name| state.named.contains_key(*name));
    if is_unfinished(now) && !is_unfinished(wanted) {
        return removal_of(UNFINISHED_FILES.map(|name| repo.git_dir.join(name)));
    }
    let mut goals = Vec::new();
    for name in RefMove::UNFINISHED.into_iter().filter(|name| !now.named.contains_key(*name)) {
        match wanted.named.get(name).and_then(Target::object) {
            Some(_) if name.starts_with("rebase") => {
                let subject = Subject::Ref { repository: repo.root.clone(), name: name.into() };
                plan.missing.insert(
                    subject,
                    "cannot be resumed, though its files and commits return".into(),
                );
            }
            Some(id) => {
                let version = plan.contents.add(0o100_644, format!("{id}\n").into_bytes());
                let goal = Goal::new(repo.git_dir.join(name), Some(version), Expected::Nothing);
                goals.push(Goal { is_merged: true, ..goal });
            }
            None => {}
        }
    }
    Ok(goals)
}

/// One worktree on its way back.
struct Reversal<'r, 'a> {
    repo: &'r Repo,
    on_conflict: OnConflict,
    plan: &'r mut Plan<'a>,
    now: State,
    wanted: State,
    /// The names that stay as they are, whatever older moves say.
    fixed: BTreeSet<String>,
}

impl<'r, 'a> Reversal<'r, 'a> {
    fn new(repo: &'r Repo, on_conflict: OnConflict, plan: &'r mut Plan<'a>) -> Result<Self> {
        let now = State::read(repo)?;
        Ok(Self { repo, on_conflict, plan, wanted: now.clone(), now, fixed: BTreeSet::new() })
    }

    fn subject(&self, name: &str) -> Subject {
        Subject::Ref { repository: self.repo.root.clone(), name: name.into() }
    }

    fn take_out(&mut self, moved: &RefMove) {
        let RefMove { name, old, new, .. } = moved;
        match (old, new) {
            (Some(Target::Index(old)), Some(Target::Index(new))) => self.wanted.restage(old, new),
            _ if name == RefMove::STASH => state::move_stash(&mut self.wanted.stashes, new, old),
            // A repository has a HEAD for as long as it exists.
            (None, _) | (_, None) if name == RefMove::HEAD => {}
            _ => {
                let present = self.wanted.named.get(name);
                if present == old.as_ref() || self.fixed.contains(name) {
                    return;
                }
                let why = match present {
                    _ if present == new.as_ref() => None,
                    // The merge or rebase that it marks has been ended or restarted since.
                    _ if RefMove::UNFINISHED.contains(&name.as_str()) => return,
                    None => Some("has been deleted since"),
                    Some(_) => Some("has moved since"),
                };
                self.wanted.set(name, old.clone());
                why.into_iter().for_each(|why| self.conflict(name, why));
            }
        }
    }

    fn conflict(&mut self, name: &str, why: &str) {
        self.plan.conflicts.insert(self.subject(name), why.into());
        if self.on_conflict == OnConflict::Skip {
            self.leave(name);
        }
    }

    fn leave(&mut self, name: &str) {
        self.wanted.set(name, self.now.named.get(name).cloned());
        self.fixed.insert(name.to_owned());
    }

    fn changed_names(&self) -> Vec<String> {
        let moves = self.now.moves_to(&self.wanted, &self.repo.root).into_iter();
        moves
            .map(|moved| moved.name)
            .filter(|name| name != RefMove::INDEX && name != RefMove::STASH)
            .collect()
    }

    /// A branch goes back no further than its newest commit that was pushed under its name.
    fn leave_what_was_pushed(&mut self) -> Result<()> {
        for name in self.changed_names() {
            let (Some(branch), Some(tip)) =
                (name.strip_prefix("refs/heads/"), self.now.object(&name))
            else {
                continue;
            };
            let Some((commit, remote)) =
                state::newest_pushed(self.repo, tip, self.wanted.object(&name))?
            else {
                continue;
            };
            let (short, shown) = (&commit[..7], quote::printable(&remote));
            let why = if remote.split_once('/').is_some_and(|(_, there)| there == branch) {
                self.wanted.set(&name, Some(Target::Object(commit.clone())));
                format!("keeps {short} and the commits before it, which were pushed to {shown}")
            } else {
                format!("goes back, but {short} was pushed to {shown} and stays there")
            };
            self.plan.left.insert(self.subject(&name), why);
        }
        Ok(())
    }

    /// git prunes objects that no ref leads to, and the copies of them expire.
    fn leave_what_is_gone(&mut self) -> Result<()> {
        let names = self.changed_names();
        let targets = names.iter().filter_map(|name| self.wanted.object(name));
        let staged = self.wanted.staged.values().flatten().filter(|entry| state::is_blob(entry));
        let ids = targets.chain(self.wanted.stashes.iter().map(String::as_str));
        let ids = ids.chain(staged.map(|entry| &*entry.id));
        let git_dir = self.repo.common_dir();
        let mut gone = missing_objects(&git_dir, ids).at(&git_dir)?;
        let kept = self.plan.contents.archive.copies.mirror_of(&git_dir);
        if kept.exists() {
            gone = missing_objects(&kept, gone.iter().map(String::as_str)).at(&kept)?;
        }
        let gone = BTreeSet::from_iter(gone);
        let mut lost: Vec<_> = names
            .into_iter()
            .filter(|name| self.wanted.object(name).is_some_and(|id| gone.contains(id)))
            .collect();
        lost.iter().for_each(|name| self.leave(name));
        if self.wanted.stashes.extract_if(.., |id| gone.contains(id)).count() > 0 {
            lost.push(RefMove::STASH.into());
        }
        let staged_before = self.wanted.staged.len();
        self.wanted
            .staged
            .retain(|_, entries| !entries.iter().any(|entry| gone.contains(&entry.id)));
        lost.extend((self.wanted.staged.len() < staged_before).then(|| RefMove::INDEX.to_owned()));
        for name in lost {
            self.plan
                .missing
                .insert(self.subject(&name), "git no longer has what it pointed to".into());
        }
        Ok(())
    }

    /// A branch must not be pulled from under someone who has checked it out since.
    fn spare_checked_out_branches(&mut self, moves: &[&RefMove]) {
        let was_unborn = moves.iter().any(|moved| match &moved.old {
            Some(Target::Index(index)) => index.commit.is_none(),
            old => old.is_none() && moved.name == RefMove::HEAD,
        });
        for name in self.changed_names() {
            let is_head =
                self.wanted.named.get(RefMove::HEAD) == Some(&Target::Branch(name.clone()));
            let why = match self.wanted.named.get(&name) {
                _ if self.now.elsewhere.contains(&name) => "is checked out in another worktree",
                None if is_head && !was_unborn => "has been checked out since",
                _ => continue,
            };
            self.leave(&name);
            self.plan.left.insert(self.subject(&name), why.into());
        }
    }
}

impl Subject {
    /// A ref as people call it, such as "branch main".
    pub fn ref_in_words(name: &str) -> String {
        let words = match name {
            RefMove::STASH => "the stash".into(),
            RefMove::INDEX => "the index".into(),
            _ if name.starts_with("rebase") => "the rebase".into(),
            _ => name.replacen("refs/heads/", "branch ", 1).replacen("refs/tags/", "tag ", 1),
        };
        quote::printable(&words).into_owned()
    }
}

/// A move in a few words. `None` for an index that only followed its commit.
pub fn describe(moved: &RefMove) -> Option<String> {
    let short = |target: &Target| match target {
        Target::Branch(name) => {
            quote::printable(name.trim_start_matches("refs/heads/")).into_owned()
        }
        other => other.object().unwrap_or_default().chars().take(7).collect(),
    };
    let name = Subject::ref_in_words(&moved.name);
    Some(match (&*moved.name, &moved.old, &moved.new) {
        (_, Some(Target::Index(old)), Some(Target::Index(new))) => {
            (old.staged != new.staged).then(|| "staged changes".to_owned())?
        }
        (RefMove::HEAD, None, _) => "repository created".into(),
        (RefMove::HEAD, _, None) => "repository deleted".into(),
        (RefMove::STASH, _, Some(new)) => format!("stash {} added", short(new)),
        (RefMove::STASH, Some(old), _) => format!("stash {} dropped", short(old)),
        (mark, _, new) if RefMove::UNFINISHED.contains(&mark) => {
            let what = mark
                .split(['_', '-'])
                .next()
                .unwrap_or(mark)
                .to_lowercase()
                .replace("cherry", "cherry-pick");
            format!("{what} {}", if new.is_some() { "left unfinished" } else { "ended" })
        }
        (_, Some(old), Some(new)) => format!("{name} {} → {}", short(old), short(new)),
        (_, _, Some(new)) => format!("{name} created at {}", short(new)),
        (_, old, None) => format!("{name} deleted at {}", short(old.as_ref()?)),
    })
}
