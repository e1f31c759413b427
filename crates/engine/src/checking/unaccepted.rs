//! What a denial or a question says about a project's file that the user has not accepted.

use std::path::Path;

use unclobber_base::quote;
use unclobber_config::{Level, PROJECT_FILE, Rule, Unaccepted};
use unclobber_model::ChangeSet;
use unclobber_rules::{Facts, Finding};

use crate::{Situation, acceptance};

/// Tells of the file where `judge` would be milder with it accepted.
pub fn mention_if_lifted(
    findings: &mut [Finding],
    situation: &Situation,
    judge: impl FnOnce(&Situation) -> Option<Vec<Finding>>,
) {
    let Some(strictest) = findings.iter_mut().rev().max_by_key(|it| it.level) else { return };
    let configs = strictest.paths.first().map(|path| situation.config(path));
    let config = configs.unwrap_or_else(|| situation.config(&situation.project));
    if strictest.level >= Level::Ask
        && let Some(file) = config.unaccepted()
        && let Some(milder) = judge(&situation.as_if_accepted(&config))
        && milder.iter().all(|finding| finding.level < strictest.level)
    {
        strictest.problem += &format!(
            " {} relaxes this, but only once the user accepts that file: `{}`.",
            quote::shown(&file.path),
            file.command()
        );
    }
}

/// Makes a question say which settings its approval would accept.
pub fn name_what_approval_accepts(
    finding: &mut Finding,
    changes: &ChangeSet,
    situation: &Situation,
) {
    let Some(path) = finding.paths.first().filter(|_| finding.level == Level::Ask) else { return };
    match finding.rule {
        Rule::Allow => {
            if let Ok(Some(file)) = acceptance::pending(path, &situation.env, &situation.store) {
                let name = quote::shown(path);
                finding.problem = format!(
                    "The agent asks you to accept {name}, which loosens the rules: {file}."
                );
            }
        }
        Rule::SelfProtection => {
            if let Some(file) = proposed(path, changes, situation) {
                finding.problem += &format!(" Approving also accepts {file}.");
            }
        }
        _ => {}
    }
}

/// What a project's file would loosen after a call. A content that cannot be foreseen is never
/// accepted with the call, since the question could not show it.
pub fn proposed(path: &Path, changes: &ChangeSet, situation: &Situation) -> Option<Unaccepted> {
    let root = path.parent().filter(|_| path.ends_with(PROJECT_FILE))?;
    let new = changes.files.iter().find(|file| file.path == path)?.new_file()?;
    let content = situation.read(path, new).ok()??;
    situation.user_config.with_project_file(root, &content).ok()?.unaccepted().cloned()
}
