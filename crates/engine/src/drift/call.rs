//! What is noted before a call, to be compared with afterwards.

use std::cell::LazyCell;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unclobber_base::path::resolve;
use unclobber_base::{Digest, StoredPath, file};
use unclobber_config::{Level, PROJECT_FILE};
use unclobber_model::{Action, Call as ToolCall, GuardSettings};
use unclobber_observe::snapshot::{FileChange, FileState, Snapshot};
use unclobber_observe::{Repo, Standing};
use unclobber_predict::{Change, GitAction, Incoming, Prediction, RealDisk, Request};
use unclobber_rules::net::{How, Net};
use unclobber_rules::{Facts, Owner, Place, content};

use super::input::is_file_tool;
use crate::Situation;
use crate::keeping::Archive;

/// Past this many, a call's files are left to the snapshots.
const MAX_TARGETS: usize = 500;

/// The dot-folders of the user's home folder hold credentials, and temp nothing worth a copy.
fn may_copy(path: &Path, situation: &Situation) -> bool {
    let below_user_home = path.strip_prefix(&situation.env.user_home).unwrap_or(Path::new(""));
    let is_private =
        || below_user_home.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
    match situation.place(path) {
        Place::Home => situation.home != situation.env.user_home || !is_private(),
        Place::Writable => !situation.is_settings_file(path),
        Place::Scratch | Place::Temp | Place::Outside => false,
    }
}

