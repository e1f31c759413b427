//! Repositories that appear inside a watched folder during a call. One that was moved is seen twice:
//! as deleted in one tree, and as found in another.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use unclobber_base::file;
use unclobber_observe::snapshot::Difference;

use super::baseline::Observed;
use super::scanner::Scanner;
use super::tracker::Tracker;

impl Tracker<'_> {
    /// Takes the first snapshots of repositories that have appeared. The files of one that this call
    /// has made or moved there are new, unless they were there before.
    pub(super) fn take_in(&mut self, added: Vec<usize>, observed: &mut Vec<Observed>) {
        let situation = self.situation;
        let is_made = |root: &Path| situation.was_created_by_a_call(&root.join(".git"));
        let has_one_gone = observed.iter().any(|it| gone_at(it).is_some());
        let may_be_new = |at: &usize| has_one_gone || is_made(&self.baseline.trees[*at].root);
        let (new, found): (Vec<_>, Vec<_>) = added.into_iter().partition(may_be_new);
        let mut scans = self.scan_all(&new, usize::MAX, |scanner, tree, _, hint| {
            scanner.compare_with_nothing(tree, hint)
        });
        let handed_over = observed.iter_mut().map(|it| &mut it.difference.handed_over);
        let older: HashSet<PathBuf> = handed_over.flat_map(std::mem::take).collect();
        for (_, scan) in &mut scans {
            scan.observed.retain_mut(|it| {
                it.difference.files.retain(|change| !older.contains(&*change.path));
                follow_move(it, observed) || is_made(&it.root)
            });
        }
        scans.extend(self.scan_all(&found, usize::MAX, Scanner::refresh));
        for (at, scan) in scans {
            observed.extend(self.absorb(at, scan));
        }
    }
}

/// When the repository of this tree went, if it did.
fn gone_at(observed: &Observed) -> Option<i64> {
    observed.difference.repository.iter().find(|change| change.is_removal).map(|change| change.time)
}

/// Whether a tree that was compared with nothing is one of those that went. If so, all that it holds
/// arrived at that moment, though files keep their times when their folder is renamed.
fn follow_move(found: &mut Observed, earlier: &mut [Observed]) -> bool {
    // Another clone may be on the same commit, and lack the rest.
    let Some(born) = file::birth_time(&found.root.join(".git")) else { return false };
    let Difference { files, refs, repository_copy, .. } = &mut found.difference;
    let mut candidates = earlier.iter_mut().filter(|it| it.difference.born == Some(born));
    let Some((time, gone)) = candidates.find_map(|it| Some((gone_at(it)?, it))) else {
        return false;
    };
    gone.difference.is_relocated = true;
    files.iter_mut().chain(repository_copy).for_each(|change| change.time = change.time.max(time));
    refs.iter_mut().for_each(|change| change.time = change.time.max(time));
    true
}
