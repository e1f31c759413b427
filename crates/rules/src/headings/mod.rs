//! The rules against duplicate sections in notes.

mod named;
mod resulting;

use std::path::Path;

use unclobber_base::quote;
use unclobber_config::{Config, Rule};
use unclobber_markdown::{Key, Outline, Policy};
use unclobber_model::{FileKind, Manner, Transition, Version};

pub use self::named::judge as judge_named;
pub use self::resulting::judge as judge_note;
use crate::{Facts, Finding};

fn policy(config: &Config) -> Policy {
    Policy::new(&config.unique_headings(), config.repeatable_headings())
}

/// A note as it is before the call.
struct Note<'a> {
    path: &'a Path,
    outline: Outline<'a>,
    facts: &'a dyn Facts,
    /// What the call makes of the note, where that is known.
    transition: Option<&'a Transition<'a>>,
}

impl Note<'_> {
    /// An author may mean to repeat a heading, unless it is protected.
    fn duplicate(&self, heading: &str, problem: &str, advice: String) -> Option<Finding> {
        let config = self.facts.config(self.path);
        let problem = format!("{} {problem}.", quote::shown(self.path));
        let finding = Finding::new(Rule::DuplicateHeading, &config, self.path, problem, advice)?;
        if policy(&config).is_protected(&Key::new(heading)) {
            return Some(finding);
        }
        let before = Some(Version::at(self.path, FileKind::File));
        let note = Transition { before, ..Transition::new(self.path.into(), Manner::Edit) };
        (!self.facts.is_confirmed(self.transition.unwrap_or(&note))).then(|| finding.confirmable())
    }

    /// How to add to the section that this heading of the outline opens.
    fn advise_inject(&self, index: usize) -> String {
        let Some(selector) =
            self.outline.selector_for(index).filter(|_| self.outline.unclosed.is_none())
        else {
            let line = self.outline.headings[index].line;
            return format!(
                "Edit the section on line {line} instead, and leave the heading out of the new text."
            );
        };
        let mut command = selector.command("inject", self.path);
        if self.outline.twins_of(index).len() > 1 {
            command = format!("{} && {command}", selector.command("consolidate", self.path));
        }
        format!("Add to the section that is there: run `{command}`, {WITH_THE_TEXT}.")
    }
}

/// The text is no part of the advice, because the advice is logged.
const WITH_THE_TEXT: &str = "followed by --text and the text, or by a here-document";
