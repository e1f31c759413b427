//! Tells the duplicates that a tool left behind from those that an author meant.

use std::collections::HashSet;

use crate::{Heading, Key, NoteKind, Outline, Policy, Selector, Unclosed, lines};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Protected,
    StrayMarks,
    StrayLevel,
    Respelled,
    EmptyCopy,
    SameText,
    Appended,
    TopLevel,
    Repeatable,
    Underlined,
    Alternating,
    Log,
    Unremarkable,
}

impl Cause {
    pub fn is_damage(self) -> bool {
        !matches!(
            self,
            Self::Repeatable
                | Self::Underlined
                | Self::Alternating
                | Self::Log
                | Self::Unremarkable
        )
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Protected => "a protected heading",
            Self::StrayMarks => "a copy has its # marks twice",
            Self::StrayLevel => "a copy stands at level 1",
            Self::Respelled => "spelled in different ways",
            Self::EmptyCopy => "directly followed by its copy",
            Self::SameText => "the same text under each",
            Self::Appended => "repeated at the end of the note",
            Self::TopLevel => "top-level sections of one name",
            Self::Log => "the note is a log or a transcript",
            Self::Repeatable => "a repeatable heading",
            Self::Underlined => "text above a rule",
            Self::Alternating => "takes turns with another heading",
            Self::Unremarkable => "no sign of an accident",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repeat {
    pub heading: String,
    pub lines: Vec<usize>,
    pub cause: Cause,
    /// What `consolidate` takes to merge exactly these, where they can be named.
    pub selector: Option<Selector>,
}

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Findings {
    pub repeats: Vec<Repeat>,
    /// Which of the required headings the note lacks, as indices.
    pub missing: Vec<usize>,
    pub unclosed: Option<Unclosed>,
}

pub fn scan(note: &str, policy: &Policy, required: &[Key]) -> Findings {
    let outline = Outline::parse(note);
    if outline.kind == NoteKind::Excalidraw {
        return Findings::default();
    }
    let twins = outline.twins();
    let is_log = !twins.is_empty() && outline.is_log();
    let copies: HashSet<usize> = twins.iter().flat_map(|family| &family[1..]).copied().collect();
    let repeat = |family: &Vec<usize>| Repeat {
        heading: outline.headings[family[0]].text.clone(),
        lines: family.iter().map(|&index| outline.headings[index].line).collect(),
        cause: cause(&outline, family, &twins, &copies, policy, is_log),
        selector: outline.selector_for_family(family),
    };
    let is_missing = |&index: &usize| {
        !outline.headings.iter().any(|heading| heading.key.matches(&required[index]))
    };
    Findings {
        repeats: twins.iter().map(repeat).collect(),
        missing: (0..required.len()).filter(is_missing).collect(),
        unclosed: outline.unclosed,
    }
}

fn cause(
    outline: &Outline,
    family: &[usize],
    twins: &[Vec<usize>],
    copies: &HashSet<usize>,
    policy: &Policy,
    is_log: bool,
) -> Cause {
    let members = || family.iter().map(|&index| &outline.headings[index]);
    let (first, last) = (&outline.headings[family[0]], family[family.len() - 1]);
    let own_text = |index| outline.text[outline.own_text(index)].trim();
    let has_marks_twice = |heading: &Heading| {
        let mut words = outline.text[heading.range.clone()].split_whitespace();
        words.nth(1).is_some_and(|word| word.bytes().all(|byte| byte == b'#'))
    };
    let takes_turns = |other: &Vec<usize>| {
        let partner = &outline.headings[other[0]];
        let is_between = |pair: &[usize], list: &[usize]| {
            list.iter().any(|&index| pair[0] < index && index < pair[1])
        };
        partner.parent == first.parent
            && !policy.is_protected(&partner.key)
            && (is_between(family, other) || is_between(other, family))
    };
    let is_top = outline.is_top(family[0]);
    // An author may well open a section with a subsection of the same name.
    let has_two_at_top = family.iter().filter(|&&index| outline.is_top(index)).count() > 1;
    // An introduction and an appendix may well have the same sections.
    let straddles_title = outline.displaced_title().is_some_and(|at| family[0] < at && at < last);
    let only_copies_follow = || {
        (family[1]..outline.headings.len())
            .all(|index| outline.headings[index].level > first.level || copies.contains(&index))
    };

    if policy.is_repeatable(&first.key) {
        Cause::Repeatable
    } else if policy.is_protected(&first.key) {
        Cause::Protected
    } else if members().all(|heading| heading.underlined) {
        Cause::Underlined
    } else if members().any(has_marks_twice) {
        Cause::StrayMarks
    } else if first.level > 1
        && outline.headings[last].level == 1
        && outline.subsections(last).is_empty()
    {
        Cause::StrayLevel
    } else if (is_log || !is_top) && twins.iter().any(takes_turns) {
        Cause::Alternating
    } else if has_two_at_top && members().any(|heading| heading.key.icon != first.key.icon) {
        Cause::Respelled
    } else if family.windows(2).any(|pair| {
        pair[0] + 1 == pair[1]
            && lines::is_blank(own_text(pair[0]))
            && !own_text(pair[1]).is_empty()
    }) {
        Cause::EmptyCopy
    } else if !own_text(last).is_empty()
        && family.iter().all(|&index| own_text(index) == own_text(last))
    {
        Cause::SameText
    } else if !is_top || straddles_title {
        Cause::Unremarkable
    } else if is_log {
        Cause::Log
    } else if only_copies_follow() {
        Cause::Appended
    } else if has_two_at_top {
        Cause::TopLevel
    } else {
        Cause::Unremarkable
    }
}
