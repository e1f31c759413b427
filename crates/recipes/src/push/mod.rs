//! Commits a vault's notes, takes in what other devices have pushed, and pushes.

mod choice;

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use unclobber_base::{quote, text};
use unclobber_jobs::job::remarks::Remark;
use unclobber_observe::{GitError, Repo, run, run_with_input};

use self::choice::{Change, LeftOut};
use crate::{Error, Step, listed};

/// The repository that backs a vault up. One that merely encloses it, as one of dotfiles does, is
/// often public, and does not count.
pub fn repository(vault: &Path) -> Result<Option<Repo>, GitError> {
    let Some(repo) = Repo::around(vault) else { return Ok(None) };
    let is_its_own = repo.root == vault || !repo.tracked(vault, &[".".into()])?.is_empty();
    Ok(is_its_own.then_some(repo))
}

/// `made` are the files that jobs have produced, which are committed whatever their type.
pub fn push(step: Step, message: &str, made: &[PathBuf]) -> Result<(), Error> {
    let repo = repository(step.vault)?.ok_or_else(|| Error::NoRepository(step.vault.into()))?;
    let branch = settled_branch(&repo)?;
    let mut chosen = HashSet::new();
    let mut left_out: BTreeMap<LeftOut, Vec<String>> = BTreeMap::new();
    for change in changes(&repo, step.vault)? {
        let path = repo.root.join(&change.path);
        let name = path.strip_prefix(step.vault).unwrap_or(&change.path);
        match choice::objection(&repo, &change, name, made.contains(&path)) {
            None => _ = chosen.insert(change.path),
            Some(reason) => left_out.entry(reason).or_default().push(quote::shown(name)),
        }
    }
    for (reason, names) in left_out {
        (step.say)(reason.remark(&listed(&names)));
    }
    let committed = commit(&repo, &chosen, message)?;
    (step.say)(Remark::Note(format!("committed {}", text::count(committed, "file"))));
    synchronise(step, &repo, &branch)
}

fn git(repo: &Repo, arguments: &[&str]) -> Command {
    let mut git = repo.git();
    git.arg("--literal-pathspecs").args(arguments).env("GIT_TERMINAL_PROMPT", "0");
    git
}

fn ask(repo: &Repo, arguments: &[&str]) -> Result<String, GitError> {
    Ok(String::from_utf8_lossy(&run(&mut git(repo, arguments))?).trim().to_owned())
}

fn paths(output: &[u8]) -> impl Iterator<Item = &Path> {
    let fields = output.split(|&byte| byte == 0).filter(|field| !field.is_empty());
    fields.map(|field| Path::new(OsStr::from_bytes(field)))
}

fn terminated<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Vec<u8> {
    paths
        .into_iter()
        .flat_map(|path| path.as_os_str().as_bytes().iter().copied().chain([0]))
        .collect()
}

/// The branch, unless the user is in the middle of something that a commit would disturb.
fn settled_branch(repo: &Repo) -> Result<String, Error> {
    let under_way =
        ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];
    if under_way.iter().any(|name| repo.git_dir.join(name).exists())
        || !ask(repo, &["ls-files", "--unmerged"])?.is_empty()
    {
        return Err(Error::Unsettled("a merge or rebase of yours is unfinished"));
    }
    let branch = ask(repo, &["branch", "--show-current"])?;
    if branch.is_empty() { Err(Error::Unsettled("no branch is checked out")) } else { Ok(branch) }
}

fn changes(repo: &Repo, vault: &Path) -> Result<Vec<Change>, GitError> {
    let status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--"];
    let output = run(git(repo, &status).arg(vault))?;
    let change = |entry: &[u8]| {
        let path = OsStr::from_bytes(entry.get(3..)?).into();
        Some(Change { path, is_new: entry[..2].iter().any(|code| b"?A".contains(code)) })
    };
    Ok(output.split(|&byte| byte == 0).filter_map(change).collect())
}

/// Commits these paths alone, so that whatever else is staged stays staged. Returns how many
/// really differed.
fn commit(repo: &Repo, chosen: &HashSet<PathBuf>, message: &str) -> Result<usize, GitError> {
    let stage = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    run_with_input(&mut git(repo, &stage), &terminated(chosen.iter().map(PathBuf::as_path)))?;
    let staged = run(&mut git(repo, &["diff", "--cached", "--name-only", "--no-renames", "-z"]))?;
    let (ours, others): (Vec<_>, Vec<_>) = paths(&staged).partition(|path| chosen.contains(*path));
    if ours.is_empty() {
        return Ok(0);
    }
    let mut commit = git(repo, &["commit", "--quiet", "--message", message]);
    if others.is_empty() {
        // git matches each path against each pattern, which takes long on a first backup.
        run(&mut commit)?;
    } else {
        commit.args(["--only", "--pathspec-from-file=-", "--pathspec-file-nul"]);
        run_with_input(&mut commit, &terminated(ours.iter().copied()))?;
    }
    Ok(ours.len())
}

fn synchronise(step: Step, repo: &Repo, branch: &str) -> Result<(), Error> {
    let fields = "--format=%(upstream:remotename)%0a%(upstream:remoteref)";
    let upstream = ask(repo, &["for-each-ref", fields, &format!("refs/heads/{branch}")])?;
    let remotes = ask(repo, &["remote"])?;
    let (remote, target) =
        match (upstream.split_once('\n'), &remotes.lines().collect::<Vec<_>>()[..]) {
            // A branch may follow another of this repository, which is no backup.
            (Some((remote, target)), _) if remote != "." => (remote, target.to_owned()),
            (_, [only]) => (*only, format!("refs/heads/{branch}")),
            _ => {
                let problem =
                    format!("not pushed: {branch} has no upstream; set one with `git push -u`");
                (step.say)(Remark::Warning(problem));
                return Ok(());
            }
        };
    let push =
        |target: &str| ask(repo, &["push", "--quiet", "--", remote, &format!("HEAD:{target}")]);
    if !ask(repo, &["ls-remote", "--", remote, &target])?.is_empty() {
        ask(repo, &["fetch", "--quiet", "--", remote, &target])?;
        let merge = [
            "merge",
            "--quiet",
            "--ff",
            "--no-edit",
            "--no-autostash",
            "--no-overwrite-ignore",
            "FETCH_HEAD",
        ];
        if let Err(cause) = ask(repo, &merge) {
            if repo.git_dir.join("MERGE_HEAD").exists() {
                ask(repo, &["merge", "--abort"])?;
            }
            let backup = format!("unclobber-backup/{branch}");
            push(&format!("refs/heads/{backup}"))?;
            let upstream = format!("{remote}/{}", target.trim_start_matches("refs/heads/"));
            return Err(Error::Diverged { upstream, cause, backup });
        }
    }
    push(&target)?;
    (step.say)(Remark::Note(format!("pushed to {remote}")));
    Ok(())
}
