//! The turn of a project's background copier, of which there is one at a time.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::disk::{self, Sharing};
use crate::{AtPath, Result, Store, key};

impl Store {
    fn copier_path(&self, project: &Path) -> PathBuf {
        self.dir.join("copiers").join(key(project))
    }

    /// A locked file that holds the task, to be the copier's standard input: the lock then lasts
    /// from before it starts until it ends. `None` while another copier is at work.
    pub fn copier_turn(&self, project: &Path, task: &impl Serialize) -> Result<Option<File>> {
        let path = self.copier_path(project);
        let turn = disk::lock_until(&path, Sharing::Exclusive, Some(Instant::now()))?;
        let Some(mut file) = turn else { return Ok(None) };
        let task = disk::encode(task, &path)?;
        let written = file.set_len(0).and_then(|()| file.write_all(&task));
        written.and_then(|()| file.rewind()).at(&path).map(|()| Some(file))
    }

    /// Returns whether no copier is at work any more.
    pub fn wait_for_copier(&self, project: &Path, until: Instant) -> bool {
        let turn = disk::lock_until(&self.copier_path(project), Sharing::Shared, Some(until));
        !matches!(turn, Ok(None))
    }
}

/// The task that this process was started with.
pub fn read_task<T: DeserializeOwned>() -> io::Result<T> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
