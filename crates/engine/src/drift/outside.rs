//! `drift`: a watched repository outside the boundary changed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use unclobber_base::{StoredPath, quote};
use unclobber_config::Rule;
use unclobber_model::{RefMove, Standing};
use unclobber_observe::Repo;
use unclobber_observe::disposable::has_name_of_work;
use unclobber_rules::{Facts, Finding, Place, listed};

use super::attribution::Attributed;
use super::baseline::{BUSY_FOR, Observed, Role, Tree};
use super::blame::{Blame, Timeline};
use super::expectation::Expectation;
use crate::Situation;

/// No person works in this many repositories within one call.
const TOO_MANY_FOR_A_PERSON: usize = 3;
const MAX_NAMED: usize = 30;
const ADVICE: &str = "If this call did that, stop writing there and tell the user what it changed. Do not clean up by reverting with git: others' uncommitted work is in those repositories too.";

/// The changes in one repository that share a blame.
struct ChangedRepository<'a> {
    root: &'a Path,
    blame: Blame,
    /// The call in which they happened names the repository.
    is_named: bool,
    is_in_a_call: bool,
    files: Vec<PathBuf>,
    events: Vec<&'a str>,
}

pub struct OutsideChanges<'a> {
    pub timeline: &'a Timeline<'a>,
    pub expected: &'a Expectation,
    pub situation: &'a Situation,
    pub now: i64,
}

impl<'a> OutsideChanges<'a> {
    pub fn judge(&self, observed: &'a [Observed], trees: &mut [Tree]) -> Vec<(Blame, Finding)> {
        let mut changed = Vec::new();
        let outside = observed.iter().filter(|observed| {
            observed.role == Role::Neighbour
                && self.situation.place(&observed.root) == Place::Outside
        });
        for observed in outside {
            if let Some(at) = trees.iter().position(|tree| tree.root == observed.root) {
                changed.extend(
                    self.sort_by_blame(observed, &mut trees[at])
                        .into_iter()
                        .map(|repository| (at, repository)),
                );
            }
        }
        let may_be_ours = |repository: &ChangedRepository| {
            repository.is_in_a_call && repository.blame >= Blame::Doubtful
        };
        let touched: HashSet<_> = changed
            .iter()
            .filter(|(_, repository)| may_be_ours(repository))
            .map(|(at, _)| at)
            .collect();
        let is_broad = touched.len() >= TOO_MANY_FOR_A_PERSON;
        let mut latest_calls = self.timeline.others.iter().filter_map(|other| other.windows.last());
        let has_company = latest_calls.any(|window| self.now - window.announced < BUSY_FOR);
        for (at, repository) in &mut changed {
            let tree = &mut trees[*at];
            // Where many sessions run, some call is nearly always open, so a person's second edit
            // would be blamed like the first.
            let is_suspect = tree.is_busy(self.now) || (tree.is_reported && has_company);
            repository.blame = match repository.blame {
                _ if is_broad && may_be_ours(repository) => Blame::Ours,
                Blame::Ours if repository.is_named || !is_suspect => Blame::Ours,
                Blame::Ours | Blame::Doubtful if !tree.is_reported => Blame::Doubtful,
                _ => Blame::Unlikely,
            };
            tree.is_reported |= repository.blame >= Blame::Doubtful;
        }
        let of_blame = |blame| {
            let group = changed
                .iter()
                .map(|(_, repository)| repository)
                .filter(|repository| repository.blame == blame);
            Some((blame, describe(&group.collect::<Vec<_>>(), self.situation)?))
        };
        Blame::REPORTED.into_iter().filter_map(of_blame).collect()
    }

    /// People work in the neighbours, so a change there is only the session's to undo if the call
    /// named it, or `drift` holds the session to account for that repository.
    pub fn settle(
        &self,
        files: &mut [Attributed],
        refs: &mut Vec<RefMove>,
        observed: &[Observed],
        findings: &[(Blame, Finding)],
    ) {
        let ours =
            findings.iter().filter(|(blame, it)| *blame == Blame::Ours && it.rule == Rule::Drift);
        let reported = ours.flat_map(|(_, finding)| &finding.paths);
        let neighbours = observed.iter().filter(|observed| observed.role == Role::Neighbour);
        let visited: Vec<_> = neighbours
            .filter(|it| reported.clone().any(|path| path.starts_with(&it.root)))
            .collect();
        // A lost file can only return if what took the place of its folder goes.
        let flagged = findings.iter().flat_map(|(_, finding)| &finding.paths);
        let flagged: HashSet<_> = flagged.flat_map(|path| path.ancestors()).collect();
        for file in files.iter_mut().filter(|file| !file.role().is_workplace()) {
            let is_visited = visited.iter().any(|it| file.path().starts_with(&it.root));
            let is_replaced = file.change.old.is_some_and(|old| !old.is_folder());
            file.blame = match file.blame {
                _ if self.expected.names(file.path()) => Blame::Ours,
                Blame::Ours | Blame::Doubtful if is_visited => Blame::Ours,
                blame if file.role() < Role::Neighbour && flagged.contains(file.path()) => blame,
                // Its old version is still worth finding in the history.
                blame if is_replaced => blame.min(Blame::Doubtful),
                _ => Blame::Nobody,
            };
        }
        let moves = visited.iter().flat_map(|it| &it.difference.refs).map(|change| &change.moved);
        refs.extend(moves.filter(|moved| !refs.contains(moved)).cloned().collect::<Vec<_>>());
    }

