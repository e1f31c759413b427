//! Registering the guards with a host, and finding out whether it will run them.
//!
//! This is a trait of its own, apart from [`Host`], so that the guards link none of it.

pub(crate) mod compare;
mod document;
pub mod empties;
pub(crate) mod hook_file;
pub mod process;
mod report;
pub(crate) mod validate;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;
use unclobber_base::{Env, quote};

pub use self::compare::how_to_install;
pub use self::document::{Edited, Refusal, read_text};
use self::empties::Pointers;
pub use self::report::{Finding, Report, Status};
use crate::{DEFAULT, Host, claude, codex, copilot, gemini, opencode};

pub const HEADING: &str = "guard-mcp-heading";
pub const SHRINK: &str = "guard-shrinking-write";
pub const BOUNDARY: &str = "guard-repo-boundary";
pub const DRIFT: &str = "guard-repo-drift";
pub const GUARDS: [&str; 4] = [HEADING, SHRINK, BOUNDARY, DRIFT];

/// The check of a step that only the user can take after `install`.
pub const TRUST: &str = "trust";

pub const ALL: &[&dyn Setup] =
    &[&claude::Claude, &codex::Codex, &gemini::Gemini, &copilot::Copilot, &opencode::OpenCode];

pub fn named(name: &str) -> Option<&'static dyn Setup> {
    ALL.iter().copied().find(|setup| setup.name() == name)
}

pub trait Setup: Host {
    /// The folder of the user's settings, which also takes our backups of them.
    fn settings_folder(&self, env: &Env) -> PathBuf {
        self.state_folder(env)
    }

    /// The file that registers the guards in this scope, if the host has such a scope.
    fn file(&self, scope: Scope, site: &Site) -> Option<PathBuf> {
        let files = match scope {
            Scope::User => self.user_settings_files(site.env),
            Scope::Project => self.project_settings_files(site.folder),
            Scope::Local => Vec::new(),
        };
        files.into_iter().next()
    }

    /// That file's text with the guards in `programs` in place of any earlier ones. `empties` gains
    /// what `unregister` must know.
    fn register(&self, text: &str, programs: &Path, empties: &mut Pointers) -> Edited;

    /// That file's text without the guards. It is empty if the file is to go.
    fn unregister(&self, text: &str, empties: &Pointers) -> Edited;

    /// Everything that registers guards for a session here.
    fn places(&self, site: &Site) -> Vec<Place>;

    /// Reports whatever keeps the host from running the guards in those places as it should.
    fn check(&self, places: &[Place], site: &Site, report: &mut Report);

    /// What the user has yet to do, or should know, after `install`.
    fn next_steps(&self, _site: &Site) -> Vec<String> {
        Vec::new()
    }

    /// The recorded payloads before and after a shell command, in `/home/user/project`.
    fn sample_call(&self) -> [&'static str; 2];

    /// When the newest session began, and what may have kept it from calling the guards.
    fn newest_session(&self, _env: &Env) -> Option<(SystemTime, &'static str)> {
        None
    }

    /// Whether the user has this host: its program is on PATH, or it has left its folder.
    fn is_present(&self, env: &Env) -> bool {
        self.settings_folder(env).is_dir() || process::on_path(self.name()).is_some()
    }
}

/// Where a session would be launched.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub folder: &'a Path,
    /// The top of the repository around that folder, or else the folder itself.
    pub root: &'a Path,
    pub env: &'a Env,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    User,
    Project,
    Local,
}

impl Scope {
    /// The `install` or `uninstall` command line for one host in this scope.
    pub fn command(self, verb: &str, host: &dyn Host, env: &Env) -> String {
        let is_only_host =
            |setup: &&dyn Setup| setup.name() == host.name() || !setup.is_present(env);
        let host = match host.name() == DEFAULT.name() && ALL.iter().all(is_only_host) {
            true => String::new(),
            false => format!(" --host {}", host.name()),
        };
        let scope = match self {
            Self::User => "",
            Self::Project => " --scope project",
            Self::Local => " --scope local",
        };
        format!("unclobber {verb}{host}{scope}")
    }
}

/// A settings file or plugin that registers guards.
pub struct Place {
    /// For people to read.
    pub name: String,
    /// The file that was last changed to register them.
    pub file: PathBuf,
    /// `None` for a plugin, and for a file that an administrator manages.
    pub scope: Option<Scope>,
    pub commands: Vec<GuardCommand>,
    pub how_to_renew: String,
    pub how_to_remove: String,
    /// Its `hooks` object, where the host has one.
    pub(crate) hooks: Value,
}

impl Place {
    /// Whether it came with the folder, and so may be anyone's.
    pub fn is_the_projects(&self) -> bool {
        matches!(self.scope, Some(Scope::Project | Scope::Local))
    }
}

#[derive(PartialEq, Eq)]
pub struct GuardCommand {
    pub guard: &'static str,
    /// For `sh -c`, with whatever the host fills in.
    pub line: String,
    /// The program that it starts: a path, or a name to look for on PATH.
    pub program: PathBuf,
    /// It runs that program as `install` would have it, and nothing else.
    pub is_plain: bool,
}

/// A path for people to read, with `~` for their home folder.
pub fn short(path: &Path, env: &Env) -> String {
    match path.strip_prefix(&env.user_home) {
        Ok(rest) => quote::shown(&Path::new("~").join(rest)),
        Err(_) => quote::shown(path),
    }
}

/// When the newest transcript at this depth below a folder was begun.
pub(crate) fn newest_transcript(folder: &Path, depth: usize) -> Option<SystemTime> {
    let entries = walkdir::WalkDir::new(folder).min_depth(depth).max_depth(depth).into_iter();
    let transcripts = entries
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|end| end == "jsonl"));
    transcripts.filter_map(|entry| entry.metadata().ok()?.created().ok()).max()
}

/// Fails the report for each of a file's settings that keeps a guard from running.
pub(crate) fn report_switches(name: &str, switches: &[(String, String)], report: &mut Report) {
    for (key, _) in switches {
        let text = format!("{name} sets `{key}`, which switches guards off");
        report.fail("settings", text, "remove that key");
    }
}

macro_rules! recorded {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/payloads/", $name, ".json"))
    };
}
pub(crate) use recorded;
