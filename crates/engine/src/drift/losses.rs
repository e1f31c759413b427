//! `loss`: puts what a call really did in home and the vaults to the same rules as a prediction.

use std::cell::{LazyCell, OnceCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use unclobber_base::path::resolve;
use unclobber_base::{Digest, quote};
use unclobber_config::{Level, Rule};
use unclobber_journal::Property;
use unclobber_observe::snapshot::FileState;
use unclobber_observe::{Repo, Standing};
use unclobber_predict::{Change, Effect};
use unclobber_rules::content::{self, Rewrite};
use unclobber_rules::net::How;
use unclobber_rules::{Doomed, Facts, Finding, Worth, place};

use super::baseline::Observed;
use super::blame::{Blame, Timeline};
use super::call::{Call, user_settings};
use super::changed::{Changed, Contents, for_each_with_old};
use super::gits_part;
use super::mismatch::Parsers;
use crate::Situation;
use crate::keeping::Archive;

const ADVICE: &str = "If this was not intended, undo it first and then make the change another way. If it was, tell the user.";

/// Each path that a file's old content turned up at, with where it came from.
pub type Moves = HashMap<PathBuf, PathBuf>;

#[derive(Default)]
pub struct Judged {
    pub findings: Vec<(Blame, Finding)>,
    pub moves: Moves,
}

/// What became of a file's old content.
enum Fate {
    Harmless,
    Deleted,
    Reverted,
    Rewritten,
}

pub struct Losses<'a> {
    pub call: &'a Call,
    pub situation: &'a Situation,
    pub archive: &'a Archive,
}

