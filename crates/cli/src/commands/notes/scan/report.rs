//! What a scan found, for people and as JSON.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;
use serde::Serialize;
use unclobber_base::quote::printable;
use unclobber_base::text::count;
use unclobber_markdown::Findings;

/// A transcript repeats a heading hundreds of times.
const MAX_LINES_SHOWN: usize = 8;

#[derive(Default, Serialize)]
pub struct Report {
    notes: usize,
    damage: Vec<Duplicate>,
    intent: Vec<Duplicate>,
    missing: Vec<Missing>,
    /// Notes that could not be read, or not to their end.
    unchecked: Vec<Problem>,
}

#[derive(Serialize)]
struct Duplicate {
    path: String,
    heading: String,
    lines: Vec<usize>,
    reason: &'static str,
    /// `None` where no command could tell these headings from others of the same name.
    command: Option<String>,
}

#[derive(Serialize)]
struct Missing {
    path: String,
    heading: String,
}

#[derive(Serialize)]
struct Problem {
    path: String,
    reason: String,
}

/// The notes that each list is about, for a short message.
pub struct Names {
    pub notes: usize,
    pub damaged: Vec<String>,
    pub lacking: Vec<String>,
    /// Each with the reason.
    pub unchecked: Vec<String>,
}

fn shown(path: &str, cwd: &Path) -> String {
    let path = Path::new(path);
    unclobber_base::quote::shown(path.strip_prefix(cwd).unwrap_or(path))
}

impl Report {
    pub fn add(&mut self, path: &Path, findings: Findings, required: &[String]) {
        let name = || path.to_string_lossy().into_owned();
        self.notes += 1;
        for repeat in findings.repeats {
            let list = if repeat.cause.is_damage() { &mut self.damage } else { &mut self.intent };
            list.push(Duplicate {
                path: name(),
                heading: repeat.heading,
                lines: repeat.lines,
                reason: repeat.cause.describe(),
                command: repeat.selector.map(|selector| selector.command("consolidate", path)),
            });
        }
        let lacking = findings.missing.into_iter().map(|index| required[index].clone());
        self.missing.extend(lacking.map(|heading| Missing { path: name(), heading }));
        if let Some(unclosed) = findings.unclosed {
            self.add_problem(path, &unclosed);
        }
    }

    pub fn add_problem(&mut self, path: &Path, reason: &impl Display) {
        self.unchecked.push(Problem {
            path: path.to_string_lossy().into_owned(),
            reason: reason.to_string(),
        });
    }

    pub fn require_only(&mut self, is_required: impl Fn(&Path) -> bool) {
        self.missing.retain(|note| is_required(Path::new(&note.path)));
    }

    pub fn names(&self, cwd: &Path) -> Names {
        let distinct = |mut paths: Vec<&String>| {
            paths.dedup();
            paths.into_iter().map(|path| shown(path, cwd)).collect()
        };
        let explained = |note: &Problem| format!("{} ({})", shown(&note.path, cwd), note.reason);
        Names {
            notes: self.notes + self.unchecked.len(),
            damaged: distinct(self.damage.iter().map(|found| &found.path).collect()),
            lacking: distinct(self.missing.iter().map(|note| &note.path).collect()),
            unchecked: self.unchecked.iter().map(explained).collect(),
        }
    }

    pub fn has_damage(&self) -> bool {
        !self.damage.is_empty()
    }

    pub fn write(&self, out: &mut impl Write, cwd: &Path) -> io::Result<()> {
        let shown = |path: &str| shown(path, cwd);
        let duplicate = |found: &Duplicate| {
            let lines: Vec<_> =
                found.lines.iter().take(MAX_LINES_SHOWN).map(usize::to_string).collect();
            let more = if found.lines.len() > MAX_LINES_SHOWN { ", ..." } else { "" };
            let (path, heading, lines) =
                (shown(&found.path), printable(&found.heading), lines.join(", "));
            let mend = printable(found.command.as_deref().unwrap_or("(to be merged in an editor)"));
            format!(
                "{path}:{}: \"{heading}\" on lines {lines}{more}: {}\n    {mend}",
                found.lines[1], found.reason
            )
        };
        let missing =
            |note: &Missing| format!("{}: no \"{}\"", shown(&note.path), printable(&note.heading));
        let problem = |note: &Problem| format!("{}: {}", shown(&note.path), note.reason);
        write_part(out, "Likely damage", &self.damage, duplicate)?;
        write_part(out, "Likely intended", &self.intent, duplicate)?;
        write_part(out, "Missing a required heading", &self.missing, missing)?;
        write_part(out, "Not fully checked", &self.unchecked, problem)?;
        let (damage, intent) = (count(self.damage.len(), "duplicate"), self.intent.len());
        writeln!(
            out,
            "{}: {damage} of likely damage, {intent} likely intended.",
            count(self.notes, "note")
        )
    }
}

fn write_part<T>(
    out: &mut impl Write,
    title: &str,
    items: &[T],
    describe: impl Fn(&T) -> String,
) -> io::Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    let bold = Style::new().bold();
    writeln!(out, "{bold}{title} ({}){bold:#}", items.len())?;
    items.iter().try_for_each(|item| writeln!(out, "  {}", describe(item)))?;
    writeln!(out)
}
