//! A plan in a few lines.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use unclobber_base::{Digest, quote, text};
use unclobber_journal::history::{Operation, Selected};
use unclobber_undo::{Plan, Source, Step, Wanted, describe_ref_move};

use super::super::report::{MAX_LISTED, NORMALIZED, place, shown_from};

const MAX_TITLE_CHARS: usize = 60;

/// What is taken back, such as `"Rename getUser" (8c1f0a2b7d)`.
pub fn title(selected: &Selected) -> String {
    let operations = &selected.operations;
    let steps: BTreeSet<_> = operations.iter().map(Operation::step_id).collect();
    let quoted = |text: &str| {
        format!("\"{}\"", crate::output::shortened(&quote::printable(text), MAX_TITLE_CHARS))
    };
    let prompt =
        operations.iter().filter_map(|it| it.prompt.as_ref()).find(|it| !it.text.is_empty());
    match (&operations[..], prompt) {
        ([undo], _) if !undo.reverts.is_empty() => {
            quote::printable(undo.command.as_deref().unwrap_or(&undo.id)).into_owned()
        }
        ([call], _) if selected.is_one_call || call.prompt.is_none() => {
            format!("{} (call {})", quoted(call.command.as_ref().unwrap_or(&call.tool)), call.id)
        }
        (_, Some(prompt)) if steps.len() == 1 => {
            format!("{} (prompt {})", quoted(&prompt.text), prompt.id)
        }
        ([first, ..], None) if steps.len() == 1 => format!("prompt {}", first.step_id()),
        _ if operations.iter().any(|call| call.prompt.is_none()) => {
            text::count(operations.len(), "call")
        }
        _ => text::count(steps.len(), "prompt"),
    }
}

/// In the order in which they are listed, with what most needs a look first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Merged,
    Moved,
    Removed,
    Restored,
}

impl Outcome {
    const ALL: [Self; 4] = [Self::Restored, Self::Merged, Self::Moved, Self::Removed];

    fn word(self) -> &'static str {
        match self {
            Self::Merged => "merged",
            Self::Moved => "moved",
            Self::Removed => "removed",
            Self::Restored => "restored",
        }
    }
}

struct Entry<'p> {
    outcome: Outcome,
    path: &'p Path,
    step: &'p Step,
    from: Option<&'p Path>,
}

/// The steps worth a line: a move is one, and so is a folder that goes with all it holds.
fn entries<'p>(plan: &'p Plan) -> Vec<Entry<'p>> {
    let goes = |path: &Path| {
        plan.steps.get(path).is_some_and(|step| matches!(step.wanted, Wanted::Nothing))
    };
    let leaving = plan
        .steps
        .iter()
        .filter(|(path, step)| goes(path) && step.found.is_some_and(|it| it.size > 0));
    let mut leaving: HashMap<Digest, &Path> =
        leaving.filter_map(|(path, step)| Some((step.found?.digest?, path.as_path()))).collect();
    let has_inner_steps = |folder: &PathBuf| {
        plan.steps.range(folder.clone()..).nth(1).is_some_and(|(next, _)| next.starts_with(folder))
    };
    let mut entries = Vec::new();
    for (path, step) in &plan.steps {
        let new_digest =
            step.wanted.version().filter(|_| step.found.is_none()).and_then(|new| new.digest);
        let from = new_digest.and_then(|digest| leaving.remove(&digest));
        let is_in_git =
            path.parent().is_some_and(|folder| folder.iter().any(|name| name == ".git"));
        let outcome = match &step.wanted {
            _ if is_in_git => continue,
            Wanted::Nothing if path.parent().is_some_and(goes) => continue,
            Wanted::Folder(_)
                if step.found.is_none() && has_inner_steps(path) && !path.ends_with(".git") =>
            {
                continue;
            }
            Wanted::Nothing => Outcome::Removed,
            _ if from.is_some() => Outcome::Moved,
            Wanted::Content(_, Source::Merged) => Outcome::Merged,
            _ => Outcome::Restored,
        };
        entries.push(Entry { outcome, path, step, from });
    }
    let sources: BTreeSet<_> = entries.iter().filter_map(|entry| entry.from).collect();
    entries.retain(|entry| !sources.contains(entry.path));
    entries.sort_by_key(|entry| entry.outcome);
    entries
}

/// Such as "3 restored, 1 removed".
pub fn totals(plan: &Plan) -> String {
    let entries = entries(plan);
    let counted = Outcome::ALL.into_iter().filter_map(|outcome| {
        let count = entries.iter().filter(|entry| entry.outcome == outcome).count();
        (count > 0).then(|| format!("{count} {}", outcome.word()))
    });
    let totals = Vec::from_iter(counted).join(", ");
    if totals.is_empty() { "no file changes".into() } else { totals }
}

/// What a session is told. `None` where nothing changes.
pub fn news(plan: &Plan, root: &Path, command: &str) -> Option<String> {
    let lines = lines(plan, root);
    let mut named: Vec<_> = lines
        .iter()
        .take(MAX_LISTED)
        .map(|line| Vec::from_iter(line.split_whitespace()).join(" "))
        .collect();
    named.extend(
        (lines.len() > MAX_LISTED).then(|| format!("and {} more", lines.len() - MAX_LISTED)),
    );
    (!named.is_empty()).then(|| {
        format!(
            "`unclobber {command}` was run on purpose, so read these again before relying on them: {}.",
            named.join("; ")
        )
    })
}

/// The refs come first, since they are few and easy to overlook.
pub fn lines(plan: &Plan, root: &Path) -> Vec<String> {
    let root = Some(root);
    let refs = plan.refs.iter().filter_map(|moved| {
        Some(format!(
            "{:8}  {}{}",
            "git",
            describe_ref_move(moved)?,
            place(root, &moved.repository)
        ))
    });
    let files = entries(plan).into_iter().map(|Entry { outcome, path, step, from }| {
        let from = from.map(|from| format!("{} → ", shown_from(root, from))).unwrap_or_default();
        let note = match &step.wanted {
            Wanted::Nothing if step.finds_folder() => "/".into(),
            Wanted::Folder(_) => "/".into(),
            Wanted::Content(_, Source::Normalized) => format!(" ({NORMALIZED})"),
            _ if outcome == Outcome::Merged => " (later changes stay)".into(),
            _ => String::new(),
        };
        format!("{:8}  {from}{}{note}", outcome.word(), shown_from(root, path))
    });
    let repositories = plan
        .repositories
        .iter()
        .map(|it| format!("{:8}  {}: {}", "git", shown_from(root, &it.git_dir), it.describe()));
    repositories.chain(refs).chain(files).collect()
}
