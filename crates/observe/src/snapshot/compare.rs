//! What changed between two snapshots, and when.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unclobber_base::StoredPath;
use unclobber_model::RefMove;
use unclobber_model::keeping::Gap;

use super::compare_refs::{RefChange, ref_changes, repository_changes};
use super::git_state::GitState;
use super::stamp::{Stamped, UNSURE};
use super::{Entries, Entry, FileState, Keeper, Kind, Scope, Snapshot};
use crate::{Standing, sqlite};

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Difference {
    pub files: Vec<FileChange>,
    pub repository: Vec<RepoChange>,
    pub refs: Vec<RefChange>,
    /// The folders of build output that are new, and those beside a change. What is in them is not
    /// followed, so only the time tells whether one of the latter has changed.
    pub outputs: Vec<FileChange>,
    /// The commit that holds the new committed files, and the folder that holds it.
    pub commit: Option<(String, StoredPath)>,
    /// The git folder as a whole, if it lost objects or its settings or hooks changed.
    pub repository_copy: Option<FileChange>,
    /// HEAD is on another commit.
    pub has_moved: bool,
    /// The repository had a commit before, if only on another branch than that of HEAD.
    pub had_commits: bool,
    /// What stood where a repository of its own is now. That one's first snapshot takes it for new.
    #[serde(skip)]
    pub handed_over: Vec<PathBuf>,
    /// When the `.git` that was here had been created.
    #[serde(skip)]
    pub born: Option<i64>,
    /// The repository is gone from here, and has turned up elsewhere.
    #[serde(skip)]
    pub is_relocated: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    /// Absolute.
    pub path: StoredPath,
    pub old: Option<FileState>,
    pub new: Option<FileState>,
    pub time: i64,
}

