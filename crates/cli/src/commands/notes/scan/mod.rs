//! `unclobber section scan`.

mod report;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use rayon::prelude::*;
use unclobber_base::{path, quote};
use unclobber_markdown::{Key, Policy, scan};
use unclobber_predict::{Context, vaults};
use walkdir::{DirEntry, WalkDir};

use self::report::Report;
use super::note;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  unclobber section scan ~/notes
  unclobber section scan ~/notes/Projects --require 'Key Decisions'
  unclobber section scan ~/notes --json | jq -r '.damage[].command'";

/// Report the duplicate sections in a folder of notes
///
/// Likely damage comes first, apart from repeats that look intended. Nothing is changed. Hidden
/// folders, Obsidian's excluded files and Excalidraw drawings are skipped. The exit status is 1
/// only if there is likely damage.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A vault, a folder or one note
    dir: PathBuf,
    /// Also report the notes that lack this heading; may be repeated
    #[arg(long, value_name = "HEADING", allow_hyphen_values = true)]
    require: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    let start = args.dir.canonicalize().with_context(|| quote::shown(&args.dir))?;
    let report = scan_folder(&start, &args.require, context)?;
    let mut out = BufWriter::new(anstream::stdout().lock());
    if args.json {
        writeln!(out, "{}", serde_json::to_string(&report)?)?;
    } else {
        report.write(&mut out, context.cwd)?;
    }
    out.flush()?;
    Ok(if report.has_damage() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

pub fn scan_folder(start: &Path, require: &[String], context: &Context) -> anyhow::Result<Report> {
    let config = note::config_for(start, context)?;
    let policy = Policy::new(&config.unique_headings(), config.repeatable_headings());
    let required: Vec<Key> = require.iter().map(|heading| Key::new(heading)).collect();

    let mut report = Report::default();
    let notes = list_notes(start, context, &mut report);
    let progress = output::progress("Scanning", notes.len() as u64);
    let check = |path: &PathBuf| {
        let findings = note::read(path).map(|text| scan(&text, &policy, &required));
        progress.inc(1);
        findings
    };
    let results: Vec<_> = notes.par_iter().map(check).collect();
    progress.finish_and_clear();
    for (path, findings) in notes.iter().zip(results) {
        match findings {
            Ok(findings) => report.add(path, findings, require),
            Err(error) => report.add_problem(path, &error),
        }
    }
    Ok(report)
}

fn list_notes(start: &Path, context: &Context, report: &mut Report) -> Vec<PathBuf> {
    let vault = vaults::containing(start, context).unwrap_or_else(|| start.to_owned());
    let excluded = vaults::Excluded::of(&vault, context);
    // Obsidian follows a link only where it leads out of the vault and not to a folder around it.
    let leads_elsewhere = |link: &Path| {
        link.canonicalize().is_ok_and(|to| !to.starts_with(&vault) && !vault.starts_with(&to))
    };
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0
            || (!path::is_hidden(entry.file_name())
                && (!entry.path_is_symlink() || leads_elsewhere(entry.path())))
    };
    let mut notes = Vec::new();
    for entry in WalkDir::new(start).follow_links(true).into_iter().filter_entry(is_shown) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => notes.push(entry.into_path()),
            Ok(_) => {}
            // A link that leads nowhere, or in a circle, hides no note.
            Err(error) => {
                if let Some(cause) =
                    error.io_error().filter(|cause| cause.kind() != io::ErrorKind::NotFound)
                {
                    report.add_problem(error.path().unwrap_or(start), cause);
                }
            }
        }
    }
    notes.retain(|path| vaults::is_note(path) && !excluded.covers(path));
    notes.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    notes
}
