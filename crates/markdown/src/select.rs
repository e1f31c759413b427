//! How a command names a section.

use std::iter::successors;
use std::path::Path;

use unclobber_base::quote;

use crate::outline::without_card_limit;
use crate::{Heading, Key, NoteKind, Outline};

const SEPARATOR: &str = "::";

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Selector {
    pub heading: String,
    /// Other names that count as the same heading.
    pub variants: Vec<String>,
    /// Only directly under this heading. An empty name stands for under none. `A::B` is the `B`
    /// directly under `A`.
    pub under: Option<String>,
}

impl Selector {
    pub fn new(heading: &str) -> Self {
        Self { heading: heading.to_owned(), ..Self::default() }
    }

    /// The `unclobber section` command that does `verb` to this section, ready for a shell.
    pub fn command(&self, verb: &str, note: &Path) -> String {
        // A relative name must not pass for an option.
        let note =
            Path::new(if note.as_os_str().as_encoded_bytes().starts_with(b"-") { "." } else { "" })
                .join(note);
        let mut command = format!(
            "unclobber section {verb} {} --heading {}",
            quote::path(&note),
            quote::word(&self.heading)
        );
        let options = self
            .variants
            .iter()
            .map(|name| ("variant", name))
            .chain(self.under.iter().map(|name| ("under", name)));
        command.extend(options.map(|(option, name)| format!(" --{option} {}", quote::word(name))));
        command
    }
}

impl Outline<'_> {
    pub(crate) fn keys_of(&self, selector: &Selector) -> Vec<Key> {
        let names = std::iter::once(&selector.heading).chain(&selector.variants);
        let is_board = self.kind == NoteKind::Kanban;
        names
            .map(|name| Key::new(if is_board { without_card_limit(name.trim()) } else { name }))
            .collect()
    }

    /// The indices of the headings that are named, in order.
    pub fn select(&self, selector: &Selector) -> Vec<usize> {
        let keys = self.keys_of(selector);
        let is_named =
            |&index: &usize| keys.iter().any(|key| key.matches(&self.headings[index].key));
        let Some(under) = selector.under.as_deref() else {
            return (0..self.headings.len()).filter(is_named).collect();
        };
        let is_under =
            |family: &Vec<usize>| self.goes_by(self.parent_of(&self.headings[family[0]]), under);
        let families = self.families().into_iter().filter(is_under);
        let mut found: Vec<usize> = families.flatten().filter(is_named).collect();
        found.sort_unstable();
        found
    }

    /// Whether a heading, or none, is the one that a name or a path of names stands for.
    pub(crate) fn goes_by(&self, heading: Option<&Heading>, path: &str) -> bool {
        let Some(heading) = heading else { return Key::new(path).is_empty() };
        // A heading may hold the separator itself.
        heading.key.matches(&Key::new(path))
            || path.rmatch_indices(SEPARATOR).any(|(at, _)| {
                heading.key.matches(&Key::new(&path[at + SEPARATOR.len()..]))
                    && self.goes_by(self.parent_of(heading), &path[..at])
            })
    }

    /// A heading and its twins.
    pub fn twins_of(&self, index: usize) -> Vec<usize> {
        self.families().into_iter().find(|family| family.contains(&index)).unwrap_or_default()
    }

    /// The simplest way to name exactly this heading and its twins, if there is one.
    pub fn selector_for(&self, index: usize) -> Option<Selector> {
        self.selector_for_family(&self.twins_of(index))
    }

    pub(crate) fn selector_for_family(&self, family: &[usize]) -> Option<Selector> {
        let first = &self.headings[*family.first()?];
        let mut members = family.iter().map(|&index| &self.headings[index]);
        let with_icon = members.find(|heading| !heading.key.icon.is_empty()).unwrap_or(first);
        let above = successors(self.parent_of(first), |heading| self.parent_of(heading));
        let names = above.map(|heading| heading.text.as_str()).chain([""]);
        let paths = names.scan(None, |path: &mut Option<String>, name| {
            *path = Some(path.take().map_or(name.into(), |below| [name, &below].join(SEPARATOR)));
            path.clone()
        });
        let candidates = [None].into_iter().chain(paths.map(Some)).flat_map(|under| {
            [first, with_icon]
                .map(|name| Selector { under: under.clone(), ..Selector::new(&name.text) })
        });
        candidates.into_iter().find(|selector| self.select(selector) == family)
    }
}
