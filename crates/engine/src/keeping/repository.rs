//! Saving a git folder, and bringing one back without winding back later history.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use unclobber_base::file;
use unclobber_journal::StoreError;
use unclobber_journal::copies::{GitFile, GitFolder};
use unclobber_journal::history::{PathChange, Version};
use unclobber_model::keeping::{CopyRequest, REPOSITORY_MODE};
use unclobber_observe::Repo;

use super::{Archive, NoContent, NotKept};

/// What may return to a repository that is still there, since none of it is history.
const SETTINGS: [&str; 4] = ["config", "hooks", "info", "objects/info"];
/// What git needs to take a folder for a repository.
const ESSENTIALS: [&str; 3] = ["HEAD", "objects", "refs"];

/// What bringing back a git folder would write.
pub struct RepositoryPlan {
    pub git_dir: PathBuf,
    /// There is no repository now, so its refs and index return too.
    pub is_whole: bool,
    source: PathBuf,
    objects: Vec<PathBuf>,
    files: Vec<GitFile>,
}

impl RepositoryPlan {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.files.is_empty()
    }

    /// What returns, for a person to read.
    pub fn describe(&self) -> String {
        if self.is_whole {
            return "the repository, with its history".into();
        }
        let objects = (!self.objects.is_empty()).then(|| "the objects that git had dropped".into());
        let files = self.files.iter().filter(|file| !file.is_folder());
        let files = files.map(|file| unclobber_base::quote::shown(&file.path).to_string());
        objects.into_iter().chain(files.take(10)).collect::<Vec<String>>().join(", ")
    }
}

impl Archive {
    /// Keeps a git folder as it is now.
    pub fn save_repository(&self, git_dir: &Path) -> Result<Version, NotKept> {
        let keep = || self.copies.keep_repository(&CopyRequest::urgent(git_dir));
        self.verified(git_dir, REPOSITORY_MODE, keep)
    }

    /// Gives a repository the objects that it once had and has dropped. No ref moves.
    pub fn bring_back_objects(&self, git_dir: &Path) -> Result<(), StoreError> {
        self.copies.return_objects(git_dir, git_dir, &self.copies.missing_objects(git_dir, git_dir))
    }

    /// The git folder around a path, if objects of it are kept and a commit there has had the path.
    pub fn repository_that_had(&self, path: &Path) -> Option<PathBuf> {
        let repo = Repo::around(path.parent()?).filter(|_| !path.ends_with(".git"))?;
        let git_dir = repo.common_dir();
        (self.copies.mirror_of(&git_dir).exists() && repo.has_history_of(path)).then_some(git_dir)
    }

    /// Plans to take back a change to a git folder. A repository that is there gets only objects,
    /// and those settings and hooks that are missing or still as that change left them.
    pub fn plan_repository(&self, change: &PathChange) -> Result<RepositoryPlan, NoContent> {
        let git_dir = change.path.to_path_buf();
        let before = change.before.as_ref().and_then(|version| version.digest);
        let before = before.map(|digest| self.copies.git_folder(digest)).transpose()?.flatten();
        let GitFolder { source, mut files } = before.ok_or(NoContent::NoCopy)?;
        let after = change.after.digest().and_then(|digest| self.copies.git_folder(digest).ok()?);
        let after = after.map(|folder| folder.files).unwrap_or_default();
        let left: HashMap<&Path, &[u8]> =
            after.iter().map(|file| (&*file.path, &*file.content)).collect();

        let is_whole = !ESSENTIALS.iter().all(|name| git_dir.join(name).exists());
        files.retain(|file| {
            let path = git_dir.join(&file.path);
            let is_setting = SETTINGS.iter().any(|name| file.path.starts_with(name));
            if path.symlink_metadata().is_err() {
                return is_whole || is_setting;
            }
            let is_as_left = |present: Vec<u8>| {
                present != file.content && left.get(&*file.path) == Some(&&*present)
            };
            is_setting && !file.is_folder() && file::read_entry(&path).is_ok_and(is_as_left)
        });
        // What is left of a damaged repository may be newer than this copy, and a loose ref that
        // returned would hide the packed one.
        if git_dir.join("refs").exists() {
            files.retain(|file| !file.path.starts_with("refs"));
        }
        // With HEAD last, a restore that is cut short starts over.
        files.sort_by_key(|file| *file.path == *Path::new("HEAD"));
        let objects = self.copies.missing_objects(&source, &git_dir);
        Ok(RepositoryPlan { git_dir, is_whole, source: source.0, objects, files })
    }

    pub fn bring_back_repository(&self, plan: &RepositoryPlan) -> Result<(), StoreError> {
        self.copies.return_objects(&plan.source, &plan.git_dir, &plan.objects)?;
        plan.files.iter().try_for_each(|file| {
            let path = plan.git_dir.join(&file.path);
            put(&path, file).map_err(|cause| StoreError::Io { path, cause })
        })
    }
}

fn put(path: &Path, file: &GitFile) -> io::Result<()> {
    if file.is_folder() {
        return fs::create_dir_all(path);
    }
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    if file.is_link() || path.is_symlink() {
        file::if_present(fs::remove_file(path))?;
    }
    if file.is_link() {
        return symlink(OsStr::from_bytes(&file.content), path);
    }
    file::replace(path, &file.content)?;
    fs::set_permissions(path, Permissions::from_mode(file.mode))
}
