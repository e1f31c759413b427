//! The files that are compared one by one, since no snapshot may hold them or none is worth taking.

use std::cell::LazyCell;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unclobber_base::path::resolve;
use unclobber_base::{StoredPath, file, quote};
use unclobber_config::{PROJECT_FILE, Rule};
use unclobber_model::{GuardSettings, Manner, Transition};
use unclobber_observe::Standing;
use unclobber_observe::snapshot::{FileChange, FileState};
use unclobber_rules::{Facts, Finding, Place};

use super::baseline::project_snapshot;
use super::expectation::Expectation;
use super::measured::version;
use crate::Situation;
use crate::keeping::may_copy;

/// Past this many, a call's files are left to the snapshots.
pub const MAX_TARGETS: usize = 500;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Targets {
    files: Vec<Target>,
    /// The folders above them that did not exist.
    missing_folders: Vec<StoredPath>,
    /// What the user's settings said about the guards. They may hold credentials, so they are not copied.
    settings: Vec<(StoredPath, GuardSettings)>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Target {
    path: StoredPath,
    may_copy: bool,
    /// As it was before the call.
    old: Option<FileState>,
}

fn read_state(path: &Path, standing: Standing, copies: bool, at: &Situation) -> Option<FileState> {
    FileState::read(path, standing, copies.then(|| at.archive() as _))
}

fn read_settings(path: &Path, situation: &Situation) -> GuardSettings {
    let content = file::read(path);
    content.map(|content| situation.guard_settings(path, &content)).unwrap_or_default()
}

impl Targets {
    pub fn before(expected: &Expectation, is_opaque: bool, situation: &Situation) -> Self {
        let mut targets = Self::default();
        let named = expected.named.iter().take(MAX_TARGETS);
        let mut paths: Vec<PathBuf> = named.map(|path| path.to_path_buf()).collect();
        paths.retain(|path| situation.place(path) != Place::Scratch && !path.is_dir());
        if is_opaque {
            // A script could switch the guards off in these.
            let own = [situation.env.user_config_file(), situation.project.join(PROJECT_FILE)];
            paths.extend(own.map(|path| resolve(&path)));
            for path in
                unclobber_hosts::ALL.iter().flat_map(|it| it.user_settings_files(&situation.env))
            {
                targets.settings.push((path.as_path().into(), read_settings(&path, situation)));
            }
        }
        paths.sort();
        paths.dedup();

        let project = &situation.project;
        let snapshot = LazyCell::new(|| project_snapshot(situation, &paths));
        let known = |path: &Path| {
            path.starts_with(project).then(|| snapshot.as_ref()?.unchanged_file(project, path))?
        };
        for path in paths.iter().cloned() {
            let is_named = expected.names(&path);
            let can_return =
                |state: FileState| state.is_copied || state.standing == Standing::Committed;
            if !expected.is_precise
                && is_named
                && path.exists()
                && known(&path).is_some_and(can_return)
            {
                continue;
            }
            // The others are our own configuration.
            let may_copy = !is_named || may_copy(&path, situation);
            let mut state = read_state(&path, Standing::Untracked, may_copy, situation);
            // Whether it is committed decides whose the change is, and how old the work in it.
            if let Some(state) =
                state.as_mut().filter(|_| is_named && situation.place(&path) == Place::Project)
            {
                let before = Some(version(state, None));
                let file = Transition { before, ..Transition::new(path.clone(), Manner::Unknown) };
                let ask_git = || match situation.owned_file(&file) {
                    Some(owned) if owned.prompt == situation.prompt_id() => Standing::Changed,
                    _ => situation.standing(&path),
                };
                state.standing = known(&path).map_or_else(ask_git, |known| known.standing);
            }
            let missing = path.ancestors().skip(1).take_while(|folder| !folder.exists());
            targets.missing_folders.extend(missing.map(Into::into));
            targets.files.push(Target { path: path.into(), may_copy, old: state });
        }
        targets
    }

    /// Those that differ now, and those of the `missed` ones that do not.
    pub fn changes(&self, missed: &[&Path], situation: &Situation, time: i64) -> Vec<FileChange> {
        let change = |Target { path, may_copy, old }: &Target| {
            let standing = match old.map(|old| old.standing) {
                Some(Standing::Committed) => Standing::Changed,
                other => other.unwrap_or(Standing::Untracked),
            };
            let new = read_state(path, standing, *may_copy, situation);
            let identity = |state: Option<FileState>| state.map(|it| (it.digest, it.size, it.mode));
            (identity(*old) != identity(new) || missed.contains(&&**path)).then(|| FileChange {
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
        self.files.iter().filter_map(change).chain(created).collect()
    }

    /// The findings on the user's settings that protect less than they did.
    pub fn weakened_settings(&self, situation: &Situation) -> impl Iterator<Item = Finding> {
        self.settings.iter().filter_map(|(path, before)| {
            let what = before.weakened_by(&read_settings(path, situation))?;
            let problem = format!("{}: this {what}.", quote::shown(path));
            let config = situation.config(&situation.project);
            let advice = "Put that back as it was, and tell the user.";
            Finding::new(Rule::SelfProtection, &config, &resolve(path), problem, advice)?
                .restated(Rule::Loss, situation)
        })
    }
}
