//! `[orders]`.

use std::path::PathBuf;
use std::time::Duration;

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use unclobber_base::Env;
use unclobber_base::path::resolve;

use crate::Config;
use crate::job::{DEFAULT_TIMEOUT, checked};
use crate::patterns::{expand_folder, is_anchored};

const DEFAULT_QUIET_DAYS: u16 = 14;

/// One queue of work across projects. Folders are absolute or start with `~`.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Orders {
    /// The projects' folders. A name may hold `*`, `?` and `[...]`.
    projects: Vec<Folder>,
    /// The drop box that `unclobber order sort` files from.
    inbox: Option<Folder>,
    /// Where the orders are kept. The default is `~/.local/share/unclobber/orders`.
    folder: Option<Folder>,
    /// The shell command that carries out an order, which it gets on stdin.
    pub agent: Option<String>,
    /// How long one order may take, such as `40m`. The default is an hour.
    #[serde(default, deserialize_with = "crate::job::timeout")]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    timeout: Option<SignedDuration>,
    /// More words and phrases that hold an approved order until it is released.
    #[serde(default)]
    pub hold: Vec<String>,
    /// After how many days without a commit a project is listed as quiet. Default 14.
    quiet_days: Option<u16>,
}

#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
struct Folder(#[serde(deserialize_with = "anchored")] String);

fn anchored<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    checked(deserializer, is_anchored, "a folder in [orders] must be absolute or start with ~/")
}

impl Folder {
    fn resolved(&self, env: &Env) -> PathBuf {
        resolve(&env.expand_tilde(&self.0))
    }
}

impl Orders {
    /// Sorted, and each only once.
    pub fn projects(&self, env: &Env) -> Vec<PathBuf> {
        let found = self.projects.iter().flat_map(|entry| expand_folder(&entry.0, env));
        let mut folders: Vec<_> = found.filter(|folder| folder.is_dir()).collect();
        folders.sort();
        folders.dedup();
        folders
    }

    pub fn inbox(&self, env: &Env) -> Option<PathBuf> {
        self.inbox.as_ref().map(|folder| folder.resolved(env))
    }

    pub fn folder(&self, env: &Env) -> PathBuf {
        let chosen = self.folder.as_ref().map(|folder| folder.resolved(env));
        chosen.unwrap_or_else(|| resolve(&env.data_dir().join("orders")))
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT).unsigned_abs()
    }

    pub fn quiet_days(&self) -> u16 {
        self.quiet_days.unwrap_or(DEFAULT_QUIET_DAYS)
    }
}

impl Config {
    /// `None` where orders are not set up.
    pub fn orders(&self) -> Option<&Orders> {
        self.users_file().orders.as_ref()
    }
}
