//! A branch that stays keeps its upstream when git's settings go back.

use std::fs;
use std::path::Path;

use git2::Config;
use unclobber_observe::Repo;

use super::{Plan, Subject};
use crate::{At, Error, Result};

impl Plan<'_> {
    pub(crate) fn keep_upstreams(&mut self) -> Result<()> {
        for repository in &mut self.repositories {
            let git_dir = repository.git_dir.clone();
            let branches = self.left.keys().filter_map(|subject| match subject {
                Subject::Ref { repository, name } => name
                    .strip_prefix("refs/heads/")
                    .filter(|_| Repo::at(repository).is_some_and(|it| it.common_dir() == git_dir)),
                Subject::Path(_) => None,
            });
            let branches: Vec<_> = branches.collect();
            if !branches.is_empty() {
                repository
                    .amend_config(|old| with_upstreams(old, &git_dir.join("config"), &branches))?;
            }
        }
        self.repositories.retain(|repository| !repository.is_empty());
        Ok(())
    }
}

/// Old settings, with what the present ones add about these branches and their remotes.
fn with_upstreams(old: &[u8], present: &Path, branches: &[&str]) -> Result<Vec<u8>> {
    let amended = tempfile::NamedTempFile::new().at(&std::env::temp_dir())?.into_temp_path();
    fs::write(&amended, old).at(&amended)?;
    let copy = || {
        let (present, mut amended) = (Config::open(present)?, Config::open(&amended)?);
        let mut sections: Vec<_> = branches.iter().map(|name| format!("branch.{name}")).collect();
        let remotes =
            branches.iter().flat_map(|it| present.get_string(&format!("branch.{it}.remote")));
        sections.extend(remotes.map(|remote| format!("remote.{remote}")));
        let (known, mut entries) = (amended.snapshot()?, present.entries(None)?);
        while let Some(entry) = entries.next().transpose()? {
            let key = String::from_utf8_lossy(entry.name_bytes());
            let section = key.rsplit_once('.').unwrap_or_default().0;
            if sections.iter().any(|it| it == section) && known.get_entry(&key).is_err() {
                // A key without a value is true, and a pattern that matches nothing adds a value.
                let value = if entry.has_value() { entry.value_bytes() } else { b"true" };
                amended.set_multivar(&key, "a^", &String::from_utf8_lossy(value))?;
            }
        }
        Ok(())
    };
    copy().map_err(|cause| Error::Settings { path: present.into(), cause })?;
    fs::read(&amended).at(&amended)
}
