//! Which files git could give back.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use unclobber_base::path::nfc;
use unclobber_base::sys;
use unclobber_model::{IndexEntry, Target};

use crate::git::{GitError, as_path, fields, query, run, run_accepting};
use crate::{Repo, Standing};

/// git's view of some paths of a worktree, or of all.
pub struct Status {
    repo: Repo,
    paths: Vec<PathBuf>,
    /// A folder's name ends in a slash.
    listed: HashMap<Vec<u8>, Standing>,
    /// The files that git really compares, which excludes those marked `assume-unchanged`.
    compared: OnceLock<HashSet<Vec<u8>>>,
    /// The files of which git stores only what a filter leaves.
    stripped: OnceLock<HashSet<Vec<u8>>>,
    /// Where the index differs from the last commit.
    pub(crate) staged: Vec<IndexEntry>,
    pub(crate) commit: Option<String>,
    pub(crate) branch: String,
}

/// On macOS git composes the names that the disk hands out decomposed.
fn as_git_spells(path: &Path) -> Cow<'_, [u8]> {
    match path.to_str().filter(|_| sys::GIT_COMPOSES_NAMES).map(nfc) {
        Some(Cow::Owned(composed)) => Cow::Owned(composed.into_bytes()),
        _ => Cow::Borrowed(path.as_os_str().as_encoded_bytes()),
    }
}

pub(crate) fn head(branch: &str, commit: Option<&String>) -> Option<Target> {
    match branch {
        "(detached)" => commit.cloned().map(Target::Object),
        branch => Some(Target::Branch(format!("refs/heads/{branch}"))),
    }
}

/// What a line of git's status says is staged.
fn index_entries(columns: &[&[u8]]) -> Vec<IndexEntry> {
    let entry = |path, stage, mode, id| IndexEntry {
        path: as_path(path).into(),
        stage,
        mode: u32::from_str_radix(&String::from_utf8_lossy(mode), 8).unwrap_or(0),
        id: String::from_utf8_lossy(id).into_owned(),
    };
    match *columns {
        [b"1", flags, _, _, mode, _, _, id, path] if !flags.starts_with(b".") => {
            vec![entry(path, 0, mode, id)]
        }
        [b"u", _, _, mode_1, mode_2, mode_3, _, id_1, id_2, id_3, path] => {
            let sides = [(1, mode_1, id_1), (2, mode_2, id_2), (3, mode_3, id_3)];
            let entries = sides.into_iter().map(|(stage, mode, id)| entry(path, stage, mode, id));
            entries.filter(|entry| entry.mode != 0).collect()
        }
        _ => Vec::new(),
    }
}

/// Each name ends in a NUL, and is followed by five lines, the last of them `  size: N\tflags: N`.
fn parse_sizes(mut output: &[u8]) -> impl Iterator<Item = (PathBuf, u64)> {
    let entries = std::iter::from_fn(move || {
        let (name, rest) = output.split_at(output.iter().position(|&byte| byte == 0)?);
        let mut lines = rest.splitn(6, |&byte| byte == b'\n');
        let size = str::from_utf8(lines.nth(4)?).ok()?.strip_prefix("  size: ")?;
        output = lines.next()?;
        Some((as_path(name), size.split_once('\t')?.0.parse().ok()?))
    });
    // git writes 0 where it does not trust the size.
    entries.filter(|(_, size)| *size > 0)
}

impl Status {
    /// `paths` are relative to the top; none at all means everything.
    pub fn of(repo: &Repo, paths: Vec<PathBuf>) -> Result<Self, GitError> {
        Self::by(repo.query(), repo, paths)
    }

