//! One entry, in brief and in full.

use std::io::{self, Write};

use anstyle::Style;
use unclobber_journal::audit::{Entry, Kind};

use crate::commands::inspect::screen::{BOLD, DIM, GREEN, PLAIN, RED, Screen, YELLOW};

const COMMAND_CHARS_SHOWN: usize = 60;

pub const KINDS: [Kind; 14] = {
    use Kind::*;
    [
        Deny, Ask, Notice, Warn, Note, Confirm, Allow, Revoke, Approve, Restore, Lock, Run,
        Foreign, Error,
    ]
};

/// A decision's name in the log, its colour and its meaning.
fn describe(kind: Kind) -> (&'static str, Style, &'static str) {
    match kind {
        Kind::Deny => ("deny", RED, "the call was blocked"),
        Kind::Ask => ("ask", YELLOW, "the call was put to the user"),
        Kind::Notice => ("notice", RED, "found after the call; the model and the user were told"),
        Kind::Warn => ("warn", YELLOW, "the user was told, and nothing was stopped"),
        Kind::Note => ("note", PLAIN, "only the log was told"),
        Kind::Confirm => ("confirm", GREEN, "a loss was confirmed, and a copy kept"),
        Kind::Approve => ("approve", GREEN, "the user approved or released an order"),
        Kind::Allow => ("allow", GREEN, "the user allowed a path"),
        Kind::Revoke => ("revoke", PLAIN, "an allowance was taken back"),
        Kind::Restore => ("restore", GREEN, "earlier content was put back"),
        Kind::Lock => ("lock", PLAIN, "about a locked path"),
        Kind::Run => ("run", PLAIN, "about an unattended run"),
        Kind::Foreign => ("foreign", YELLOW, "a host that is not protected called the guards"),
        Kind::Error => ("error", RED, "a guard or a job failed"),
    }
}

pub fn kind_name(kind: Kind) -> &'static str {
    describe(kind).0
}

/// One line in a pipe. On a terminal the reason has a line of its own.
pub fn write_brief(screen: &mut Screen, entry: &Entry) -> io::Result<()> {
    let (name, style, _) = describe(entry.decision);
    let time = screen.time(entry.time);
    let (time, id) = (screen.paint(DIM, &time), screen.paint(PLAIN, &entry.id));
    let rule = if entry.rule.is_empty() || entry.rule == name { "-" } else { &entry.rule };
    let tool = if entry.tool.is_empty() { "-" } else { &entry.tool };
    let (name, rule, tool) =
        (screen.paint(style, name), screen.paint(BOLD, rule), screen.paint(PLAIN, tool));
    write!(screen, "{time}  {id}  {name:7}  {rule:11}  {tool:5}")?;
    let gist = gist(entry);
    if !screen.is_terminal() {
        let gist = screen.paint(PLAIN, &gist);
        return writeln!(screen, "  {gist}");
    }
    writeln!(screen)?;
    let gist = screen.short(&gist);
    screen.paragraph(4, PLAIN, &gist)
}

/// The reason's first line, with what it is about where it does not say so itself.
fn gist(entry: &Entry) -> String {
    let mut lines = entry.reason.lines();
    let first = lines.next().unwrap_or_default();
    let first = first.strip_prefix(&format!("[{}] ", entry.rule)).unwrap_or(first);
    // A job's first line only says how it ended.
    let cause = (entry.rule == "job").then(|| lines.next()).flatten();
    let more = if lines.next().is_some() { " …" } else { "" };
    let run = entry.command.as_ref().filter(|_| entry.run.is_some() && entry.tool.is_empty());
    let subject = match &entry.paths[..] {
        [only] if entry.decision == Kind::Confirm => Some(only.clone()),
        [one, rest @ ..] if entry.decision == Kind::Confirm => {
            Some(format!("{one} and {} more", rest.len()))
        }
        _ => run.map(|command| start_of(command)),
    };
    let parts = [subject.as_deref(), Some(first), cause];
    parts.into_iter().flatten().collect::<Vec<_>>().join(": ") + more
}

fn start_of(command: &str) -> String {
    let start = format!("{:.COMMAND_CHARS_SHOWN$}", command.lines().next().unwrap_or_default());
    if start == command { start } else { start + " …" }
}

pub fn write_full(screen: &mut Screen, entry: &Entry, answer: Option<&Entry>) -> io::Result<()> {
    let (name, style, meaning) = describe(entry.decision);
    let (id, name) = (screen.paint(BOLD, &entry.id), screen.paint(style, name));
    writeln!(screen, "{id}  {name}: {meaning}")?;
    let one_line = |text: &str| unclobber_base::quote::printable(text).into_owned();
    let optional = |text: &Option<String>| one_line(text.as_deref().unwrap_or_default());
    let rules: Vec<_> = [&entry.rule].into_iter().chain(&entry.also).map(String::as_str).collect();
    let paths: Vec<_> = entry.paths.iter().map(|path| one_line(path)).collect();
    let then = answer.map(|answer| {
        let verb = if answer.decision == Kind::Confirm { "confirmed" } else { "allowed" };
        let (time, Entry { id, reason, .. }) = (screen.time(answer.time), answer);
        format!("{verb} at {time} ({id}): {reason}")
    });
    let fields = [
        ("time", screen.time(entry.time)),
        ("guard", one_line(&entry.guard)),
        ("rule", one_line(&rules.join(", "))),
        ("tool", one_line(&entry.tool)),
        ("command", entry.command.clone().unwrap_or_default()),
        ("folder", optional(&entry.cwd)),
        ("session", one_line(&entry.session)),
        ("run", optional(&entry.run)),
        ("paths", paths.join("\n")),
        ("reason", entry.reason.clone()),
        ("answers", optional(&entry.answers)),
        ("then", optional(&then)),
    ];
    fields.iter().try_for_each(|(label, value)| screen.field(label, value))
}
