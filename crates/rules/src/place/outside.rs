//! `outside`: an effect lands where the session does not belong.

use std::path::Path;

use unclobber_base::quote;
use unclobber_config::{PathList, Rule};

use super::Target;
use crate::finding::{ask_to_allow, listed};
use crate::{Facts, Finding, Place};

pub fn is_stray(target: &Target, facts: &dyn Facts) -> bool {
    // The user's locked paths are shared on purpose, and `locked` has the say there.
    let is_shared =
        || facts.context().config.listed(PathList::Locked, target.path, false).is_some();
    facts.place(target.path) == Place::Outside && !is_shared()
}

pub fn judge(strays: &[&Path], facts: &dyn Facts) -> Option<Finding> {
    let mut strays = strays.to_vec();
    strays.dedup();
    let first = strays.first()?;
    let verb = if strays.len() == 1 { "is" } else { "are" };
    let problem = format!(
        "{} {verb} outside this session's home, {}.",
        listed(&strays, 10),
        quote::shown(facts.home())
    );
    let advice =
        format!("Keep to home or a temp folder. If the task needs this, {}.", ask_to_allow(first));
    let finding = Finding::new(Rule::Outside, &facts.config(facts.home()), first, problem, advice)?;
    Some(Finding { paths: strays.iter().map(|path| path.to_path_buf()).collect(), ..finding })
}
