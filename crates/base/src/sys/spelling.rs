//! One spelling for each file, on a disk that ignores case or Unicode form: the one that is stored.
//!
//! macOS gives that as the real path. Linux does not, although it meets such disks too, as in a
//! container on a Mac or under WSL, so there the folders are listed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::MACOS;
use crate::file::change_time;
use crate::path::nfc;

/// Respells a path that `fs::canonicalize` has returned.
pub fn stored_spelling(real: PathBuf) -> PathBuf {
    if MACOS || !ignores_case(&real) {
        return real;
    }
    let (Some(folder), Some(name)) = (real.parent(), real.file_name()) else { return real };
    let stored = name.to_str().and_then(|name| stored_name(folder, name));
    stored_spelling(folder.to_owned()).join(stored.as_deref().unwrap_or(name))
}

/// Whether a path that exists is also found under another case.
pub fn ignores_case(path: &Path) -> bool {
    let swap = |c: char| {
        if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() }
    };
    let respelled = path.ancestors().find_map(|part| {
        let name = part.file_name()?.to_str()?;
        let swapped: String = name.chars().map(swap).collect();
        (swapped != name).then(|| part.with_file_name(swapped))
    });
    respelled.is_some_and(|other| fs::symlink_metadata(other).is_ok())
}

/// A folder's names by their folded form, and when the folder had last changed.
type Listing = (i64, HashMap<String, Vec<OsString>>);

fn stored_name(folder: &Path, name: &str) -> Option<OsString> {
    // One call may name every file of a large folder.
    thread_local!(static LISTINGS: RefCell<HashMap<PathBuf, Listing>> = RefCell::default());
    let changed_at = change_time(&fs::metadata(folder).ok()?);
    LISTINGS.with_borrow_mut(|listings| {
        let listing = listings.entry(folder.to_owned()).or_default();
        if listing.0 != changed_at {
            *listing = (changed_at, list(folder));
        }
        // A disk that heeds case can hold both `a` and `A`.
        match &listing.1.get(&folded(name))?[..] {
            [only] => Some(only.clone()),
            _ => None,
        }
    })
}

fn list(folder: &Path) -> HashMap<String, Vec<OsString>> {
    let mut names: HashMap<_, Vec<_>> = HashMap::new();
    for name in fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.file_name()) {
        names.entry(folded(&name.to_string_lossy())).or_default().push(name);
    }
    names
}

fn folded(name: &str) -> String {
    nfc(name).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_in_any_case_and_unicode_form() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("Cafe\u{301}.md"), "").unwrap();
        assert_eq!(stored_name(dir.path(), "CAF\u{C9}.MD").unwrap(), "Cafe\u{301}.md");
        assert_eq!(stored_name(dir.path(), "Cafe.md"), None);
    }
}
