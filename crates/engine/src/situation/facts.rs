//! The answers to the rules' questions.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use unclobber_base::path::resolve;
use unclobber_base::{Digest, file};
use unclobber_config::Config;
use unclobber_journal::Ownership;
use unclobber_model::GuardSettings;
use unclobber_observe::{Repo, Standing, disposable};
use unclobber_predict::{Context, Effect, RealDisk};
use unclobber_rules::{Doomed, Facts, Owner, Place, lines};

use super::{Situation, doomed};

impl Facts for Situation {
    fn context(&self) -> Context<'_> {
        Context {
            cwd: &self.cwd,
            launch_dir: &self.launch_dir,
            host: self.host,
            env: &self.env,
            config: &self.user_config,
            disk: &RealDisk,
        }
    }

    fn home(&self) -> &Path {
        &self.home
    }

    fn config(&self, path: &Path) -> Rc<Config> {
        let root = self.project_of(path).unwrap_or_default();
        let load = |root: &PathBuf| {
            let project = (!root.as_os_str().is_empty())
                .then(|| {
                    self.or_note(crate::acceptance::project_config(
                        &self.user_config,
                        root,
                        &self.store,
                    ))
                })
                .flatten();
            Rc::new(project.unwrap_or_else(|| self.user_config.clone()))
        };
        self.configs.borrow_mut().entry(root).or_insert_with_key(load).clone()
    }

    fn place(&self, path: &Path) -> Place {
        self.place_of(path)
    }

    fn unseen(&self, lines: HashSet<u64>) -> Option<HashSet<u64>> {
        let ledger = self.session.ledger(self.caller.agent.as_deref());
        if !ledger.exists() && !self.session.ledger(None).exists() && !self.has_transcript() {
            return None;
        }
        let mut unseen = ledger.missing(lines);
        if !unseen.is_empty() {
            let attached = self.host.attached_texts(&self.caller);
            let shown = attached.iter().flat_map(|text| lines::hashes(text));
            shown.for_each(|line| _ = unseen.remove(&line));
        }
        Some(unseen)
    }

    fn owner(&self, path: &Path, size: u64, content: &dyn Fn() -> Option<Digest>) -> Owner {
        match self.ownership(path, size, content) {
            Some(Ownership::File) => Owner::Session,
            Some(Ownership::Changes) => Owner::SessionChanges,
            None => Owner::Other,
        }
    }

    fn was_made_by_an_agent(&self, path: &Path, content: Digest) -> bool {
        self.store
            .sessions()
            .any(|session| session.property().files.get(path) == Some(&(Ownership::File, content)))
    }

    fn owns_repository(&self, root: &Path) -> bool {
        self.property().repositories.contains(root)
            || self.was_created_by_a_call(&root.join(".git"))
    }

    fn committed(&self, path: &Path) -> Option<Vec<u8>> {
        Repo::around(path)?.show("HEAD", path).ok()
    }

    fn is_output(&self, path: &Path) -> bool {
        let top = Repo::around(path).map(|repo| repo.root).or_else(|| self.project_of(path));
        let top = top.as_deref().or(path.parent()).unwrap_or(path);
        let is_program = disposable::is_program(path);
        let is_output = |is_ignored| is_program || self.outputs.contains(path, top, is_ignored);
        is_output(true)
            && match self.standing(path) {
                Standing::Ignored => true,
                Standing::Untracked => is_output(false),
                _ => false,
            }
    }

    fn is_regenerated(&self, path: &Path) -> bool {
        disposable::is_regenerated(path, &self.home)
    }

    fn is_local_settings(&self, path: &Path) -> bool {
        disposable::is_local_settings(path)
    }

    fn as_found(&self, path: &Path, content: Digest) -> Option<Vec<u8>> {
        let visit = self.property().visits.get(path).filter(|visit| visit.left == content)?;
        self.archive().copies.get(visit.found).ok()?
    }

    fn settings_files(&self, path: &Path, is_removed: bool) -> Vec<PathBuf> {
        let files = unclobber_hosts::ALL.iter().flat_map(|host| self.settings_files_of(*host));
        files.filter(|file| is_removed || file.extension() == path.extension()).collect()
    }

    fn guard_settings(&self, file: &Path, content: &[u8]) -> GuardSettings {
        let is_its = |own: &PathBuf| own == file || resolve(own) == file;
        let mut hosts = unclobber_hosts::ALL.iter();
        let host = hosts.find(|host| self.settings_files_of(**host).iter().any(is_its));
        host.unwrap_or(&self.host).guard_settings(file, content)
    }

    fn is_confirmed(&self, path: &Path, content: Digest) -> bool {
        self.store.is_confirmed(path, content)
    }

    fn is_allowed(&self, path: &Path) -> bool {
        self.grants().iter().any(|grant| *grant.named == *path)
    }

    fn doomed(&self, effects: &[Effect]) -> Vec<Doomed> {
        self.or_note(doomed::find(effects, self)).unwrap_or_default()
    }

    fn tracked(&self, folder: &Path, pathspecs: &[String]) -> Vec<PathBuf> {
        Repo::around(folder)
            .and_then(|repo| repo.tracked(folder, pathspecs).ok())
            .unwrap_or_default()
    }

    fn held_by_git(&self, files: &[&Doomed]) -> HashSet<PathBuf> {
        const MAX_BYTES: u64 = 64 << 20;
        let Some(repo) = files.first().and_then(|first| Repo::around(&first.path)) else {
            return HashSet::new();
        };
        let mut room = MAX_BYTES;
        let fitting = files.iter().filter(|file| {
            file.path.starts_with(&repo.root)
                && room.checked_sub(file.size).map(|left| room = left).is_some()
        });
        let archive = self.archive();
        let content = |file: &Doomed| match file.digest {
            Some(digest) => archive.copies.get(digest).ok().flatten(),
            None => file::read(&file.path).ok(),
        };
        let contents =
            fitting.filter_map(|file| Some((file.path.clone(), content(file)?))).collect();
        repo.holds(contents, files.iter().all(|file| file.index_survives))
    }
}
