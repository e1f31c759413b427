//! Tells, after the fact, whether a file's uncommitted changes gave way to what git had.

use unclobber_base::text;
use unclobber_model::{Foreseen, Source, Standing};

use crate::examined::Examined;
use crate::genre::Genre;
use crate::lines::{LineDiff, Multiset, non_blank, words};

pub fn has_happened(file: &Examined) -> bool {
    let transition = file.transition;
    let is_named = transition.foreseen > Foreseen::Nothing;
    match (transition.old_standing(), transition.new_file().and_then(|new| new.standing)) {
        (Some(Standing::Committed), _) => false,
        // An agent that names a file and takes out changes that it has read is only editing.
        (_, Some(Standing::Committed)) => is_clean_again(file) && !(is_named && were_seen(file)),
        (Some(Standing::Changed), Some(Standing::Changed)) => {
            !is_named && has_other_changes_instead(file) && !were_seen(file)
        }
        _ => false,
    }
}

/// Whether the agent has seen the uncommitted lines that the file had.
fn were_seen(file: &Examined) -> bool {
    let Some(before) = file.before() else { return false };
    let (base, before) = (text::decode(file.committed().unwrap_or_default()), text::decode(before));
    let lines = LineDiff::new(&base, &before).added.iter().map(|line| line.hash).collect();
    file.facts.unseen(lines).is_some_and(|unseen| unseen.is_empty())
}

/// For a file that has no uncommitted changes any more. If a commit was made, they may be in it.
fn is_clean_again(file: &Examined) -> bool {
    if !file.case.changes.refs.iter().any(|moved| moved.is_branch_or_head()) {
        return true;
    }
    let Some((before, after)) = file.comparable() else {
        return file.transition.source == Source::Git;
    };
    let base = file.committed().unwrap_or_default();
    let NewWords { survived, gone } = NewWords::follow(base, before, after);
    before != after && (after == base || gone > survived)
}

/// For a file that still has changes, as when it was reverted and then edited.
fn has_other_changes_instead(file: &Examined) -> bool {
    let Some((before, after)) = file.comparable() else { return false };
    let (before_text, after_text) = (text::decode(before), text::decode(after));
    if text::is_binary(before)
        || Genre::of(file.path, file.facts.project()) == Genre::Generated
        || LineDiff::new(&before_text, &after_text).lost.is_empty()
    {
        return false;
    }
    let base = file.committed().unwrap_or_default();
    let base_text = text::decode(base);
    let [replaced, lost] = [&before_text, &after_text].map(|it| LineDiff::new(&base_text, it).lost);
    let replaced: Multiset = replaced.iter().map(|line| line.hash).collect();
    // Unless the committed lines are back, it is a rewrite like any other.
    if lost.len() * 2 >= non_blank(&base_text) || lost.iter().any(|it| replaced.contains(it.hash)) {
        return false;
    }
    are_changes_gone(base, before, after)
}

/// What became of the words that a file had and its commit did not.
struct NewWords {
    survived: usize,
    gone: usize,
}

impl NewWords {
    fn follow(base: &[u8], before: &[u8], after: &[u8]) -> Self {
        let known: Multiset = words(&text::decode(base)).collect();
        let kept: Multiset = words(&text::decode(after)).collect();
        let before = text::decode(before);
        let (survived, gone): (Vec<_>, Vec<_>) =
            words(&before).filter(|word| !known.contains(*word)).partition(|it| kept.contains(*it));
        Self { survived: survived.len(), gone: gone.len() }
    }
}

/// Whether all that a file had beyond its commit is still there.
pub fn are_changes_carried_over(base: &[u8], before: &[u8], after: &[u8]) -> bool {
    NewWords::follow(base, before, after).gone == 0
}

/// Whether nothing is left of what a file had beyond its commit.
pub fn are_changes_gone(base: &[u8], before: &[u8], after: &[u8]) -> bool {
    let NewWords { survived, gone } = NewWords::follow(base, before, after);
    // Renaming something takes a word or two with it.
    survived == 0 && gone > 2
}
