//! The refs that the journal does not follow, such as remote-tracking ones. Those that a call
//! deleted return from the git folder's copy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use unclobber_journal::copies::GitFile;
use unclobber_model::Target;
use unclobber_observe::{RefKind, git_in, lasting_refs, missing_objects, run, run_with_input};

use super::repository::put;

pub type DroppedRefs = BTreeMap<String, Target>;

/// Those that went between two copies of a git folder, whose objects are in `mirror`.
pub fn between(before: &[GitFile], after: &[GitFile], mirror: &Path) -> io::Result<DroppedRefs> {
    if holding_refs(before).eq(holding_refs(after)) {
        return Ok(DroppedRefs::new());
    }
    let mut dropped = listed(before, mirror)?;
    // If the call left nothing that git can read, none stayed.
    let stayed = listed(after, mirror).unwrap_or_default();
    dropped.retain(|name, _| RefKind::of(name) != RefKind::Followed && !stayed.contains_key(name));
    Ok(dropped)
}

/// Leaves out each name that is in use again, and so is someone's newer work.
pub fn keep_free(dropped: &mut DroppedRefs, git_dir: &Path) -> io::Result<()> {
    if dropped.is_empty() {
        return Ok(());
    }
    let present = lasting_refs(git_dir, &git_dir.join("objects")).map_err(io::Error::other)?;
    // git cannot have both `a` and `a/b`.
    dropped.retain(|name, _| {
        let (folder, mut above) = (format!("{name}/"), name.match_indices('/'));
        let next = present.range(folder.clone()..).next();
        !(present.contains_key(name)
            || above.any(|(at, _)| present.contains_key(&name[..at]))
            || next.is_some_and(|(other, _)| other.starts_with(&folder)))
    });
    Ok(())
}

pub fn bring_back(mut dropped: DroppedRefs, git_dir: &Path) -> io::Result<()> {
    keep_free(&mut dropped, git_dir)?;
    if dropped.is_empty() {
        return Ok(());
    }
    // A ref may have led nowhere even before the call.
    let gone = missing_objects(git_dir, dropped.values().filter_map(Target::object));
    let gone = BTreeSet::from_iter(gone.map_err(io::Error::other)?);
    let mut creations = String::new();
    for (name, target) in &dropped {
        match target {
            Target::Object(id) if !gone.contains(id) => {
                creations += &format!("create {name} {id}\n");
            }
            Target::Branch(other) => {
                run(git_in(git_dir).args(["symbolic-ref", name, other]))
                    .map_err(io::Error::other)?;
            }
            _ => {}
        }
    }
    let created =
        run_with_input(git_in(git_dir).args(["update-ref", "--stdin"]), creations.as_bytes());
    created.map(drop).map_err(io::Error::other)
}

fn holding_refs(files: &[GitFile]) -> impl Iterator<Item = &GitFile> {
    let names = ["refs", "packed-refs", "reftable"];
    files.iter().filter(move |file| names.iter().any(|name| file.path.starts_with(name)))
}

/// git has two formats for refs, so it reads them itself, from a folder that holds nothing else.
fn listed(files: &[GitFile], mirror: &Path) -> io::Result<DroppedRefs> {
    let folder = tempfile::tempdir()?;
    holding_refs(files).try_for_each(|file| put(&folder.path().join(&file.path), file))?;
    // The folder's own settings may be what a call broke, and the mirror's name the kind of hash.
    let mut config = fs::read_to_string(mirror.join("config"))?;
    if folder.path().join("reftable").exists() {
        config += "refstorage = reftable\n";
    }
    fs::write(folder.path().join("config"), config)?;
    fs::copy(mirror.join("HEAD"), folder.path().join("HEAD"))?;
    lasting_refs(folder.path(), &mirror.join("objects")).map_err(io::Error::other)
}
