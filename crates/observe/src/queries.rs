//! Questions about a repository's history and index.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};
use unclobber_base::path::normalize;

use crate::git::{self, GitError, as_path, fields, run, run_with_input};
use crate::{Blob, Repo, Status};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stash {
    pub id: String,
    /// Such as `stash@{0}`.
    pub name: String,
}

pub struct StashedFile {
    pub path: PathBuf,
    /// What the changes were made to.
    pub base: Option<Blob>,
    pub content: Blob,
}

pub(crate) fn object_name(revision: &str, path: &Path) -> OsString {
    let mut name = OsString::from(format!("{revision}:"));
    name.push(path);
    name
}

fn lines(output: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(output).lines().map(str::to_owned).collect()
}

pub fn has_commit(git_dir: &Path, commit: &str) -> bool {
    succeeds(git_dir, &["cat-file", "-e", &format!("{commit}^{{tree}}")])
}

/// Whether git can read a git folder's settings, index, branches and tags.
pub fn is_readable(git_dir: &Path) -> bool {
    succeeds(git_dir, &["ls-files"])
        && succeeds(git_dir, &["for-each-ref", "refs/heads", "refs/tags"])
}

/// Whether every object is as its name says. This reads them all.
pub fn is_sound(git_dir: &Path) -> bool {
    succeeds(git_dir, &["fsck", "--no-dangling"])
}

fn succeeds(git_dir: &Path, arguments: &[&str]) -> bool {
    run(git::query(git_dir).arg("--git-dir=.").args(arguments)).is_ok()
}

/// Those of these object ids that a git folder does not have.
pub fn missing_objects<'i>(
    git_dir: &Path,
    ids: impl Iterator<Item = &'i str>,
) -> Result<Vec<String>, GitError> {
    let asked: String = ids.flat_map(|id| [id, "\n"]).collect();
    if asked.is_empty() {
        return Ok(Vec::new());
    }
    let arguments = ["--git-dir=.", "cat-file", "--batch-check"];
    let answers = lines(&run_with_input(git::query(git_dir).args(arguments), asked.as_bytes())?);
    Ok(answers.iter().filter_map(|line| line.strip_suffix(" missing")).map(Into::into).collect())
}

impl Repo {
    /// A file at a revision, as a checkout would write it. An empty revision is the index.
    pub fn show(&self, revision: &str, file: &Path) -> Result<Vec<u8>, GitError> {
        let name = object_name(revision, self.relative(file));
        run(self.query().args(["cat-file", "--filters", "--end-of-options"]).arg(name))
    }

    /// Runs a listing command in `folder`, with pathspecs as the user typed them there.
    fn list(
        &self,
        folder: &Path,
        arguments: &[&str],
        pathspecs: &[String],
    ) -> Result<Vec<PathBuf>, GitError> {
        let everything = [":/".to_owned()];
        let pathspecs = if pathspecs.is_empty() { &everything } else { pathspecs };
        let output = run(git::query(folder)
            .args(["-c", "diff.relative=false"])
            .args(arguments)
            .arg("--")
            .args(pathspecs))?;
        Ok(fields(&output).map(|path| self.root.join(as_path(path))).collect())
    }

    /// The tracked files that have uncommitted changes. `git diff` would rewrite the index.
    pub fn changed(&self, folder: &Path, pathspecs: &[String]) -> Result<Vec<PathBuf>, GitError> {
        let changed: HashSet<_> =
            Status::of(self, Vec::new())?.changed().map(|path| self.root.join(path)).collect();
        let mut selected =
            if changed.is_empty() { Vec::new() } else { self.tracked(folder, pathspecs)? };
        selected.retain(|path| changed.contains(path));
        Ok(selected)
    }

    /// The files marked `assume-unchanged`, whose changes git does not see but does overwrite.
    pub fn assumed_unchanged(
        &self,
        folder: &Path,
        pathspecs: &[String],
    ) -> Result<Vec<PathBuf>, GitError> {
        let tagged = self.list(folder, &["ls-files", "-z", "--full-name", "-v"], pathspecs)?;
        let untagged = |path: &PathBuf| {
            let name = self.relative(path).as_os_str().as_encoded_bytes().strip_prefix(b"h ")?;
            Some(self.root.join(as_path(name)))
        };
        Ok(tagged.iter().filter_map(untagged).collect())
    }