impl FileChange {
    /// Whether it is only a folder that came or went. The files in it are changes of their own.
    pub fn is_of_a_folder(&self) -> bool {
        [self.old, self.new].iter().flatten().all(FileState::is_folder)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RepoChange {
    /// Such as "branch main moved".
    pub what: String,
    /// It concerns what all worktrees of the repository share.
    pub is_shared: bool,
    /// The repository itself is gone.
    pub is_removal: bool,
    pub time: i64,
}

/// When a path last changed, or else the nearest folder that is still there.
pub(super) fn time_of(path: &Path) -> i64 {
    path.ancestors().find_map(Stamped::of).map_or(0, |stamped| stamped.changed_at)
}

pub fn compare(old: &Snapshot, new: &Snapshot, Scope { root, keeper, .. }: Scope) -> Difference {
    let has_moved = old.commit().map(|commit| commit.0) != new.commit().map(|commit| commit.0);
    let mut comparison =
        Comparison { old, new, root, keeper, has_moved, found: Difference::default() };
    comparison.folder(Path::new(""), 0);
    comparison.complete_databases();
    let has_dropped_a_ref = |old: &GitState| {
        new.git.as_ref().is_some_and(|new| new.refs.has_dropped_another(&old.refs))
    };
    let harmed = old.git.as_ref().filter(|old| new.git_failure.is_some() || has_dropped_a_ref(old));
    let harmed_at = harmed.and_then(|git| git.stamps.iter().map(|(path, _)| time_of(path)).max());
    let repository_copy =
        old.repository.as_ref().and_then(|old| old.change_to(new.repository.as_ref(), harmed_at));
    let repository = match (&old.git, &new.git) {
        (Some(old), Some(new)) => repository_changes(old, new),
        (Some(old), None) if !old.git_dir.join("HEAD").exists() => {
            let what = "the repository was deleted".to_owned();
            vec![RepoChange {
                what,
                is_shared: false,
                is_removal: true,
                time: time_of(&old.git_dir),
            }]
        }
        _ => Vec::new(),
    };
    let commit = new.commit().map(|(id, git_dir)| (id.to_owned(), git_dir.into()));
    let refs = ref_changes(old, new, root);
    let repository_copy = repository_copy
        .or_else(|| removed_worktree(old, new, root))
        .or_else(|| created_repository(new, &refs));
    let had_commits = old.git.iter().any(|git| git.commit.is_some() || !git.refs.named.is_empty());
    Difference {
        repository,
        refs,
        commit,
        repository_copy,
        has_moved,
        had_commits,
        born: old.git.as_ref().and_then(|git| git.born),
        ..comparison.found
    }
}

/// An undo compares a new repository with this copy, to find the settings that were added later.
fn created_repository(new: &Snapshot, refs: &[RefChange]) -> Option<FileChange> {
    let head = refs.iter().find(|it| it.moved.name == RefMove::HEAD && it.moved.old.is_none())?;
    let (git, kept) = (new.git.as_ref()?, new.repository.as_ref()?);
    (git.git_dir == git.common_dir).then(|| FileChange {
        path: git.git_dir.clone(),
        old: None,
        new: Some(kept.state),
        time: head.time,
    })
}

/// What git knew of a linked worktree is in the copy of the folder that all worktrees share.
fn removed_worktree(old: &Snapshot, new: &Snapshot, root: &Path) -> Option<FileChange> {
    let (git, kept) = (old.git.as_ref()?, old.repository.as_ref()?);
    let link = root.join(".git");
    (git.git_dir != git.common_dir && new.git.is_none() && !link.exists()).then(|| FileChange {
        path: git.git_dir.clone(),
        old: Some(kept.state),
        new: None,
        time: time_of(&link),
    })
}

pub(super) fn folder_state(mode: u32) -> FileState {
    FileState::new(mode, 0, Standing::Untracked)
}

fn state_of(path: &Path, entry: Entry, snapshot: &Snapshot) -> Option<FileState> {
    match entry.kind {
        Kind::File(state) => Some(state),
        // The folder around it is not listed again when only the mode changes.
        Kind::Folder { mode } => {
            Some(folder_state(snapshot.folder(path).map_or(mode, |it| it.mode)))
        }
        _ => None,
    }
}

pub(super) struct Comparison<'a> {
    pub old: &'a Snapshot,
    pub new: &'a Snapshot,
    pub root: &'a Path,
    keeper: &'a dyn Keeper,
    has_moved: bool,
    pub found: Difference,
}

impl Comparison<'_> {
    /// `arrived` is when an enclosing folder came or went: files keep their times when it is renamed.
    fn folder(&mut self, path: &Path, arrived: i64) {
        let [old, new] = [self.old, self.new].map(|snapshot| snapshot.folder(path));
        if let Some((old, new)) = old.zip(new).filter(|(old, new)| old.mode != new.mode) {
            let path = PathBuf::from_iter(self.root.iter().chain(path));
            let (old, new, time) =
                (Some(folder_state(old.mode)), Some(folder_state(new.mode)), time_of(&path));
            self.found.files.push(FileChange { path: path.into(), old, new, time });
        }
        let [old, new] = [old, new].map(|folder| folder.map(|folder| &folder.entries));
        if let Some(same) = old.filter(|old| Some(*old) == new && !old.has_unsure()) {
            let inner = same.notable().filter(|entry| matches!(entry.kind, Kind::Folder { .. }));
            return inner.for_each(|entry| self.folder(&path.join(entry.name()), arrived));
        }
        let [mut old, mut new] =
            [old, new].map(|entries| entries.into_iter().flat_map(Entries::iter).peekable());
        while let Some(name) =
            [old.peek(), new.peek()].into_iter().flatten().map(|entry| entry.name()).min()
        {
            let (old, new) = (
                old.next_if(|entry| entry.name() == name),
                new.next_if(|entry| entry.name() == name),
            );
            let is_same_file = matches!((old, new), (Some(old), Some(new)) if old.stamp == new.stamp && old.stamp > 1);
            if !is_same_file {
                self.entry(path.join(name), old, new, arrived);
            }
        }
    }

