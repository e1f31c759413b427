//! What a restoration says.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use unclobber_base::{file, quote, text};

use super::entry::kind;
use super::{Restoration, Step, Wanted};
use crate::output;

/// A model may have to read the list, and `--dry-run` has the rest.
const MAX_LISTED: usize = 20;

impl Restoration<'_> {
    /// Prints what would change. It fails where the real run would.
    pub fn preview(&self, way_on: &str) -> Result<ExitCode> {
        let mut out = io::BufWriter::new(io::stdout().lock());
        for (path, step) in &self.steps {
            self.write_change(&mut out, path, step)?;
        }
        out.flush()?;
        self.conclude(way_on)
    }

    /// `way_on` is said should a conflict stop it.
    pub fn carry_out(&self, way_on: &str) -> Result<ExitCode> {
        if self.conflicts.is_empty() && !self.steps.is_empty() {
            let undo = self.apply()?;
            let done = format!("Restored {}", text::count(self.steps.len(), "path"));
            let paths: Vec<_> = self.steps.keys().map(PathBuf::as_path).collect();
            self.state.log("restore", &undo, Some(&self.source.id), &done, &paths);
            let mut out = io::stdout().lock();
            writeln!(out, "{done}:")?;
            let outcomes = self.steps.iter().map(|(path, step)| (path, step.outcome()));
            write_list(&mut out, outcomes, MAX_LISTED)?;
            writeln!(out, "`unclobber restore {undo}` undoes this.")?;
        }
        self.conclude(way_on)
    }

    fn conclude(&self, way_on: &str) -> Result<ExitCode> {
        let mut err = io::stderr().lock();
        if !self.missing.is_empty() {
            writeln!(err, "{} cannot be restored:", text::count(self.missing.len(), "file"))?;
            write_list(&mut err, self.missing.iter(), usize::MAX)?;
        }
        if !self.conflicts.is_empty() {
            writeln!(err, "Nothing was changed, since later work would be replaced:")?;
            write_list(&mut err, self.conflicts.iter(), MAX_LISTED)?;
            writeln!(err, "{way_on}")?;
        }
        if !self.missing.is_empty() || !self.conflicts.is_empty() {
            return Ok(ExitCode::FAILURE);
        }
        if self.steps.is_empty() {
            writeln!(io::stdout(), "Nothing to restore: everything is already as it was.")?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn write_change(&self, out: &mut impl Write, path: &Path, step: &Step) -> Result<()> {
        let (mode, new) = match &step.wanted {
            Wanted::Content(content) => (Some(content.version.mode), content.read(self.state)?),
            Wanted::Folder(mode) => (Some(mode.unwrap_or(0o040_755)), [].as_slice().into()),
            Wanted::Nothing => (None, [].as_slice().into()),
        };
        let old_mode = step.found.map(|found| found.mode);
        if old_mode != mode {
            let (old, new) = (describe(old_mode), describe(mode));
            writeln!(out, "{}: {old} would become {new}", quote::shown(path))?;
        }
        let old = match step.found.and_then(|found| found.digest) {
            Some(_) => file::read_entry(path)?,
            None => Vec::new(),
        };
        if old != *new {
            output::write_diff(out, path, &old, &new)?;
        }
        Ok(())
    }
}

impl Step {
    fn outcome(&self) -> String {
        match &self.wanted {
            Wanted::Nothing => "removed".into(),
            Wanted::Folder(_) => "a folder".into(),
            Wanted::Content(content) if kind(content.version.mode).is_symlink() => "a link".into(),
            Wanted::Content(content) if content.is_normalized => {
                "as git checks it out, which is not byte for byte as it was".into()
            }
            Wanted::Content(content) => text::count(content.version.size as usize, "byte"),
        }
    }
}

fn describe(mode: Option<u32>) -> String {
    match mode {
        None => "nothing".into(),
        Some(mode) if kind(mode).is_dir() => "a folder".into(),
        Some(mode) if kind(mode).is_symlink() => "a link".into(),
        Some(mode) => format!("a file with mode {:o}", mode & 0o7777),
    }
}

fn write_list<'a>(
    out: &mut impl Write,
    mut items: impl ExactSizeIterator<Item = (&'a PathBuf, impl Display)>,
    limit: usize,
) -> io::Result<()> {
    for (path, note) in items.by_ref().take(limit) {
        writeln!(out, "  {}: {note}", quote::shown(path))?;
    }
    match items.len() {
        0 => Ok(()),
        rest => writeln!(out, "  and {rest} more"),
    }
}
