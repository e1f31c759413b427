//! Moves refs and sets the index, with git's own commands.

use std::collections::HashSet;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use unclobber_engine::keeping::Archive;
use unclobber_model::{Index, RefMove, Target};
use unclobber_observe::{GitError, Repo, missing_objects, run, run_with_input};

use super::state::{is_blob, move_stash};
use crate::{At, Result};

/// A lock that a running or crashed git holds would stop the plan after its files were written.
pub fn check_unlocked(moves: &[RefMove]) -> Result<()> {
    for moved in moves {
        let repo = open(&moved.repository)?;
        let folder = if super::is_shared(moved) { repo.common_dir() } else { repo.git_dir };
        let lock = folder.join(format!("{}.lock", moved.name));
        if lock.exists() {
            let why = "git holds this lock; delete it if no git command is running";
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, why)).at(&lock);
        }
    }
    Ok(())
}

/// `reason` goes into git's reflog. Applying the same moves again does no harm to stashes or the index.
pub fn apply(moves: &[RefMove], reason: &str, archive: &Archive) -> Result<()> {
    for moves in moves.chunk_by(|a, b| a.repository == b.repository) {
        let repo = open(&moves[0].repository)?;
        let (git_dir, needed) = (repo.common_dir(), moves.iter().flat_map(objects_needed));
        if !missing_objects(&git_dir, needed).at(&git_dir)?.is_empty() {
            archive.bring_back_objects(&git_dir)?;
        }
        move_branches_and_tags(&repo, moves, reason).at(&repo.root)?;
        restack_stashes(&repo, moves).at(&repo.root)?;
        for moved in moves {
            match (&*moved.name, &moved.new) {
                (RefMove::HEAD, Some(head)) => move_head(&repo, head, reason).at(&repo.root)?,
                (_, Some(Target::Index(index))) => set_index(&repo, index).at(&repo.root)?,
                _ => {}
            }
        }
    }
    Ok(())
}

fn objects_needed(moved: &RefMove) -> Vec<&str> {
    match &moved.new {
        Some(Target::Index(index)) => {
            index.staged.iter().filter(|entry| is_blob(entry)).map(|entry| &*entry.id).collect()
        }
        other => other.iter().filter_map(Target::object).collect(),
    }
}

fn open(root: &Path) -> Result<Repo> {
    Repo::at(root).ok_or_else(|| GitError::Failed("this is no repository".into())).at(root)
}

/// Each move holds only if the ref is still where the plan found it.
fn move_branches_and_tags(repo: &Repo, moves: &[RefMove], reason: &str) -> Result<(), GitError> {
    let (mut deletions, mut others) = (String::new(), String::new());
    for moved in
        moves.iter().filter(|moved| super::is_shared(moved) && moved.name != RefMove::STASH)
    {
        let name = &moved.name;
        match [&moved.old, &moved.new].map(|target| target.as_ref().and_then(Target::object)) {
            [Some(old), Some(new)] => others += &format!("update {name} {new} {old}\n"),
            [None, Some(new)] => others += &format!("create {name} {new}\n"),
            [Some(old), None] => deletions += &format!("delete {name} {old}\n"),
            [None, None] => {}
        }
    }
    // One transaction cannot both delete `a/b` and create `a`.
    for commands in [deletions, others].iter().filter(|commands| !commands.is_empty()) {
        let transaction = format!("start\n{commands}commit\n");
        run_with_input(
            repo.git().args(["update-ref", "-m", reason, "--stdin"]),
            transaction.as_bytes(),
        )?;
    }
    Ok(())
}

fn move_head(repo: &Repo, head: &Target, reason: &str) -> Result<(), GitError> {
    match head {
        Target::Branch(branch) => {
            run(repo.git().args(["symbolic-ref", "-m", reason, "HEAD", branch]))
        }
        commit => run(repo
            .git()
            .args(["update-ref", "-m", reason, "--no-deref", "HEAD"])
            .args(commit.object())),
    }
    .map(drop)
}

