//! Facts under which the rules have the most to say: nothing is seen, owned or committed.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_model::Version;
use unclobber_predict::{Context, Disk};
use unclobber_rules::{Facts, Place};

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

    pub fn context(&self) -> Context<'_> {
        let (env, config, disk) = (&self.env, &*self.config, &self.disk);
        let (cwd, host) = (Path::new(PROJECT), unclobber_hosts::DEFAULT);
        Context { cwd, launch_dir: cwd, host, env, config, disk }
    }
}

impl Facts for Machine {
    fn env(&self) -> &Env {
        &self.env
    }

    fn project(&self) -> &Path {
        Path::new(PROJECT)
    }

    fn user_config(&self) -> &Config {
        &self.config
    }

    fn config(&self, _: &Path) -> Rc<Config> {
        Rc::clone(&self.config)
    }

    fn place(&self, path: &Path) -> Place {
        let places = [(PROJECT, Place::Project), ("/tmp", Place::Temp), ("/dev", Place::Scratch)];
        let found = places.into_iter().find(|(folder, _)| path.starts_with(folder));
        found.map_or(Place::Outside, |(_, place)| place)
    }

    fn read<'v>(&self, _: &Path, version: &'v Version) -> io::Result<Option<Cow<'v, [u8]>>> {
        version.content.read_with(|path| self.disk.read(path))
    }

    fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        self.disk.files_under(folder)
    }

    fn unseen(&self, lines: HashSet<u64>) -> Option<HashSet<u64>> {
        Some(lines)
    }
}
