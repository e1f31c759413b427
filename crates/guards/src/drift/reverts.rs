//! Whether a file's uncommitted changes gave way to what git had.

use unclobber_base::text;
use unclobber_repo::Repo;
use unclobber_rules::Facts;
use unclobber_rules::lines::{LineDiff, Multiset, non_blank, words};

use super::changed::{Changed, Contents};
use crate::Situation;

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
    let base = base(file);
    let Uncommitted { survived, gone, .. } = Uncommitted::follow(&base, before, after);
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
    let base = base(contents.file);
    let (base_text, after_text) = (text::decode(&base), text::decode(after));
    // With most of the committed content gone too, it is a rewrite like any other.
    if LineDiff::new(&base_text, &after_text).lost.len() * 2 >= non_blank(&base_text) {
        return false;
    }
    let Uncommitted { lines, survived, gone } = Uncommitted::follow(&base, before, after);
    // A rename takes a word or two with it.
    survived == 0
        && gone > 2
        && situation.unseen(lines.into_iter().collect()).is_none_or(|unseen| !unseen.is_empty())
}

/// What the uncommitted changes were made to.
fn base(file: &Changed) -> Vec<u8> {
    let show = || {
        let observed = file.observed?;
        Repo::at(&observed.root)?.show(&observed.commit.as_ref()?.0, file.path()).ok()
    };
    show().unwrap_or_default()
}

/// The lines that a file had and git did not, and what became of the words that they brought.
struct Uncommitted {
    lines: Vec<u64>,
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
        Self {
            lines: added.iter().map(|line| line.hash).collect(),
            survived: survived.len(),
            gone: gone.len(),
        }
    }
}
