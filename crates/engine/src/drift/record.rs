//! Writes a call's operation: all that it changed, and which of the old versions were lost.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use unclobber_base::Digest;
use unclobber_journal::history::{After, Operation, PathChange, Project, Prompt, Version};
use unclobber_journal::mask;
use unclobber_model::{Call, RefMove};
use unclobber_rules::{Facts, Finding, Place, listed};

use super::blame::Blame;
use super::changed::Changed;
use super::losses::Moves;
use crate::Situation;
use crate::keeping::Archive;

/// What a call changed.
pub struct Measured<'a> {
    /// Creations, folders and what git checked out are all among them.
    pub files: Vec<&'a Changed<'a>>,
    pub moves: &'a Moves,
    pub refs: Vec<RefMove>,
}

/// Returns the operation's id if there is a loss that it can undo. A finding that it cannot undo is
/// made to say so.
pub fn write(
    measured: Measured,
    findings: &mut [(Blame, Finding)],
    call: Option<&Call>,
    situation: &Situation,
    archive: &Archive,
) -> Option<String> {
    let flagged: HashSet<&Path> =
        findings.iter().flat_map(|(_, finding)| &finding.paths).map(PathBuf::as_path).collect();
    let moved: HashSet<&Path> = measured.moves.values().map(PathBuf::as_path).collect();
    let path_change = |file: &&Changed| {
        let (path, before, mut after) = (file.path(), file.old_version(), file.new_version());
        before.iter().filter_map(|old| old.digest).for_each(|old| archive.copies.renew(old));
        if let Some(after) = after.as_mut().filter(|_| !file.is_checkout()) {
            let read = || flagged.contains(path).then(|| Digest::of_entry(path).ok())?;
            after.digest = file.new_digest().or_else(read);
        }
        let went_with_the_loss =
            !flagged.is_empty() && after.is_none() && !moved.contains(path) && !file.is_checkout();
        PathChange {
            from: measured.moves.get(path).map(|from| from.as_path().into()),
            lost: before.is_some() && (flagged.contains(path) || went_with_the_loss),
            doubtful: file.blame < Blame::Ours,
            ..PathChange::new(path, before, After::from(after))
        }
    };
    let files: Vec<_> = measured
        .files
        .iter()
        .filter(|file| situation.place(file.path()) != Place::Temp)
        .map(path_change)
        .collect();
    if files.is_empty() && measured.refs.is_empty() {
        return None;
    }
    let can_return = |version: &Version| {
        version.commit.as_ref().is_some_and(|at| at.git_dir.exists())
            || version.digest.is_some_and(|digest| archive.copies.has(digest, version.size))
    };
    let lost = files.iter().filter(|file| file.lost && flagged.contains(&*file.path));
    let (kept, gone): (Vec<_>, Vec<_>) =
        lost.partition(|file| file.before.as_ref().is_some_and(can_return));
    let (pinned, gone): (_, HashSet<PathBuf>) =
        (!kept.is_empty(), gone.iter().map(|file| file.path.to_path_buf()).collect());

    let operation = Operation { pinned, files, refs: measured.refs, ..of_call(call, situation) };
    let saved = situation.store.record(&operation);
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
    (pinned && saved.is_ok()).then_some(operation.id)
}

/// An operation that says who made the call, and has no changes yet.
fn of_call(call: Option<&Call>, situation: &Situation) -> Operation {
    let (session, caller) = (&situation.session_id, &situation.caller);
    Operation {
        project: Some(Project::at(&situation.home)),
        host: caller.session.is_some().then(|| situation.host.name().to_owned()),
        session: session.clone(),
        agent: caller.agent.clone(),
        prompt: caller.prompt.as_ref().map(|id| Prompt::new(session, id, "")),
        call: call.map(|call| call.id.clone()).filter(|id| !id.is_empty()),
        tool: call.map_or("a command", |call| &call.tool).to_owned(),
        command: call.and_then(Call::command).map(mask::command),
        ..Operation::now()
    }
}
