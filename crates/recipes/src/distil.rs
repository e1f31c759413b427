//! The steps that turn conversations and commits into notes and a morning brief.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp, ToSpan};
use unclobber_base::{file, quote, text};
use unclobber_hosts::headless::Task;
use unclobber_jobs::{Doing, FileError, files};
use unclobber_observe::{GitError, Repo, run};

use crate::{Error, Model, Step};

pub(crate) const CONVERSATIONS: &str = "Conversations";
pub(crate) const GROUND_TRUTH: &str = "Ground truth.md";
const NO_CONVERSATIONS: &str = "No conversations.\n";
/// What one call is given to read. After days away there is more than a model's context holds.
const MAX_PART_BYTES: usize = 300 << 10;
const A_WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Has the model write the note about these conversations. A quiet day needs no model.
pub fn summarise(step: Step, model: &Model, talk: &str, note: &Path) -> Result<(), Error> {
    let mut summaries = Vec::new();
    for part in parts(talk) {
        // The job has kept the old note, and only a new file proves that the model wrote one.
        files::remove(note)?;
        ask_for(step, model, include_str!("../prompts/conversations.md"), part, note)?;
        match text::decode(&files::read(note)?.unwrap_or_default()) {
            summary if summary.trim().is_empty() => return Err(Error::NotWritten(note.into())),
            summary => summaries.push(summary.into_owned()),
        }
    }
    let numbered = |(index, summary)| format!("# Part {}\n\n{summary}\n", index + 1);
    let whole = match summaries.len() {
        0 => NO_CONVERSATIONS.to_owned(),
        1 => return Ok(()),
        _ => summaries.iter().enumerate().map(numbered).collect(),
    };
    Ok(files::replace(note, whole.as_bytes())?)
}

/// Cuts at the start of a session where it can, and else at the end of a line.
fn parts(mut talk: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = &talk[..talk.floor_char_boundary(MAX_PART_BYTES)];
        let seam = || most.rfind("\n# ").or(most.rfind('\n')).map(|at| at + 1);
        let end = if most.len() < talk.len() { seam() } else { None };
        let part;
        (part, talk) = talk.split_at(end.unwrap_or(most.len()));
        (!part.is_empty()).then_some(part)
    })
}

/// Whether an earlier note like this one had conversations to tell of. A host that has no
/// transcripts at all has then lost them, and is not just unused.
pub fn was_in_use(note: &Path) -> bool {
    let undated = |path: &Path| Some(path.file_name()?.to_str()?.split_once(' ')?.1.to_owned());
    let notes = note.parent().and_then(|folder| files::list(folder).ok());
    notes.into_iter().flatten().any(|other| {
        undated(&other).is_some_and(|name| Some(name) == undated(note))
            && file::read(&other)
                .is_ok_and(|bytes| text::decode(&bytes).trim() != NO_CONVERSATIONS.trim())
    })
}

/// The repositories directly under a folder, in order. A damaged one is among them.
pub(crate) fn repositories(code: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut found = Vec::new();
    for entry in fs::read_dir(code).doing("read", code)? {
        let folder = entry.doing("read", code)?.path();
        let marker =
            file::if_present(folder.join(".git").symlink_metadata()).doing("read", &folder)?;
        found.extend(marker.map(|_| folder));
    }
    found.sort();
    Ok(found)
}

/// The commits of the last week, or of all the time `since`, in the repositories under each folder.
pub fn ground_truth(step: Step, folders: &[PathBuf], since: Timestamp) -> Result<String, Error> {
    let since = format!("--since={:.0}", since.min(Timestamp::now() - A_WEEK));
    let mut facts = format!("As of {}\n", step.today);
    for code in folders {
        let found = repositories(code)?;
        if found.is_empty() {
            return Err(Error::EmptySource { folder: code.clone(), what: "git repository" });
        }
        for root in found {
            let repo =
                Repo::at(&root).ok_or_else(|| GitError::Failed("its .git is damaged".into()));
            let log = ["log", "--all", "--no-show-signature", "--format=- %as %s", &since];
            let commits = repo.and_then(|repo| run(repo.git().args(log)));
            let commits =
                commits.map_err(|cause| Error::History { repository: root.clone(), cause })?;
            // Two folders may each have a repository of one name.
            let from = if folders.len() == 1 { code } else { &step.env.user_home };
            let name = quote::shown(root.strip_prefix(from).unwrap_or(&root));
            let _ = write!(facts, "\n## {name}\n\n{}", String::from_utf8_lossy(&commits));
        }
    }
    Ok(facts)
}

/// Has the model write the brief from the ground truth and the last two days' notes.
pub fn brief(step: Step, model: &Model, note: &Path) -> Result<(), Error> {
    let folder = step.vault.join(CONVERSATIONS);
    let days = [step.today.saturating_sub(1.day()), step.today].map(|day| day.to_string());
    let notes = files::list(&folder)?;
    let names = notes.iter().filter_map(|note| note.file_name()?.to_str());
    let recent = names.filter(|name| days.iter().any(|day| name.starts_with(day)));
    let mut sources: Vec<_> = recent.map(|name| format!("{CONVERSATIONS}/{name}")).collect();
    sources.extend(step.vault.join(GROUND_TRUTH).exists().then(|| GROUND_TRUTH.to_owned()));
    if sources.is_empty() {
        return Err(Error::EmptySource { folder, what: "note of the last two days" });
    }
    sources.sort();
    let input = format!("Today is {}.\n\n{}\n", step.today, sources.join("\n"));
    ask_for(step, model, include_str!("../prompts/brief.md"), &input, note)
}

fn ask_for(step: Step, model: &Model, prompt: &str, input: &str, note: &Path) -> Result<(), Error> {
    let prompt = &format!("{} {}", prompt.trim_end(), note.display());
    let writes = &note.strip_prefix(step.vault).unwrap_or(note).to_string_lossy();
    model.ask(step.vault, Task { prompt, may_explore: false, writes }, input)
}
