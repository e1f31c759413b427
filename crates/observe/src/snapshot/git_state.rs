//! HEAD, refs, the index and the settings of a repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use unclobber_base::{Digest, StoredPath};

use super::stamp;
use crate::{GitError, Repo, Status};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GitState {
    pub git_dir: StoredPath,
    pub common_dir: StoredPath,
    pub commit: Option<String>,
    pub branch: String,
    pub refs: BTreeMap<String, String>,
    pub staged: u64,
    pub settings: Option<Digest>,
    stamps: Vec<(StoredPath, u64)>,
}

impl GitState {
    /// The state of a repository, and the status of all its files.
    pub fn read(repo: &Repo, now: i64) -> Result<(Self, Status), GitError> {
        let common = repo.common_dir();
        let mut watched: Vec<PathBuf> =
            ["HEAD", "index", "reftable"].iter().map(|name| repo.git_dir.join(name)).collect();
        watched.extend(
            ["packed-refs", "config", "info/exclude", "reftable", "refs/stash"]
                .map(|name| common.join(name)),
        );
        // git writes a ref by renaming, so the folder's stamp shows it.
        let mut folders = vec![common.join("refs/heads"), common.join("refs/tags")];
        while let Some(folder) = folders.pop() {
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            folders.extend(
                entries
                    .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                    .map(|entry| entry.path()),
            );
            watched.push(folder);
        }
        let stamps = watched
            .iter()
            .map(|path| (path.as_path().into(), stamp::settled_of_path(path, now)))
            .collect();
        let (status, refs) = rayon::join(|| Status::of(repo, Vec::new()), || repo.refs());
        let status = status?;
        let state = Self {
            git_dir: repo.git_dir.as_path().into(),
            commit: status.commit.clone(),
            branch: status.branch.clone(),
            refs: refs?,
            staged: status.staged,
            settings: Digest::of_entry(&common.join("config")).ok(),
            common_dir: common.into(),
            stamps,
        };
        Ok((state, status))
    }

    pub fn is_current(&self) -> bool {
        self.stamps.iter().all(|(path, known)| stamp::of_path(path) == *known)
    }
}
