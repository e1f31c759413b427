//! A call names a heading for a server to create.

use std::path::Path;

use unclobber_base::{quote, text};
use unclobber_config::Rule;
use unclobber_markdown::{Key, Outline, Policy, Selector, bare_heading};
use unclobber_model::{FileKind, Version};
use unclobber_predict::NamedHeading;

use super::{Note, WITH_THE_TEXT, policy};
use crate::{Facts, Finding};

pub fn judge(heading: &NamedHeading, facts: &dyn Facts) -> Option<Finding> {
    let Some(path) = &heading.note else {
        return unchecked(heading, "cannot be found beyond doubt", facts);
    };
    let present = Version::at(path, FileKind::File);
    let bytes = match facts.read(path, &present) {
        Ok(bytes) => bytes?,
        Err(error) => return unchecked(heading, &format!("cannot be read ({error})"), facts),
    };
    let text = text::decode(&bytes);
    let note = Note { path, transition: None, outline: Outline::parse(&text), facts };
    let (key, headings) = (Key::new(&heading.text), &note.outline.headings);
    let found = note.outline.select(&Selector::new(&heading.text));
    // Of a title and a section with one name, the section is meant.
    let twin = found
        .iter()
        .copied()
        .min_by_key(|&index| (headings[index].level == 1, headings[index].level))?;
    let policy = policy(&facts.config(path));
    let may_be_meant = (found.len() > 1 && note.outline.is_log()) || heading.is_set_apart;
    if policy.is_repeatable(&key) || (may_be_meant && !policy.is_protected(&key)) {
        return None;
    }
    let problem = format!(
        "has the heading \"{}\" on line {}, and this call makes the server add another",
        quote::printable(&headings[twin].text),
        headings[twin].line,
    );
    note.duplicate(&heading.text, &problem, note.advise_inject(twin))
}

fn unchecked(heading: &NamedHeading, why: &str, facts: &dyn Facts) -> Option<Finding> {
    let config = facts.config(heading.note.as_deref().unwrap_or(facts.project()));
    if !Policy::new(config.protected_headings(), config.repeatable_headings())
        .is_protected(&Key::new(&heading.text))
    {
        return None;
    }
    let is_named = !heading.note_name.trim().is_empty();
    let path = heading.note.as_deref().unwrap_or(Path::new(&heading.note_name));
    let name = bare_heading(&heading.text);
    let problem = format!(
        "This call adds the protected heading \"{}\" to {}, which {why}, so it may have that heading already.",
        quote::printable(name),
        if is_named { quote::shown(path) } else { "a note".into() },
    );
    let note = heading.note.clone().or_else(|| facts.likely_note(&heading.note_name));
    let advice = format!(
        "{} `{} --create`, {WITH_THE_TEXT}; it adds to the section, and makes it only if it is missing.",
        match note {
            Some(_) => "Run",
            None => "Find the note's file, and with its whole path in place of NOTE, run",
        },
        Selector::new(name).command("inject", note.as_deref().unwrap_or(Path::new("NOTE"))),
    );
    let finding = Finding::new(Rule::ProtectedHeading, &config, path, problem, advice)?;
    Some(Finding { paths: heading.note.iter().cloned().collect(), ..finding })
}
