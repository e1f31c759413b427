//! A person goes on typing in a vault while a job's step runs there.
//!
//! Nothing records who wrote a file. So a change that looks like an edit by hand never holds the
//! job and is never offered for restoring, and what the rules have against it is a warning.

use std::collections::HashMap;
use std::ffi::OsStr;

use unclobber_base::{env, text};
use unclobber_config::{Level, Rule};
use unclobber_model::{Basis, ChangeSet, Source, Transition};
use unclobber_predict::vaults;
use unclobber_rules::{Facts, Finding, Scope, judge};

use super::attribution::{Attributed, Attribution};
use super::blame::Blame;
use crate::Situation;

/// About a sentence, which people delete without writing another.
const FEW_WORDS: usize = 12;

/// Marks the changes that may be a person's as doubtful, and returns for each whether it is one.
pub fn set_aside(
    files: &mut [Attributed],
    transitions: &[Transition],
    attribution: &Attribution,
) -> Vec<bool> {
    let situation = attribution.situation;
    // Either this is the watch around a step, or the hook of an agent that a step has started.
    let is_in_a_job = situation.watched_try.is_some() || env::var(env::JOB_VAR).is_some();
    let check = |(file, transition): (&mut Attributed, &Transition)| {
        let is_typed = is_in_a_job
            && file.role().is_workplace()
            && !attribution.is_mentioned(file.change)
            && !is_hidden(file)
            && is_typed(transition, situation);
        if is_typed {
            file.blame = file.blame.min(Blame::Doubtful);
        }
        is_typed
    };
    files.iter_mut().zip(transitions).map(check).collect()
}

pub fn warnings<'a>(
    typed: impl Iterator<Item = &'a Transition<'static>>,
    situation: &Situation,
) -> Vec<Finding> {
    let files: Vec<_> = typed.filter(|file| !is_obsidians(file)).cloned().collect();
    if files.is_empty() {
        return Vec::new();
    }
    let changes = ChangeSet { basis: Basis::Measured, files, refs: Vec::new() };
    let findings = judge(&changes, None, Scope::All, situation).into_iter();
    let soften = |finding: Finding| Finding {
        rule: Rule::Receipt,
        level: Level::Warn,
        problem: format!("{} This may be your own edit.", finding.problem),
        ..finding
    };
    findings.filter(|finding| finding.rule != Rule::Receipt).map(soften).collect()
}

/// Obsidian rewrites its workspace and its plugins' state at every click.
fn is_obsidians(file: &Transition) -> bool {
    file.path.iter().any(|name| name == ".obsidian")
}

/// Nobody types in a file that Obsidian does not show, such as a host's settings.
fn is_hidden(file: &Attributed) -> bool {
    let inside = file.observed.and_then(|tree| file.path().strip_prefix(&tree.root).ok());
    let is_hidden = |name: &OsStr| {
        name.as_encoded_bytes().starts_with(b".") && name != ".obsidian" && name != ".trash"
    };
    inside.is_none_or(|path| path.iter().any(is_hidden))
}

fn is_typed(file: &Transition, situation: &Situation) -> bool {
    let is_the_steps =
        situation.step_writes().map(|places| places.iter().any(|it| file.path.starts_with(it)));
    if file.source == Source::Git || situation.produced.as_ref() == Some(&file.path) {
        return false;
    }
    let Some(new) = file.new_file() else { return false };
    let Some(old) = file.old_file() else { return is_the_steps != Some(true) };
    let read = |version| situation.read(&file.path, version).ok().flatten();
    let is_edited_by_hand = || {
        let is_note =
            vaults::is_note(&file.path) || file.path.extension().is_some_and(|it| it == "canvas");
        let contents = is_note.then(|| read(old).zip(read(new))).flatten();
        contents.is_some_and(|(old, new)| is_small_edit(&text::decode(&old), &text::decode(&new)))
    };
    new.size != Some(0)
        && (is_the_steps == Some(false) || is_obsidians(file) || is_edited_by_hand())
}

/// Whether most of the text is still there, and what went is little or was written anew.
fn is_small_edit(old: &str, new: &str) -> bool {
    // Letters stand for words in the scripts that have no spaces.
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split_whitespace()
            .flat_map(|run| run.split_inclusive(|c| matches!(c, '\u{3000}'..='\u{9FFF}')))
    }
    let mut surplus: HashMap<&str, isize> = HashMap::new();
    words(old).for_each(|word| *surplus.entry(word).or_default() -= 1);
    words(new).for_each(|word| *surplus.entry(word).or_default() += 1);
    let count = |sign: isize| {
        surplus.values().map(|number| (number * sign).max(0).unsigned_abs()).sum::<usize>()
    };
    let (lost, added, all) = (count(-1), count(1), words(old).count());
    let is_rewritten = added * 2 >= lost;
    if lost <= FEW_WORDS {
        lost * 2 <= all || added >= lost
    } else {
        lost * 2 <= all && is_rewritten
    }
}

#[cfg(test)]
mod tests {
    use super::is_small_edit;

    #[test]
    fn typing_is_told_from_a_rewrite() {
        let lines = |range: std::ops::Range<usize>, word| {
            range.map(|n| format!("{word}{n} and{n}\n")).collect::<String>()
        };
        let note = lines(0..40, "old");
        for (new, is_typing) in [
            (format!("{note}more\n"), true),
            (lines(2..40, "old"), true),
            (lines(0..25, "old") + &lines(0..15, "new"), true),
            (lines(0..25, "old"), false),
            (lines(40..80, "new"), false),
            ("oops\n".into(), false),
        ] {
            assert_eq!(is_small_edit(&note, &new), is_typing, "{new}");
        }
        assert!(is_small_edit("会議の", "会議のメモ") && is_small_edit("Ide", "Idea: tea"));
        assert!(!is_small_edit("my only draft", "oops"));
    }
}