    /// For each of these paths that a pattern ignores, the file that has the pattern, and its text.
    pub fn ignore_patterns(
        &self,
        paths: &[PathBuf],
    ) -> Result<HashMap<PathBuf, (PathBuf, Vec<u8>)>, GitError> {
        let names = paths.iter().map(|path| self.relative(path).as_os_str().as_encoded_bytes());
        let input: Vec<u8> = names.flat_map(|name| [name, b"\0"]).flatten().copied().collect();
        let output = run_with_input(self.query().args(["check-ignore", "-vz", "--stdin"]), &input)?;
        let (fields, place) =
            (Vec::from_iter(fields(&output)), |name| self.root.join(as_path(name)));
        let records = fields.as_chunks().0.iter();
        Ok(records
            .map(|[file, _, pattern, path]| (place(path), (place(file), pattern.to_vec())))
            .collect())
    }

    pub fn staged(&self, folder: &Path, pathspecs: &[String]) -> Result<Vec<PathBuf>, GitError> {
        self.list(folder, &["diff", "--cached", "--name-only", "-z", "--no-renames"], pathspecs)
    }

    pub fn tracked(&self, folder: &Path, pathspecs: &[String]) -> Result<Vec<PathBuf>, GitError> {
        self.list(folder, &["ls-files", "-z", "--full-name"], pathspecs)
    }

    pub fn untracked(&self, folder: &Path, pathspecs: &[String]) -> Result<Vec<PathBuf>, GitError> {
        self.list(
            folder,
            &["ls-files", "-z", "--full-name", "--others", "--exclude-standard"],
            pathspecs,
        )
    }

    /// What `git clean` with these arguments would remove.
    pub fn would_clean(
        &self,
        folder: &Path,
        arguments: &[String],
    ) -> Result<Vec<PathBuf>, GitError> {
        // Without `--no-dry-run`, which the translator never passes on, `-n` outweighs any `-f`.
        let safe = arguments.iter().filter(|argument| {
            !argument.starts_with("--no-d") && !matches!(argument.as_str(), "-q" | "--quiet")
        });
        let output =
            run(git::query(folder).args(["-c", "core.quotePath=false", "clean", "-n"]).args(safe))?;
        let named = output
            .split(|&byte| byte == b'\n')
            .filter_map(|line| line.strip_prefix(b"Would remove "));
        Ok(named.map(|name| normalize(&folder.join(unquoted(name)))).collect())
    }

    /// Whether HEAD last moved because a commit was made here, rather than by a switch or a pull.
    pub fn last_moved_by_commit(&self) -> bool {
        let output =
            run(self.query().args(["log", "-g", "-1", "--no-show-signature", "--format=%gs"]))
                .unwrap_or_default();
        output.starts_with(b"commit:")
            || output.starts_with(b"commit (initial)")
            || output.starts_with(b"commit (amend)")
    }

    /// Whether deleting the repository would lose a commit or a stash that no remote has.
    pub fn has_unpushed_work(&self) -> Result<bool, GitError> {
        let only_here = |arguments: &[&str]| {
            let mut git = self.query();
            git.args(["rev-list", "--ignore-missing", "HEAD", "refs/stash", "--branches"]);
            run(git.args(arguments)).map(|ids| lines(&ids))
        };
        let unpushed = only_here(&["--tags", "--not", "--remotes"])?;
        if unpushed.is_empty() {
            return Ok(false);
        }
        // A tag that was fetched may lie on no remote branch, and git does not record where a tag
        // came from. But its logs do show which commits were made here.
        if run(self.query().arg("remote"))?.is_empty()
            || !only_here(&["-1", "--not", "--remotes", "--tags"])?.is_empty()
        {
            return Ok(true);
        }
        let log = ["log", "--walk-reflogs", "--all", "--no-show-signature", "--format=%H %gs"];
        let moves = lines(&run(self.query().args(log))?);
        let is_made = |how: &str| {
            let is_taken = ["clone", "fetch", "checkout", "reset", "branch"]
                .iter()
                .any(|it| how.starts_with(it));
            !is_taken && !how.ends_with("Fast-forward")
        };
        let moves = moves.iter().filter_map(|line| line.split_once(' '));
        let made: HashSet<_> = moves.filter(|(_, how)| is_made(how)).map(|(id, _)| id).collect();
        Ok(unpushed.iter().any(|id| made.contains(id.as_str())))
    }

