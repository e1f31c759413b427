//! What has been filed from the drop box.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use unclobber_base::{Digest, Env};
use unclobber_jobs::{FileError, files};

use super::arrivals::{Arrival, Kind, Stamp};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// The files that are still in the drop box, by their names there.
    pub files: BTreeMap<String, Filed>,
    /// The id of every mail's order, so that a mail stays filed when its order is deleted.
    pub mails: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Filed {
    pub order: String,
    pub stamp: Stamp,
    pub bytes: Digest,
    /// Of the text that the order was given.
    pub text: Digest,
}

impl Filed {
    /// Whether these bytes start with all that was filed.
    pub fn is_start_of(&self, bytes: &[u8]) -> bool {
        bytes.get(..self.stamp.size as usize).is_some_and(|start| Digest::of(start) == self.bytes)
    }
}

impl Ledger {
    fn path(env: &Env) -> PathBuf {
        env.state_dir.join("orders/inbox.json")
    }

    pub fn load(env: &Env) -> Result<Self, FileError> {
        Ok(files::load(&Self::path(env))?.unwrap_or_default())
    }

    pub fn save(&self, env: &Env) -> Result<(), FileError> {
        files::save(&Self::path(env), self)
    }

    /// The entry for a file that is filed as it is now.
    pub fn entry_of(&self, arrival: &Arrival) -> Option<&Filed> {
        let filed = self.files.get(&arrival.name);
        filed.filter(|filed| arrival.kind == Kind::Delivered || filed.stamp == arrival.stamp)
    }
}
