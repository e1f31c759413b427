//! A difference as a patch that `git apply` accepts. libgit2 writes the hunks. It compares bare
//! contents, so the header with the names and modes is written here.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use git2::{DiffOptions, ObjectType, Oid, Patch};
use unclobber_journal::history::Version;

use crate::{Contents, FileDiff, Result};

impl FileDiff {
    /// Its paths are given from `root`.
    pub fn patch(&self, root: &Path, contents: &Contents) -> Result<Vec<u8>> {
        let old_path = self.from.as_ref().unwrap_or(&self.path);
        if self.old.as_ref().zip(self.new.as_ref()).is_some_and(|(a, b)| a.is_link() != b.is_link())
        {
            let deletion =
                Self { path: old_path.clone(), from: None, old: self.old.clone(), new: None };
            let creation = Self { from: None, old: None, ..self.clone() };
            return Ok([deletion.patch(root, contents)?, creation.patch(root, contents)?].concat());
        }
        let [old_path, new_path] =
            [old_path, &self.path].map(|path| path.strip_prefix(root).unwrap_or(path));
        let (old_name, new_name) = (quoted("a/", old_path), quoted("b/", new_path));
        let mut header = format!("diff --git {old_name} {new_name}\n");
        match [&self.old, &self.new].map(|side| side.as_ref().map(git_mode)) {
            [None, Some(new)] => header += &format!("new file mode {new}\n"),
            [Some(old), None] => header += &format!("deleted file mode {old}\n"),
            [Some(old), Some(new)] if old != new => {
                header += &format!("old mode {old}\nnew mode {new}\n")
            }
            _ if self.from.is_none() && self.read(contents)?.iter().all(|side| side.is_empty()) => {
                // git knows no permission but the one to execute, and refuses an empty patch.
                return Ok(Vec::new());
            }
            _ => {}
        }
        if self.from.is_some() {
            header += &format!(
                "rename from {}\nrename to {}\n",
                quoted("", old_path),
                quoted("", new_path)
            );
        }
        let [old, new] = self.read(contents)?;
        let mut options = DiffOptions::new();
        let mut patch =
            Patch::from_buffers(&old, None, &new, None, Some(options.show_binary(true)))?;
        let mut body = Vec::new();
        patch.print(&mut |_, _, line| {
            body.extend(matches!(line.origin(), ' ' | '+' | '-').then(|| line.origin() as u8));
            if line.origin() != 'F' {
                body.extend(line.content());
            }
            true
        })?;
        if body.starts_with(b"@@") {
            let label = |side: &Option<Version>, name: String| match side {
                // A tab tells where a name with a space ends.
                Some(_) if name.contains(' ') => name + "\t",
                Some(_) => name,
                None => "/dev/null".into(),
            };
            header += &format!(
                "--- {}\n+++ {}\n",
                label(&self.old, old_name),
                label(&self.new, new_name)
            );
        } else if !body.is_empty() {
            let id = |side: &Option<Version>, bytes: &[u8]| match side {
                Some(_) => Oid::hash_object(ObjectType::Blob, bytes).map(|id| id.to_string()),
                None => Ok("0".repeat(40)),
            };
            header += &format!("index {}..{}\n", id(&self.old, &old)?, id(&self.new, &new)?);
        }
        Ok([header.into_bytes(), body].concat())
    }
}

fn git_mode(version: &Version) -> &'static str {
    match version.mode & 0o100 {
        _ if version.is_link() => "120000",
        0 => "100644",
        _ => "100755",
    }
}

/// A name as git writes it with `core.quotePath` off.
fn quoted(prefix: &str, path: &Path) -> String {
    let is_special = |c: char| c.is_control() || matches!(c, '"' | '\\');
    if let Some(plain) = path.to_str().filter(|name| !name.contains(is_special)) {
        return format!("{prefix}{plain}");
    }
    let escaped = path.as_os_str().as_bytes().iter().map(|&byte| match char::from(byte) {
        c if c.is_ascii() && !is_special(c) => c.to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{prefix}{}\"", escaped.collect::<String>())
}