    fn sort_by_blame(&self, observed: &'a Observed, tree: &mut Tree) -> Vec<ChangedRepository<'a>> {
        let (root, timeline) = (&*observed.root, self.timeline);
        let new = |blame| ChangedRepository {
            root,
            blame,
            is_named: false,
            is_in_a_call: false,
            files: Vec::new(),
            events: Vec::new(),
        };
        let mut changed = Blame::REPORTED.map(new);
        let mut file_under = |blame, time, add: &dyn Fn(&mut ChangedRepository<'a>)| {
            tree.note(blame, time);
            if let Some(repository) =
                changed.iter_mut().find(|repository| repository.blame == blame)
            {
                repository.is_named |= timeline.we_name(root, time);
                repository.is_in_a_call |= timeline.call_at(time).is_some();
                add(repository);
            }
        };
        let outputs = &self.situation.outputs;
        for change in observed.difference.files.iter().filter(|change| !change.is_of_a_folder()) {
            // An editor's swap file or a build's leftovers are kept, but are nobody's work.
            let is_incidental = match change.new.or(change.old).map(|it| it.standing) {
                Some(Standing::Untracked) => outputs.contains(&change.path, root, false),
                // Programs make, rewrite and delete ignored files all day.
                Some(Standing::Ignored) => change.new.is_some() || !has_name_of_work(&change.path),
                _ => false,
            };
            if !is_incidental
                && !self.is_approved(&change.path)
                && self.situation.place(&change.path) == Place::Outside
            {
                let blame = timeline.blame(root, &change.path, change.time, false);
                file_under(blame, change.time, &|repository| {
                    repository.files.push(change.path.to_path_buf())
                });
            }
        }
        for change in observed.difference.repository.iter().filter(|_| !self.is_approved(root)) {
            let blame = if change.is_shared {
                self.blame_shared(root, change.time)
            } else {
                timeline.blame(root, root, change.time, false)
            };
            file_under(blame, change.time, &|repository| repository.events.push(&change.what));
        }
        changed
            .into_iter()
            .filter(|repository| !repository.files.is_empty() || !repository.events.is_empty())
            .collect()
    }

    /// Worktrees share branches, tags and settings, so these may be the work of whoever lives in
    /// any of them. They are reported once, for the main checkout.
    fn blame_shared(&self, root: &Path, time: i64) -> Blame {
        let is_worktree = |project: &&StoredPath| {
            Repo::at(project).is_some_and(|repo| repo.main_checkout() == root)
        };
        if Repo::at(root).is_some_and(|repo| repo.main_checkout() != root)
            || self.timeline.ours.projects.iter().any(|project| is_worktree(&project))
        {
            return Blame::Settled;
        }
        let tenants =
            self.timeline.others.iter().flat_map(|other| &other.projects).filter(is_worktree);
        let at_home = tenants
            .map(|project| self.timeline.blame(project, project, time, false))
            .filter(|blame| *blame == Blame::Settled);
        at_home.fold(self.timeline.blame(root, root, time, false), Blame::min)
    }

    /// The boundary has had its say on what was predicted, unless that was a denial.
    fn is_approved(&self, path: &Path) -> bool {
        let Self { expected, situation, .. } = self;

        let is_lenient = || !situation.denies_outside();
        expected.git.removed_worktrees.iter().any(|worktree| path.starts_with(worktree))
            || !expected.locks_on(path).is_empty()
            || situation.is_in_order_queue(path)
            || (is_lenient() && (expected.names(path) || expected.git.runs_in(path)))
    }
}

fn describe(changed: &[&ChangedRepository], situation: &Situation) -> Option<Finding> {
    let first = changed.first()?;
    let line = |repository: &&ChangedRepository| {
        let root = repository.root;
        let files: Vec<_> =
            repository.files.iter().map(|file| file.strip_prefix(root).unwrap_or(file)).collect();
        let shown = if changed.len() > 3 { 3 } else { 10 };
        let parts = [listed(&files, shown)]
            .into_iter()
            .chain(repository.events.iter().take(shown).map(|event| (*event).to_owned()));
        format!(
            "{} ({})",
            quote::shown(root),
            parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")
        )
    };
    let mut lines: Vec<_> = changed.iter().take(MAX_NAMED).map(line).collect();
    lines.extend(
        (changed.len() > MAX_NAMED).then(|| format!("and {} more", changed.len() - MAX_NAMED)),
    );
    let subject = if changed.len() == 1 {
        "A repository".to_owned()
    } else {
        format!("{} repositories", changed.len())
    };
    let problem =
        format!("{subject} outside this session's project changed: {}.", lines.join(", "));
    let finding = Finding::new(
        Rule::Drift,
        &situation.config(&situation.project),
        first.root,
        problem,
        ADVICE,
    )?;
    // One path of each repository comes first, since the log keeps only so many.
    let firsts = changed.iter().map(|repository| {
        repository.files.first().cloned().unwrap_or_else(|| repository.root.to_path_buf())
    });
    let rest = changed.iter().flat_map(|repository| repository.files.iter().skip(1).cloned());
    Some(Finding { paths: firsts.chain(rest).collect(), ..finding })
}
