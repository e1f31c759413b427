//! A repository that a call moves is seen twice: as deleted in one tree, and as found in another.

use unclobber_base::file;
use unclobber_observe::snapshot::Difference;

use super::baseline::Observed;

/// When the repository of this tree went, if it did.
pub fn gone_at(observed: &Observed) -> Option<i64> {
    observed.difference.repository.iter().find(|change| change.is_removal).map(|change| change.time)
}

/// Whether a tree that was compared with nothing is one of those that went. If so, all that it holds
/// arrived at that moment, though files keep their times when their folder is renamed.
pub fn follow(found: &mut Observed, earlier: &mut [Observed], call_start: i64) -> bool {
    // A new clone may be on the same commit, and lack the rest.
    let born = file::birth_time(&found.root.join(".git"));
    if born.is_none_or(|born| born >= call_start) {
        return false;
    }
    let Difference { files, refs, repository_copy, commit, .. } = &mut found.difference;
    let is_on_the_same_commit =
        |gone: &Observed| gone.commit.as_ref().map(|it| &it.0) == commit.as_ref().map(|it| &it.0);
    let mut candidates =
        earlier.iter_mut().filter(|it| !it.difference.is_relocated && is_on_the_same_commit(it));
    let Some((time, gone)) = candidates.find_map(|it| Some((gone_at(it)?, it))) else {
        return false;
    };
    gone.difference.is_relocated = true;
    files.iter_mut().chain(repository_copy).for_each(|change| change.time = change.time.max(time));
    refs.iter_mut().for_each(|change| change.time = change.time.max(time));
    true
}
