//! Commits one note, and leaves whatever else is staged as it is.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::bail;
use unclobber_base::file;
use unclobber_observe::{GitError, Repo};
use unclobber_predict::{Context, vaults};

/// How long git's own locks are waited for, which an editor or a sync plugin may hold.
const PATIENCE: Duration = Duration::from_secs(3);

pub enum Outcome {
    Committed,
    Skipped(&'static str),
}

pub fn commit(
    repo: &Repo,
    note: &Path,
    message: &str,
    context: &Context,
) -> anyhow::Result<Outcome> {
    if ["rebase-merge", "rebase-apply"].iter().any(|state| repo.git_dir.join(state).exists()) {
        bail!("a rebase is under way");
    }
    if file::is_folder_read_only(&repo.git_dir) {
        return Ok(Outcome::Skipped("the repository is read-only here"));
    }
    let pathspec = [format!(":(literal){}", repo.relative(note).display())];
    let is_new = repo.tracked(&repo.root, &pathspec)?.is_empty();
    let git = |arguments: &[&str]| run(repo, arguments, &pathspec[0]);
    if is_new {
        if repo.untracked(&repo.root, &pathspec)?.is_empty() {
            return Ok(Outcome::Skipped("git ignores the note"));
        } else if merely_encloses(repo, note, context)? {
            return Ok(Outcome::Skipped("the repository around it tracks none of these notes"));
        }
        git(&["add", "--intent-to-add"])?;
    } else if git(&["diff", "--quiet", "HEAD"]).is_ok() {
        return Ok(Outcome::Skipped("the note is as in the last commit again"));
    }
    let committed = git(&["commit", "--quiet", "--only", "--message", message]);
    if is_new && committed.is_err() {
        git(&["rm", "--quiet", "--cached"])?;
    }
    Ok(committed.map(|()| Outcome::Committed)?)
}

/// A repository of dotfiles encloses the whole home folder, and is often public.
fn merely_encloses(repo: &Repo, note: &Path, context: &Context) -> Result<bool, GitError> {
    let is_wide = context.env.user_home.starts_with(&repo.root);
    let folder = || note.parent().filter(|_| is_wide).map(Path::to_owned);
    match vaults::containing(note, context).or_else(folder) {
        Some(notes) if !repo.root.starts_with(&notes) => {
            Ok(repo.tracked(&notes, &[".".into()])?.is_empty())
        }
        _ => Ok(is_wide),
    }
}

fn run(repo: &Repo, arguments: &[&str], pathspec: &str) -> Result<(), GitError> {
    let started = Instant::now();
    loop {
        match unclobber_observe::run(repo.git().args(arguments).args(["--", pathspec])) {
            Err(GitError::Failed(why))
                if why.contains(".lock'") && started.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(50));
            }
            result => return result.map(drop),
        }
    }
}
