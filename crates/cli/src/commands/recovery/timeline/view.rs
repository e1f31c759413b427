//! A listing as text and as JSON.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};
use unclobber_base::quote;
use unclobber_journal::history::Undone;
use unclobber_model::{RefMove, Target};
use unclobber_undo::{FileDiff, Kind, Lines, describe_ref_move};

use super::super::report::{place, shown_from};
use super::listing::{ListedCall, Listing, Prompt, Session};
use crate::commands::inspect::screen::{BOLD, DIM, GREEN, PLAIN, REMOVED, Screen, YELLOW};
use crate::output::shortened;

const MAX_NAMED_FILES: usize = 4;
const MAX_COMMAND_CHARS: usize = 70;
const STAT_WIDTH: usize = 11;

/// A file's path, and where it came from if it was moved.
pub fn name_of(diff: &FileDiff, root: &Path) -> String {
    let from = diff.from.as_ref().map(|from| format!("{} → ", shown_from(Some(root), from)));
    from.unwrap_or_default() + &shown_from(Some(root), &diff.path)
}

impl Listing {
    /// With `is_numbered`, each prompt gets a number to be picked by.
    pub fn write(&self, screen: &mut Screen, is_numbered: bool) -> io::Result<()> {
        let mut numbers = 1..;
        for (at, session) in self.sessions.iter().enumerate() {
            if at > 0 {
                writeln!(screen)?;
            }
            screen.heading(&heading(session))?;
            for prompt in &session.prompts {
                let number = numbers.next().filter(|_| is_numbered).map(|n| format!("{n:2}) "));
                self.write_prompt(screen, prompt, &number.unwrap_or_default())?;
            }
        }
        Ok(())
    }

    fn write_prompt(&self, screen: &mut Screen, prompt: &Prompt, number: &str) -> io::Result<()> {
        let (first, time) = (prompt.first(), when(screen, prompt.time()));
        let (id, time) = (screen.paint(YELLOW, first.step_id()), screen.paint(DIM, &time));
        write!(screen, "{number}{id}  {time}  ")?;
        if first.prompt.is_none() {
            return self.write_call(screen, &prompt.calls[0], true);
        }
        let text = screen.paint(PLAIN, prompt.text().unwrap_or("(its text is not known)"));
        let mark = screen.paint(BOLD, mark(prompt.undone()));
        writeln!(screen, "{text}{mark}")?;
        prompt.calls.iter().try_for_each(|call| {
            let id = screen.paint(DIM, &call.operation.id);
            write!(screen, "  {id}  ")?;
            self.write_call(screen, call, prompt.undone() == Undone::Partly)
        })
    }

    fn write_call(
        &self,
        screen: &mut Screen,
        call: &ListedCall,
        is_marked: bool,
    ) -> io::Result<()> {
        let operation = &call.operation;
        let (added, removed) = match call.lines() {
            Some(Lines { added, removed }) => (format!("+{added}"), format!("-{removed}")),
            None => Default::default(),
        };
        let padding = STAT_WIDTH.saturating_sub(added.len() + 1 + removed.len());
        let (added, removed) = (screen.paint(GREEN, &added), screen.paint(REMOVED, &removed));
        write!(screen, "{added} {removed}{:padding$}  ", "")?;

        let changes = self.changes(call);
        let command = operation.command.as_ref().map(|command| {
            let one_line = Vec::from_iter(command.split_whitespace()).join(" ");
            shortened(&one_line, MAX_COMMAND_CHARS).into_owned()
        });
        let what = match &command {
            Some(command) if operation.own_command().is_some() => {
                format!("{} {command}", operation.tool)
            }
            Some(command) => format!("$ {command}"),
            None => format!("{}  {changes}", operation.tool),
        };
        let what = screen.paint(PLAIN, &what);
        let mark = screen.paint(BOLD, if is_marked { mark(call.undone) } else { "" });
        writeln!(screen, "{what}{mark}")?;
        if command.is_some() && !changes.is_empty() {
            screen.paragraph(16 + STAT_WIDTH + 2, DIM, &changes)?;
        }
        Ok(())
    }

