//! `unclobber section consolidate`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context as _;
use unclobber_base::{Digest, quote};
use unclobber_engine::keeping::Archive;
use unclobber_journal::Store;
use unclobber_journal::history::{After, Operation, PathChange};
use unclobber_markdown::{EditError, Selector, bare_heading, consolidate};
use unclobber_predict::Context;

use super::note::{Note, Target};

const EXAMPLES: &str = "\
Examples:
  unclobber section consolidate Projects/Atlas.md --heading 'Key Decisions' --dry-run
  unclobber section consolidate Projects/Atlas.md --heading Links --variant 'See also'";

/// Merge the sections of a note that have one heading
///
/// The sections' texts follow each other in order, and then their subsections. Only the repeated
/// headings go. A copy of the note is kept first, for `unclobber restore`. In a git repository the
/// note is committed alone, and never pushed.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Another heading to merge into this one; may be repeated
    #[arg(long, value_name = "HEADING", allow_hyphen_values = true)]
    variant: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    let note = args.target.open(context)?;
    let selector = Selector { variants: args.variant, ..args.target.selector() };
    let merged = consolidate(&note.text, &selector).map_err(|error| {
        let is_choice = matches!(error, EditError::DifferentIcons(..));
        note.refusal(
            &error,
            if is_choice {
                " To merge them, name one with --heading and the other with --variant."
            } else {
                ""
            },
        )
    })?;
    let (heading, name) =
        (quote::printable(bare_heading(&selector.heading)), quote::shown(&note.path));
    if merged.sections == 1 {
        writeln!(io::stdout(), "{name} has \"{heading}\" once; there is nothing to merge.")?;
        return Ok(ExitCode::SUCCESS);
    } else if note.is_dry_run() {
        return note.show_diff(&merged.note);
    }
    let id = keep_copy(&note, &merged.note, context).context("nothing was changed")?;
    note.write(&merged.note)?;
    let done = format!(
        "Merged {} sections \"{heading}\" in {name}; `unclobber restore {id}` undoes it.",
        merged.sections
    );
    note.finish(&format!("Merge the sections \"{heading}\""), &done)
}

/// Returns the id that restores it.
fn keep_copy(note: &Note, new: &str, context: &Context) -> anyhow::Result<String> {
    let store = Store::new(context.env);
    let before = Archive::open(&store, context.config).save(&note.path)?;
    let replaced = PathChange::lost(&note.path, before, After::Content(Digest::of(new.as_bytes())));
    let record = Operation::of_command("section consolidate", vec![replaced]);
    store.record(&record)?;
    Ok(record.id)
}
