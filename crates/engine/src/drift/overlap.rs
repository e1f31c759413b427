//! Runs that work at the same time. A run's calls cannot be seen, so where one run's project
//! changes, any other may have written there. Both say so.

use unclobber_base::quote;
use unclobber_config::{Level, Rule};
use unclobber_journal::presence::Presence;
use unclobber_observe::Standing;
use unclobber_observe::snapshot::FileChange;
use unclobber_rules::{Finding, listed};

use super::baseline::{Observed, Role};
use super::blame::{RUN, last_moment};

/// The other runs that were under way when a file changed.
fn runs_during<'a>(
    others: &'a [Presence],
    change: &FileChange,
) -> impl Iterator<Item = &'a Presence> {
    let time = change.time;
    others.iter().filter(move |other| {
        other.id.starts_with(RUN)
            && other.windows.iter().any(|it| (it.announced..=last_moment(it)).contains(&time))
    })
}

/// A warning for each neighbour in which files changed while another run had it as its project.
pub fn in_neighbours(observed: &[Observed], others: &[Presence]) -> Vec<Finding> {
    let describe = |neighbour: &Observed| {
        let is_disputed = |change: &&FileChange| {
            !change.is_of_a_folder()
                && change.new.or(change.old).is_some_and(|it| it.standing != Standing::Ignored)
                && runs_during(others, change).any(|run| run.projects.contains(&neighbour.root))
        };
        let disputed = neighbour.difference.files.iter().filter(is_disputed);
        let paths: Vec<_> = disputed.map(|change| change.path.to_path_buf()).collect();
        let names: Vec<_> =
            paths.iter().filter_map(|path| path.strip_prefix(&neighbour.root).ok()).collect();
        let problem = format!(
            "{} changed ({}) while another run worked there. That may be either run's doing.",
            quote::shown(&neighbour.root),
            listed(&names, 5),
        );
        (!paths.is_empty()).then(|| Finding::fixed(Rule::Drift, Level::Warn, paths, problem, ""))
    };
    observed.iter().filter(|it| it.role == Role::Neighbour).filter_map(describe).collect()
}

/// Adds to a loss that another run was under way when it happened.
pub fn qualify(loss: &mut Finding, observed: &[Observed], others: &[Presence]) {
    let changes = observed.iter().flat_map(|it| &it.difference.files);
    let mut lost =
        changes.filter(|change| loss.paths.iter().take(100).any(|path| *path == *change.path));
    let project = lost.find_map(|change| runs_during(others, change).next()?.projects.first());
    if let Some(project) = project.filter(|_| loss.rule == Rule::Loss) {
        let project = quote::shown(project);
        loss.problem +=
            &format!(" Another run was under way in {project}, so this may be its doing.");
    }
}
