//! `unclobber timeline`.

mod listing;
mod view;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use unclobber_base::quote;
use unclobber_journal::when;

pub use listing::Listing;
pub use view::name_of;

use super::State;
use crate::commands::inspect::screen::Screen;

const EXAMPLES: &str = "\
Examples:
  unclobber timeline
  unclobber timeline --since 2h src/api
  unclobber timeline --grep 'retry_limit'
  unclobber timeline --session last --json";

const SHOWN_AT_FIRST: usize = 20;

/// Show this project's sessions, their prompts, and the calls that changed something
///
/// Sessions and prompts come newest first, and a prompt's calls in the order in which they ran.
/// `unclobber diff` and `unclobber undo` take any of the ids.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// Print the data as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args, Default)]
pub struct Filter {
    /// Only changes at or below these paths
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The same as a PATH, spelled as `unclobber log` takes it
    #[arg(long, value_name = "PATH")]
    path: Vec<PathBuf>,
    /// Only this session: its id, the start of its id, or `last`
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only calls since then: 20m, 14:30, today, 2027-01-31
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    since: Option<Timestamp>,
    /// Only calls before then
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    until: Option<Timestamp>,
    /// Only calls that removed this text from a file
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    grep: Option<String>,
    /// Show the latest N prompts, in place of 20
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Show every prompt
    #[arg(long, conflicts_with = "limit")]
    all: bool,
}

impl Filter {
    pub fn of(session: Option<String>, paths: Vec<PathBuf>) -> Self {
        Self { session, paths, ..Self::default() }
    }

    fn limit(&self) -> usize {
        if self.all { usize::MAX } else { self.limit.unwrap_or(SHOWN_AT_FIRST) }
    }
}

pub fn run(args: Args, state: &State) -> Result<ExitCode> {
    let listing = Listing::read(&args.filter, state)?;
    let mut screen = if args.json { Screen::new(state.env) } else { Screen::paged(state.env) };
    if args.json {
        screen.json(&listing.to_json())?;
    } else if listing.sessions.is_empty() {
        let (root, is_filtered) = (quote::shown(&listing.root), listing.has_unlisted);
        writeln!(
            screen,
            "No call {} in {root}.",
            if is_filtered { "matches" } else { "has changed anything" }
        )?;
    } else {
        listing.write(&mut screen, false)?;
    }
    screen.flush()?;
    drop(screen);
    if listing.is_cut && args.filter.limit.is_none() {
        super::warn(format_args!("these are the latest {SHOWN_AT_FIRST} prompts; see --all"));
    }
    Ok(ExitCode::SUCCESS)
}
