//! Merges the sections that have one heading.

use std::ops::Range;

use crate::edit::end_line;
use crate::{EditError, NoteKind, Outline, Selector, bare_heading, lines};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Consolidated {
    pub note: String,
    /// How many sections had the heading. With one, the note is unchanged.
    pub sections: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Merged,
    Subsection,
    Stays,
}

/// Leaves one of the named headings. Under it come the sections' own texts in order, then their
/// subsections in order, so that no text ends up in a subsection that it was not in.
pub fn consolidate(note: &str, selector: &Selector) -> Result<Consolidated, EditError> {
    let outline = Outline::for_editing(note, selector)?;
    let found = outline.select(selector);
    match found.len() {
        0 => return Err(EditError::NoSuchHeading(bare_heading(&selector.heading).to_owned())),
        1 => return Ok(Consolidated { note: note.to_owned(), sections: 1 }),
        _ => check_icons(&outline, selector, &found)?,
    }
    let kept = heading_to_keep(&outline, &found);
    let roles = roles(&outline, &found, kept);
    let with_role = |role| Vec::from_iter((0..roles.len()).filter(|&index| roles[index] == role));
    let (merged, subsections) = (with_role(Role::Merged), with_role(Role::Subsection));
    // A `---` at the end of the kept section stays at its end, and on a Kanban board none moves.
    let run_end = (kept..roles.len()).take_while(|&index| roles[index] != Role::Stays).last();
    let moved = |index: usize| {
        let own = outline.own_text(index);
        let rule_stays = Some(index) == run_end || outline.kind == NoteKind::Kanban;
        if rule_stays { outline.before_closing_rule(own) } else { own }
    };

    let headings = &outline.headings;
    let mut pieces = Vec::new();
    pieces.push(0..headings[0].range.start);
    let mut order = Vec::<usize>::new();
    for (index, heading) in headings.iter().enumerate() {
        if index == kept {
            pieces.push(heading.range.clone());
            pieces.extend(merged.iter().map(|&index| moved(index)));
            pieces.extend(subsections.iter().map(|&sub| headings[sub].range.start..moved(sub).end));
            order.extend([kept].iter().chain(&subsections));
        }
        let end = outline.start_of(index + 1);
        if roles[index] == Role::Stays {
            pieces.push(heading.range.start..end);
            order.push(index);
        } else {
            pieces.push(moved(index).end..end);
        }
    }

    let note = join(&outline, pieces);
    Outline::parse(&note).expect_headings(order.into_iter().map(|index| &headings[index]))?;
    Ok(Consolidated { note, sections: found.len() })
}

/// `Tasks` finds both `✅ Tasks` and `❌ Tasks`. They are only merged when both are spelled out.
fn check_icons(outline: &Outline, selector: &Selector, found: &[usize]) -> Result<(), EditError> {
    let named = outline.keys_of(selector);
    let mut with_icon = found
        .iter()
        .map(|&index| &outline.headings[index])
        .filter(|heading| !heading.key.icon.is_empty());
    let Some(first) = with_icon.next() else { return Ok(()) };
    let clash = with_icon.find(|other| {
        other.key.words == first.key.words
            && !other.key.matches(&first.key)
            && !(named.contains(&other.key) && named.contains(&first.key))
    });
    clash.map_or(Ok(()), |other| {
        Err(EditError::DifferentIcons(first.text.clone(), other.text.clone()))
    })
}

/// The first of the found headings below the title, unless a later one has subsections that would not fit under it.
fn heading_to_keep(outline: &Outline, found: &[usize]) -> usize {
    let level = |index: usize| outline.headings[index].level;
    let title = outline.displaced_title().filter(|title| !found.contains(title)).unwrap_or(0);
    let first = found.iter().copied().find(|&index| index >= title).unwrap_or(found[0]);
    found.iter().copied().filter(|&index| index > first).fold(first, |kept, other| {
        // What follows a stray level-1 copy was never meant as its subsections.
        let misfit = |sub| level(sub) <= level(kept) && !found.contains(&sub);
        if level(other) > 1 && outline.subsections(other).any(misfit) { other } else { kept }
    })
}

fn roles(outline: &Outline, found: &[usize], kept: usize) -> Vec<Role> {
    let headings = &outline.headings;
    let mut roles = vec![Role::Stays; headings.len()];
    for &index in found {
        roles[index] = Role::Merged;
    }
    for (index, heading) in headings.iter().enumerate() {
        let is_inside = heading.parent.is_some_and(|parent| roles[parent] != Role::Stays);
        if roles[index] == Role::Stays && is_inside && heading.level > headings[kept].level {
            roles[index] = Role::Subsection;
        }
    }
    roles
}

/// Pieces that were neighbours stay as they were. Between any others comes one blank line.
fn join(outline: &Outline, pieces: Vec<Range<usize>>) -> String {
    let (old, line_ending) = (outline.text, outline.line_ending());
    let mut runs: Vec<Range<usize>> = Vec::new();
    for piece in pieces.into_iter().filter(|piece| !piece.is_empty()) {
        match runs.last_mut() {
            Some(run) if run.end == piece.start => run.end = piece.end,
            _ => runs.push(piece),
        }
    }
    let mut note = String::with_capacity(old.len());
    for run in runs {
        let core = lines::trim(old, run.clone());
        if core.is_empty() {
            continue;
        }
        end_line(&mut note, line_ending);
        if note.ends_with(['\n', '\r']) {
            note.push_str(line_ending);
        }
        note.push_str(&old[if run.start == 0 { 0 } else { core.start }..core.end]);
    }
    // The note ends as it did, with the same blank lines or without a line ending.
    if old.ends_with(['\n', '\r']) {
        end_line(&mut note, line_ending);
        note.push_str(&old[lines::trim(old, 0..old.len()).end..]);
    } else {
        note.truncate(note.trim_end_matches(['\n', '\r']).len());
    }
    note
}
