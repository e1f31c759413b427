//! `one-writer`: a checkout is written by one live session at a time.

use std::path::PathBuf;

use unclobber_base::quote;
use unclobber_config::{Level, Rule};
use unclobber_model::{ChangeSet, Manner, Transition};

use crate::Finding;
use crate::examined::Examined;

/// The other session that writes in a checkout.
pub struct Holder {
    pub checkout: PathBuf,
    /// Names the session so that the user can find it.
    pub description: String,
    /// A free place for a worktree.
    pub worktree: PathBuf,
}

/// Making a worktree is the way out, and the ignored files that a build leaves are nobody's work.
pub fn counts_as_writing(file: &Transition, changes: &ChangeSet) -> bool {
    match file.manner {
        Manner::NewWorktree => false,
        Manner::Git => changes.files.iter().all(|other| other.manner != Manner::NewWorktree),
        _ => !file.is_ignored(),
    }
}

pub fn judge(file: &Examined) -> Option<Finding> {
    if !file.facts.user_config().has_one_writer()
        || !counts_as_writing(file.transition, file.case.changes)
    {
        return None;
    }
    let Holder { checkout, description, worktree } = file.facts.holder(file.path)?;
    let problem = format!(
        "{} has one writer at a time, which is {description} until that ends.",
        quote::shown(&checkout)
    );
    let advice = format!(
        "Work in a worktree of your own: `git -C {} worktree add {}` makes one, on a new branch.",
        quote::path(&checkout),
        quote::path(&worktree)
    );
    Some(Finding::fixed(Rule::OneWriter, Level::Deny, vec![file.path.to_owned()], problem, advice))
}
