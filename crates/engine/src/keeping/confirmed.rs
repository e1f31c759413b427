//! Saves what is about to be lost on purpose.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use unclobber_base::Digest;
use unclobber_journal::history::{After, Committed, PathChange, Version};
use unclobber_model::keeping::CopyRequest;
use unclobber_observe::{Repo, Standing, Status};

use super::Archive;
use crate::permits::ConfirmError;
use crate::situation::stash_of;

#[derive(Default)]
pub struct Saved {
    pub files: Vec<PathChange>,
    /// Each path with the content that it may lose.
    pub contents: Vec<(PathBuf, Digest)>,
}

fn git_dir_of(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| folder.ends_with(".git"))
}

impl Archive {
    /// Every copy has been read back, and is on the disk, when this returns. A git folder among the
    /// paths is kept as a repository, which then holds the committed files too.
    pub fn save_confirmed(&self, paths: Vec<PathBuf>) -> Result<Saved, ConfirmError> {
        let (mut saved, mut kept) = (Saved::default(), Vec::new());
        let git_dirs: BTreeSet<_> = paths.iter().filter_map(|path| git_dir_of(path)).collect();
        // One file of git's is saved like any other.
        let whole = git_dirs
            .into_iter()
            .filter(|git_dir| paths.iter().any(|it| it.starts_with(git_dir.join("objects"))));
        for repo in whole.filter_map(|git_dir| Repo::at(git_dir.parent()?)) {
            let state = self.save_repository(&repo.git_dir)?;
            saved.files.push(PathChange::lost(&repo.git_dir, Some(state), After::Unknown));
            // Where git fails, its files are copied like the rest.
            kept.push((Status::of(&repo, Vec::new()).ok(), repo));
        }
        for path in paths {
            let around = kept.iter().rfind(|(_, repo)| path.starts_with(&repo.root));
            let is_gits = around.is_some_and(|(_, repo)| path.starts_with(&repo.git_dir));
            let in_git = around.and_then(|(status, repo)| committed(&path, repo, status.as_ref()?));
            if is_gits || in_git.is_some() {
                saved
                    .contents
                    .extend(Digest::of_entry(&path).map(|content| (path.clone(), content)));
                saved
                    .files
                    .extend(in_git.map(|it| PathChange::new(&path, Some(it), After::Unknown)));
            } else if let Some((version, content)) = self.save_file_or_stash(&path)? {
                saved.files.push(PathChange::lost(&path, Some(version), After::Unknown));
                saved.contents.push((path, content));
            }
        }
        self.sync(saved.files.iter().flat_map(|change| &change.before))?;
        Ok(saved)
    }

    /// The saved version, and the digest that the confirmation holds for.
    fn save_file_or_stash(&self, path: &Path) -> Result<Option<(Version, Digest)>, ConfirmError> {
        let Some((repo, stash)) = stash_of(path) else {
            return Ok(self
                .save(path)?
                .and_then(|version| Some((version.clone(), version.digest?))));
        };
        let patch = repo.stash_patch(stash)?;
        let keep = || self.copies.keep(&CopyRequest::urgent(&patch), false);
        Ok(Some((self.verified(path, 0o100_600, keep)?, Digest::of(stash.as_bytes()))))
    }
}

fn committed(path: &Path, repo: &Repo, status: &Status) -> Option<Version> {
    let inside = repo.relative(path);
    let id = status.commit().filter(|_| status.standing(inside) == Standing::Committed)?.to_owned();
    let (found, git_dir) = (path.symlink_metadata().ok()?, repo.git_dir.as_path().into());
    let commit = Some(Committed { git_dir, id, path: inside.into() });
    Some(Version { mode: found.mode(), size: found.len(), digest: None, commit })
}
