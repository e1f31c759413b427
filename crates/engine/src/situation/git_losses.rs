//! What the git commands of one call would destroy, given those that come before them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use unclobber_base::{Digest, file, text};
use unclobber_observe::{GitError, Repo, Stash, StashedFile, same_text};
use unclobber_predict::{GitAction, Incoming};
use unclobber_rules::lines::{self, LineDiff, Multiset};
use unclobber_rules::{Doomed, Facts, Owner, Worth};

use super::Situation;
use super::doomed::{Step, stash_path};

#[derive(Default)]
pub struct GitSequence<'a> {
    /// The harmless commands so far. git is asked about them only once a harmful one follows.
    earlier: Vec<(&'a Path, &'a GitAction)>,
    is_used: bool,
    pub dropped_stashes: Vec<Doomed>,
}

/// Where the earlier commands have put each file's present content.
#[derive(Default)]
struct Saved {
    staged: HashSet<PathBuf>,
    unstaged: HashSet<PathBuf>,
    committed: HashSet<PathBuf>,
    stashed: HashSet<PathBuf>,
}

impl<'a> GitSequence<'a> {
    /// Whether no git command has destroyed anything.
    pub fn is_unused(&self) -> bool {
        !self.is_used
    }

    pub fn apply(
        &mut self,
        folder: &'a Path,
        action: &'a GitAction,
        situation: &Situation,
    ) -> Result<Vec<Step<'a>>, GitError> {
        let Some(repo) = Repo::around(folder).filter(|_| folder.is_dir()) else {
            return Ok(Vec::new());
        };
        // What git would refuse, such as a pathspec outside the repository, destroys nothing.
        let steps = match action {
            GitAction::Revert { pathspecs, source } => {
                self.revert(&repo, folder, pathspecs, source.as_deref())?
            }
            GitAction::Remove { pathspecs, force: true } => repo
                .tracked(folder, pathspecs)
                .unwrap_or_default()
                .into_iter()
                .map(Step::Delete)
                .collect(),
            GitAction::Clean { arguments } => {
                let staged = self.replay()?.staged;
                let cleaned = repo.would_clean(folder, arguments).unwrap_or_default().into_iter();
                cleaned
                    .filter(|path| !staged.iter().any(|file| file.starts_with(path)))
                    .map(Step::Delete)
                    .collect()
            }
            GitAction::RemoveWorktree { path, force: true } => vec![Step::Delete(path.clone())],
            GitAction::DropStash { entry } => {
                self.drop_stashes(&repo, entry.as_deref(), situation)?
            }
            _ => {
                self.earlier.push((folder, action));
                return Ok(Vec::new());
            }
        };
        self.is_used = true;
        Ok(steps)
    }

    /// The files that are committed or stashed before anything happens to them.
    pub fn saved(&self) -> Result<HashSet<PathBuf>, GitError> {
        self.replay().map(|saved| &saved.committed | &saved.stashed)
    }

    fn replay(&self) -> Result<Saved, GitError> {
        let mut saved = Saved::default();
        for (folder, action) in &self.earlier {
            let Some(repo) = Repo::around(folder) else { continue };
            let select = |pathspecs, with_untracked: bool| {
                let untracked =
                    with_untracked.then(|| repo.untracked(folder, pathspecs).ok()).flatten();
                repo.changed(folder, pathspecs)
                    .unwrap_or_default()
                    .into_iter()
                    .chain(untracked.into_iter().flatten())
            };
            match action {
                GitAction::Stage { pathspecs, untracked } => {
                    saved.staged.extend(select(pathspecs, *untracked))
                }
                GitAction::Unstage { pathspecs } => {
                    saved.unstaged.extend(repo.staged(folder, pathspecs).unwrap_or_default());
                    select(pathspecs, true).for_each(|path| _ = saved.staged.remove(&path));
                }
                GitAction::Commit { pathspecs, all } if *all || !pathspecs.is_empty() => {
                    saved.committed.extend(
                        select(pathspecs, false)
                            .chain(saved.staged.iter().filter(|_| *all).cloned()),
                    );
                }
                GitAction::Commit { .. } => {
                    let staged = repo.staged(folder, &[]).unwrap_or_default();
                    let differing = differing(&repo, "", &staged)?;
                    let whole = staged
                        .into_iter()
                        .filter(|path| !differing.contains(path) && !saved.unstaged.contains(path));
                    saved.committed.extend(whole.chain(saved.staged.iter().cloned()));
                }
                GitAction::Stash { pathspecs, untracked } => saved
                    .stashed
                    .extend(select(pathspecs, *untracked).chain(saved.staged.iter().cloned())),
                _ => {}
            }
        }
        Ok(saved)
    }

    fn revert(
        &self,
        repo: &Repo,
        folder: &Path,
        pathspecs: &[String],
        source: Option<&str>,
    ) -> Result<Vec<Step<'a>>, GitError> {
        let mut candidates = repo
            .changed(folder, pathspecs)
            .or_else(|error| repo.changed(folder, &[]).map(|_| Vec::new()).map_err(|_| error))?;
        if let Some(revision) = source.filter(|revision| *revision != "HEAD") {
            // An untracked file is overwritten where the other revision has one of that name.
            let untracked = repo.untracked(folder, pathspecs).unwrap_or_default();
            let there = repo
                .files_at(revision, &untracked.iter().map(PathBuf::as_path).collect::<Vec<_>>())
                .unwrap_or_default();
            candidates.extend(
                untracked
                    .iter()
                    .zip(there)
                    .filter(|(_, content)| content.is_some())
                    .map(|(path, _)| path.clone()),
            );
        }
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let saved = self.replay()?;
        let mut lost = match (differing(repo, source.unwrap_or(""), &candidates), source) {
            // A revision such as `@{u}` may come to exist earlier in the same call.
            (Err(_), Some(_)) => candidates.iter().cloned().collect(),
            (lost, _) => lost?,
        };
        if source.is_none() {
            let in_head = repo
                .files_at("HEAD", &candidates.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
            for (path, in_head) in candidates.into_iter().zip(in_head) {
                // A new file that is unstaged becomes untracked, and is left alone.
                match (saved.staged.contains(&path), saved.unstaged.contains(&path), in_head) {
                    (true, ..) | (_, true, None) => _ = lost.remove(&path),
                    (_, true, Some(_)) => _ = lost.insert(path),
                    _ => {}
                }
            }
        }
        Ok(lost.into_iter().map(Step::Revert).collect())
    }

    fn drop_stashes(
        &mut self,
        repo: &Repo,
        entry: Option<&str>,
        situation: &Situation,
    ) -> Result<Vec<Step<'a>>, GitError> {
        let is_push = |action: &GitAction| matches!(action, GitAction::Stash { .. });
        let last = self
            .earlier
            .iter()
            .rev()
            .map(|(_, action)| *action)
            .find(|action| is_push(action) || **action == GitAction::Update(Incoming::Stash));
        let is_top = entry.is_some_and(|entry| ["stash@{0}", "stash", "0"].contains(&entry));
        if is_top && last == Some(&GitAction::Update(Incoming::Stash)) {
            return Ok(Vec::new());
        }
        let mut steps = Vec::new();
        if last.is_some_and(is_push) && (is_top || entry.is_none()) {
            steps.extend(self.replay()?.stashed.into_iter().map(Step::Revert));
            self.earlier.retain(|(_, action)| !is_push(action));
            if is_top && !steps.is_empty() {
                return Ok(steps);
            }
        }
        let is_named = |stash: &Stash| {
            entry.is_none_or(|entry| {
                stash.name == entry
                    || stash.name == format!("stash@{{{entry}}}")
                    || (is_top && stash.name == "stash@{0}")
            })
        };
        for stash in repo.stashes()?.into_iter().filter(is_named) {
            let unique: Vec<_> = repo
                .stashed_files(&stash.id)?
                .into_iter()
                .filter(|file| is_only_in_stash(file, situation))
                .collect();
            if !unique.is_empty() {
                let size = unique.iter().map(|file| file.content.len() as u64).sum();
                let doomed =
                    Doomed::new(stash_path(repo, &stash.id), size, Worth::Stash(stash.name));
                self.dropped_stashes
                    .push(Doomed { digest: Some(Digest::of(stash.id.as_bytes())), ..doomed });
            }
        }
        Ok(steps)
    }
}

