//! Starting git.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use unclobber_base::{env, quote};

use crate::Repo;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git: {0}")]
    Unavailable(#[from] io::Error),
    #[error("git failed: {0}")]
    Failed(String),
}

/// The oldest release that the tests have passed with. Before 2.32, a stash's untracked files cannot be shown.
pub const OLDEST_GIT: (u32, u32) = (2, 33);

/// The major and minor number of the git on `PATH`.
pub fn git_version() -> Result<(u32, u32), GitError> {
    let said = String::from_utf8_lossy(&run(command().arg("--version"))?).into_owned();
    let mut numbers = said.split([' ', '.', '\n']).filter_map(|part| part.parse().ok());
    let version = numbers.next().zip(numbers.next());
    version.ok_or_else(|| GitError::Failed(format!("no version in {:?}", said.trim())))
}

/// git, aimed only by its arguments and never by variables that this process inherited.
pub(crate) fn command() -> Command {
    let mut git = Command::new("git");
    for name in [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
    ] {
        git.env_remove(name);
    }
    git
}

/// git in a git folder, whatever worktrees it has.
pub fn git_in(git_dir: &Path) -> Command {
    let mut git = command();
    git.arg("-C").arg(git_dir).arg("--git-dir=.");
    git
}

/// git for questions: it takes no lock, fetches nothing and starts no monitor.
pub(crate) fn query(folder: &Path) -> Command {
    let mut git = command();
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-C"]).arg(folder);
    // git streams a file past this size, and holds a smaller one whole. It compresses what it streams
    // even when it only wants the hash, which would take eight times as long.
    git.args(["-c", "core.bigFileThreshold=10m", "-c", "pack.compression=0"]);
    // After a rewrite of history, a replacement would answer for the commit that was there before.
    git.env("GIT_NO_REPLACE_OBJECTS", "1");
    git.env("GIT_NO_LAZY_FETCH", "1").env("LC_ALL", "C");
    git
}

impl Repo {
    /// git at the top of this worktree, as the user would run it.
    pub fn git(&self) -> Command {
        let mut git = command();
        git.arg("-C").arg(&self.root);
        git
    }

    /// git at the top of this worktree, for questions.
    pub fn query(&self) -> Command {
        let mut git = query(&self.root);
        if !self.disabled_filters.is_empty() {
            // Unlike `-c`, these variables take a name with `=` in it.
            let settings = self.disabled_filters.iter().flat_map(|name| {
                [("clean", ""), ("smudge", ""), ("process", ""), ("required", "false")]
                    .map(|(key, value)| (format!("filter.{name}.{key}"), value))
            });
            let inherited = env::var("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok());
            for (at, (key, value)) in (inherited.unwrap_or(0_usize)..).zip(settings) {
                git.env(format!("GIT_CONFIG_KEY_{at}"), key);
                git.env(format!("GIT_CONFIG_VALUE_{at}"), value);
                git.env("GIT_CONFIG_COUNT", (at + 1).to_string());
            }
        }
        git
    }

    /// The filters that change a file on its way into git, and have nothing to change it back.
    pub(crate) fn one_way_filters(&self) -> Vec<String> {
        let listed = run(query(&self.root).args(["config", "-z", "--get-regexp", r"^filter\."]));
        let listed = String::from_utf8_lossy(&listed.unwrap_or_default()).into_owned();
        let settings: HashMap<_, _> =
            listed.split('\0').filter_map(|it| it.split_once('\n')).collect();
        let names =
            settings.keys().filter_map(|key| key.strip_prefix("filter.")?.strip_suffix(".clean"));
        let is_one_way = |name: &&str| {
            settings
                .get(&*format!("filter.{name}.smudge"))
                .is_none_or(|it| ["", "cat"].contains(it))
        };
        names.filter(is_one_way).map(str::to_owned).collect()
    }

    /// This repository, of which questions run no program that its settings name. A file that only
    /// a filter could show to be unchanged then counts as changed.
    pub fn without_filters(self) -> Result<Self, GitError> {
        let keys = run(self.query().args(["config", "-z", "--name-only", "--list"]))?;
        let name = |key: &[u8]| {
            let key = String::from_utf8_lossy(key);
            Some(key.strip_prefix("filter.")?.rsplit_once('.')?.0.to_owned())
        };
        let mut disabled_filters: Vec<_> = fields(&keys).filter_map(name).collect();
        disabled_filters.dedup();
        Ok(Self { disabled_filters, ..self })
    }
}

/// Runs git to its end and returns what it printed.
pub fn run(git: &mut Command) -> Result<Vec<u8>, GitError> {
    run_with_input(git, &[])
}

pub fn run_with_input(git: &mut Command, input: &[u8]) -> Result<Vec<u8>, GitError> {
    run_accepting(git, input, &[0])
}

/// For a command that has other exit codes than 0 which are no failure.
pub(crate) fn run_accepting(
    git: &mut Command,
    input: &[u8],
    codes: &[i32],
) -> Result<Vec<u8>, GitError> {
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    let mut child = git.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let output = std::thread::scope(|scope| {
        if let Some(mut pipe) = child.stdin.take() {
            scope.spawn(move || pipe.write_all(input));
        }
        child.wait_with_output()
    })?;
    if output.status.code().is_some_and(|code| codes.contains(&code)) {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(if output.stderr.is_empty() {
        &output.stdout
    } else {
        &output.stderr
    });
    let first_line = said.lines().find(|line| !line.trim().is_empty());
    Err(GitError::Failed(
        first_line.map_or_else(|| output.status.to_string(), |line| quote::printable(line).into()),
    ))
}

/// The fields of output that was asked for with `-z`.
pub(crate) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

pub(crate) fn as_path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}