    /// Whether any commit that a ref or its log leads to has changed this path.
    pub fn has_history_of(&self, path: &Path) -> bool {
        let arguments = ["--literal-pathspecs", "rev-list", "-1", "--all", "--reflog", "--"];
        run(self.query().args(arguments).arg(self.relative(path))).is_ok_and(|ids| !ids.is_empty())
    }

    /// Whether git tracks anything in this folder.
    pub fn tracks_files_in(&self, folder: &Path) -> Result<bool, GitError> {
        let arguments = ["--literal-pathspecs", "ls-files", "-z", "--"];
        let listed = run(self.query().args(arguments).arg(self.relative(folder)))?;
        // A `.gitkeep` or `.gitignore` only holds the folder's place.
        let is_placeholder = |path: &[u8]| {
            path.rsplit(|&byte| byte == b'/').next().is_some_and(|name| name.starts_with(b"."))
        };
        Ok(!fields(&listed).all(is_placeholder))
    }

    /// Newest first.
    pub fn stashes(&self) -> Result<Vec<Stash>, GitError> {
        let ids = lines(&run(self.query().args(["stash", "list", "--format=%H"]))?);
        Ok(ids
            .into_iter()
            .enumerate()
            .map(|(at, id)| Stash { id, name: format!("stash@{{{at}}}") })
            .collect())
    }

    pub fn stashed_files(&self, stash: &str) -> Result<Vec<StashedFile>, GitError> {
        let base = format!("{stash}^");
        let tracked = self.list(
            &self.root,
            &["diff", "--name-only", "-z", "--no-renames", &base, stash],
            &[],
        )?;
        let extra = format!("{stash}^3");
        let untracked = run(self.query().args(["ls-tree", "-r", "-z", "--name-only", &extra]))
            .unwrap_or_default();
        let untracked = fields(&untracked).map(|path| self.root.join(as_path(path))).collect();
        let mut files = Vec::new();
        for (commit, paths) in [(stash, tracked), (&extra, untracked)] {
            let contents =
                self.files_at(&base, &paths)?.into_iter().zip(self.files_at(commit, &paths)?);
            let present = paths
                .into_iter()
                .zip(contents)
                .filter_map(|(path, (base, new))| Some(StashedFile { path, base, content: new? }));
            files.extend(present);
        }
        Ok(files)
    }

    /// Writes a stash to a private file, as a patch that `git apply` takes.
    pub fn stash_patch(&self, stash: &str) -> Result<TempPath, GitError> {
        let options = [
            "--binary",
            "--include-untracked",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--src-prefix=a/",
            "--dst-prefix=b/",
        ];
        let patch = NamedTempFile::new()?.into_temp_path();
        let mut output = OsString::from("--output=");
        output.push(&patch);
        run(self.query().args(["stash", "show", "-p"]).args(options).arg(output).arg(stash))?;
        Ok(patch)
    }
}

/// Equal but for the line endings that git may have normalised.
pub fn same_text(stored: &[u8], on_disk: &[u8]) -> bool {
    stored == on_disk || stored.iter().eq(on_disk.iter().filter(|&&byte| byte != b'\r'))
}

/// `git clean` has no `-z`, and quotes an awkward name as C would.
fn unquoted(name: &[u8]) -> PathBuf {
    gix_quote::ansi_c::undo(name.into()).map_or_else(|_| as_path(name), |(name, _)| as_path(&name))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_quoted_name_is_read_back() {
        assert_eq!(super::unquoted(br#""a\"b\n\033\\""#).as_os_str(), "a\"b\n\x1b\\");
    }
}
