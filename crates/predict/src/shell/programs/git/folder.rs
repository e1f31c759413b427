//! What a command's meaning depends on in a repository's own files: refs, worktrees, submodules.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{nearest_git_entry, reftable};
use crate::FileKind;
use crate::shell::Shell;

const MAX_WORKTREES: usize = 1000;

fn read(shell: &Shell, path: &Path) -> Option<Vec<u8>> {
    shell.context.disk.read(path).ok().flatten()
}

fn read_text(shell: &Shell, path: &Path) -> Option<String> {
    String::from_utf8(read(shell, path)?).ok()
}

/// The folder that all worktrees of the present repository share.
fn common_folder(shell: &Shell) -> Option<PathBuf> {
    let entry = nearest_git_entry(shell, shell.state.scope.cwd.as_deref()?)?;
    // A linked worktree's `.git` is a file that points to `worktrees/NAME` in the real one.
    let Some(pointer) = read_text(shell, &entry) else { return Some(entry) };
    let own = entry.with_file_name(pointer.trim().strip_prefix("gitdir: ")?);
    Some(read_text(shell, &own.join("commondir")).map_or(own.clone(), |it| own.join(it.trim())))
}

/// Whether a ref of one of these kinds, such as `heads` or `tags`, has this name.
pub fn has_ref(shell: &Shell, kinds: &[&str], name: &str) -> bool {
    let Some(folder) = common_folder(shell).filter(|_| !name.starts_with('.')) else {
        return false;
    };
    let packed = read(shell, &folder.join("packed-refs")).unwrap_or_default();
    let tables = read_text(shell, &folder.join("reftable/tables.list")).unwrap_or_default();
    let tables =
        tables.lines().rev().filter_map(|it| read(shell, &folder.join("reftable").join(it)));
    let newest_first: Vec<_> = tables.collect();
    kinds.iter().map(|kind| format!("refs/{kind}/{name}")).any(|name| {
        shell.context.disk.kind(&folder.join(&name)) == Some(FileKind::File)
            || packed.contains_str(format!(" {name}\n"))
            || newest_first.iter().find_map(|table| reftable::holds(table, &name)) == Some(true)
    })
}

/// The one linked worktree whose path ends like this, which git takes for its name.
pub fn worktree_named(shell: &Shell, name: &str) -> Option<PathBuf> {
    let folder = common_folder(shell)?.join("worktrees");
    let entries = shell.context.disk.list(&folder, MAX_WORKTREES).into_iter();
    let worktrees = entries.filter_map(|(id, _)| {
        let entry =
            folder.join(&id).join(read_text(shell, &folder.join(id).join("gitdir"))?.trim());
        Some(shell.context.disk.resolve(entry.parent()?))
    });
    let mut named = worktrees.filter(|worktree| worktree.ends_with(name));
    named.next().filter(|_| named.next().is_none())
}

/// The submodules of the present worktree that are checked out, and theirs in turn.
pub fn submodules(shell: &Shell) -> Vec<PathBuf> {
    let entry = shell.state.scope.cwd.as_deref().and_then(|cwd| nearest_git_entry(shell, cwd));
    entry.as_deref().and_then(Path::parent).map_or(Vec::new(), |top| submodules_of(shell, top))
}

fn submodules_of(shell: &Shell, top: &Path) -> Vec<PathBuf> {
    let text = read_text(shell, &top.join(".gitmodules")).unwrap_or_default();
    let paths = text.lines().filter_map(|line| {
        let (_, path) = line.split_once('=').filter(|(key, _)| key.trim() == "path")?;
        Some(shell.context.disk.resolve(&top.join(path.trim().trim_matches('"'))))
    });
    let is_inside = |path: &PathBuf| path.starts_with(top) && path != top;
    let present = paths.filter(|path| is_inside(path) && shell.kind(&path.join(".git")).is_some());
    present.flat_map(|path| [vec![path.clone()], submodules_of(shell, &path)].concat()).collect()
}

/// Whether the repository's or the user's settings make git go into submodules unasked.
pub fn recurses_by_default(shell: &Shell) -> bool {
    let env = shell.context.env;
    let own = common_folder(shell).map(|folder| folder.join("config"));
    let files =
        [own, Some(env.user_home.join(".gitconfig")), Some(env.config_home.join("git/config"))];
    let setting = files.iter().flatten().find_map(|file| {
        let text = read_text(shell, file)?.replace([' ', '\t'], "");
        text.lines().rev().find_map(|line| Some(line.strip_prefix("recurse=")? == "true"))
    });
    setting == Some(true)
}
