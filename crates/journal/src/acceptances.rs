//! The contents of projects' own configuration files that the user has accepted. Earlier contents
//! stay accepted, so that switching branches asks nothing twice.

use std::path::{Path, PathBuf};

use unclobber_base::Digest;

use crate::{Result, Store, disk, key};

impl Store {
    fn acceptances(&self, file: &Path) -> PathBuf {
        self.dir.join("accepted").join(key(file))
    }

    pub fn accept(&self, file: &Path, content: Digest) -> Result<()> {
        let record = self.acceptances(file).join(content.to_string());
        disk::write(&record, &[file.as_os_str().as_encoded_bytes()])
    }

    pub fn is_accepted(&self, file: &Path, content: Digest) -> bool {
        self.acceptances(file).join(content.to_string()).is_file()
    }

    /// Returns whether any content of the file had been accepted.
    pub fn revoke_acceptance(&self, file: &Path) -> Result<bool> {
        let records: Vec<_> = disk::list(&self.acceptances(file)).collect();
        records.iter().try_for_each(|record| disk::remove(record))?;
        Ok(!records.is_empty())
    }
}
