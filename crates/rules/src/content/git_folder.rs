//! What inside a `.git` folder must stay. Locks, the index, the state of an unfinished merge and
//! other tools' files may go, since removing them is how a stuck repository is mended.

use std::path::{Path, PathBuf};

use unclobber_model::{FileKind, Manner, Transition, Version};

use crate::examined::Case;
use crate::{Facts, Place};

const HISTORY: &str = "the repository's history";
/// Folders in which git keeps only what it can fetch or work out again.
const DERIVED: &[&str] = &[
    "objects/info",
    "refs/remotes",
    "refs/original",
    "logs/refs/remotes",
    "lfs/tmp",
    "lfs/cache",
    "lfs/incomplete",
];

/// What a repository loses if this path goes, or its content does.
pub fn loss(file: &Transition, case: &Case) -> Option<&'static str> {
    let (facts, before) = (case.facts, file.before.as_ref()?);
    let git_folder = file.path.ancestors().skip(1).find(|folder| folder.ends_with(".git"))?;
    // A repository that goes as a whole is judged by the commits that only it has.
    (!is_deleted(git_folder, case)).then_some(())?;
    let (root, inside) = (git_folder.parent()?, file.path.strip_prefix(git_folder).ok()?);
    let mut names = inside.iter().map(|name| name.to_str().unwrap_or_default());
    let (top, is_top) = (names.next()?, names.next().is_none());
    let holds = |is_vital: &dyn Fn(&Path) -> bool| match before.kind {
        FileKind::Folder => facts.files_in(&file.path).iter().any(|path| is_vital(path)),
        _ => is_vital(&file.path),
    };
    let is_history = |path: &Path| !is_leftover(path, git_folder, facts);
    let what = match top {
        // Writing a ref or a setting by hand is a repair, and loses no commit.
        "HEAD" | "refs" | "config" | "shallow" if !file.is_removal() => None,
        "hooks" if is_top => holds(&|_| true).then_some("the repository's hooks"),
        "config" => Some("the repository's settings"),
        // Without these folders, even if they are empty, git finds no repository.
        "objects" | "refs" if is_top => Some(HISTORY),
        "objects" | "refs" | "reftable" | "lfs" | "annex" | "logs" | "packed-refs" | "HEAD"
        | "shallow" => holds(&is_history).then_some(HISTORY),
        "worktrees" => {
            holds(&|path| links_to_worktree(path, case)).then_some("a worktree's link to git")
        }
        "modules" => (is_of_submodule(inside, root, case) && holds(&is_history))
            .then_some("a submodule's history"),
        _ => None,
    };
    let is_throwaway = || {
        root != facts.project()
            && (matches!(facts.place(root), Place::Temp | Place::Scratch)
                || facts.owns_repository(root))
    };
    what.filter(|_| !is_throwaway())
}

fn read(path: &Path, facts: &dyn Facts) -> Option<Vec<u8>> {
    Some(facts.read(path, &Version::at(path, FileKind::File)).ok()??.into_owned())
}

/// A crash leaves such files, and empty ones, behind.
fn is_leftover(path: &Path, git_folder: &Path, facts: &dyn Facts) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    DERIVED.iter().any(|folder| path.starts_with(git_folder.join(folder)))
        || [".lock", ".keep", ".bitmap", ".rev", "index", ".DS_Store"]
            .iter()
            .any(|end| name.ends_with(end))
        || ["tmp_", ".tmp-", "._"].iter().any(|start| name.starts_with(start))
        || read(path, facts).is_some_and(|content| content.is_empty())
}

fn is_deleted(path: &Path, case: &Case) -> bool {
    let mut files = case.changes.files.iter();
    files.any(|file| file.manner == Manner::Delete && path.starts_with(&file.path))
}

/// Whether a file is at this path, and stays there through the call.
fn stays(path: &Path, case: &Case) -> bool {
    read(path, case.facts).is_some() && !is_deleted(path, case)
}

/// The file `gitdir` names a worktree's own `.git`.
fn links_to_worktree(path: &Path, case: &Case) -> bool {
    let target = || String::from_utf8(read(path, case.facts)?).ok();
    path.ends_with("gitdir")
        && target().is_some_and(|target| stays(&path.with_file_name(target.trim()), case))
}

/// Deleting its repository is the last step in removing a submodule that is no longer checked out.
fn is_of_submodule(inside: &Path, root: &Path, case: &Case) -> bool {
    let name: PathBuf = inside.iter().skip(1).collect();
    name.as_os_str().is_empty()
        || name.ancestors().any(|name| stays(&root.join(name).join(".git"), case))
}
