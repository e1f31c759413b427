//! The bytes of a file's versions, wherever they are.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use unclobber_base::{Digest, StoredPath, file};
use unclobber_journal::Claims;
use unclobber_journal::history::{self, Committed};
use unclobber_model::{Content, Standing, Version};
use unclobber_observe::{Blobs, Repo};

use super::Situation;

/// After a call, only the size of a larger file is compared. Lines take several times their bytes.
pub const MAX_COMPARED_BYTES: u64 = 10 << 20;

/// A worktree's root, the commit that it was on, and the folder that holds the commit.
pub type Base = (PathBuf, Option<(String, StoredPath)>);

#[derive(Default)]
pub struct Commits {
    /// Where the worktrees stood before the call that is being measured. Any other is at HEAD.
    bases: RefCell<Vec<Base>>,
    readers: RefCell<HashMap<PathBuf, Option<Blobs>>>,
}

impl Situation {
    pub(crate) fn start_from(&self, bases: Vec<Base>) {
        self.commits.bases.replace(bases);
    }

    fn base_of(&self, path: &Path) -> Option<Base> {
        let bases = self.commits.bases.borrow();
        let around = bases.iter().filter(|(root, _)| path.starts_with(root));
        around.max_by_key(|(root, _)| root.as_os_str().len()).cloned()
    }

    /// A file as git stores it at a revision. An empty revision is the index.
    pub(crate) fn stored_in(&self, revision: &str, path: &Path) -> Option<Vec<u8>> {
        let repo = Repo::around(path.parent()?)?;
        let mut readers = self.commits.readers.borrow_mut();
        let reader = readers.entry(repo.root.clone()).or_insert_with(|| repo.blobs().ok());
        reader.as_mut()?.get(revision, repo.relative(path), MAX_COMPARED_BYTES).ok()?
    }

    pub(super) fn at_base(&self, path: &Path) -> Option<Vec<u8>> {
        match self.base_of(path) {
            Some((_, commit)) => self.stored_in(&commit?.0, path),
            None => self.stored_in("HEAD", path),
        }
    }

    pub(super) fn bytes<'v>(
        &self,
        path: &Path,
        version: &'v Version,
    ) -> io::Result<Option<Cow<'v, [u8]>>> {
        match &version.content {
            Content::Kept => Ok(self.kept(path, version).map(Into::into)),
            content => content.read_with(|path| file::if_present(file::read(path))),
        }
    }

    fn kept(&self, path: &Path, version: &Version) -> Option<Vec<u8>> {
        let size = version.size.filter(|size| *size <= MAX_COMPARED_BYTES)?;
        let mut wanted = history::Version { mode: 0, size, digest: version.digest, commit: None };
        if version.standing == Some(Standing::Committed)
            && let Some((root, Some((id, git_dir)))) = self.base_of(path)
        {
            // Where git changes line endings or stores a pointer, the size differs.
            if let Some(stored) = self.stored_in(&id, path).filter(|it| it.len() as u64 == size) {
                return Some(stored);
            }
            wanted.commit =
                Some(Committed { git_dir, id, path: path.strip_prefix(root).ok()?.into() });
        }
        self.archive().content(&wanted).ok()
    }

    /// What identifies a version's content to a claim or a confirmation.
    pub(super) fn identity(&self, path: &Path, version: &Version) -> Option<Digest> {
        version.digest.or_else(|| match &version.content {
            Content::File(path, added) if added.is_empty() => Digest::of_entry(path).ok(),
            _ => match self.bytes(path, version) {
                Ok(Some(bytes)) => Some(Digest::of(&bytes)),
                _ => Some(Claims::identity(None, version.size?)),
            },
        })
    }
}
