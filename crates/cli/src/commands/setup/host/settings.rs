//! One settings file, changed so that its owner finds the rest as it was.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};
use unclobber_base::text::{self, Encoding};
use unclobber_base::{Env, file};

use super::verbatim::Verbatim;
use crate::commands::setup::short;
use crate::output::write_diff;

pub struct Settings {
    path: PathBuf,
    /// Empty where there is no file yet.
    bytes: Vec<u8>,
    /// Always an object.
    pub json: Value,
}

impl Settings {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let bytes = file::if_present(file::read(path))?.unwrap_or_default();
        let text = text::decode(&bytes);
        ensure!(Encoding::of(&bytes).encode(&text) == bytes, "it is not valid UTF-8");
        let json = match text.trim() {
            "" => json!({}),
            _ => serde_json::from_str(&text).map_err(|error| anyhow!("it is not JSON: {error}"))?,
        };
        ensure!(json.is_object(), "it is not a JSON object");
        Ok(Self { path: path.to_owned(), bytes, json })
    }

    /// Applies a change to the file, after a backup, and says what it did. A dry run prints the
    /// difference instead. Returns whether there was anything to change.
    pub fn update(
        path: &Path,
        dry_run: bool,
        env: &Env,
        out: &mut impl Write,
        change: impl FnOnce(&mut Value) -> anyhow::Result<()>,
    ) -> anyhow::Result<bool> {
        let left_alone = || format!("{} was left as it is", short(path, env));
        let settings = Self::read(path).with_context(left_alone)?;
        let mut json = settings.json.clone();
        change(&mut json).with_context(left_alone)?;
        if json == settings.json {
            return Ok(false);
        }
        let new = settings.in_same_style(&json)?;
        if dry_run {
            write_diff(out, path, &settings.bytes, &new)?;
            writeln!(out, "This was a dry run; nothing was changed.")?;
            return Ok(true);
        }
        let backup =
            settings.back_up(env).context("cannot make a backup").with_context(left_alone)?;
        fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| file::replace(path, &new))
            .with_context(|| format!("cannot write {}", short(path, env)))?;
        if let Some(backup) = backup {
            writeln!(out, "Saved your settings as {}", short(&backup, env))?;
        }
        Ok(true)
    }

    /// With the file's own indent and line endings, since many keep it under version control.
    fn in_same_style(&self, json: &Value) -> anyhow::Result<Vec<u8>> {
        let old = text::decode(&self.bytes);
        let indents = old.lines().filter_map(|line| Some(line.split_once('"')?.0));
        let mut indents = indents.filter(|start| !start.is_empty() && start.trim().is_empty());
        let formatter = PrettyFormatter::with_indent(indents.next().unwrap_or("  ").as_bytes());
        let mut new = Vec::new();
        let plain = old.replace("\r\n", "\n");
        let json = Verbatim::of(json, serde_json::from_str(&plain).ok());
        json.serialize(&mut Serializer::with_formatter(&mut new, formatter))?;
        let new =
            (String::from_utf8(new)? + "\n").replace('\n', text::line_ending(&old).unwrap_or("\n"));
        Ok(Encoding::of(&self.bytes).encode(&new))
    }

    /// Settings can hold credentials, so a backup is private and never lands in a project.
    fn back_up(&self, env: &Env) -> anyhow::Result<Option<PathBuf>> {
        if self.bytes.is_empty() {
            return Ok(None);
        }
        let name = self.path.file_name().unwrap_or_default().display();
        let date = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
        file::create_private_dir(&unclobber_hosts::DEFAULT.state_folder(env))?;
        let mut backup = tempfile::Builder::new()
            .prefix(&format!("{name}.{date}-"))
            .rand_bytes(3)
            .suffix(".bak")
            .tempfile_in(&unclobber_hosts::DEFAULT.state_folder(env))?;
        backup.write_all(&self.bytes)?;
        backup.as_file().sync_all()?;
        Ok(Some(backup.keep()?.1))
    }
}
