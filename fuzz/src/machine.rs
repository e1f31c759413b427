//! Facts under which the rules have the most to say: nothing is seen, owned or committed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use unclobber_base::{Digest, Env};
use unclobber_config::Config;
use unclobber_predict::{Change, Context, Effect};
use unclobber_rules::{Doomed, Facts, Owner, Place, Worth};

use crate::disk::MemoryDisk;

pub const USER_HOME: &str = "/home/user";
pub const PROJECT: &str = "/home/user/project";

pub struct Machine {
    env: Env,
    config: Rc<Config>,
    disk: MemoryDisk,
}

impl Default for Machine {
    fn default() -> Self {
        Self::with(Config::defaults(&Env::under(USER_HOME.as_ref())))
    }
}

impl Machine {
    pub fn with(config: Config) -> Self {
        let home = Path::new(USER_HOME);
        Self { env: Env::under(home), config: config.into(), disk: MemoryDisk::under(home) }
    }
}

impl Facts for Machine {
    fn context(&self) -> Context<'_> {
        let (env, config, disk) = (&self.env, &*self.config, &self.disk);
        Context { cwd: self.home(), launch_dir: self.home(), host: unclobber_hosts::DEFAULT, env, config, disk }
    }

    fn home(&self) -> &Path {
        Path::new(PROJECT)
    }

    fn config(&self, _: &Path) -> Rc<Config> {
        Rc::clone(&self.config)
    }

    fn place(&self, path: &Path) -> Place {
        let places = [(PROJECT, Place::Home), ("/tmp", Place::Temp), ("/dev", Place::Scratch)];
        let found = places.into_iter().find(|(folder, _)| path.starts_with(folder));
        found.map_or(Place::Outside, |(_, place)| place)
    }

    fn unseen(&self, lines: HashSet<u64>) -> Option<HashSet<u64>> {
        Some(lines)
    }

    fn owner(&self, _: &Path, _: u64, _: &dyn Fn() -> Option<Digest>) -> Owner {
        Owner::Other
    }

    fn was_made_by_an_agent(&self, _: &Path, _: Digest) -> bool {
        false
    }

    fn owns_repository(&self, _: &Path) -> bool {
        false
    }

    fn committed(&self, _: &Path) -> Option<Vec<u8>> {
        None
    }

    fn is_output(&self, _: &Path) -> bool {
        false
    }

    fn is_regenerated(&self, _: &Path) -> bool {
        false
    }

    fn is_confirmed(&self, _: &Path, _: Digest) -> bool {
        false
    }

    fn is_allowed(&self, _: &Path) -> bool {
        false
    }

    fn doomed(&self, effects: &[Effect]) -> Vec<Doomed> {
        let deletes = effects.iter().filter(|effect| effect.change == Change::Delete);
        deletes.map(|effect| Doomed::new(effect.path.clone(), 100, Worth::Unique)).collect()
    }

    fn tracked(&self, _: &Path, _: &[String]) -> Vec<PathBuf> {
        vec![self.home().join("a")]
    }

    fn held_by_git(&self, _: &[&Doomed]) -> HashSet<PathBuf> {
        HashSet::new()
    }
}
