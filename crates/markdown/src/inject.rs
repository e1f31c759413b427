//! Adds text to one section.

use std::ops::Range;

use crate::edit::end_line;
use crate::outline::Block;
use crate::{EditError, NoteKind, Outline, Policy, Selector, bare_heading, lines, new_duplicates};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Injected {
    pub note: String,
    /// Where the added text starts.
    pub line: usize,
    pub created: bool,
}

/// Adds text at the end of a section. No byte of the note changes or moves out of order.
///
/// Prose goes before the section's subsections, where it would otherwise join the last of them.
/// Subsections in the text go after them.
pub fn inject(
    note: &str,
    selector: &Selector,
    text: &str,
    create: bool,
    policy: &Policy,
) -> Result<Injected, EditError> {
    let outline = Outline::for_editing(note, selector)?;
    let text = tidy(text, &outline, selector);
    let fragment = Outline::of_fragment(&text);
    if text.is_empty() {
        return Err(EditError::NoText);
    } else if let Some(unclosed) = fragment.unclosed {
        return Err(EditError::UnclosedInText(unclosed));
    } else if outline.kind == NoteKind::Kanban && !is_cards(&fragment) {
        return Err(EditError::NotCards);
    }
    match outline.select(selector)[..] {
        [] if create => {
            let (note, index) = with_new_heading(&outline, selector)?;
            let injected = add(&Outline::with_blocks(&note), index, &fragment, policy)?;
            Ok(Injected { created: true, ..injected })
        }
        [] => Err(EditError::NoSuchHeading(bare_heading(&selector.heading).to_owned())),
        [index] => add(&outline, index, &fragment, policy),
        ref several => Err(several_headings(&outline, several)),
    }
}

fn several_headings(outline: &Outline, found: &[usize]) -> EditError {
    EditError::SeveralHeadings {
        heading: outline.headings[found[0]].text.clone(),
        lines: found.iter().map(|&index| outline.headings[index].line).collect(),
        are_twins: outline.twins_of(found[0]) == found,
    }
}

/// The text in the note's line ending, without blank lines around it or the heading on top.
fn tidy(text: &str, outline: &Outline, selector: &Selector) -> String {
    let text = text.trim_start_matches('\u{FEFF}');
    let start = match Outline::of_fragment(text).headings.first() {
        Some(first)
            if lines::is_blank(&text[..first.range.start])
                && !first.underlined
                && outline.keys_of(selector)[0].matches(&first.key) =>
        {
            first.range.end
        }
        _ => 0,
    };
    let lines = text[lines::trim(text, start..text.len())].lines();
    let line_ending = outline.line_ending();
    lines.flat_map(|line| [line, line_ending]).collect()
}

fn is_cards(fragment: &Outline) -> bool {
    let is_in_list = |at| matches!(fragment.block_at(at), Some((Block::List, _)));
    is_in_list(0) && is_in_list(fragment.text.trim_end().len().saturating_sub(1))
}

/// The note with an empty section added, and that section's index.
fn with_new_heading(outline: &Outline, selector: &Selector) -> Result<(String, usize), EditError> {
    let headings = &outline.headings;
    let marks = selector.heading.trim_start().split_once(' ').map_or("", |(marks, _)| marks);
    let asked = Some(marks.len())
        .filter(|level| (1..=6).contains(level) && marks.bytes().all(|byte| byte == b'#'));
    let (level, index) = match selector.under.as_deref().filter(|under| !under.trim().is_empty()) {
        Some(under) => match parents(outline, under)[..] {
            [] => return Err(EditError::NoSuchHeading(bare_heading(under).to_owned())),
            [parent] => {
                let level = asked.unwrap_or(0).max(headings[parent].level + 1);
                (level, outline.subsections(parent).end)
            }
            ref several => return Err(several_headings(outline, several)),
        },
        None => (asked.unwrap_or(2), place_for_last(outline)),
    };
    let first_end = outline.start_of(0).min(outline.end);
    let end = index.checked_sub(1).map_or(first_end, |above| outline.own_text(above).end);
    let before = if index < headings.len() { outline.before_closing_rule(0..end) } else { 0..end };
    let line = format!(
        "{} {}{}",
        "#".repeat(level),
        bare_heading(&selector.heading),
        outline.line_ending()
    );
    let (note, _) = splice(outline, &[(lines::trim(outline.text, before).end, &line, false)]);
    let result = Outline::parse(&note);
    let added = result.headings.get(index).ok_or(EditError::ChangesStructure)?;
    result.expect_headings(headings[..index].iter().chain([added]).chain(&headings[index..]))?;
    Ok((note, index))
}

