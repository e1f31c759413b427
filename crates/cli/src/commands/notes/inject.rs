//! `unclobber section inject`.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Context as _;
use clap::error::ErrorKind;
use unclobber_base::quote;
use unclobber_markdown::{EditError, Policy, bare_heading, inject};
use unclobber_predict::Context;

use super::note::Target;

const EXAMPLES: &str = "\
Examples:
  unclobber section inject Projects/Atlas.md --heading 'Key Decisions' --text '- Ship on Friday'
  git log -3 --format='- %s' | unclobber section inject Daily --heading Log --create
  unclobber section inject Meetings.md --heading Notes --under Tuesday --text 'Late start' --dry-run";

/// Add text to the end of one section of a note
///
/// The text goes before the section's subsections, and before a Kanban board's archive and
/// settings. Writers take turns. In a git repository the note is committed alone, and never pushed.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// The text to add [default: standard input]
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// Create the section if the note lacks it, at level 2 unless the heading has `#` marks
    #[arg(long)]
    create: bool,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    let text = match args.text {
        Some(text) => text,
        None if io::stdin().is_terminal() => clap::Error::raw(
            ErrorKind::MissingRequiredArgument,
            "give the text with --text, or pipe it in\n",
        )
        .exit(),
        None => {
            io::read_to_string(io::stdin()).context("cannot read the text from standard input")?
        }
    };
    let (note, selector) = (args.target.open(context)?, args.target.selector());
    let policy = Policy::new(&note.config.unique_headings(), note.config.repeatable_headings());
    let injected = inject(&note.text, &selector, &text, args.create, &policy).map_err(|error| {
        let advice = match &error {
            EditError::NoSuchHeading(_) if !args.create => {
                " Add --create to make the section.".to_owned()
            }
            EditError::SeveralHeadings { are_twins, .. } => {
                let merge = selector.command("consolidate", &note.path);
                let choose = if *are_twins {
                    ""
                } else {
                    " Choose one with --under PARENT, or if they are copies:"
                };
                format!("{choose} Merge them with `{merge}`, and then add the text.")
            }
            _ => String::new(),
        };
        note.refusal(&error, &advice)
    })?;
    if note.is_dry_run() {
        return note.show_diff(&injected.note);
    }
    note.write(&injected.note)?;
    let (heading, name) = (bare_heading(&selector.heading), quote::shown(&note.path));
    let new = if injected.created { "the new section " } else { "" };
    note.finish(
        &format!("Add to \"{heading}\""),
        &format!("Added to {new}\"{heading}\" at {name}:{}.", injected.line),
    )
}
