//! `drift`: a watched repository outside the boundary changed.

use std::path::PathBuf;

use unclobber_base::quote;
use unclobber_config::Rule;
use unclobber_repo::Repo;
use unclobber_rules::{Facts, Finding, Place, listed};

use super::baseline::{Observed, Tree};
use super::blame::{Blame, Timeline};
use super::call::Call;
use super::verdict::{BUSY_FOR, Measurement};
use crate::Situation;

/// No person works in this many repositories within one call.
const TOO_MANY_FOR_A_PERSON: usize = 3;
const MAX_NAMED: usize = 30;
const ADVICE: &str = "If this call did that, stop writing there and tell the user what it changed. Do not clean up by reverting: others' uncommitted work is in those repositories too.";

/// The changes in one repository that share a blame.
struct Stray<'a> {
    observed: &'a Observed,
    blame: Blame,
    files: Vec<PathBuf>,
    events: Vec<&'a str>,
}

pub fn judge(
    outside: &[&Observed],
    timeline: &Timeline,
    call: &Call,
    trees: &mut [Tree],
    situation: &Situation,
    now: i64,
    measurement: &mut Measurement,
) {
    let mut strays = Vec::new();
    for observed in
        outside.iter().filter(|observed| situation.place(&observed.root) == Place::Outside)
    {
        if let Some(tree) = trees.iter_mut().find(|tree| tree.root == observed.root) {
            strays.extend(sort_by_blame(observed, timeline, call, tree, situation));
        }
    }
    let is_broad = strays.iter().filter(|stray| stray.blame >= Blame::Doubtful).count()
        >= TOO_MANY_FOR_A_PERSON;
    let is_in_a_call = |stray: &Stray| {
        timeline.ours.background_until < timeline.since || stray.blame == Blame::Ours
    };
    for stray in &mut strays {
        let Some(tree) = trees.iter_mut().find(|tree| tree.root == stray.observed.root) else {
            continue;
        };
        let is_named =
            timeline.ours.windows.last().is_some_and(|window| window.names.contains(&tree.root));
        // With other sessions about, a second report would most likely be about the same person.
        let is_suspect = now - tree.busy_at < BUSY_FOR
            || (tree.is_reported
                && timeline.others.iter().any(|other| {
                    other.windows.last().is_some_and(|window| now - window.announced < BUSY_FOR)
                }));
        stray.blame = match stray.blame {
            Blame::Ours | Blame::Doubtful if is_broad && is_in_a_call(stray) => Blame::Ours,
            Blame::Ours if is_named || !is_suspect => Blame::Ours,
            Blame::Ours | Blame::Doubtful if !tree.is_reported => Blame::Doubtful,
            _ => Blame::Unlikely,
        };
        tree.is_reported |= stray.blame >= Blame::Doubtful;
    }
    for blame in [Blame::Ours, Blame::Doubtful, Blame::Unlikely] {
        let group: Vec<_> = strays.iter().filter(|stray| stray.blame == blame).collect();
        describe(&group, situation).into_iter().for_each(|finding| measurement.add(blame, finding));
    }
}

