//! The copy of a snapshot's git folder.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use unclobber_base::StoredPath;
use unclobber_model::keeping::{CopyRequest, Gap, REPOSITORY_MODE};

use super::compare::time_of;
use super::{FileChange, FileState, Scope, stamp};
use crate::{Repo, Standing};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KeptRepository {
    /// The one that all worktrees share.
    pub git_dir: StoredPath,
    pub state: FileState,
    /// The files that its copy had no room for.
    pub left_out: Vec<StoredPath>,
    /// Of what changes when git drops objects, or when settings or hooks change. Commits and moves
    /// of refs show in the stamps of the git state.
    pub stamps: Vec<(StoredPath, u64)>,
    /// When those last changed.
    changed_at: i64,
}

impl KeptRepository {
    /// `current` is the last copy if nothing has changed since, and `previous` is it in any case.
    pub fn of(
        repo: &Repo,
        current: Option<&Self>,
        previous: Option<&Self>,
        rechecks: bool,
        scope: Scope,
    ) -> Self {
        let git_dir = repo.common_dir();
        let serves = |known: &&Self| match (known.state.stored(), known.state.gap) {
            _ if *known.git_dir != *git_dir => false,
            (Some(content), _) => !rechecks || scope.keeper.has(content.digest, content.size),
            // What another process has linked by now makes a new attempt quick.
            (None, gap) => !rechecks && gap != Some(Gap::Pending),
        };
        if let Some(known) = current.filter(serves) {
            return known.clone();
        }
        let hooks = git_dir.join("hooks").read_dir().into_iter().flatten().flatten();
        let hooks = hooks
            .map(|hook| hook.path())
            .filter(|it| it.extension().is_none_or(|it| it != "sample"));
        let fixed =
            ["objects/pack", "objects/info", "lfs/objects", "hooks", "config", "info/exclude"];
        let mut watched: Vec<PathBuf> = hooks.chain(fixed.map(|name| git_dir.join(name))).collect();
        watched.sort();
        let found = watched.iter().filter_map(|path| stamp::Stamped::of(path));
        let changed_at = found.map(|stamped| stamped.changed_at).max().unwrap_or(0);
        let settled = |path: PathBuf| (stamp::settled_of_path(&path, scope.now), path);
        let stamps =
            watched.into_iter().map(settled).map(|(stamp, path)| (path.into(), stamp)).collect();

        let Scope { priority, deadline, .. } = scope;
        let previous = previous.and_then(|known| known.state.stored());
        let request = CopyRequest { path: &git_dir, previous, weight: 0, priority, deadline };
        let (copy, left_out) = match scope.keeper.keep_repository(&request) {
            Ok(kept) => (Ok(kept.content), kept.left_out),
            Err(gap) => (Err(gap), Vec::new()),
        };
        let is_new = copy.ok().filter(|content| Some(*content) != previous);
        is_new.into_iter().for_each(|content| scope.keeper.note_origin(&git_dir, content, None));
        let mut state = FileState::new(REPOSITORY_MODE, 0, Standing::Untracked);
        state.settle(copy);
        Self { git_dir: git_dir.into(), state, left_out, stamps, changed_at }
    }

    pub fn is_current(&self) -> bool {
        self.stamps.iter().all(|(path, known)| stamp::of_path(path) == *known)
    }

    /// The change to this repository, if it may have lost something that no move of a ref shows.
    /// `harmed_at` is when git began to fail in it, or lost a ref that is not followed.
    pub fn change_to(&self, new: Option<&Self>, harmed_at: Option<i64>) -> Option<FileChange> {
        let new = new.filter(|new| new.git_dir == self.git_dir);
        let is_there =
            |kept: &Self| kept.stamps.iter().filter(|(_, stamp)| *stamp != stamp::ABSENT).count();
        let time = match new {
            Some(new) if harmed_at.is_some() && new.state != self.state => harmed_at?,
            Some(new) if new.changed_at > self.changed_at => new.changed_at,
            Some(new) if is_there(new) < is_there(self) => {
                let gone = self
                    .stamps
                    .iter()
                    .filter(|(path, stamp)| *stamp != stamp::ABSENT && !path.exists());
                gone.map(|(path, _)| time_of(path)).max()?
            }
            None if !self.git_dir.join("HEAD").exists() => time_of(&self.git_dir),
            _ => return None,
        };
        let (path, new) = (self.git_dir.clone(), new.map(|new| new.state));
        Some(FileChange { path, old: Some(self.state), new, time })
    }
}
