//! Where snapshots are stored. `view` tells apart those that take in different parts of one folder.

use std::path::{Path, PathBuf};

use crate::table::{self, Revision, Table};
use crate::{Result, SessionStore, Store, key};

fn name(root: &Path, view: &str) -> String {
    format!("{}-{view}", key(root))
}

fn seed_path(state_dir: &Path, root: &Path, view: &str) -> PathBuf {
    state_dir.join("seeds").join(name(root, view))
}

impl Store {
    /// The snapshot of this folder that was taken last, by a session or in the background.
    pub fn seed(&self, root: &Path, view: &str) -> Result<Option<Table>> {
        Table::open(seed_path(&self.dir, root, view))
    }

    pub fn save_seed(&self, root: &Path, view: &str, snapshot: &Revision) -> Result<()> {
        snapshot.write(&seed_path(&self.dir, root, view))
    }
}

impl SessionStore {
    fn snapshot_path(&self, root: &Path, view: &str) -> PathBuf {
        self.dir.join("snapshots").join(name(root, view))
    }

    pub fn snapshot(&self, root: &Path, view: &str) -> Result<Option<Table>> {
        Table::open(self.snapshot_path(root, view))
    }

    /// Changes whenever the snapshot is saved. `None` where there is none.
    pub fn snapshot_version(&self, root: &Path, view: &str) -> Option<u64> {
        table::version(&self.snapshot_path(root, view))
    }

    /// Starts from the snapshot of this folder that any session took last, if this one has none.
    pub fn adopt_seed(&self, root: &Path, view: &str) {
        let (seed, own) = (seed_path(&self.state_dir, root, view), self.snapshot_path(root, view));
        if !own.exists() && seed.exists() {
            // Without a seed the first snapshot only takes longer.
            let _ = table::link(&seed, &own);
        }
    }

    /// Each session has a snapshot of its own, so that no other's refresh can hide a change from it.
    pub fn save_snapshot(&self, root: &Path, view: &str, snapshot: &Revision) -> Result<()> {
        let path = self.snapshot_path(root, view);
        snapshot.write(&path)?;
        // A seed only saves time, so failing to leave one is no error.
        let _ = table::link(&path, &seed_path(&self.state_dir, root, view));
        Ok(())
    }
}
