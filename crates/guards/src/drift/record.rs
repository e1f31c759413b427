//! Writes the history of a call: which versions it replaced, and which of them were lost.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use unclobber_base::Digest;
use unclobber_protocol::Payload;
use unclobber_rules::{Facts, Finding, Place};
use unclobber_store::history::{After, Record, Replaced, Version};
use unclobber_store::{StoreError, mask};

use super::blame::Blame;
use super::changed::Changed;
use super::losses::Moves;
use crate::Situation;
use crate::keeping::Archive;

/// Returns the record's id if there is a loss that it can undo.
pub fn write(
    changed: &[Changed],
    findings: &[(Blame, Finding)],
    moves: &Moves,
    payload: Option<&Payload>,
    situation: &Situation,
    archive: &Archive,
) -> Result<Option<String>, StoreError> {
    let flagged: HashSet<&Path> =
        findings.iter().flat_map(|(_, finding)| &finding.paths).map(PathBuf::as_path).collect();
    let moved: HashSet<&Path> = moves.values().map(PathBuf::as_path).collect();
    let mut files: BTreeMap<&Path, Replaced> = BTreeMap::new();
    for file in changed.iter().filter(|file| situation.place(file.path()) != Place::Temp) {
        let path = file.path();
        let after = match (file.change.new, file.new_digest()) {
            (None, _) => After::Absent,
            (_, Some(digest)) => After::Content(digest),
            _ => flagged
                .contains(path)
                .then(|| Digest::of_entry(path).ok())
                .flatten()
                .map_or(After::Unknown, After::Content),
        };
        // A file that changed between two looks and again afterwards is recorded from first to last.
        let Some(before) =
            files.remove(path).and_then(|earlier| earlier.before).or_else(|| file.old_version())
        else {
            continue;
        };
        before.digest.into_iter().for_each(|digest| archive.copies.renew(digest));
        let went_with_the_loss =
            !flagged.is_empty() && after == After::Absent && !moved.contains(path);
        let lost = flagged.contains(path) || went_with_the_loss;
        files.insert(path, Replaced { path: path.into(), before: Some(before), after, lost });
    }
    if files.is_empty() {
        return Ok(None);
    }
    let can_return = |version: &Version| {
        version.commit.is_some() || version.digest.is_some_and(|digest| archive.copies.has(digest))
    };
    let pinned = files
        .iter()
        .any(|(path, file)| flagged.contains(path) && file.before.as_ref().is_some_and(can_return));
    let record = Record {
        pinned,
        session: situation.session_id.clone(),
        tool: payload.map_or("a command", Payload::tool).to_owned(),
        command: payload
            .and_then(|payload| payload.tool_input["command"].as_str())
            .map(mask::command),
        ..Record::of_command("", files.into_values().collect())
    };
    situation.store.record(&record)?;
    Ok(pinned.then_some(record.id))
}
