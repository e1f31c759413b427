//! Writes the history of a call: which versions it replaced, and which of them were lost.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use unclobber_base::Digest;
use unclobber_journal::history::{After, Record, Replaced, Version};
use unclobber_journal::mask;
use unclobber_model::Call as ToolCall;
use unclobber_rules::{Facts, Finding, Place, listed};

use super::blame::Blame;
use super::changed::Changed;
use super::losses::Moves;
use crate::Situation;
use crate::keeping::Archive;

/// Returns the record's id if there is a loss that it can undo. A finding that it cannot undo is
/// made to say so.
pub fn write(
    changed: &[Changed],
    findings: &mut [(Blame, Finding)],
    moves: &Moves,
    payload: Option<&ToolCall>,
    situation: &Situation,
    archive: &Archive,
) -> Option<String> {
    let flagged: HashSet<&Path> =
        findings.iter().flat_map(|(_, finding)| &finding.paths).map(PathBuf::as_path).collect();
    let moved: HashSet<&Path> = moves.values().map(PathBuf::as_path).collect();
    let replaced = |file: &Changed| {
        let (path, before) = (file.path(), file.old_version()?);
        before.digest.into_iter().for_each(|digest| archive.copies.renew(digest));
        let after = match (file.change.new, file.new_digest()) {
            (None, _) => After::Absent,
            (_, Some(digest)) => After::Content(digest),
            _ => flagged
                .contains(path)
                .then(|| Digest::of_entry(path).ok())
                .flatten()
                .map_or(After::Unknown, After::Content),
        };
        let went_with_the_loss =
            !flagged.is_empty() && after == After::Absent && !moved.contains(path);
        Some(Replaced {
            path: path.into(),
            before: Some(before),
            after,
            lost: flagged.contains(path) || went_with_the_loss,
        })
    };
    let files: Vec<_> = changed
        .iter()
        .filter(|file| situation.place(file.path()) != Place::Temp)
        .filter_map(replaced)
        .collect();
    let can_return = |version: &Version| {
        version.commit.as_ref().is_some_and(|at| at.git_dir.exists())
            || version.digest.is_some_and(|digest| archive.copies.has(digest, version.size))
    };
    let lost = files.iter().filter(|file| flagged.contains(&*file.path));
    let (kept, gone): (Vec<_>, Vec<_>) =
        lost.partition(|file| file.before.as_ref().is_some_and(can_return));
    let (pinned, gone): (_, HashSet<PathBuf>) =
        (!kept.is_empty(), gone.iter().map(|file| file.path.to_path_buf()).collect());

    let record = Record {
        pinned,
        session: situation.session_id.clone(),
        tool: payload.map_or("a command", |call| &call.tool).to_owned(),
        command: payload
            .filter(|_| !files.is_empty())
            .and_then(|payload| payload.command())
            .map(mask::command),
        ..Record::of_command("", files)
    };
    let saved = if record.files.is_empty() { Ok(()) } else { situation.store.record(&record) };
    for (_, finding) in findings {
        let uncopied: Vec<_> = finding.paths.iter().filter(|path| gone.contains(*path)).collect();
        match &saved {
            Err(error) => {
                finding.advice = format!("No way back could be recorded: {error}. Tell the user.")
            }
            Ok(()) if !uncopied.is_empty() => {
                finding.advice =
                    format!("No copy was kept of {}. Tell the user at once.", listed(&uncopied, 10))
            }
            Ok(()) => {}
        }
    }
    (pinned && saved.is_ok()).then_some(record.id)
}