fn sort_by_blame<'a>(
    observed: &'a Observed,
    timeline: &Timeline,
    call: &Call,
    tree: &mut Tree,
    situation: &Situation,
) -> Vec<Stray<'a>> {
    let root = &observed.root;
    let mut strays: Vec<_> = [Blame::Ours, Blame::Doubtful, Blame::Unlikely]
        .map(|blame| Stray { observed, blame, files: Vec::new(), events: Vec::new() })
        .into();
    let mut group_of = |blame, time: i64| {
        if blame == Blame::Nobody && time >= timeline.since {
            tree.busy_at = tree.busy_at.max(time);
        }
        [Blame::Ours, Blame::Doubtful, Blame::Unlikely].iter().position(|known| *known == blame)
    };
    let is_folder = |state: Option<unclobber_repo::snapshot::FileState>| {
        state.is_none_or(|state| state.is_folder())
    };
    for change in observed
        .difference
        .files
        .iter()
        .filter(|change| !(is_folder(change.old) && is_folder(change.new)))
    {
        if let Some(at) =
            group_of(timeline.blame(root, &change.path, change.time, false), change.time)
            && !is_approved(&change.path, call, situation)
            && situation.place(&change.path) == Place::Outside
        {
            strays[at].files.push(change.path.to_path_buf());
        }
    }
    // Worktrees share branches and tags, so these may be the work of whoever lives in any of them.
    let common = Repo::at(root).map(|repo| (repo.common_dir(), repo.main_checkout()));
    let shares = |home: &&unclobber_base::StoredPath| {
        Repo::at(home)
            .is_some_and(|repo| common.as_ref().is_some_and(|(dir, _)| *dir == repo.common_dir()))
    };
    for change in
        observed.difference.repository.iter().filter(|_| !is_approved(root, call, situation))
    {
        let is_linked = common.as_ref().is_some_and(|(_, main)| **main != **root);
        if change.is_shared && (is_linked || timeline.ours.homes.iter().any(|home| shares(&home))) {
            continue;
        }
        let tenants = timeline
            .others
            .iter()
            .flat_map(|other| &other.homes)
            .filter(|home| change.is_shared && shares(home));
        let blame =
            tenants.chain([root]).map(|home| timeline.blame(home, home, change.time, false)).min();
        if let Some(at) = blame.and_then(|blame| group_of(blame, change.time)) {
            strays[at].events.push(&change.what);
        }
    }
    strays.retain(|stray| !stray.files.is_empty() || !stray.events.is_empty());
    strays
}

/// The boundary has had its say on what was predicted, unless that was a denial.
fn is_approved(path: &std::path::Path, call: &Call, situation: &Situation) -> bool {
    let is_lenient =
        || situation.config(&situation.home).level(Rule::Outside).0 < unclobber_config::Level::Deny;
    let within =
        |paths: &[unclobber_base::StoredPath]| paths.iter().any(|known| path.starts_with(known));
    within(&call.removed_worktrees)
        || within(&call.locks)
        || ((call.predicts(path) || call.runs_git_in(path)) && is_lenient())
}

fn describe(strays: &[&Stray], situation: &Situation) -> Option<Finding> {
    let first = strays.first()?;
    let line = |stray: &&Stray| {
        let root = &stray.observed.root;
        let files: Vec<_> =
            stray.files.iter().map(|file| file.strip_prefix(root).unwrap_or(file)).collect();
        let shown = if strays.len() > 3 { 3 } else { 10 };
        let parts = [listed(&files, shown)]
            .into_iter()
            .chain(stray.events.iter().take(shown).map(|event| (*event).to_owned()));
        format!(
            "{} ({})",
            quote::shown(root),
            parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")
        )
    };
    let mut lines: Vec<_> = strays.iter().take(MAX_NAMED).map(line).collect();
    lines.extend(
        (strays.len() > MAX_NAMED).then(|| format!("and {} more", strays.len() - MAX_NAMED)),
    );
    let subject = if strays.len() == 1 {
        "A repository".to_owned()
    } else {
        format!("{} repositories", strays.len())
    };
    let problem = format!("{subject} outside this session's home changed: {}.", lines.join(", "));
    let finding = Finding::new(
        Rule::Drift,
        &situation.config(&situation.home),
        &first.observed.root,
        problem,
        ADVICE,
    )?;
    // One path of each repository comes first, since the log keeps only so many.
    let firsts = strays.iter().map(|stray| {
        stray.files.first().cloned().unwrap_or_else(|| stray.observed.root.to_path_buf())
    });
    let rest = strays.iter().flat_map(|stray| stray.files.iter().skip(1).cloned());
    Some(Finding { paths: firsts.chain(rest).collect(), ..finding })
}
