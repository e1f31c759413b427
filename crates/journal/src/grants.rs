//! What the user has allowed with `unclobber allow`.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use unclobber_base::StoredPath;

use crate::{AtPath, Result, Store, StoreError, disk};

const FORMAT: u32 = 1;
pub const WORKING_DAY: SignedDuration = SignedDuration::from_hours(12);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    /// The project of the sessions that it holds for.
    pub project: StoredPath,
    /// The path that the user named. Only it may lose what cannot be brought back.
    pub named: StoredPath,
    /// The repository or folder that may be written.
    pub covers: StoredPath,
    /// It came from approving one write, and lifts no rule but `outside`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_opens: bool,
    /// It lets a kind of irreversible command pass, and opens no path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// `None` is for good.
    pub until: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
struct GrantsFile {
    v: u32,
    grants: Vec<Grant>,
}

impl Store {
    pub fn grants_path(&self) -> std::path::PathBuf {
        self.dir.join("grants.json")
    }

    /// The grants in force, of all projects.
    pub fn grants(&self) -> Result<Vec<Grant>> {
        let path = self.grants_path();
        let Some(bytes) = disk::read(&path)? else { return Ok(Vec::new()) };
        let file =
            serde_json::from_slice::<GrantsFile>(&bytes).ok().filter(|file| file.v == FORMAT);
        let mut grants = file.ok_or(StoreError::Damaged(path))?.grants;
        grants.retain(|grant| grant.until.is_none_or(|until| until > Timestamp::now()));
        Ok(grants)
    }

    pub fn update_grants<T>(&self, change: impl FnOnce(&mut Vec<Grant>) -> T) -> Result<T> {
        let _only_writer = disk::open_locked(&self.dir.join("locks/grants"))?;
        let mut grants = self.grants()?;
        let result = change(&mut grants);
        let path = self.grants_path();
        let json = serde_json::to_vec_pretty(&GrantsFile { v: FORMAT, grants }).at(&path)?;
        disk::write(&path, &[&json, b"\n"]).map(|()| result)
    }
}
