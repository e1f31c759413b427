//! Changes one of a host's files, after a backup.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use unclobber_base::{Env, file};
use unclobber_hosts::setup::{Edited, Setup, read_text, short};

use crate::output::write_diff;

/// Replaces the file's text, or removes the file for an empty one. A dry run prints the difference
/// instead. Returns whether there was anything to change.
pub fn update(
    host: &dyn Setup,
    path: &Path,
    dry_run: bool,
    env: &Env,
    change: impl FnOnce(&str) -> Edited,
) -> anyhow::Result<bool> {
    let left_alone = || format!("{} was left as it is", short(path, env));
    let (old, encoding) = read_text(path).with_context(left_alone)?;
    let new = change(&old).with_context(left_alone)?;
    if new == old {
        return Ok(false);
    }
    let (old_bytes, new_bytes) = (encoding.encode(&old), encoding.encode(&new));
    if dry_run {
        write_diff(&mut io::stdout(), path, &old_bytes, &new_bytes)?;
        return Ok(true);
    }
    let backup = (!old.is_empty()).then(|| back_up(path, &old_bytes, &host.settings_folder(env)));
    let backup = backup.transpose().context("cannot make a backup").with_context(left_alone)?;
    let written = match new.is_empty() {
        true => fs::remove_file(path),
        false => fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| file::replace(path, &new_bytes)),
    };
    written.with_context(|| format!("cannot write {}", short(path, env)))?;
    if let Some(backup) = backup {
        writeln!(io::stdout(), "Saved your settings as {}", short(&backup, env))?;
    }
    Ok(true)
}

/// Settings can hold credentials, so a backup is private and never lands in a project.
fn back_up(path: &Path, bytes: &[u8], folder: &Path) -> anyhow::Result<PathBuf> {
    let name = path.file_name().unwrap_or_default().display();
    let date = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
    file::create_private_dir(folder)?;
    let mut backup = tempfile::Builder::new()
        .prefix(&format!("{name}.{date}-"))
        .rand_bytes(3)
        .suffix(".bak")
        .tempfile_in(folder)?;
    backup.write_all(bytes)?;
    backup.as_file().sync_all()?;
    Ok(backup.keep()?.1)
}