    fn entry(&mut self, path: PathBuf, old: Option<Entry>, new: Option<Entry>, arrived: i64) {
        let is_unknown = |entry: Option<Entry>| {
            entry.is_some_and(|entry| !matches!(entry.kind, Kind::File(_) | Kind::Folder { .. }))
        };
        // Coming into view or going out of it is no change in itself.
        if is_unknown(old) || is_unknown(new) {
            if let Some(old) = old {
                let is_handed_over = new.is_some_and(|new| new.kind == Kind::Repository);
                self.leave_view(&path, old, true, is_handed_over);
            }
            return self.unentered_folder(&path, old.map(|old| old.kind), new.map(|new| new.kind));
        }
        let before = old.and_then(|old| self.state_before(&path, old));
        let after = new.and_then(|new| state_of(&path, new, self.new));
        let is_folder = |state: Option<FileState>| state.is_some_and(|state| state.is_folder());
        let was_unsure = old.is_some_and(|old| old.stamp == UNSURE);
        let mut time = arrived;
        if !before.zip(after).is_some_and(|(before, after)| self.is_same(before, after, was_unsure))
        {
            let absolute = self.root.join(&path);
            time = time.max(time_of(&absolute));
            self.found.files.push(FileChange {
                path: absolute.into(),
                old: before,
                new: after,
                time,
            });
        }
        if is_folder(before) || is_folder(after) {
            let has_stayed = is_folder(before) && is_folder(after);
            self.folder(&path, if has_stayed { arrived } else { time });
        }
    }

    pub fn state_before(&self, path: &Path, old: Entry) -> Option<FileState> {
        let mut state = state_of(path, old, self.old)?;
        // The copy may have been made in the background, after the old snapshot was taken.
        if state.gap.is_some_and(Gap::may_close)
            && let Some(content) = self.keeper.find_by_stamp(old.stamp)
        {
            state.settle(Ok(content));
        }
        Some(state)
    }

    /// A database and its journal only make sense together, so a change to one lists both.
    fn complete_databases(&mut self) {
        if self.found.files.is_empty() {
            return;
        }
        let journals = self
            .old
            .notable()
            .filter(|(_, entry)| sqlite::database_of(Path::new(entry.name())).is_some());
        let mut journals: BTreeSet<_> =
            journals.map(|(folder, entry)| self.root.join(folder).join(entry.name())).collect();
        let new =
            self.found.files.iter().filter(|change| sqlite::database_of(&change.path).is_some());
        journals.extend(new.map(|change| change.path.to_path_buf()));
        let changed_at: HashMap<_, _> =
            self.found.files.iter().map(|it| (&*it.path, it.time)).collect();
        let mut unchanged = Vec::new();
        for journal in &journals {
            let pair = [journal, sqlite::database_of(journal).unwrap_or(journal)];
            let (path, time) = match pair.map(|path| changed_at.get(path).copied()) {
                [None, Some(time)] => (pair[0], time),
                [Some(time), None] => (pair[1], time),
                _ => continue,
            };
            let [old, database] =
                [path, pair[1]].map(|path| self.old.entry(self.root, path)?.file());
            if old.is_some()
                && database.is_some_and(|it| it.size.is_multiple_of(sqlite::SMALLEST_PAGE))
            {
                unchanged.push(FileChange { path: path.into(), old, new: old, time });
            }
        }
        self.found.files.extend(unchanged);
    }

    /// For two states whose stamps differ.
    pub fn is_same(&self, old: FileState, new: FileState, was_unsure: bool) -> bool {
        if old.is_folder() || new.is_folder() {
            return old.is_folder() == new.is_folder();
        }
        let both_committed =
            old.standing == Standing::Committed && new.standing == Standing::Committed;
        let same_content = match old.digest.zip(new.digest) {
            Some((old, new)) => old == new,
            None if both_committed => !self.has_moved,
            None => was_unsure && old.standing == new.standing,
        };
        same_content && old.size == new.size && old.mode == new.mode
    }
}