fn parents(outline: &Outline, under: &str) -> Vec<usize> {
    let is_named = |&index: &usize| outline.goes_by(Some(&outline.headings[index]), under);
    (0..outline.headings.len()).filter(is_named).collect()
}

/// The index that a new last section gets. A board ends with a rule, its archive and its settings.
fn place_for_last(outline: &Outline) -> usize {
    let count = outline.headings.partition_point(|heading| heading.range.start < outline.end);
    let follows_rule =
        |index| matches!(outline.last_block(0..outline.start_of(index)), Some((Block::Rule, _)));
    let archive =
        count.checked_sub(1).filter(|&last| outline.kind == NoteKind::Kanban && follows_rule(last));
    archive.unwrap_or(count)
}

fn add(
    outline: &Outline,
    index: usize,
    fragment: &Outline,
    policy: &Policy,
) -> Result<Injected, EditError> {
    let level = outline.headings[index].level;
    let leaves = |added: &&crate::Heading| added.level <= level || outline.kind == NoteKind::Kanban;
    if let Some(added) = fragment.headings.iter().find(leaves) {
        return Err(EditError::TextLeavesSection(added.text.clone()));
    }
    let split = fragment.headings.first().map_or(fragment.text.len(), |first| first.range.start);
    let prose = &fragment.text[lines::trim(fragment.text, 0..split)];
    let after = outline.subsections(index).end;
    let own = content(outline, index);
    let continues = match (outline.last_block(own.clone()), fragment.block_at(0)) {
        (Some((Block::List, _)), Some((Block::List, _))) => true,
        (Some((Block::Table, _)), None) => prose.starts_with('|'),
        _ => false,
    };
    let insertions = [
        (own.end, prose, continues),
        (content(outline, after - 1).end, &fragment.text[split..], false),
    ];
    let (note, start) = splice(outline, &insertions);
    let result = Outline::parse(&note);
    let (above, below) = outline.headings.split_at(after);
    result.expect_headings(above.iter().chain(&fragment.headings).chain(below))?;
    if let Some(duplicate) = new_duplicates(outline, &result, policy).pop() {
        return Err(EditError::TextRepeatsHeading(duplicate.heading));
    }
    Ok(Injected { line: lines::Counter::new(&note).line_at(start), note, created: false })
}

/// A heading's own lines, without the blank lines and the rule that part them from what follows.
fn content(outline: &Outline, index: usize) -> Range<usize> {
    lines::trim(outline.text, outline.before_closing_rule(outline.own_text(index)))
}

/// Inserts texts at offsets, each with whether it continues the block above it. Also returns
/// where the first of them landed.
fn splice(outline: &Outline, insertions: &[(usize, &str, bool)]) -> (String, usize) {
    let (old, line_ending) = (outline.text, outline.line_ending());
    let mut note = String::with_capacity(old.len());
    let (mut done, mut first) = (0, None);
    let copy = |note: &mut String, range: Range<usize>, follows_text: bool| {
        let part = &old[range];
        if follows_text && !lines::is_blank(&part[..lines::end_of(part, 0)]) {
            note.push_str(line_ending);
        }
        note.push_str(part);
    };
    for &(at, text, continues) in insertions.iter().filter(|(_, text, _)| !text.is_empty()) {
        copy(&mut note, done..at, first.is_some());
        end_line(&mut note, line_ending);
        if !continues && note.ends_with(['\n', '\r']) {
            note.push_str(line_ending);
        }
        first.get_or_insert(note.len());
        note.push_str(text);
        done = at;
    }
    copy(&mut note, done..old.len(), true);
    (note, first.unwrap_or(0))
}
