//! The part of `discard` that nothing but the user's word lifts: deleting the project, its history,
//! or the user's home folder.

use unclobber_base::quote;
use unclobber_config::{Level, Rule};
use unclobber_model::{FileKind, Manner, Source, Survivor, Transition};

use crate::examined::Case;
use crate::finding::ask_to_allow;
use crate::{Facts, Finding, Place};

pub fn judge(case: &Case) -> Option<Finding> {
    let facts = case.facts;
    let is_deleted = |file: &&Transition| match &file.survivor {
        // Nothing in temp is guarded, and the system empties it.
        Some(Survivor::MovedTo(place)) => facts.place(place) == Place::Temp,
        _ => file.manner == Manner::Delete && file.source == Source::Call,
    };
    let mut deleted = case.changes.files.iter().filter(|_| !case.is_measured()).filter(is_deleted);
    let (path, what) = deleted.find_map(|file| {
        Some((&file.path, name(file, facts).filter(|_| !facts.is_allowed(&file.path))?))
    })?;
    let hint = match path.starts_with(facts.home().join(".git")) {
        true => "Leave `.git` out.",
        false => "Check the path: variables do not carry over from earlier calls.",
    };
    let problem = format!("Removing {} takes {what} with it.", quote::shown(path));
    let advice =
        format!("{hint} Only the user can allow this; if they want it, {}.", ask_to_allow(path));
    Some(Finding::fixed(Rule::Discard, Level::Deny, vec![path.clone()], problem, advice))
}

fn name(file: &Transition, facts: &dyn Facts) -> Option<&'static str> {
    let (path, git_dir) = (&file.path, facts.home().join(".git"));
    let is_one_of = |parts: &[&str]| parts.iter().any(|part| *path == git_dir.join(part));
    let is_history = || {
        *path == git_dir
            || is_one_of(&["objects", "refs", "packed-refs", "HEAD"])
            || (is_one_of(&["objects/pack", "refs/heads"]) && !facts.files_in(path).is_empty())
    };
    match () {
        () if file.before.as_ref().is_some_and(|old| old.kind == FileKind::Link) => None,
        () if facts.env().user_home.starts_with(path) => Some("the user's home folder"),
        () if facts.home().starts_with(path) => Some("the whole project"),
        () => is_history().then_some("the project's history"),
    }
}
