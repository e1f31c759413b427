//! `receipt`: what was probably meant, but would hurt if it was not. The user gets one line with
//! the way back, and the agent goes on undisturbed.

use std::collections::HashSet;
use std::path::PathBuf;

use unclobber_base::text::{self, count};
use unclobber_config::Rule;
use unclobber_model::keeping::LARGE_FILE_BYTES;
use unclobber_model::{Extent, Foreseen, Manner, Owner, Source, Standing, Transition};

use crate::content::{self, Destroyed};
use crate::examined::{Case, Examined};
use crate::lines::{LineDiff, Multiset, non_blank, words};
use crate::{Finding, Place, listed};

/// A smaller file than this is soon written again.
const MIN_GUTTED_LINES: usize = 20;

pub struct Receipts<'a> {
    case: &'a Case<'a>,
    discarded: Vec<Destroyed<'a>>,
    replaced: Vec<PathBuf>,
}

impl<'a> Receipts<'a> {
    pub fn new(case: &'a Case<'a>) -> Self {
        Self { case, discarded: Vec::new(), replaced: Vec::new() }
    }

    pub fn visit(&mut self, file: &Examined<'a>) {
        let (transition, facts) = (file.transition, file.facts);
        if transition.old_standing() == Some(Standing::Committed)
            || transition.survivor.is_some()
            || !content::can_lose_work(file)
            || facts.place(file.path) == Place::Temp
        {
            return;
        }
        // Finding the owner may take a look at every session, so it comes last.
        let earlier_work = || match facts.owner(transition) {
            Owner::ThisSession(work) if work.is_earlier => Some(work),
            Owner::EndedSession(work) => Some(work),
            _ => None,
        };
        // The user has had a line about a confirmed loss already.
        let is_unconfirmed = || !facts.is_confirmed(transition);
        if let Some(destroyed) = content::destruction(file) {
            let is_lost = earlier_work().is_some() && !content::has_moved_into_other_files(file);
            self.discarded.extend((is_lost && is_unconfirmed()).then_some(destroyed));
        } else if is_gutted(file) && earlier_work().is_some_and(|work| work.extent == Extent::File)
        {
            let gutted = Destroyed { file: transition, is_revert: false };
            self.discarded.extend(is_unconfirmed().then_some(gutted));
        } else if is_back_to_its_commit(file) && facts.owner(transition) == Owner::Someone {
            let reverted = Destroyed { file: transition, is_revert: true };
            self.discarded.extend(is_unconfirmed().then_some(reverted));
        } else if transition.source != Source::Git
            && file.comparable().map_or(is_probably_binary(transition), |it| text::is_binary(it.0))
            && matches!(facts.owner(transition), Owner::Someone | Owner::LiveSession(_))
        {
            self.replaced.extend(is_unconfirmed().then(|| file.path.into()));
        }
    }

    /// A file that another finding names needs no receipt.
    pub fn findings(mut self, said: &[Finding]) -> Vec<Finding> {
        let facts = self.case.facts;
        let said: HashSet<_> = said.iter().flat_map(|finding| &finding.paths).collect();
        self.discarded.retain(|it| !said.contains(&it.file.path));
        content::drop_recoverable(&mut self.discarded, self.case);
        self.replaced.retain(|path| !said.contains(path));

        let paths: Vec<_> = self.discarded.iter().map(|it| it.file.path.clone()).collect();
        let problem = format!("This discarded earlier, uncommitted work in {}.", listed(&paths, 3));
        let discarded = (!paths.is_empty()).then(|| Finding::receipt(paths, problem, facts));
        let discarded = discarded.flatten().map(|it| Finding { cause: Some(Rule::Discard), ..it });

        let problem =
            format!("This changed {}, which git does not have.", listed(&self.replaced, 3));
        let replaced =
            (!self.replaced.is_empty()).then(|| Finding::receipt(self.replaced, problem, facts));

        let commits = facts.abandoned_commits(&self.case.changes.refs);
        let problem = format!("This left {} on no branch.", count(commits, "commit"));
        let abandoned = (commits > 0).then(|| Finding::receipt(Vec::new(), problem, facts));

        let problem = "This dropped a stash whose changes were nowhere else.".to_owned();
        let is_dropped = facts.has_lost_a_stash(self.case.changes);
        let dropped = is_dropped.then(|| Finding::receipt(Vec::new(), problem, facts));
        [discarded, replaced.flatten(), abandoned.flatten(), dropped.flatten()]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// An agent that has read someone's uncommitted changes may take them all out, as by `git show`. A
/// line or two, such as a debugging print, is only an edit.
fn is_back_to_its_commit(file: &Examined) -> bool {
    let loses_a_passage =
        |old, new| LineDiff::new(&text::decode(old), &text::decode(new)).lost.len() > 2;
    file.transition.new_file().is_some_and(|new| new.standing == Some(Standing::Committed))
        && file
            .comparable()
            .is_some_and(|(old, new)| loses_a_passage(old, new) && file.committed() == Some(new))
}

/// For a file that is too large to compare. One that the call names was edited as text.
fn is_probably_binary(file: &Transition) -> bool {
    file.old_size() > LARGE_FILE_BYTES && file.foreseen == Foreseen::Nothing
}

/// Whether less than half of a file's words are left, there or in the call's other files.
fn is_gutted(file: &Examined) -> bool {
    let has_shrunk =
        |size: Option<u64>| size.is_some_and(|new| new * 2 < file.transition.old_size());
    // Scripts write an ignored file anew all the time.
    if file.transition.manner == Manner::Unknown
        && file.transition.old_standing() == Some(Standing::Ignored)
        || !has_shrunk(file.transition.new_file().and_then(|new| new.size))
    {
        return false;
    }
    let Some((before, after)) = file.comparable() else { return true };
    let (before, after) = (text::decode(before), text::decode(after));
    let LineDiff { lost, added } = LineDiff::new(&before, &after);
    let mut kept: Multiset = added.iter().flat_map(|line| words(line.text)).collect();
    let dropped = lost.iter().filter(|line| !file.is_written_elsewhere(line.hash));
    let gone = dropped.flat_map(|line| words(line.text)).filter(|word| !kept.take(*word)).count();
    non_blank(&before) >= MIN_GUTTED_LINES && gone * 2 > words(&before).count()
}