impl Losses<'_> {
    pub fn of_files(&self, changed: &[Changed]) -> Judged {
        let Self { call, situation, archive } = *self;
        let arrivals: HashMap<Digest, &Path> =
            changed.iter().filter_map(|file| Some((file.new_digest()?, file.path()))).collect();
        let arrived_sizes: HashSet<u64> =
            changed.iter().filter_map(|file| Some(file.change.new?.size)).collect();
        let size = |state: Option<FileState>| state.map(|state| state.size);
        let grown = changed.iter().filter(|file| size(file.change.new) > size(file.change.old));
        let pool = LazyCell::new(|| {
            content::line_pool(grown.filter_map(|file| file.new_content(archive)))
        });
        // A deleted file is read only to recognise it elsewhere, or to see what it registered.
        let needs_old = |file: &Changed| {
            let is_settings = situation.is_settings_file(file.path());
            file.old_file().filter(|old| !self.is_output(file, *old)).is_some_and(|old| {
                file.change.new.is_some()
                    || is_settings
                    || (old.digest.is_none() && arrived_sizes.contains(&old.size))
            })
        };

        let (mut judged, mut doomed, mut parsers) =
            (Judged::default(), Vec::new(), Parsers::new(call, situation));
        for_each_with_old(changed, archive, needs_old, |file, before| {
            let path = file.path();
            let is_compared =
                before.is_some() || path.extension().is_some_and(|extension| extension == "json");
            let after = is_compared.then(|| file.new_content(archive)).flatten();
            let contents = Contents {
                file,
                before: before.as_deref(),
                after: after.as_deref(),
                base: OnceCell::new(),
            };
            let mut found = self.of_place(&contents);
            let is_gits_doing = LazyCell::new(|| gits_part::is_gits_doing(&contents, call));
            let digest = file
                .old_file()
                .and_then(|old| old.digest)
                .or_else(|| contents.before.map(Digest::of));
            let moved_to =
                digest.and_then(|digest| arrivals.get(&digest)).filter(|arrival| **arrival != path);
            judged.moves.extend(moved_to.map(|arrival| (arrival.to_path_buf(), path.to_owned())));
            let is_foreseen = moved_to.is_some()
                || call.has_cleared(file.change)
                || !content::is_worth_protecting(path, situation);
            match (
                file.old_file()
                    .filter(|_| !is_foreseen)
                    .map(|old| (old, self.fate(&contents, old))),
                contents.before.zip(contents.after),
            ) {
                (Some((old, fate @ (Fate::Deleted | Fate::Reverted))), _) => {
                    doomed.push((file.blame, as_doomed(path, old, digest, &fate)))
                }
                (Some((_, Fate::Rewritten)), Some((before, after))) => {
                    let rewrite = Rewrite {
                        path,
                        how: How::Measured,
                        before,
                        after,
                        is_elsewhere: &|line| pool.contains(line),
                    };
                    found.extend(content::judge_rewrite(&rewrite, situation).into_iter().next());
                }
                _ => {}
            }
            let mismatch = contents
                .before
                .zip(contents.after)
                .and_then(|(before, after)| parsers.judge(path, before, after));
            let found =
                found.into_iter().filter_map(|finding| self.as_loss(finding)).chain(mismatch);
            let found = found.filter(|_| !*is_gits_doing);
            judged.findings.extend(found.map(|finding| (file.blame, finding)));
        });
        for blame in Blame::REPORTED {
            let mut files: Vec<_> =
                doomed.extract_if(.., |(known, _)| *known == blame).map(|(_, file)| file).collect();
            // A stash loses nothing, not even of a record.
            let uncommitted: Vec<_> = files
                .iter()
                .filter(|file| {
                    file.worth == Worth::Unique && content::is_record(&file.path, situation)
                })
                .collect();
            let held = situation.held_by_git(&uncommitted);
            files.retain(|file| !held.contains(&file.path));
            let found = content::judge_doomed(&files, situation).into_iter();
            judged
                .findings
                .extend(found.filter_map(|finding| Some((blame, self.as_loss(finding)?))));
        }
        judged.findings.extend(self.of_user_settings().map(|finding| (Blame::Ours, finding)));
        judged
    }

    fn is_output(&self, file: &Changed, old: FileState) -> bool {
        let top = file.observed.map_or(&*self.situation.home, |observed| &observed.root);
        matches!(old.standing, Standing::Untracked | Standing::Ignored)
            && self.situation.outputs.contains(file.path(), top, old.standing == Standing::Ignored)
    }

    /// What one session's script left in an ignored file, the next one's may write anew.
    fn is_an_earlier_result(&self, file: &Changed, old: FileState) -> bool {
        old.standing == Standing::Ignored
            && !self.situation.is_local_settings(file.path())
            && file.change.new.is_some_and(|new| new.size < old.size)
            && old
                .digest
                .is_some_and(|digest| self.situation.was_made_by_an_agent(file.path(), digest))
    }

    fn fate(&self, contents: &Contents, old: FileState) -> Fate {
        let (file, new) = (contents.file, contents.file.change.new.filter(FileState::is_regular));
        let is_reverted = |new: FileState| match (old.standing, new.standing) {
            (Standing::Committed, _) => false,
            (_, Standing::Committed) => {
                let is_edit = || {
                    self.call.predicts(file.path())
                        && gits_part::were_changes_seen(contents, self.situation)
                };
                gits_part::is_clean_again(contents) && !is_edit()
            }
            (Standing::Changed, Standing::Changed) => {
                !self.call.predicts(file.path())
                    && gits_part::has_other_changes_instead(contents, self.situation)
            }
            _ => false,
        };
        match new {
            _ if self.is_output(file, old) => Fate::Harmless,
            // Resolving a conflict may drop any part of a file.
            _ if old.standing == Standing::Conflicted && new.is_none_or(|new| new.size > 0) => {
                Fate::Harmless
            }
            None => Fate::Deleted,
            Some(new) if new.size > 0 && self.is_an_earlier_result(file, old) => Fate::Harmless,
            Some(new) if is_reverted(new) => Fate::Reverted,
            Some(_) if contents.before.is_some() && contents.after.is_some() => Fate::Rewritten,
            // Too large to compare, so its size is all there is to go by.
            Some(new)
                if new.size < old.size / 2 && !gits_part::is_gits_doing(contents, self.call) =>
            {
                Fate::Deleted
            }
            Some(_) => Fate::Harmless,
        }
    }

    /// Zones, locks and the guards' own files, for a change that no prediction named.
    fn of_place(&self, contents: &Contents) -> Vec<Finding> {
        let change = contents.file.change;
        let is_same_content = change
            .old
            .zip(change.new)
            .is_some_and(|(old, new)| old.digest.is_some() && old.digest == new.digest);
        if change.is_of_a_folder() || is_same_content || self.call.predicts(&change.path) {
            return Vec::new();
        }
        let effect = Effect {
            path: change.path.to_path_buf(),
            change: if change.new.is_some() { Change::Edit(None) } else { Change::Delete },
            locks: self.call.locks.iter().map(|lock| lock.to_path_buf()).collect(),
        };
        let mut findings =
            place::judge_measured(&effect, contents.before, contents.after, self.situation);
        // A cache that a test run leaves behind needs nobody's approval.
        let is_ignored =
            change.new.or(change.old).is_some_and(|state| state.standing == Standing::Ignored);
        findings.retain(|finding| {
            !(is_ignored && finding.rule == Rule::Zone.name() && finding.level < Level::Deny)
        });
        findings
    }

    fn of_user_settings(&self) -> Option<Finding> {
        let before = self.call.user_settings.as_ref()?;
        let (path, after) = user_settings(self.situation);
        let weakened = place::judge_settings(&path, before, &after, self.situation)?;
        self.as_loss(weakened).filter(|_| !self.call.predicts(&resolve(&path)))
    }

    /// Restates a rule's finding as what it is after the fact.
    fn as_loss(&self, finding: Finding) -> Option<Finding> {
        let path = finding.paths.first()?;
        // Whoever was asked or warned before the call has already decided.
        if self.call.asked.iter().any(|asked| **asked == **path) {
            return None;
        }
        let problem = format!("({}) {}", finding.rule, finding.problem);
        let loss = Finding::new(Rule::Loss, &self.situation.config(path), path, problem, ADVICE)?;
        Some(Finding { level: loss.level.min(finding.level), paths: finding.paths, ..loss })
    }

    pub fn of_repository(&self, observed: &Observed, timeline: &Timeline) -> Option<Finding> {
        let root = &observed.root;
        let (changes, (commit, common_dir)) =
            (&observed.difference.repository, observed.commit.as_ref()?);
        let removal = changes.iter().find(|change| change.is_removal).or(changes.first())?;
        let is_foreseen =
            self.call.cleared.iter().any(|cleared| root.join(".git").starts_with(cleared));
        // Another repository may have been made in its place.
        let history_is_gone = !common_dir.join("HEAD").exists()
            || (self.situation.was_created_by_a_call(common_dir)
                && Repo::at(root).is_some_and(|repo| repo.lacks(commit)));
        let is_ours = timeline.blame(root, root, removal.time, true) == Blame::Ours;
        if is_foreseen
            || !history_is_gone
            || !is_ours
            || self.situation.property().repositories.contains(root)
        {
            return None;
        }
        let problem = format!(
            "The repository at {} was deleted, with its history, of which no copy is kept.",
            quote::shown(root)
        );
        let advice = "Tell the user at once. Only a remote or a backup has those commits.";
        Finding::new(Rule::Loss, &self.situation.config(root), root, problem, advice)
    }
}

fn as_doomed(path: &Path, old: FileState, digest: Option<Digest>, fate: &Fate) -> Doomed {
    let worth =
        if old.standing == Standing::Committed { Worth::Replaceable } else { Worth::Unique };
    Doomed {
        digest: Some(digest.unwrap_or_else(|| Property::size_mark(old.size))),
        is_revert: matches!(fate, Fate::Reverted),
        index_survives: true,
        ..Doomed::new(path.into(), old.size, worth)
    }
}
