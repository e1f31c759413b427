//! A write leaves a heading beside its twin. The whole resulting note is judged, because what
//! stands before added text decides whether its lines are headings at all.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use unclobber_base::{quote, text};
use unclobber_config::PathList;
use unclobber_markdown::{NewDuplicate, Outline, new_duplicates};
use unclobber_model::{Manner, Survivor};
use unclobber_predict::{NamedHeading, vaults};

use super::{Note, policy};
use crate::examined::Examined;
use crate::{Facts, Finding};

/// Any file may be passed. A note that a server is asked to add a heading to need not be in a vault.
pub fn judge(file: &Examined, named: Option<&NamedHeading>) -> Option<Finding> {
    let (transition, path) = (file.transition, file.path);
    let is_named = named.and_then(|heading| heading.note.as_deref()) == Some(path);
    if matches!(transition.manner, Manner::Touch | Manner::Mend | Manner::Undo)
        || matches!(transition.survivor, Some(Survivor::MovedTo(_)))
        || transition.old_file().is_none()
        || !(is_named || is_vault_note(path, file.facts))
    {
        return None;
    }
    compare(file)
}

/// Obsidian shows nothing in a hidden folder, such as the `.claude` of a vault.
fn is_vault_note(path: &Path, facts: &dyn Facts) -> bool {
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    let is_shown = |vault: PathBuf| !path.iter().skip(vault.iter().count()).any(is_hidden);
    vaults::is_note(path)
        && facts.vault_of(path).is_some_and(is_shown)
        && facts.config(path).listed(PathList::Scratch, path, false).is_none()
}

fn advice(note: &Note, new: &Outline, duplicate: &NewDuplicate, is_measured: bool) -> String {
    if !is_measured {
        let inject = duplicate.existing.first().map(|&twin| note.advise_inject(twin));
        return inject.unwrap_or("Write the heading once, with all of its text under it.".into());
    }
    match new.selector_for(duplicate.twins[0]) {
        Some(it) => format!("Merge the sections: run `{}`.", it.command("consolidate", note.path)),
        None => "Move the new text into the first of these sections.".into(),
    }
}

fn compare(file: &Examined) -> Option<Finding> {
    let (path, facts, after) = (file.path, file.facts, text::decode(file.after()?));
    let new = Outline::parse(&after);
    if new.twins().is_empty() {
        return None;
    }
    let text = text::decode(file.before().filter(|before| !before.is_empty())?);
    let note =
        Note { path, transition: Some(file.transition), outline: Outline::parse(&text), facts };
    new_duplicates(&note.outline, &new, &policy(&facts.config(path))).iter().find_map(|duplicate| {
        let line = |index: &usize| new.headings[*index].line;
        let [first, .., last] = &duplicate.twins[..] else { return None };
        let problem = format!(
            "{} the heading \"{}\" on line {} as well as on line {}",
            file.case.tense("gets", "got"),
            quote::printable(&duplicate.heading),
            line(last),
            line(first),
        );
        let advice = advice(&note, &new, duplicate, file.case.is_measured());
        note.duplicate(&duplicate.heading, &problem, advice)
    })
}
