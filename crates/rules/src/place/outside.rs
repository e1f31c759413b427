//! `outside`: a change lands where the session does not belong.

use std::path::Path;

use unclobber_base::quote;
use unclobber_config::{PathList, Rule};
use unclobber_model::Manner;

use crate::examined::Examined;
use crate::finding::{ask_to_allow, listed};
use crate::{Facts, Finding, Place};

pub fn is_stray(file: &Examined) -> bool {
    // The user's locked paths are shared on purpose, and `locked` has the say there.
    let is_shared =
        || file.facts.user_config().listed(PathList::Locked, file.path, false).is_some();
    // Taking back what one of its own calls did there is the way on that `drift` offers.
    file.transition.manner != Manner::Undo
        && file.facts.place(file.path) == Place::Outside
        && !is_shared()
}

pub fn judge(strays: &[&Path], facts: &dyn Facts) -> Option<Finding> {
    let first = strays.first()?;
    let verb = if strays.len() == 1 { "is" } else { "are" };
    let problem = format!(
        "{} {verb} outside this session's project, {}.",
        listed(strays, 10),
        quote::shown(facts.project())
    );
    let advice = format!(
        "Keep to the project or a temp folder. If the task needs this, {}.",
        ask_to_allow(first, facts)
    );
    let finding =
        Finding::new(Rule::Outside, &facts.config(facts.project()), first, problem, advice)?;
    Some(Finding { paths: strays.iter().map(|path| path.to_path_buf()).collect(), ..finding })
}
