//! git's part in a change: whether it made it, and whether uncommitted work gave way to what it had.

use unclobber_base::{file, text};
use unclobber_observe::{Repo, Standing};
use unclobber_rules::Facts;
use unclobber_rules::lines::{LineDiff, Multiset, non_blank, words};

use super::call::Call;
use super::changed::{Contents, is_committed};
use crate::Situation;

/// Whether a git command of the call, and not a script beside it, left the file as it is.
pub fn is_gits_doing(contents: &Contents, call: &Call) -> bool {
    let file = contents.file;
    let (old, new) = (file.change.old, file.change.new);
    let has_moved = file.observed.is_some_and(|observed| observed.difference.has_moved);
    let stored_in =
        |revision| Repo::around(file.path()).and_then(|repo| repo.show(revision, file.path()).ok());
    let is_as_staged = || !call.stages && stored_in("") == file::read(file.path()).ok();
    let is_conflicted =
        [old, new].iter().flatten().any(|state| state.standing == Standing::Conflicted);
    if !call.brings_content || is_conflicted {
        return call.brings_content;
    }
    if old.is_some() && !is_committed(old) {
        // git sets uncommitted work aside, or carries it over to another commit. It drops none.
        let is_carried_over =
            |(before, after)| Uncommitted::follow(contents.base(), before, after).gone == 0;
        return (is_committed(new) && is_as_staged())
            || (has_moved && contents.before.zip(contents.after).is_some_and(is_carried_over));
    }
    // The commit that the call built on is the last one, or the one before if it committed the file.
    let is_from_a_commit = || {
        let is_own_commit = file.is_written && is_committed(new);
        has_moved
            && stored_in(if is_own_commit { "HEAD^" } else { "HEAD" }).unwrap_or_default()
                != contents.base()
    };
    let is_emptied = new.is_some_and(|new| new.size == 0);
    (call.applies_changes && !is_emptied) || is_as_staged() || is_from_a_commit()
}

/// Whether the agent has seen the uncommitted lines that the file had.
pub fn were_changes_seen(contents: &Contents, situation: &Situation) -> bool {
    let Some(before) = contents.before else { return false };
    let base = contents.base();
    let (base, before) = (text::decode(base), text::decode(before));
    let lines = LineDiff::new(&base, &before).added.iter().map(|line| line.hash).collect();
    situation.unseen(lines).is_some_and(|unseen| unseen.is_empty())
}

/// For a file that had uncommitted changes and now has none. They may also have been worked on
/// further, and committed.
pub fn is_clean_again(contents: &Contents) -> bool {
    let file = contents.file;
    if !file.observed.is_some_and(|observed| observed.difference.has_moved) {
        return true;
    }
    let Some((before, after)) = contents.before.zip(contents.after) else {
        return !file.is_written;
    };
    let base = contents.base();
    let Uncommitted { survived, gone } = Uncommitted::follow(base, before, after);
    before != after && (after == base || gone > survived)
}

/// For a file that still has changes. An agent that replaces lines it has seen is only editing.
pub fn has_other_changes_instead(contents: &Contents, situation: &Situation) -> bool {
    let Some((before, after)) = contents.before.zip(contents.after) else { return false };
    if text::is_binary(before)
        || situation.is_regenerated(contents.file.path())
        || LineDiff::new(&text::decode(before), &text::decode(after)).lost.is_empty()
    {
        return false;
    }
    let base = contents.base();
    let [base_text, before_text, after_text] = [base, before, after].map(text::decode);
    let [replaced, lost] =
        [&before_text, &after_text].map(|text| LineDiff::new(&base_text, text).lost);
    let replaced: Multiset = replaced.iter().map(|line| line.hash).collect();
    // Unless the committed lines are back, it is a rewrite like any other.
    if lost.len() * 2 >= non_blank(&base_text)
        || lost.iter().any(|line| replaced.contains(line.hash))
    {
        return false;
    }
    let Uncommitted { survived, gone } = Uncommitted::follow(base, before, after);
    // A rename takes a word or two with it.
    survived == 0 && gone > 2 && !were_changes_seen(contents, situation)
}

/// What became of the words that a file had and git did not.
struct Uncommitted {
    survived: usize,
    gone: usize,
}

impl Uncommitted {
    fn follow(base: &[u8], before: &[u8], after: &[u8]) -> Self {
        let (base, before) = (text::decode(base), text::decode(before));
        let known: Multiset = words(&base).collect();
        let kept: Multiset = words(&text::decode(after)).collect();
        let added = LineDiff::new(&base, &before).added;
        let new_words =
            added.iter().flat_map(|line| words(line.text)).filter(|word| !known.contains(*word));
        let (survived, gone): (Vec<_>, Vec<_>) = new_words.partition(|word| kept.contains(*word));
        Self { survived: survived.len(), gone: gone.len() }
    }
}
