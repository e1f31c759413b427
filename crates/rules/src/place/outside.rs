//! `outside`: a change lands where the session does not belong.

use std::path::Path;

use unclobber_base::quote;
use unclobber_config::{PathList, Rule};
use unclobber_model::Manner;

use crate::examined::Examined;
use crate::finding::{ask_to_allow, listed};
use crate::{Facts, Finding, Place};

pub fn applies_to(file: &Examined) -> bool {
    // The user's locked paths are shared on purpose, and are left to the rule `locked`.
    let is_shared =
        || file.facts.user_config().listed(PathList::Locked, file.path, false).is_some();
    // `drift` advises a session to undo what its call did outside, so that must pass.
    file.transition.manner != Manner::Undo
        && file.facts.place(file.path) == Place::Outside
        && !is_shared()
}

pub fn judge(paths: &[&Path], facts: &dyn Facts) -> Option<Finding> {
    let first = paths.first()?;
    let verb = if paths.len() == 1 { "is" } else { "are" };
    let problem = format!(
        "{} {verb} outside this session's project, {}.",
        listed(paths, 10),
        quote::shown(facts.project())
    );
    let advice = format!(
        "Keep to the project or a temp folder. If the task needs this, {}.",
        ask_to_allow(first, facts)
    );
    let paths = paths.iter().map(|path| path.to_path_buf()).collect();
    Finding::in_project(Rule::Outside, paths, problem, advice, facts)
}
