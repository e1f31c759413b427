//! Picks out the observed changes that this session may have made.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use unclobber_base::file::birth_time;
use unclobber_config::Rule;
use unclobber_model::RefMove;
use unclobber_observe::Standing;
use unclobber_observe::snapshot::{FileChange, FileState};
use unclobber_rules::Finding;
use unclobber_rules::genre::Genre;

use super::baseline::{Observed, Role, Tree};
use super::blame::{Blame, Timeline, mentions};
use super::verdict::Evidence;
use crate::Situation;

/// Nobody saves more files than this by hand while one call runs.
const MOST_SAVED_BY_HAND: usize = 5;
/// In a shorter call, a person's save is too rare to reckon with.
const TIME_TO_SAVE: Duration = Duration::from_secs(2);

/// A change that may be this session's.
pub struct Attributed<'a> {
    pub change: &'a FileChange,
    /// `None` for a file that was compared by itself.
    pub observed: Option<&'a Observed>,
    pub blame: Blame,
    /// The call was running, but nothing shows that the change is its doing.
    pub may_be_a_persons: bool,
    /// It is not known just when the call ran.
    pub is_guessed: bool,
}

impl Attributed<'_> {
    pub fn path(&self) -> &Path {
        &self.change.path
    }

    pub fn role(&self) -> Role {
        self.observed.map_or(Role::Project, |observed| observed.role)
    }
}

pub struct Attribution<'a> {
    pub evidence: &'a Evidence<'a>,
    pub timeline: &'a Timeline<'a>,
    pub situation: &'a Situation,
    pub now: i64,
}

