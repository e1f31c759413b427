//! Where a project's env files are. Searching its folders would take too long for a hook, so those
//! that a scan meets are noted in a list.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use unclobber_base::path::is_env_file;
use unclobber_base::{Env, StoredPath};

use crate::copies::Limits;
use crate::{Result, disk};

const LIST: &str = "env-files.jsonl";
const MAX_FILE_BYTES: u64 = 256 << 10;
const SAMPLES: [&str; 4] = ["example", "sample", "template", "dist"];

pub fn holds_secrets(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    is_env_file(path) && !SAMPLES.iter().any(|ending| name.ends_with(ending.as_bytes()))
}

fn noted(copies_dir: &Path) -> Vec<StoredPath> {
    let mut paths = Vec::new();
    // Without the list, only the files around the working folder count.
    let _ = disk::for_each_line(&copies_dir.join(LIST), |line| {
        paths.extend(serde_json::from_slice(line));
    });
    paths
}

/// The list, for adding to it.
#[derive(Default)]
pub struct List(Mutex<Option<HashSet<StoredPath>>>);

impl List {
    /// Adds a file if it is an env file. Before the first one, those that are gone are dropped.
    pub fn note(&self, copies_dir: &Path, path: &Path) -> Result<()> {
        if !holds_secrets(path) {
            return Ok(());
        }
        let list = copies_dir.join(LIST);
        let append = |path: &StoredPath| disk::append_line(&list, path, |_| false);
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = match &mut *known {
            Some(known) => known,
            unread => {
                let (present, gone): (HashSet<_>, HashSet<_>) =
                    noted(copies_dir).into_iter().partition(|it| it.exists());
                if !gone.is_empty() {
                    disk::remove(&list).and_then(|()| present.iter().try_for_each(append))?;
                }
                unread.insert(present)
            }
        };
        if known.insert(path.into()) { append(&path.into()) } else { Ok(()) }
    }
}

/// The project, which is by default the repository around `here`.
pub fn top<'a>(here: &'a Path, project: Option<&'a Path>) -> &'a Path {
    project.or_else(|| here.ancestors().find(|folder| folder.join(".git").exists())).unwrap_or(here)
}

/// The contents that were copied from the env files below a folder.
pub fn stored_versions(top: &Path) -> Vec<Vec<u8>> {
    let Ok(env) = Env::from_process() else { return Vec::new() };
    let copies = crate::Store::new(&env).copies(Limits::default());
    let digests = copies.versions_of(|path| holds_secrets(path) && path.starts_with(top));
    digests.into_iter().filter_map(|digest| copies.get_small(digest)).collect()
}

/// Those of the project.
pub fn find(here: &Path, project: Option<&Path>) -> Vec<PathBuf> {
    let top = top(here, project);
    let below_top = here.ancestors().take_while(|folder| folder.starts_with(top) && *folder != top);
    let entries =
        below_top.chain([top]).flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let mut paths: Vec<_> = entries.map(|it| it.path()).filter(|it| holds_secrets(it)).collect();
    if let Ok(env) = Env::from_process() {
        let noted = noted(&crate::Store::new(&env).copies_dir()).into_iter().map(|path| path.0);
        paths.extend(noted.filter(|path| path.starts_with(top) && path.parent() != Some(top)));
    }
    paths.retain(|path| path.metadata().is_ok_and(|found| found.len() <= MAX_FILE_BYTES));
    paths
}