pub fn user_settings(situation: &Situation) -> (PathBuf, Vec<u8>) {
    let path =
        situation.host.user_settings_files(&situation.env).into_iter().next().unwrap_or_default();
    let content = file::read(&path).unwrap_or_default();
    (path, content)
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Call {
    /// All that it writes is known, so no folder needs a look.
    pub is_precise: bool,
    /// Every path that its effects name. The boundary has had its say on these.
    pub predicted: Vec<StoredPath>,
    /// Paths whose loss was foreseen and passed.
    pub cleared: Vec<StoredPath>,
    /// Paths that the user was asked or warned about.
    pub asked: Vec<StoredPath>,
    /// Paths that one of unclobber's own commands rewrites.
    pub mended: Vec<StoredPath>,
    pub locks: Vec<StoredPath>,
    /// Files that are compared one by one, each as it was before.
    pub targets: Vec<(StoredPath, Option<FileState>)>,
    /// The folders above the targets that did not exist.
    pub missing_folders: Vec<StoredPath>,
    pub expected: Vec<Expected>,
    /// git brings in content from elsewhere, which is not the session's writing.
    pub brings_content: bool,
    /// What git brings may come with no commit of its own, as by `stash pop` or `merge --squash`.
    pub applies_changes: bool,
    /// It brings back a stash, which may hold anyone's work.
    #[serde(default)]
    pub pops_stash: bool,
    /// It adds the worktree's content to the index.
    pub stages: bool,
    pub detaches: bool,
    /// What the user's settings said about the guards. The file may hold credentials, so it is not copied.
    pub user_settings: Option<GuardSettings>,
    pub added_worktrees: Vec<StoredPath>,
    pub removed_worktrees: Vec<StoredPath>,
    /// The folders in which it runs a git command that writes.
    pub git_folders: Vec<StoredPath>,
    /// An `unclobber allow` that the user is asked about, and whether it is for good.
    pub asks_to_allow: Option<(StoredPath, bool)>,
}

/// What a file should hold afterwards.
#[derive(Debug, Serialize, Deserialize)]
pub struct Expected {
    pub path: StoredPath,
    pub content: Digest,
    /// What it held before.
    pub replaces: Option<Digest>,
    /// Anything else there is a `mismatch`. A shell's branches make that uncertain.
    pub is_certain: bool,
}

impl Call {
    pub fn foresee(
        payload: &ToolCall,
        prediction: &Prediction,
        situation: &Situation,
        archive: &Archive,
    ) -> Self {
        let is_precise = is_file_tool(payload) && !prediction.opaque;
        let mut call = Self { is_precise, detaches: prediction.detaches, ..Self::default() };
        call.note_effects(prediction);
        // A file tool's result is compared with what was expected, which is all the proof it needs.
        let findings =
            if is_precise { Vec::new() } else { content::judge(&prediction.effects, situation) };
        if !findings.iter().any(|finding| finding.level == Level::Deny) {
            call.asked =
                findings.into_iter().flat_map(|finding| finding.paths).map(Into::into).collect();
            call.note_what_passed(payload, prediction, situation, archive);
        }
        let mut paths: Vec<PathBuf> =
            call.predicted.iter().take(MAX_TARGETS).map(|path| path.to_path_buf()).collect();
        if prediction.opaque {
            // No snapshot need hold these, and a script could switch the guards off there.
            paths.extend(
                [situation.env.user_config_file(), situation.home.join(PROJECT_FILE)]
                    .map(|path| resolve(&path)),
            );
            let (file, content) = user_settings(situation);
            call.user_settings = Some(situation.guard_settings(&file, &content));
        }
        paths.sort();
        paths.dedup();
        call.note_targets(paths, situation, archive);
        call
    }

    fn note_targets(&mut self, paths: Vec<PathBuf>, situation: &Situation, archive: &Archive) {
        let home = LazyCell::new(|| {
            situation.session.snapshot::<Snapshot>(&situation.home, true).ok().flatten()
        });
        let known = |path: &Path| {
            path.starts_with(&situation.home)
                .then(|| home.as_ref()?.unchanged_file(&situation.home, path))?
        };
        for path in paths
            .into_iter()
            .filter(|path| situation.place(path) != Place::Scratch && !path.is_dir())
        {
            let is_in_snapshot =
                |state: FileState| state.is_copied || state.standing == Standing::Committed;
            if !self.is_precise
                && self.predicts(&path)
                && path.exists()
                && known(&path).is_some_and(is_in_snapshot)
            {
                continue;
            }
            let keeper = may_copy(&path, situation).then_some(archive as _);
            let mut state = FileState::read(&path, Standing::Untracked, keeper);
            // Whether it is committed decides who owns the change, unless the session owns it already.
            if let Some(state) = state
                .as_mut()
                .filter(|_| self.predicts(&path) && situation.place(&path) == Place::Home)
                && situation.owner(&path, state.size, &|| state.digest) == Owner::Other
            {
                state.standing =
                    known(&path).map_or_else(|| situation.standing(&path), |known| known.standing);
            }
            let missing = path.ancestors().skip(1).take_while(|folder| !folder.exists());
            self.missing_folders.extend(missing.map(Into::into));
            self.targets.push((path.into(), state));
        }
    }

    /// For a call whose PreToolUse was not seen. The disk has moved on, so little can be trusted.
    pub fn in_hindsight(payload: &ToolCall, prediction: &Prediction) -> Self {
        let is_precise = payload.action == Action::EnterWorktree;
        let mut call = Self { is_precise, detaches: prediction.detaches, ..Self::default() };
        call.note_effects(prediction);
        for effect in &prediction.effects {
            if let Change::Replace(Some(content)) = &effect.change {
                call.expected.push(Expected {
                    path: effect.path.as_path().into(),
                    content: Digest::of(content),
                    replaces: None,
                    is_certain: false,
                });
            }
        }
        // No guard has had its say, and nobody was asked.
        Self { predicted: Vec::new(), asks_to_allow: None, ..call }
    }

    fn note_effects(&mut self, prediction: &Prediction) {
        for effect in &prediction.effects {
            self.locks.extend(effect.locks.iter().map(|lock| lock.as_path().into()));
            match &effect.change {
                Change::Git(GitAction::AddWorktree { path }) => {
                    self.added_worktrees.push(path.as_path().into())
                }
                Change::Git(GitAction::RemoveWorktree { path, .. }) => {
                    self.removed_worktrees.push(path.as_path().into())
                }
                Change::Git(action) => {
                    self.brings_content |= matches!(
                        action,
                        GitAction::Update(_)
                            | GitAction::Revert { .. }
                            | GitAction::Stash { .. }
                            | GitAction::Remove { .. }
                    );
                    self.applies_changes |= match action {
                        GitAction::Update(incoming) => incoming.is_uncommitted(),
                        GitAction::Revert { source, .. } => {
                            source.as_ref().is_some_and(|source| source != "HEAD")
                        }
                        _ => false,
                    };
                    self.pops_stash |= *action == GitAction::Update(Incoming::Stash);
                    self.stages |= match action {
                        GitAction::Commit { pathspecs, all } => *all || !pathspecs.is_empty(),
                        action => matches!(action, GitAction::Stage { .. }),
                    };
                    self.git_folders.push(effect.path.as_path().into());
                }
                Change::Move { from } => {
                    self.predicted.extend([from.as_path().into(), effect.path.as_path().into()])
                }
                _ => self.predicted.push(effect.path.as_path().into()),
            }
            self.mended.extend(
                matches!(effect.change, Change::Mend | Change::Undo)
                    .then(|| effect.path.as_path().into()),
            );
        }
        self.asks_to_allow = prediction.requests.iter().find_map(|request| match request {
            Request::Allow { path, always, alone: true } => Some((path.as_path().into(), *always)),
            _ => None,
        });
    }

    /// What the rules passed before the call is not objected to again afterwards.
    fn note_what_passed(
        &mut self,
        payload: &ToolCall,
        prediction: &Prediction,
        situation: &Situation,
        archive: &Archive,
    ) {
        let effects = &prediction.effects;
        for effect in effects {
            match &effect.change {
                Change::Delete | Change::Mend | Change::Undo => {
                    self.cleared.push(effect.path.as_path().into())
                }
                Change::Move { from: path }
                | Change::Git(GitAction::RemoveWorktree { path, .. }) => {
                    self.cleared.push(path.as_path().into())
                }
                // The host lays a notebook out anew, so its bytes cannot be foreseen.
                _ if matches!(payload.action, Action::EditCell { .. }) => {
                    return self.cleared.push(effect.path.as_path().into());
                }
                _ => {}
            }
        }
        self.cleared.extend(
            crate::situation::doomed::destroyed_by_git(effects, situation)
                .into_iter()
                .map(Into::into),
        );
        let net = Net::of(effects, &RealDisk);
        let is_shell = payload.command().is_some();
        for (path, write) in net
            .writes
            .iter()
            .filter(|(path, _)| situation.place(path) != Place::Scratch)
            .take(MAX_TARGETS)
        {
            if !net.overwrites(path) {
                continue;
            }
            let Some(after) = write.after(&RealDisk) else { continue };
            // A server also stamps or re-encodes a note, in ways that are known but not to the byte.
            if prediction.opaque && !is_shell {
                self.cleared.push(path.as_path().into());
            }
            let is_only_write =
                || effects.iter().filter(|effect| effect.path == *path).count() == 1;
            // Others may append to the same file at the same time.
            let is_certain = write.how != How::Append
                && may_copy(path, situation)
                && !prediction.opaque
                && (!is_shell || is_only_write());
            let content = Digest::of(&after);
            let is_certain = is_certain && archive.copies.put_as(content, &after).is_ok();
            self.expected.push(Expected {
                path: path.as_path().into(),
                content,
                replaces: is_certain.then(|| Digest::of_entry(path).ok()).flatten(),
                is_certain,
            });
        }
    }

    pub fn predicts(&self, path: &Path) -> bool {
        self.predicted.iter().any(|named| path.starts_with(named))
    }

    pub fn mends(&self, path: &Path) -> bool {
        self.mended.iter().any(|mended| **mended == *path)
    }

    pub fn runs_git_in(&self, path: &Path) -> bool {
        self.git_folders
            .iter()
            .filter_map(|folder| Repo::around(folder))
            .any(|repo| path.starts_with(repo.root))
    }

    /// Whether the content rules have already passed this change.
    pub fn has_cleared(&self, change: &FileChange) -> bool {
        let content = change.new.and_then(|new| new.digest);
        let is_as_expected = self
            .expected
            .iter()
            .any(|expected| expected.path == change.path && Some(expected.content) == content);
        is_as_expected || self.cleared.iter().any(|cleared| change.path.starts_with(cleared))
    }

    /// The targets that differ now.
    pub fn changed_targets(
        &self,
        situation: &Situation,
        archive: &Archive,
        time: i64,
    ) -> Vec<FileChange> {
        let change = |(path, old): &(StoredPath, Option<FileState>)| {
            let standing = match old.map(|old| old.standing) {
                Some(Standing::Committed) => Standing::Changed,
                other => other.unwrap_or(Standing::Untracked),
            };
            let is_copied = may_copy(path, situation);
            let new = FileState::read(path, standing, is_copied.then_some(archive as _));
            let identity = |state: Option<FileState>| {
                state.map(|state| (state.digest, state.size, state.mode))
            };
            (identity(*old) != identity(new)).then(|| FileChange {
                path: path.clone(),
                old: *old,
                new,
                time,
            })
        };
        let created = self.missing_folders.iter().filter_map(|path| {
            let mode = path.symlink_metadata().ok().filter(|found| found.is_dir())?.mode();
            let new = Some(FileState::new(mode, 0, Standing::Untracked));
            Some(FileChange { path: path.clone(), old: None, new, time })
        });
        self.targets.iter().filter_map(change).chain(created).collect()
    }
}