    /// For paths that the index has nothing at or below, so that only the ignore rules decide.
    /// `git status` would read the whole index, or else the whole commit.
    pub(crate) fn of_untracked(repo: &Repo, paths: Vec<PathBuf>) -> Result<Self, GitError> {
        let mut input = Vec::new();
        for path in &paths {
            // A name that starts with a colon would be taken for an option of the path.
            input.extend([b"./", path.as_os_str().as_encoded_bytes(), b"\0"].concat());
        }
        let mut git = repo.query();
        git.args(["check-ignore", "--no-index", "--stdin", "-z"]);
        let (output, mut listed) = (run_accepting(&mut git, &input, &[0, 1])?, HashMap::new());
        for path in fields(&output).filter_map(|name| name.strip_prefix(b"./")).map(as_path) {
            let is_folder = repo.root.join(&path).symlink_metadata().is_ok_and(|it| it.is_dir());
            let ending: &[u8] = if is_folder { b"/" } else { b"" };
            listed.insert([&*as_git_spells(&path), ending].concat(), Standing::Ignored);
        }
        Ok(Self { listed, compared: HashSet::new().into(), ..Self::empty(repo, paths) })
    }

    /// For tracked files of which it is known whether each has changed.
    pub(crate) fn of_known(repo: &Repo, files: Vec<(PathBuf, bool)>) -> Self {
        let names = |has_changed: bool| {
            let chosen = files.iter().filter(move |file| file.1 == has_changed);
            chosen.map(|(path, _)| as_git_spells(path).into_owned())
        };
        let listed = names(true).map(|name| (name, Standing::Changed)).collect();
        let compared = HashSet::from_iter(names(false)).into();
        let paths = files.into_iter().map(|(path, _)| path).collect();
        Self { listed, compared, stripped: HashSet::new().into(), ..Self::empty(repo, paths) }
    }

    /// As it would be with nothing staged, for a repository whose index is damaged.
    pub fn without_index(repo: &Repo, paths: Vec<PathBuf>) -> Result<Self, GitError> {
        let folder = tempfile::tempdir()?;
        let git = || {
            let mut git = repo.query();
            git.env("GIT_INDEX_FILE", folder.path().join("index"));
            git.args(["-c", "core.splitIndex=false"]);
            git
        };
        run(git().args(["read-tree", "HEAD"]))?;
        let status = Self::by(git(), repo, paths)?;
        status.compared.get_or_init(|| status.list_compared(git()));
        Ok(status)
    }

    /// As it would be in a new repository, so it tells only what the ignore files cover. Nothing of
    /// the worktree's own git folder is read, which git may distrust.
    pub fn without_repository(repo: &Repo, paths: Vec<PathBuf>) -> Result<Self, GitError> {
        let folder = tempfile::tempdir()?;
        run(query(folder.path()).args(["init", "--quiet", "--bare", "--template="]))?;
        let mut git = repo.query();
        git.env("GIT_DIR", folder.path()).env("GIT_WORK_TREE", &repo.root);
        Ok(Self { compared: HashSet::new().into(), ..Self::by(git, repo, paths)? })
    }

    fn by(mut git: Command, repo: &Repo, paths: Vec<PathBuf>) -> Result<Self, GitError> {
        git.args([
            "--literal-pathspecs",
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
        ]);
        git.args(["--untracked-files=all", "--ignored=matching", "--ignore-submodules=all", "--"])
            .args(&paths);
        let output = run(&mut git)?;
        let mut status = Self::empty(repo, paths);
        fields(&output).for_each(|line| status.add(line));
        Ok(status)
    }

    fn empty(repo: &Repo, paths: Vec<PathBuf>) -> Self {
        Self {
            repo: repo.clone(),
            paths,
            listed: HashMap::new(),
            compared: OnceLock::new(),
            stripped: OnceLock::new(),
            staged: Vec::new(),
            commit: None,
            branch: String::new(),
        }
    }

    fn add(&mut self, line: &[u8]) {
        let (columns, standing) = match line[0] {
            b'1' => (9, Standing::Changed),
            b'u' => (11, Standing::Conflicted),
            b'?' => (2, Standing::Untracked),
            b'!' => (2, Standing::Ignored),
            _ => {
                let header = String::from_utf8_lossy(line);
                if let Some(id) = header.strip_prefix("# branch.oid ") {
                    self.commit = Some(id.to_owned()).filter(|id| id != "(initial)");
                } else if let Some(name) = header.strip_prefix("# branch.head ") {
                    self.branch = name.to_owned();
                }
                return;
            }
        };
        let columns: Vec<_> = line.splitn(columns, |&byte| byte == b' ').collect();
        self.staged.extend(index_entries(&columns));
        self.listed.extend(columns.last().map(|path| (path.to_vec(), standing)));
    }

