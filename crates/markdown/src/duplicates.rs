//! Headings that stand beside a twin.

use std::collections::HashMap;

use crate::{Heading, Key, NoteKind, Outline};

/// The user's lists of headings.
#[derive(Debug, Default, Clone)]
pub struct Policy {
    protected: Vec<Key>,
    repeatable: Vec<Key>,
}

impl Policy {
    pub fn new(protected: &[String], repeatable: &[String]) -> Self {
        let keys = |names: &[String]| names.iter().map(|name| Key::new(name)).collect();
        Self { protected: keys(protected), repeatable: keys(repeatable) }
    }

    pub fn is_protected(&self, key: &Key) -> bool {
        self.protected.iter().any(|listed| listed.matches(key)) && !self.is_repeatable(key)
    }

    pub fn is_repeatable(&self, key: &Key) -> bool {
        self.repeatable.iter().any(|listed| listed.matches(key))
    }
}

impl Outline<'_> {
    /// Every heading's index, with twins gathered in one list.
    ///
    /// Equal headings are twins when they have the same parent, when one stands directly inside
    /// the other (but for the title), or when the later one is a stray at level 1, which is what
    /// a server appends when it fails to find a nested heading. What stands above the title
    /// counts as under it.
    pub(crate) fn families(&self) -> Vec<Vec<usize>> {
        let mut families: Vec<Vec<usize>> = Vec::new();
        let mut family_of: Vec<usize> = Vec::with_capacity(self.headings.len());
        let mut siblings: HashMap<(Option<usize>, &str), Vec<usize>> = HashMap::new();
        let mut has_chapters = false;
        let displaced_title = self.displaced_title();
        for (index, heading) in self.headings.iter().enumerate() {
            let is_equal = |&other: &usize| self.headings[other].key.matches(&heading.key);
            let parent = heading.parent.filter(|&parent| Some(parent) != displaced_title);
            let beside = siblings.entry((parent, &heading.key.words)).or_default();
            let mut twin = parent
                .filter(|parent| Some(*parent) != self.title() && is_equal(parent))
                .or_else(|| beside.iter().copied().find(is_equal));
            if twin.is_none() && heading.level == 1 && index > 0 && !has_chapters {
                twin = (0..index).find(is_equal);
                has_chapters = twin.is_none();
            }
            if twin.is_none() && !heading.key.is_empty() {
                beside.push(index);
            }
            // `Tasks` is the twin of `✅ Tasks` or of `❌ Tasks`, but cannot join the two.
            let fits = |&family: &usize| {
                let has_icon = |&&member: &&usize| !self.headings[member].key.icon.is_empty();
                heading.key.icon.is_empty()
                    || families[family].iter().find(has_icon).is_none_or(is_equal)
            };
            let family = twin.map(|twin| family_of[twin]).filter(fits).unwrap_or(families.len());
            if family == families.len() {
                families.push(Vec::new());
            }
            families[family].push(index);
            family_of.push(family);
        }
        families
    }

    /// The indices of each heading that stands more than once, with its twins.
    pub fn twins(&self) -> Vec<Vec<usize>> {
        let mut families = self.families();
        families.retain(|family| family.len() > 1);
        families
    }

    pub(crate) fn parent_of(&self, heading: &Heading) -> Option<&Heading> {
        heading.parent.map(|parent| &self.headings[parent])
    }
}

/// A heading that a change adds beside its twin.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NewDuplicate {
    pub heading: String,
    /// It and its twins, as indices into the new outline.
    pub twins: Vec<usize>,
    /// The twins that were there before, as indices into the old outline. Empty where the change
    /// brings them all.
    pub existing: Vec<usize>,
}

/// The duplicates that `new` has and `old` had not. Those that were there never count.
pub fn new_duplicates(old: &Outline, new: &Outline, policy: &Policy) -> Vec<NewDuplicate> {
    let twins = new.twins();
    if twins.is_empty() || new.kind == NoteKind::Excalidraw {
        return Vec::new();
    }
    let old_families = old.families();
    let (before, after) = (tally(old, &old_families), tally(new, &new.families()));
    let (is_log, mut found) = (new.is_log(), Vec::new());
    for family in twins {
        let first = &new.headings[family[0]];
        let was = before.get(&*first.key.words).copied().unwrap_or_default();
        let is = after[&*first.key.words];
        let is_accidental = family.iter().all(|&index| new.headings[index].underlined);
        let is_by_design = match (was.surplus > 0, new.is_top(family[0])) {
            (true, is_top) => is_log || !is_top,
            (false, _) => is_log && first.key.is_speaker(),
        };
        let is_allowed = policy.is_repeatable(&first.key)
            || (!policy.is_protected(&first.key) && (is_by_design || is_accidental));
        if is.headings <= was.headings || is.surplus <= was.surplus || is_allowed {
            continue;
        }
        // The first one may be the one that is new.
        let mut members = family.iter().take(2).map(|&index| &new.headings[index]);
        let existing = members
            .find_map(|heading| counterpart(old, &old_families, heading, new.parent_of(heading)))
            .unwrap_or_default();
        if existing.len() < family.len() {
            found.push(NewDuplicate { heading: first.text.clone(), twins: family, existing });
        }
    }
    found
}

#[derive(Default, Clone, Copy)]
struct Tally {
    headings: usize,
    /// How many of them follow a twin.
    surplus: usize,
}

/// Counted by name alone, so that renaming a parent or moving a section changes nothing.
fn tally<'a>(outline: &'a Outline, families: &[Vec<usize>]) -> HashMap<&'a str, Tally> {
    let mut tallies: HashMap<&str, Tally> = HashMap::new();
    for family in families {
        let tally = tallies.entry(&outline.headings[family[0]].key.words).or_default();
        tally.headings += family.len();
        tally.surplus += family.len() - 1;
    }
    tallies
}

/// The family in the old note that a heading of the new one comes from.
fn counterpart(
    old: &Outline,
    families: &[Vec<usize>],
    heading: &Heading,
    parent: Option<&Heading>,
) -> Option<Vec<usize>> {
    let distance = |family: &&Vec<usize>| {
        family.first().map(|&first| old.headings[first].line.abs_diff(heading.line))
    };
    let is_same = |family: &&Vec<usize>| {
        let first = &old.headings[family[0]];
        first.key.matches(&heading.key)
            && old.parent_of(first).map(|parent| &parent.key) == parent.map(|parent| &parent.key)
    };
    families.iter().filter(is_same).min_by_key(distance).cloned()
}
