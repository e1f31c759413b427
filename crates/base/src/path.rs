//! Where a path really leads.

use std::borrow::{Borrow, Cow};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::sys;

/// The kernel's own limit on links in one look-up.
const MAX_LINKS: usize = 40;

/// Follows every link and `..` in an absolute path, also where its end does not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    // `/dev/stdout` is a link to something of this process, not of the one that will write to it.
    if is_device(path) {
        return path.to_owned();
    }
    match sys::find_without_links(path) {
        Some(true) => return sys::stored_spelling(path.components().collect()),
        Some(false) => return with_stored_spelling(path.components().collect()),
        None => {}
    }
    match fs::canonicalize(path) {
        Ok(real) => sys::stored_spelling(real),
        Err(_) => resolve_by_part(path, &mut 0),
    }
}

fn resolve_by_part(path: &Path, links: &mut usize) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(part);
        if *links < MAX_LINKS
            && !is_device(&resolved)
            && let Ok(target) = fs::read_link(&resolved)
        {
            *links += 1;
            resolved.pop();
            resolved = resolve_by_part(&resolved.join(target), links);
        }
    }
    with_stored_spelling(resolved)
}

/// Where a disk ignores case, the part that exists is spelled as the disk has it.
fn with_stored_spelling(path: PathBuf) -> PathBuf {
    let existing = path.ancestors().find(|start| start.exists());
    let respell = |start: &Path| {
        let mut stored = sys::stored_spelling(fs::canonicalize(start).ok()?);
        stored.extend(path.strip_prefix(start).ok()?);
        Some(stored)
    };
    let blind = existing.filter(|start| !is_device(&path) && sys::ignores_case(start));
    blind.and_then(respell).unwrap_or(path)
}

/// Whether a path exists, passes through no link, and is spelled as the disk has it.
pub fn is_real(path: &Path) -> bool {
    fs::canonicalize(path).is_ok_and(|real| sys::stored_spelling(real) == path)
}

/// Like [`resolve`], but a link at the very end is kept: `rm` and `mv` act on the link itself.
pub fn resolve_entry(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) if path.is_symlink() => resolve(parent).join(name),
        _ => resolve(path),
    }
}

/// The members of a set that are this path or a folder above it.
pub fn around<'a>(
    tops: &'a BTreeSet<impl Borrow<Path> + Ord>,
    path: &'a Path,
) -> impl Iterator<Item = &'a Path> {
    path.ancestors().filter(|top| tops.contains(*top))
}

pub fn is_within(path: &Path, tops: &BTreeSet<impl Borrow<Path> + Ord>) -> bool {
    around(tops, path).next().is_some()
}

/// Removes `.` and `..` as text, the way the host and a shell's `cd` do.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(normal.pop()),
            Component::CurDir => {}
            part => normal.push(part),
        }
    }
    normal
}

/// A stream or terminal, where writing destroys nothing. Disks are not among them.
pub fn is_device(path: &Path) -> bool {
    const STREAMS: &[&str] = &[
        "null", "zero", "full", "random", "urandom", "stdin", "stdout", "stderr", "fd", "pts",
        "tcp", "udp", "console",
    ];
    let first = |folder| path.strip_prefix(folder).ok()?.iter().next()?.to_str();
    let is_stream =
        first("/dev").is_some_and(|name| STREAMS.contains(&name) || name.starts_with("tty"));
    (is_stream || first("/proc/self") == Some("fd"))
        && !path.components().any(|part| part == Component::ParentDir)
}

/// Whether a file's name starts with a dot.
pub fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// Whether a file is named as one that sets variables, which are often secrets.
pub fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let is_in_envs = || path.ancestors().skip(1).take(2).any(|folder| folder.ends_with(".envs"));
    name.starts_with(b".env")
        || name.ends_with(b".env")
        || name == b".dev.vars"
        || (name.starts_with(b".") && is_in_envs())
}

/// Whether a file is named as one whose settings or secrets are kept out of git on purpose.
pub fn is_local_settings(path: &Path) -> bool {
    is_env_file(path)
        || path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"secrets."))
}

/// Text in composed form. macOS hands out decomposed names, and people type composed ones.
pub fn nfc(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { Cow::Borrowed(text) } else { Cow::Owned(text.nfc().collect()) }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_and_dots_are_followed_where_the_end_does_not_exist() {
        let dir = tempfile::tempdir().unwrap();
        let root = resolve(dir.path());
        fs::create_dir_all(root.join("far/away")).unwrap();
        symlink("far/away", root.join("near")).unwrap();
        symlink("near/missing", root.join("dangling")).unwrap();
        symlink("loop", root.join("loop")).unwrap();

        assert_eq!(resolve(&root.join("near/../new/x")), root.join("far/new/x"));
        assert_eq!(resolve(&root.join("gone/../near/x")), root.join("far/away/x"));
        assert_eq!(resolve(&root.join("dangling")), root.join("far/away/missing"));
        assert_eq!(resolve_entry(&root.join("near")), root.join("near"));
        assert_eq!(resolve(&root.join("loop")), root.join("loop"));
    }

    #[test]
    fn only_streams_are_devices() {
        assert!(is_device(Path::new("/dev/null")) && is_device(Path::new("/dev/fd/2")));
        assert!(!is_device(Path::new("/dev/sda")) && !is_device(Path::new("/dev/fd/../../etc")));
    }
}
