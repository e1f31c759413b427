//! The part of `discard` that nothing but the user's word lifts: deleting home, its history, or
//! the user's home folder.

use std::path::Path;

use unclobber_base::quote;
use unclobber_config::{Level, Rule};
use unclobber_predict::{Change, Effect, FileKind};

use crate::finding::ask_to_allow;
use crate::{Facts, Finding, Place};

pub fn judge(effects: &[Effect], facts: &dyn Facts) -> Option<Finding> {
    let mut deleted = effects.iter().filter_map(|effect| match &effect.change {
        Change::Delete => Some(&effect.path),
        // Nothing in temp is guarded, and the system empties it.
        Change::Move { from } if facts.place(&effect.path) == Place::Temp => Some(from),
        _ => None,
    });
    let (path, what) = deleted
        .find_map(|path| Some((path, name(path, facts).filter(|_| !facts.is_allowed(path))?)))?;
    let hint = match path.starts_with(facts.home().join(".git")) {
        true => "Leave `.git` out.",
        false => "Check the path: variables do not carry over from earlier calls.",
    };
    Some(Finding {
        rule: Rule::Discard.name(),
        level: Level::Deny,
        origin: unclobber_config::Origin::Default,
        paths: vec![path.clone()],
        problem: format!("Removing {} takes {what} with it.", quote::shown(path)),
        advice: format!(
            "{hint} Only the user can allow this; if they want it, {}.",
            ask_to_allow(path)
        ),
        is_confirmable: false,
    })
}

fn name(path: &Path, facts: &dyn Facts) -> Option<&'static str> {
    let context = facts.context();
    let git_dir = facts.home().join(".git");
    let is_one_of = |parts: &[&str]| parts.iter().any(|part| path == git_dir.join(part));
    let is_history = path == git_dir
        || is_one_of(&["objects", "refs", "packed-refs", "HEAD"])
        || (is_one_of(&["objects/pack", "refs/heads"]) && !context.disk.list(path, 1).is_empty());
    match () {
        () if context.disk.kind(path) == Some(FileKind::Link) => None,
        () if context.env.user_home.starts_with(path) => Some("the user's home folder"),
        () if facts.home().starts_with(path) => Some("the whole project"),
        () => is_history.then_some("the project's history"),
    }
}
