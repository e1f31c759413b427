//! A write leaves a heading beside its twin. The whole resulting note is judged, because what
//! stands before added text decides whether its lines are headings at all.

use std::path::Path;

use unclobber_base::{quote, text};
use unclobber_config::PathList;
use unclobber_markdown::{NewDuplicate, Outline, new_duplicates};
use unclobber_predict::{Prediction, vaults};

use super::{Note, policy};
use crate::net::Net;
use crate::{Facts, Finding};

pub fn judge(prediction: &Prediction, facts: &dyn Facts) -> Vec<Finding> {
    if !prediction.effects.iter().any(|effect| vaults::is_note(&effect.path)) {
        return Vec::new();
    }
    let disk = facts.context().disk;
    let net = Net::of(&prediction.effects, disk);
    let named = prediction.heading.as_ref().and_then(|heading| heading.note.as_ref());
    let notes =
        net.writes.iter().filter(|(path, _)| Some(*path) == named || is_vault_note(path, facts));
    let findings = notes.filter(|(path, _)| net.overwrites(path)).filter_map(|(path, write)| {
        let before = disk.read(path).ok()??;
        compare(path, &before, &write.after(disk)?, facts, |note, _, duplicate| {
            match duplicate.existing.first() {
                Some(&twin) => note.advise_inject(twin),
                None => "Write the heading once, with all of its text under it.".into(),
            }
        })
    });
    findings.collect()
}

/// `duplicate-heading` for a file that a call really changed. Any file may be passed.
pub fn judge_measured(
    path: &Path,
    before: &[u8],
    after: &[u8],
    facts: &dyn Facts,
) -> Option<Finding> {
    if !is_vault_note(path, facts) {
        return None;
    }
    compare(path, before, after, facts, |_, new, duplicate| {
        match new.selector_for(duplicate.twins[0]) {
            Some(selector) => {
                format!("Merge the sections: run `{}`.", selector.command("consolidate", path))
            }
            None => "Move the new text into the first of these sections.".into(),
        }
    })
}

/// Obsidian shows nothing in a hidden folder, such as the `.claude` of a vault.
fn is_vault_note(path: &Path, facts: &dyn Facts) -> bool {
    let is_shown = |vault: std::path::PathBuf| {
        !path
            .iter()
            .skip(vault.iter().count())
            .any(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    vaults::is_note(path)
        && vaults::containing(path, &facts.context()).is_some_and(is_shown)
        && facts.config(path).listed(PathList::Scratch, path, false).is_none()
}

fn compare(
    path: &Path,
    before: &[u8],
    after: &[u8],
    facts: &dyn Facts,
    advise: impl Fn(&Note, &Outline, &NewDuplicate) -> String,
) -> Option<Finding> {
    let after = text::decode(after);
    let new = Outline::parse(&after);
    if before.is_empty() || new.twins().is_empty() {
        return None;
    }
    let text = text::decode(before);
    let note = Note { path, bytes: before, outline: Outline::parse(&text), facts };
    new_duplicates(&note.outline, &new, &policy(&facts.config(path))).iter().find_map(|duplicate| {
        let line = |index: &usize| new.headings[*index].line;
        let [first, .., last] = &duplicate.twins[..] else { return None };
        let problem = format!(
            "gets the heading \"{}\" on line {} as well as on line {}",
            quote::printable(&duplicate.heading),
            line(last),
            line(first),
        );
        note.duplicate(&duplicate.heading, &problem, advise(&note, &new, duplicate))
    })
}