    pub fn staged(&self) -> &[IndexEntry] {
        &self.staged
    }

    /// What HEAD holds: a branch, or a commit while it is detached.
    pub fn head(&self) -> Option<Target> {
        head(&self.branch, self.commit.as_ref())
    }

    pub fn commit(&self) -> Option<&str> {
        self.commit.as_deref()
    }

    /// How many files are changed or untracked.
    pub fn count_uncommitted(&self) -> usize {
        self.listed.values().filter(|standing| **standing != Standing::Ignored).count()
    }

    /// The standing of a file that is within the paths asked about.
    pub fn standing(&self, file: &Path) -> Standing {
        let name = as_git_spells(file);
        match self.listed.get(&*name) {
            Some(standing) => *standing,
            None if self.compared().contains(&*name) => Standing::Committed,
            None if file.ancestors().skip(1).any(|folder| self.ignores_folder(folder)) => {
                Standing::Ignored
            }
            None => Standing::Untracked,
        }
    }

    pub fn ignores_folder(&self, folder: &Path) -> bool {
        self.listed.get(&[&*as_git_spells(folder), b"/"].concat()) == Some(&Standing::Ignored)
    }

    /// The tracked files that differ from the last commit, relative to the top.
    pub fn changed(&self) -> impl Iterator<Item = PathBuf> {
        self.listed
            .iter()
            .filter(|(_, standing)| **standing == Standing::Changed)
            .map(|(path, _)| as_path(path))
    }

    /// The changed and the conflicted files, which take in all tracked ones that are missing.
    pub(crate) fn differing(&self) -> impl Iterator<Item = PathBuf> {
        let is_tracked = |it: &Standing| matches!(it, Standing::Changed | Standing::Conflicted);
        let listed = self.listed.iter().filter(move |(_, standing)| is_tracked(standing));
        listed.map(|(path, _)| as_path(path))
    }

    /// The sizes that the index has for the paths asked about, as far as git tells them.
    pub(crate) fn indexed_sizes(&self) -> Vec<(PathBuf, u64)> {
        let arguments = ["--literal-pathspecs", "ls-files", "-z", "--debug", "--"];
        let output = run(self.repo.query().args(arguments).args(&self.paths)).unwrap_or_default();
        parse_sizes(&output).collect()
    }

    /// Whether git would not give a committed file back whole, as a notebook whose outputs it strips.
    pub(crate) fn is_stripped(&self, file: &Path) -> bool {
        let list = || {
            let filters = self.repo.one_way_filters();
            let chosen: Vec<_> = filters.iter().map(|it| format!(":(attr:filter={it})")).collect();
            let ask = || run(self.repo.query().args(["ls-files", "-z", "--"]).args(&chosen)).ok();
            let output = (!chosen.is_empty()).then(ask).flatten().unwrap_or_default();
            fields(&output).map(<[u8]>::to_vec).collect()
        };
        let stripped = self.stripped.get_or_init(list);
        !stripped.is_empty() && stripped.contains(&*as_git_spells(file))
    }

    /// Should git fail here, files count as untracked, which only means that they are copied.
    fn compared(&self) -> &HashSet<Vec<u8>> {
        self.compared.get_or_init(|| self.list_compared(self.repo.query()))
    }

    fn list_compared(&self, mut git: Command) -> HashSet<Vec<u8>> {
        let arguments = ["--literal-pathspecs", "ls-files", "-z", "-v", "--"].map(OsStr::new);
        let output = run(git.args(arguments).args(&self.paths)).unwrap_or_default();
        fields(&output).filter_map(|line| line.strip_prefix(b"H ")).map(<[u8]>::to_vec).collect()
    }
}
