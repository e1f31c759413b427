//! What the commands that carry out a plan have in common.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use unclobber_base::{quote, text};
use unclobber_journal::history::Operation;
use unclobber_undo::{Plan, Subject};

use super::State;
use crate::output;

/// A model may have to read the list, and `diff` has the rest.
pub const MAX_LISTED: usize = 20;
pub const NORMALIZED: &str = "as git checks it out, which is not byte for byte as it was";

/// Applies a plan whose operation has been recorded, and logs it under the command's name.
pub fn apply(
    plan: &Plan,
    operation: &Operation,
    answers: &str,
    done: &str,
    state: &State,
) -> Result<()> {
    let progress = output::progress("Restoring", plan.steps.len() as u64);
    let applied = plan.apply(&state.store, &operation.id, || progress.inc(1));
    progress.finish_and_clear();
    applied?;
    let paths: Vec<_> = plan.steps.keys().map(PathBuf::as_path).collect();
    let command = operation.own_command().unwrap_or_default();
    state.log(command, &operation.id, Some(answers), done, &paths);
    Ok(())
}

/// Names what was left, what could not return, and what stopped the plan. `way_on` is said in the
/// last case. Paths below `root` are given from there.
pub fn conclude(plan: &Plan, root: Option<&Path>, way_on: &str) -> Result<ExitCode> {
    let listed = |subjects: &BTreeMap<Subject, String>| -> Vec<_> {
        subjects.iter().map(|(subject, why)| format!("{}: {why}", name(subject, root))).collect()
    };
    if !plan.left.is_empty() && plan.conflicts.is_empty() {
        let mut out = io::stdout().lock();
        writeln!(out, "Left alone:")?;
        write_list(&mut out, &listed(&plan.left), MAX_LISTED)?;
    }
    let mut err = io::stderr().lock();
    if !plan.missing.is_empty() {
        let are_files = plan.missing.keys().all(|subject| matches!(subject, Subject::Path(_)));
        let count = text::count(plan.missing.len(), if are_files { "file" } else { "thing" });
        writeln!(err, "{count} cannot be restored:")?;
        write_list(&mut err, &listed(&plan.missing), usize::MAX)?;
    }
    if !plan.conflicts.is_empty() {
        writeln!(err, "Nothing was changed, since later work would be replaced:")?;
        write_list(&mut err, &listed(&plan.conflicts), MAX_LISTED)?;
        writeln!(err, "{way_on}")?;
    }
    let is_whole = plan.missing.is_empty() && plan.conflicts.is_empty();
    Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn name(subject: &Subject, root: Option<&Path>) -> String {
    match subject {
        Subject::Path(path) => shown_from(root, path),
        Subject::Ref { repository, name } => Subject::ref_in_words(name) + &place(root, repository),
    }
}

/// A path from `root` if it is below it, and else in full.
pub fn shown_from(root: Option<&Path>, path: &Path) -> String {
    let inside = root.and_then(|root| path.strip_prefix(root).ok());
    quote::shown(inside.filter(|inside| !inside.as_os_str().is_empty()).unwrap_or(path))
}

/// Says where a repository is, unless it is the project's.
pub fn place(root: Option<&Path>, repository: &Path) -> String {
    match root == Some(repository) {
        true => String::new(),
        false => format!(" in {}", shown_from(root, repository)),
    }
}

pub fn write_list(out: &mut impl Write, lines: &[String], limit: usize) -> io::Result<()> {
    lines.iter().take(limit).try_for_each(|line| writeln!(out, "  {line}"))?;
    match lines.len().saturating_sub(limit) {
        0 => Ok(()),
        rest => writeln!(out, "  and {rest} more"),
    }
}