    /// Such as "M a.rs, D b.rs; branch main 1a2b3c4 → 5d6e7f8".
    fn changes(&self, call: &ListedCall) -> String {
        let root = Some(&*self.root);
        let diffs = || call.files.iter().map(|(diff, _)| diff);
        let kinds = [
            (Kind::Modified, "M", "modified"),
            (Kind::Added, "A", "added"),
            (Kind::Deleted, "D", "deleted"),
            (Kind::Moved, "R", "moved"),
        ];
        let mut files = Vec::new();
        for (kind, letter, word) in kinds {
            let of_kind: Vec<_> = diffs().filter(|diff| diff.kind() == kind).collect();
            if of_kind.len() > 1 && call.files.len() > MAX_NAMED_FILES {
                let folder =
                    common_folder(&of_kind).filter(|folder| !self.root.starts_with(folder));
                let folder = folder.map(|folder| format!(" in {}/", shown_from(root, folder)));
                files.push(format!("{} {word}{}", of_kind.len(), folder.unwrap_or_default()));
            } else {
                files.extend(
                    of_kind.iter().map(|diff| format!("{letter} {}", name_of(diff, &self.root))),
                );
            }
        }
        // A folder is implied by its files, where it has any.
        let is_unlisted = |path: &Path| call.files.is_empty() && path != self.root;
        let folders =
            call.operation.files.iter().filter(|file| file.is_output || is_unlisted(&file.path));
        files.extend(folders.take(MAX_NAMED_FILES).map(|file| {
            let letter = match (&file.before, file.after.version()) {
                (None, _) => "A",
                (_, None) => "D",
                _ => "M",
            };
            let slash = if file.versions().any(|version| !version.is_file() && !version.is_link()) {
                "/"
            } else {
                ""
            };
            format!("{letter} {}{slash}", shown_from(root, &file.path))
        }));
        let refs =
            call.operation.refs.iter().filter_map(|moved| {
                Some(describe_ref_move(moved)? + &place(root, &moved.repository))
            });
        let mut parts = vec![files.join(", "), Vec::from_iter(refs).join(", ")];
        match call.operation.files.iter().filter(|file| file.doubtful).count() {
            0 => {}
            all if all == call.operation.files.len() => {
                parts.push("may be someone else's doing".into())
            }
            some => parts.push(format!("{some} may be someone else's doing")),
        }
        parts.retain(|part| !part.is_empty());
        parts.join("; ")
    }

    pub fn to_json(&self) -> Value {
        let session = |session: &Session| {
            json!({
                "id": session.id,
                "host": session.prompts.iter().find_map(|prompt| prompt.first().host.as_ref()),
                "prompts": Vec::from_iter(session.prompts.iter().map(prompt_json)),
            })
        };
        json!({
            "project": self.root.to_string_lossy(),
            "has_more": self.is_cut,
            "sessions": Vec::from_iter(self.sessions.iter().map(session)),
        })
    }
}

fn heading(session: &Session) -> String {
    let host = session.prompts.iter().find_map(|prompt| prompt.first().host.as_deref());
    // The start of a host's long id is enough to tell it by, and every command takes that.
    let is_uuid = session.id.len() == 36 && session.id.as_bytes()[8] == b'-';
    let id = quote::printable(if is_uuid { &session.id[..8] } else { &session.id });
    match host {
        _ if id.is_empty() => "Your own commands".into(),
        Some(host) => format!("Session {id} ({host})"),
        None => format!("Session {id}"),
    }
}

fn when(screen: &Screen, time: Timestamp) -> String {
    let (time, today) = (screen.local(time), screen.local(Timestamp::now()).date());
    time.strftime(if time.date() == today { "%H:%M" } else { "%b %d %H:%M" }).to_string()
}

fn mark(undone: Undone) -> &'static str {
    match undone {
        Undone::No => "",
        Undone::Partly => "  (partly taken back)",
        Undone::Wholly => "  (taken back)",
    }
}

fn common_folder<'d>(diffs: &[&'d FileDiff]) -> Option<&'d Path> {
    let mut folders = diffs.first()?.path.ancestors().skip(1);
    folders.find(|folder| diffs.iter().all(|diff| diff.path.starts_with(folder)))
}

fn prompt_json(prompt: &Prompt) -> Value {
    json!({
        "id": prompt.first().step_id(),
        "text": prompt.text(),
        "time": prompt.time(),
        "undone": prompt.undone(),
        "calls": Vec::from_iter(prompt.calls.iter().map(call_json)),
    })
}

fn call_json(call: &ListedCall) -> Value {
    let doubtful = call.operation.files.iter().filter(|file| file.doubtful);
    let doubtful: HashSet<&Path> = doubtful.map(|file| &*file.path).collect();
    let file = |(diff, lines): &(FileDiff, Option<Lines>)| {
        json!({
            "path": diff.path.to_string_lossy(),
            "change": diff.kind(),
            "from": diff.from.as_ref().map(|from| from.to_string_lossy()),
            "doubtful": doubtful.contains(&*diff.path),
            "added": lines.map(|lines| lines.added),
            "removed": lines.map(|lines| lines.removed),
        })
    };
    let moved = |moved: &RefMove| {
        let [old, new] = [&moved.old, &moved.new].map(|target| match target.as_ref()? {
            Target::Branch(name) => Some(name.clone()),
            other => other.object().map(str::to_owned),
        });
        json!({ "repository": moved.repository.to_string_lossy(), "name": moved.name, "old": old, "new": new })
    };
    let operation = &call.operation;
    json!({
        "id": operation.id,
        "time": operation.time,
        "agent": operation.agent,
        "tool": operation.tool,
        "command": operation.command,
        "undone": call.undone,
        "files": Vec::from_iter(call.files.iter().map(file)),
        "refs": Vec::from_iter(operation.refs.iter().map(moved)),
    })
}
