//! Checks that one note names every work folder that has output.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use unclobber_base::{file, text};
use unclobber_jobs::{Doing, FileError};
use walkdir::WalkDir;

use crate::error::unlisted;
use crate::{folded, is_hidden};

/// The folders directly under each of `roots` that hold output and that `note` does not name.
pub fn unnamed(note: &Path, roots: &[PathBuf]) -> Result<Vec<PathBuf>, FileError> {
    let bytes = file::read(note).doing("read", note)?;
    let mut list = folded(&text::decode(&bytes)).replace("%20", " ");
    let mut folders = Vec::new();
    for root in roots {
        for entry in fs::read_dir(root).doing("read", root)? {
            let entry = entry.doing("read", root)?;
            if !is_hidden(&entry.file_name()) && entry.path().is_dir() {
                folders.push((folded(&entry.file_name().to_string_lossy()), entry.path()));
            }
        }
    }
    // `Atlas 2` in the note must not count as a mention of `Atlas`, so longer names go first.
    folders.sort_by(|(one, _), (other, _)| {
        (Reverse(one.len()), one).cmp(&(Reverse(other.len()), other))
    });
    let mut missing = Vec::new();
    for namesakes in folders.chunk_by(|one, other| one.0 == other.0) {
        if !strike_out(&mut list, &namesakes[0].0) {
            for (_, folder) in namesakes {
                missing.extend(has_output(folder, note)?.then(|| folder.clone()));
            }
        }
    }
    missing.sort();
    Ok(missing)
}

/// Blanks each place where the name stands as a whole word, and says whether there was one.
fn strike_out(list: &mut String, name: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    // Scripts without case join their particles to a name.
    let is_particle = |c: char| c.is_alphabetic() && !c.is_lowercase();
    let stands_alone = |&at: &usize| {
        let (before, after) =
            (list[..at].trim_end_matches('_'), list[at + name.len()..].trim_start_matches('_'));
        !before.ends_with(continues)
            && (!after.starts_with(continues) || after.starts_with(is_particle))
    };
    let places: Vec<usize> =
        list.match_indices(name).map(|(at, _)| at).filter(stands_alone).collect();
    for &at in &places {
        list.replace_range(at..at + name.len(), &"\n".repeat(name.len()));
    }
    !places.is_empty()
}

/// Whether a folder holds a visible file that is not empty, besides the list itself.
fn has_output(folder: &Path, note: &Path) -> Result<bool, FileError> {
    for entry in
        WalkDir::new(folder).into_iter().filter_entry(|entry| !is_hidden(entry.file_name()))
    {
        let entry = entry.map_err(|error| unlisted(error, folder))?;
        if entry.path() != note
            && entry.path().metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::strike_out;

    #[test]
    fn a_name_may_carry_a_particle_but_not_more_letters() {
        for (list, name, is_named) in [
            ("가게는 진행 중", "가게", true),
            ("atlas를 끝냈다", "atlas", true),
            ("atlases", "atlas", false),
        ] {
            assert_eq!(strike_out(&mut list.into(), name), is_named, "{list}");
        }
    }
}
