//! Where the user's Obsidian vaults are.

mod excluded;
pub(crate) mod programs;
pub(crate) mod servers;

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use unclobber_base::path::nfc;
use unclobber_base::{env, quote, text};

pub use self::excluded::Excluded;
use crate::{Context, FileKind};

/// Names a vault to obsidian-second-brain, and so to us.
pub(crate) const VAULT_VAR: &str = "OBSIDIAN_VAULT_PATH";

/// Every declared or discovered vault, resolved. This reads the hosts' settings, which can be
/// megabytes, so ask only when the answer is needed.
pub fn known(context: &Context) -> Vec<PathBuf> {
    let mut vaults = listed(context);
    let served = servers::all(context)
        .flat_map(|server| servers::folders(&server, context))
        .chain(programs::second_brain_vault(context))
        .chain(programs::basic_memory(context).projects.into_values());
    add_vaults(&mut vaults, served, context);
    vaults
}

/// Those of the known vaults that are declared, or that Obsidian lists. These are quick to find.
pub fn listed(context: &Context) -> Vec<PathBuf> {
    let mut vaults = declared(context);
    vaults.dedup();
    add_vaults(&mut vaults, programs::obsidian_vaults(context).into_values(), context);
    vaults
}

fn add_vaults(vaults: &mut Vec<PathBuf>, found: impl Iterator<Item = PathBuf>, context: &Context) {
    for folder in found {
        if !vaults.contains(&folder) && is_vault(&folder, context) {
            vaults.push(folder);
        }
    }
}

/// The vault that holds a resolved path. Ordinary writes ask this, so it reads no server's settings.
pub fn containing(path: &Path, context: &Context) -> Option<PathBuf> {
    let declared = declared(context);
    let is_root =
        |folder: &&Path| declared.iter().any(|vault| vault == folder) || is_vault(folder, context);
    path.ancestors().find(is_root).map(Path::to_owned)
}

/// Whether a file's name makes it a note whose headings an author wrote.
pub fn is_note(path: &Path) -> bool {
    let has_extension = |path: &Path, name: &str| {
        path.extension().is_some_and(|found| found.eq_ignore_ascii_case(name))
    };
    has_extension(path, "md") && !has_extension(&path.with_extension(""), "excalidraw")
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoteNotFound {
    #[error("there is no such note, here or in a known vault")]
    Missing,
    #[error("both {} and {} have that name; give the whole path", quote::shown(.0), quote::shown(.1))]
    Ambiguous(PathBuf, PathBuf),
}

/// The note that an argument of `unclobber section` names: a path from the working folder, or
/// else from the one vault that has it. `.md` may be left out.
pub fn note_argument(name: &str, context: &Context) -> Result<PathBuf, NoteNotFound> {
    let note_in = |folder: &Path| {
        let spellings = [name.to_owned(), format!("{name}.md")].into_iter();
        let mut paths = spellings
            .map(|name| stored_path(&folder.join(context.env.expand_tilde(name)), context));
        paths.find(|path| context.disk.kind(path).is_some_and(|kind| kind != FileKind::Folder))
    };
    if let Some(note) = note_in(context.cwd) {
        return Ok(note);
    }
    let mut found: Vec<PathBuf> =
        within_reach(context).iter().filter_map(|vault| note_in(vault)).collect();
    found.dedup();
    match &found[..] {
        [] => Err(NoteNotFound::Missing),
        [note] => Ok(note.clone()),
        [one, other, ..] => Err(NoteNotFound::Ambiguous(one.clone(), other.clone())),
    }
}

/// The known vaults, and the one that the session was launched in.
pub(crate) fn within_reach(context: &Context) -> Vec<PathBuf> {
    let mut vaults = known(context);
    vaults.extend(containing(context.launch_dir, context).filter(|vault| !vaults.contains(vault)));
    vaults
}

/// An absolute path resolved, where a name that is missing may be stored in the other Unicode
/// form: a vault that was synced from macOS has decomposed names, and people type composed ones.
pub(crate) fn stored_path(path: &Path, context: &Context) -> PathBuf {
    let disk = context.disk;
    if path.as_os_str().is_ascii() || disk.kind(path).is_some() {
        return disk.resolve(path);
    }
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        return disk.resolve(path);
    };
    let parent = stored_path(parent, context);
    let typed = name.to_string_lossy();
    let composed = nfc(&typed);
    let mut names = disk.list(&parent, usize::MAX).into_iter().map(|(name, _)| name);
    let stored = names.find(|stored| nfc(&stored.to_string_lossy()) == composed);
    disk.resolve(&parent.join(stored.as_deref().unwrap_or(name)))
}

fn declared(context: &Context) -> Vec<PathBuf> {
    let mut vaults = context.config.declared_vaults();
    let named = env::var(VAULT_VAR).and_then(|value| folder(&value, context));
    vaults.extend(named.filter(|folder| !is_too_wide(folder, context)));
    vaults
}

pub(crate) fn is_vault(folder: &Path, context: &Context) -> bool {
    let marker = || context.disk.kind(&folder.join(".obsidian"));
    !is_too_wide(folder, context) && matches!(marker(), Some(FileKind::Folder | FileKind::Link))
}

/// A vault is writable for every session, which must never come to mean all of the user's files.
fn is_too_wide(folder: &Path, context: &Context) -> bool {
    context.env.user_home.starts_with(folder)
}

/// A setting that names a folder by an absolute path or with `~`, resolved.
pub(crate) fn folder(setting: &str, context: &Context) -> Option<PathBuf> {
    let path = context.env.expand_tilde(setting.trim().trim_matches(['"', '\'']));
    path.is_absolute().then(|| context.disk.resolve(&path))
}

/// Another program's settings. A file that is missing or broken says nothing.
fn read_json<T: DeserializeOwned>(path: &Path, context: &Context) -> Option<T> {
    let bytes = context.disk.read(path).ok()??;
    serde_json::from_slice(bytes.strip_prefix(text::UTF8_BOM).unwrap_or(&bytes)).ok()
}