/// git can only add a stash on top. So the entries that belong above a returning one are added
/// again after it, and only then dropped from their old places.
fn restack_stashes(repo: &Repo, moves: &[RefMove]) -> Result<(), GitError> {
    let moves: Vec<_> = moves.iter().filter(|moved| moved.name == RefMove::STASH).collect();
    if moves.is_empty() {
        return Ok(());
    }
    let mut stack: Vec<_> = repo.stashes()?.into_iter().rev().map(|stash| stash.id).collect();
    let mut wanted = stack.clone();
    moves.iter().for_each(|moved| move_stash(&mut wanted, &moved.old, &moved.new));
    let drop_at = |stack: &mut Vec<String>, height: usize| {
        stack.remove(height);
        let name = format!("stash@{{{}}}", stack.len() - height);
        run(repo.git().args(["stash", "drop", "-q", &name])).map(drop)
    };
    while let Some(height) = stack.iter().rposition(|id| !wanted.contains(id)) {
        drop_at(&mut stack, height)?;
    }
    let (in_place, old_height) =
        (stack.iter().zip(&wanted).take_while(|(a, b)| a == b).count(), stack.len());
    for id in &wanted[in_place..] {
        let subject =
            run(repo.query().args(["log", "-1", "--no-show-signature", "--format=%s", id, "--"]))?;
        let subject = String::from_utf8_lossy(&subject);
        run(repo.git().args(["stash", "store", "-q", "-m", subject.trim_end(), id]))?;
        stack.push(id.clone());
    }
    (in_place..old_height).try_for_each(|_| drop_at(&mut stack, in_place))
}

/// Changes only the entries that differ, so that the others keep their flags and cached times.
fn set_index(repo: &Repo, index: &Index) -> Result<(), GitError> {
    let tree = match &index.commit {
        Some(commit) => commit.clone(),
        None => {
            let empty = run(repo.query().args(["hash-object", "-t", "tree", "--stdin"]))?;
            String::from_utf8_lossy(&empty).trim().to_owned()
        }
    };
    let options =
        ["--cached", "--raw", "-z", "--no-renames", "--no-abbrev", "--ita-invisible-in-index"];
    let differences = run(repo.query().arg("diff-index").args(options).args([&tree, "--"]))?;
    let fields: Vec<_> = differences.split(|byte| *byte == 0).collect();

    let (mut removals, mut additions) = (Vec::new(), Vec::new());
    let mut set = |path: &[u8], mode: &str, id: &str, stage: u8| {
        // Removing a path first also clears the sides of a conflict.
        removals.extend([b"0 ", "0".repeat(tree.len()).as_bytes(), b"\t", path, b"\0"].concat());
        if !mode.trim_start_matches('0').is_empty() {
            additions.extend([format!("{mode} {id} {stage}\t").as_bytes(), path, b"\0"].concat());
        }
    };
    let staged: HashSet<_> =
        index.staged.iter().map(|entry| entry.path.as_os_str().as_bytes()).collect();
    for [line, path] in fields.as_chunks().0.iter().filter(|[_, path]| !staged.contains(path)) {
        if let [mode, _, id, ..] = String::from_utf8_lossy(line).split(' ').collect::<Vec<_>>()[..]
        {
            set(path, mode.trim_start_matches(':'), id, 0);
        }
    }
    for entry in &index.staged {
        set(
            entry.path.as_os_str().as_bytes(),
            &format!("{:o}", entry.mode),
            &entry.id,
            entry.stage,
        );
    }
    let entries = [removals, additions].concat();
    run_with_input(repo.git().args(["update-index", "-z", "--index-info"]), &entries)?;
    // The index is right without these two, which only bring its flags and times up to date.
    if repo.git_dir.join("info/sparse-checkout").exists() {
        let _ = run(repo.git().args(["sparse-checkout", "reapply"]));
    }
    let _ = run(repo.git().args(["update-index", "-q", "--unmerged", "--refresh"]));
    Ok(())
}