impl<'a> Attribution<'a> {
    pub fn files(&self, trees: &mut [Tree]) -> Vec<Attributed<'a>> {
        let mut observed: Vec<_> = self.evidence.checked.observed.iter().collect();
        // A vault may hold the project, and then the project's view of a file counts.
        observed.sort_by_key(|observed| std::cmp::Reverse(observed.role));
        let mut files = Vec::new();
        for observed in observed {
            let is_it = |tree: &&mut Tree| {
                tree.root == observed.root && tree.role == observed.role.max(Role::Settings)
            };
            files.extend(
                trees.iter_mut().find(is_it).into_iter().flat_map(|it| self.in_tree(observed, it)),
            );
        }
        let alone = |change| Attributed {
            change,
            observed: None,
            blame: Blame::Ours,
            may_be_a_persons: false,
            is_guessed: false,
        };
        files.extend(self.evidence.targets.iter().map(alone));
        let mut known = HashSet::new();
        files.retain(|file| known.insert(&file.change.path));
        self.allow_for_a_person(&mut files);
        files
    }

    fn in_tree(&self, observed: &'a Observed, tree: &mut Tree) -> Vec<Attributed<'a>> {
        let Self { timeline, evidence, now, .. } = *self;
        let (root, is_open) = (&observed.root, observed.role.is_workplace());
        let blame = |change: &'a FileChange| {
            (change, timeline.blame(root, &change.path, change.time, is_open))
        };
        let mut blamed: Vec<_> = observed.difference.files.iter().map(blame).collect();
        blamed.iter().for_each(|(change, blame)| tree.note_change(*blame, change));
        blamed.retain(|(_, blame)| *blame > Blame::Nobody);
        // Someone types in a vault while sessions work elsewhere, and most calls never go near it.
        let is_elsewhere = |time| {
            observed.role == Role::Writable
                && tree.is_busy(now)
                && !timeline.we_name(root, time)
                && !timeline.call_at(time).is_some_and(|window| window.is_mcp)
        };
        let weigh = |(change, blame): (&'a FileChange, Blame)| {
            let blame = match blame {
                _ if evidence.expected.names(&change.path) => Blame::Ours,
                Blame::Ours if is_elsewhere(change.time) => Blame::Doubtful,
                Blame::Ours
                    if tree.is_rewritten_by_others(change) && !self.is_mentioned(change) =>
                {
                    Blame::Doubtful
                }
                blame => blame,
            };
            let is_guessed = timeline.call_at(change.time).is_some_and(|window| window.is_guessed);
            Attributed {
                change,
                observed: Some(observed),
                blame,
                may_be_a_persons: false,
                is_guessed,
            }
        };
        blamed.into_iter().map(weigh).collect()
    }

    pub fn is_mentioned(&self, change: &FileChange) -> bool {
        let name = change.path.file_name().and_then(|name| name.to_str());
        self.evidence.expected.names(&change.path)
            || name.is_some_and(|name| mentions(self.timeline.text, name))
    }

    /// People go on typing while tests or a build run.
    fn allow_for_a_person(&self, files: &mut [Attributed]) {
        let Evidence { expected, outcome, .. } = self.evidence;
        let is_slow = outcome.duration.is_some_and(|duration| duration >= TIME_TO_SAVE);
        let is_typed = |file: &&mut Attributed| {
            let genre = Genre::of(file.path(), &self.situation.project);
            let is_ignored = |state: FileState| state.standing == Standing::Ignored;
            matches!(genre, Genre::Prose | Genre::Source | Genre::Structured)
                && !file.change.is_of_a_folder()
                && !file.change.new.or(file.change.old).is_some_and(is_ignored)
                && !self.is_mentioned(file.change)
        };
        if !(expected.only_runs_tests || is_slow) || expected.git.brings_content {
            return;
        }
        let typed: Vec<_> =
            files.iter_mut().filter(is_typed).take(MOST_SAVED_BY_HAND + 1).collect();
        if typed.len() > MOST_SAVED_BY_HAND {
            return;
        }
        for file in typed {
            file.may_be_a_persons = true;
            // Tests leave files behind and update snapshots, but they do not edit what people write.
            let is_snapshot = Genre::of(file.path(), &self.situation.project) == Genre::Structured;
            if expected.only_runs_tests && file.change.old.is_some() && !is_snapshot {
                file.blame = file.blame.min(Blame::Doubtful);
            }
        }
    }

    /// In a busy vault any change may be the other writer's, but not this one: what that writer
    /// has just added vanishes, in a call too short for a save to be likely.
    pub fn is_stale_write(&self, finding: &Finding, files: &[Attributed]) -> bool {
        let Evidence { expected, outcome, .. } = self.evidence;
        let has_no_rival = |file: &Attributed| {
            let vault = file.observed.filter(|observed| observed.role == Role::Writable);
            let blame =
                |it: &Observed| self.timeline.blame(&it.root, file.path(), file.change.time, true);
            vault.map(blame) == Some(Blame::Ours)
        };
        finding.cause == Some(Rule::Unseen)
            && !expected.only_runs_tests
            && outcome.duration.is_none_or(|duration| duration < TIME_TO_SAVE)
            && files.iter().filter(|it| finding.is_about(it.path())).all(has_no_rival)
    }

    /// The folders of build output that this call made, or changed along with their manifest.
    pub fn outputs(&self, files: &[Attributed]) -> Vec<&'a FileChange> {
        let started = self.timeline.ours.windows.last().map_or(i64::MAX, |window| window.start);
        let has_changed_manifest = |output: &FileChange| {
            let mut beside =
                files.iter().filter(|file| file.path().parent() == output.path.parent());
            beside.any(|file| Genre::of(file.path(), &self.situation.project) == Genre::Structured)
        };
        // An undo would delete one that was only moved here, also if an earlier call made it.
        let is_older = |output: &FileChange| {
            birth_time(&output.path).is_some_and(|born| {
                !self.timeline.ours.windows.iter().any(|call| {
                    call.start <= born && call.end.is_none_or(|end| born.max(output.time) <= end)
                })
            })
        };
        let of_tree = |observed: &'a Observed| {
            observed.difference.outputs.iter().filter(move |output| {
                self.timeline.blame(&observed.root, &output.path, output.time, true) == Blame::Ours
                    && match output.old {
                        None => !is_older(output),
                        Some(_) => output.time >= started && has_changed_manifest(output),
                    }
            })
        };
        let observed = self.evidence.checked.observed.iter();
        observed.filter(|observed| observed.role.is_workplace()).flat_map(of_tree).collect()
    }

    pub fn refs(&self) -> Vec<RefMove> {
        let of_tree = |observed: &'a Observed| {
            let (root, is_open) = (&observed.root, observed.role.is_workplace());
            let ours = observed.difference.refs.iter().filter(move |change| {
                match self.timeline.blame(root, root, change.time, is_open) {
                    Blame::Ours if is_open => true,
                    Blame::Ours | Blame::Doubtful => self.evidence.expected.git.runs_in(root),
                    _ => false,
                }
            });
            ours.map(|change| change.moved.clone())
        };
        self.evidence.checked.observed.iter().flat_map(of_tree).collect()
    }
}
