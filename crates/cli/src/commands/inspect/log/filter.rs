//! Which entries to show.

use std::io;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::Timestamp;
use unclobber_base::path::{nfc, normalize, resolve, resolve_entry};
use unclobber_journal::audit::{Entry, Kind};

use super::view::{KINDS, kind_name};
use unclobber_journal::when;

/// An entry must pass every filter, and one of the values of each.
#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Filter {
    /// From this time on: a length of time such as 2h or 7d, `today`, or a date
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    since: Option<Timestamp>,
    /// Before this time
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    until: Option<Timestamp>,
    /// From a guard whose name holds this text, such as `boundary`
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    guard: Vec<String>,
    /// Where this rule fired, such as `shrink`
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    rule: Vec<String>,
    /// With this decision
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind_parser())]
    decision: Vec<Kind>,
    /// About a tool whose name holds this text
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    tool: Vec<String>,
    /// From a session whose id starts with this
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    session: Vec<String>,
    /// About this file, or anything in this folder
    #[arg(long)]
    path: Vec<PathBuf>,
}

fn kind_parser() -> impl TypedValueParser<Value = Kind> {
    let named = |name: String| KINDS.into_iter().find(|kind| kind_name(*kind) == name);
    PossibleValuesParser::new(KINDS.map(kind_name))
        .try_map(move |name| named(name).ok_or("no such decision"))
}

impl Filter {
    /// Spells each path in the ways in which the log may hold it.
    pub fn with_resolved_paths(mut self) -> io::Result<Self> {
        for typed in std::mem::take(&mut self.path) {
            let path = std::path::absolute(typed)?;
            let forms = [resolve(&path), resolve_entry(&path), normalize(&path)];
            self.path.extend(forms.map(|form| nfc(&form.to_string_lossy()).into_owned().into()));
        }
        self.path.dedup();
        Ok(self)
    }

    pub fn accepts(&self, entry: &Entry) -> bool {
        let has_path = |wanted: &PathBuf| {
            entry.paths.iter().any(|path| Path::new(&*nfc(path)).starts_with(wanted))
        };
        self.since.is_none_or(|since| entry.time >= since)
            && self.until.is_none_or(|until| entry.time < until)
            && passes(&self.guard, |name| entry.guard.contains(name))
            && passes(&self.rule, |name| entry.rule == *name || entry.also.contains(name))
            && passes(&self.decision, |kind| entry.decision == *kind)
            && passes(&self.tool, |name| entry.tool.to_lowercase().contains(&name.to_lowercase()))
            && passes(&self.session, |start| entry.session.starts_with(start))
            && passes(&self.path, has_path)
    }
}

fn passes<T>(wanted: &[T], fits: impl FnMut(&T) -> bool) -> bool {
    wanted.is_empty() || wanted.iter().any(fits)
}
