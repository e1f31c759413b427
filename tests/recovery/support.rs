//! What the topics share.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use unclobber_base::{Digest, file};
use unclobber_testkit::{Outcome, Sandbox, Session, lines, opaque};

/// Shares no line with another file's, since lines that turn up elsewhere are not lost. A `.log` is
/// large enough to be copied in chunks.
pub fn content_of(path: &Path) -> String {
    let count = if path.extension().is_some_and(|kind| kind == "log") { 4000 } else { 30 };
    lines(count).replace("entry", &path.to_string_lossy())
}

/// Has a session run a script that loses something, and returns the id that the notice gives.
#[track_caller]
pub fn lose(sandbox: &Sandbox, session: &Session, script: &str) -> String {
    restore_id(session.run(&opaque(sandbox, script)).assert_notice("loss"))
}

/// The id in the first `unclobber restore ID` that a guard or a command printed.
#[track_caller]
pub fn restore_id(outcome: &Outcome) -> String {
    let rest = outcome.stdout.split_once("unclobber restore ");
    rest.unwrap_or_else(|| panic!("no way to restore in {outcome:#?}")).1[..10].to_owned()
}

/// Everything below a folder but `.git`, each with its mode and the digest of its content.
pub fn tree(folder: &Path) -> BTreeMap<PathBuf, (String, Option<Digest>)> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let metadata = path.symlink_metadata().unwrap();
        if path.ends_with(".git") {
            continue;
        } else if metadata.is_dir() {
            found.extend(tree(&path));
        }
        let digest = file::read_entry(&path).ok().map(|bytes| Digest::of(&bytes));
        found.insert(path, (format!("{:o}", metadata.mode()), digest));
    }
    found
}

/// Where the copy of a content is, if one is kept.
pub fn copy_path(sandbox: &Sandbox, content: impl AsRef<[u8]>) -> PathBuf {
    let name = Digest::of(content.as_ref()).to_string();
    sandbox.state_dir().join("copies/v1").join(&name[..2]).join(&name[2..])
}

/// Whether a content is stored, whole or in chunks.
pub fn has_copy(sandbox: &Sandbox, content: impl AsRef<[u8]>) -> bool {
    let whole = copy_path(sandbox, content);
    whole.exists() || Path::new(&whole.to_str().unwrap().replace("/v1/", "/v2/lists/")).exists()
}

/// The saved versions of a file, newest first.
pub fn versions(sandbox: &Sandbox, path: &str) -> Vec<String> {
    let list = sandbox.unclobber(&["history", path, "--json"]).assert_success().json();
    list.as_array().unwrap().iter().map(|row| row["version"].as_str().unwrap().into()).collect()
}

/// Asserts that `restore`, run by the session as the notice printed it, undoes all that a call did.
#[track_caller]
pub fn assert_restorable(
    session: &Session,
    folder: &Path,
    rule: &str,
    call: impl FnOnce() -> Outcome,
) {
    let whole = tree(folder);
    let advice = call().assert_notice(rule).advice("unclobber restore");
    assert_ne!(tree(folder), whole);
    session.run(&advice).assert_silent();
    assert_eq!(tree(folder), whole);
}

/// The same, for a script that no guard can read.
#[track_caller]
pub fn assert_loss_restorable(sandbox: &Sandbox, session: &Session, script: &str) {
    let command = opaque(sandbox, script);
    assert_restorable(session, &session.launch_dir, "loss", || session.run(&command));
}

pub fn is_kept_object(path: &Path) -> bool {
    path.ancestors().nth(2).is_some_and(|folder| folder.ends_with("objects"))
}

/// Every file in the state folder, but for the links that it shares with repositories.
pub fn state_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    tree(&sandbox.state_dir())
        .into_keys()
        .filter(|path| path.is_file() && !is_kept_object(path))
        .collect()
}
