//! What the rules need to know about the world.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use unclobber_base::Digest;
use unclobber_config::Config;
use unclobber_model::GuardSettings;
use unclobber_predict::{Context, Effect};

/// Where a path lies, for one session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Home,
    /// A vault, or another folder that the user or the host opened to the session.
    Writable,
    /// Devices, and the host's plan and scratch folders.
    Scratch,
    Temp,
    Outside,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// The session created the file.
    Session,
    /// The file's uncommitted changes are the session's.
    SessionChanges,
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Worth {
    /// git has it, or it holds nothing.
    Replaceable,
    Unique,
    /// Part of the repository at this path, whose unpushed commits go with it.
    History(PathBuf),
    /// A stash, by its name.
    Stash(String),
    /// A folder with too many files to look at.
    Uncounted,
}

/// A file that a call deletes, or reverts to what git has.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Doomed {
    pub path: PathBuf,
    pub size: u64,
    pub worth: Worth,
    /// Known already. Otherwise the file is still on disk.
    pub digest: Option<Digest>,
    /// The call names this file and deletes no other.
    pub is_single: bool,
    pub is_revert: bool,
    /// What is staged for it stays.
    pub index_survives: bool,
    /// A commit or a stash in home would save it.
    pub can_be_stashed: bool,
}

impl Doomed {
    pub fn new(path: PathBuf, size: u64, worth: Worth) -> Self {
        Self {
            path,
            size,
            worth,
            digest: None,
            is_single: false,
            is_revert: false,
            index_survives: false,
            can_be_stashed: false,
        }
    }
}

/// Rules ask only when they are about to object, so an answer may be slow unless noted.
pub trait Facts {
    /// The folders and the disk as they were before the call. Fast.
    fn context(&self) -> Context<'_>;

    /// Fast.
    fn home(&self) -> &Path;

    /// The settings that govern a path. Fast.
    fn config(&self, path: &Path) -> Rc<Config>;

    /// Fast within home.
    fn place(&self, path: &Path) -> Place;

    /// Those of these line hashes that the agent has not seen; `None` if nothing is known of what
    /// it saw.
    fn unseen(&self, lines: HashSet<u64>) -> Option<HashSet<u64>>;

    fn owner(&self, path: &Path, size: u64, content: &dyn Fn() -> Option<Digest>) -> Owner;

    /// Whether any session, this one or an earlier one, created the file with this content.
    fn was_made_by_an_agent(&self, path: &Path, content: Digest) -> bool;

    fn owns_repository(&self, root: &Path) -> bool;

    /// The file in the last commit.
    fn committed(&self, path: &Path) -> Option<Vec<u8>>;

    /// Whether a tool made the file and can make it again.
    fn is_output(&self, path: &Path) -> bool;

    /// Whether a tool rewrites the file wholesale, so that its size means nothing.
    fn is_regenerated(&self, path: &Path) -> bool;

    /// Whether it is a file such as `.env`, in which a single line is worth a notice.
    fn is_local_settings(&self, _path: &Path) -> bool {
        false
    }

    /// What someone else's uncommitted file held before this session's changes led to `content`.
    fn as_found(&self, _path: &Path, _content: Digest) -> Option<Vec<u8>> {
        None
    }

    /// The hosts' settings files that a change to this path could reach.
    fn settings_files(&self, _path: &Path, _is_removed: bool) -> Vec<PathBuf> {
        Vec::new()
    }

    fn guard_settings(&self, _file: &Path, _content: &[u8]) -> GuardSettings {
        GuardSettings::default()
    }

    fn is_confirmed(&self, path: &Path, content: Digest) -> bool;

    /// Whether the user named this very path in `unclobber allow`.
    fn is_allowed(&self, path: &Path) -> bool;

    /// The files that these effects delete or revert, and whose content ends up nowhere else.
    fn doomed(&self, effects: &[Effect]) -> Vec<Doomed>;

    /// The tracked files that these pathspecs select when git runs in the folder.
    fn tracked(&self, folder: &Path, pathspecs: &[String]) -> Vec<PathBuf>;

    /// Those of these files whose content git could give back after all, as from a stash.
    fn held_by_git(&self, files: &[&Doomed]) -> HashSet<PathBuf>;
}