/// Those of these files whose content on disk is not what the revision has.
fn differing(repo: &Repo, revision: &str, files: &[PathBuf]) -> Result<HashSet<PathBuf>, GitError> {
    let stored =
        repo.files_at(revision, &files.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    let is_same = |path: &Path, stored: Option<Vec<u8>>| {
        stored
            .zip(file::read_entry(path).ok())
            .is_some_and(|(stored, on_disk)| same_text(&stored, &on_disk))
    };
    Ok(files
        .iter()
        .zip(stored)
        .filter_map(|(path, stored)| (!is_same(path, stored)).then(|| path.clone()))
        .collect())
}

fn is_only_in_stash(stashed: &StashedFile, situation: &Situation) -> bool {
    let content = Digest::of(&stashed.content);
    let on_disk = file::read(&stashed.path).unwrap_or_default();
    if on_disk == stashed.content
        || situation.owner(&stashed.path, stashed.content.len() as u64, &|| Some(content))
            != Owner::Other
    {
        return false;
    }
    let present: Multiset = lines::hashes(&text::decode(&on_disk)).collect();
    let (base, changed) = (text::decode(&stashed.base), text::decode(&stashed.content));
    text::is_binary(&stashed.content)
        || LineDiff::new(&base, &changed).added.iter().any(|line| !present.contains(line.hash))
}
