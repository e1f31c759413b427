//! `mismatch`: what landed on disk is not what was meant.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use unclobber_base::text::{self, Encoding, count};
use unclobber_base::{Digest, file, quote};
use unclobber_config::Rule;
use unclobber_model::{Call as ToolCall, Outcome};
use unclobber_rules::lines::{Multiset, words};
use unclobber_rules::{Facts, Finding, Place, headings};

use super::call::{Call, Expected};
use super::input::is_file_tool;
use crate::Situation;
use crate::keeping::Archive;

/// How many scripts one call's check starts a shell for.
const MAX_SCRIPTS: usize = 40;

fn is_met(expected: &Expected) -> bool {
    Digest::of_entry(&expected.path).is_ok_and(|found| found == expected.content)
}

/// Gives a late MCP server, or a formatter in another hook, a moment to finish.
pub fn wait_for_writer(payload: &ToolCall, outcome: &Outcome, call: &Call) {
    let is_waiting =
        || call.expected.iter().any(|expected| expected.is_certain && !is_met(expected));
    let may_be_late = !outcome.has_failed && payload.command().is_none();
    (0..8)
        .take_while(|_| may_be_late && is_waiting())
        .for_each(|_| std::thread::sleep(Duration::from_millis(10)));
}

pub fn of_expected(
    payload: &ToolCall,
    outcome: &Outcome,
    call: &Call,
    situation: &Situation,
    archive: &Archive,
) -> Vec<Finding> {
    if outcome.has_failed || outcome.is_altered {
        return Vec::new();
    }
    let judge = |expected: &Expected| {
        let path = &*expected.path;
        let meant = archive.copies.get(expected.content).ok()??;
        let found = file::if_present(file::read(path)).ok()?;
        // A shell may have taken another branch, and a server may report a failure as a success.
        let is_untouched = found.as_deref().map(Digest::of) == expected.replaces;
        if (is_untouched && !is_file_tool(payload))
            || !is_damaged(&meant, found.as_deref().unwrap_or_default())
        {
            return None;
        }
        let holds = found.map_or("is missing".to_owned(), |found| {
            format!("holds something else, of {}", count(found.len(), "byte"))
        });
        let problem = format!(
            "{} should hold the {} that this call wrote, but {holds}.",
            quote::shown(path),
            count(meant.len(), "byte")
        );
        Finding::new(
            Rule::Mismatch,
            &situation.config(path),
            path,
            problem,
            "Read the file before you go on.",
        )
    };
    call.expected
        .iter()
        .filter(|expected| expected.is_certain && !is_met(expected))
        .filter_map(judge)
        .collect()
}

/// Many people run a formatter after every edit, so a difference alone is no damage.
fn is_damaged(meant: &[u8], found: &[u8]) -> bool {
    let (meant_text, found_text) = (text::decode(meant), text::decode(found));
    let mut unmatched: Multiset = words(&found_text).collect();
    let (total, present) = (words(&meant_text).count(), words(&found_text).count());
    let missing = words(&meant_text).filter(|word| !unmatched.take(*word)).count();
    let is_cut_short = meant.starts_with(found)
        && (missing > 0 || (found.is_empty() && !meant_text.trim().is_empty()));
    let endings = text::line_ending(&meant_text).zip(text::line_ending(&found_text));
    let is_recoded = Encoding::of(meant) != Encoding::of(found)
        || endings.is_some_and(|(meant, found)| meant != found);
    is_cut_short || is_recoded || missing * 4 > total || present > 2 * total + 20
}

/// Finds a note that gained a duplicate section, or a shell script that no longer parses.
pub struct Parsers<'a> {
    call: &'a Call,
    situation: &'a Situation,
    scripts_left: usize,
}

impl<'a> Parsers<'a> {
    pub fn new(call: &'a Call, situation: &'a Situation) -> Self {
        Self { call, situation, scripts_left: MAX_SCRIPTS }
    }

    pub fn judge(&mut self, path: &Path, before: &[u8], after: &[u8]) -> Option<Finding> {
        let Self { call, situation, .. } = *self;
        if situation.place(path) == Place::Temp {
            return None;
        }
        let (problem, advice) = if is_shell_script(path, before) {
            self.scripts_left = self.scripts_left.checked_sub(1)?;
            let line = syntax_error(after).filter(|_| syntax_error(before).is_none())?;
            (
                format!("{} no longer parses as a shell script{line}.", quote::shown(path)),
                format!("`bash -n {}` shows why.", quote::path(path)),
            )
        } else {
            let was_judged = || {
                call.expected.iter().any(|expected| {
                    *expected.path == *path && expected.content == Digest::of(after)
                })
            };
            let duplicate = headings::judge_note(path, before, after, situation)
                .filter(|_| !call.mends(path) && !was_judged())?;
            (duplicate.problem, duplicate.advice)
        };
        Finding::new(Rule::Mismatch, &situation.config(path), path, problem, advice)
    }
}

fn is_shell_script(path: &Path, content: &[u8]) -> bool {
    match content.strip_prefix(b"#!").and_then(|rest| rest.split(|&byte| byte == b'\n').next()) {
        Some(line) => line
            .split(|byte| b"/ \r".contains(byte))
            .any(|word| matches!(word, b"sh" | b"bash" | b"dash")),
        None => path.extension().is_some_and(|extension| extension == "sh" || extension == "bash"),
    }
}

/// Where bash finds fault, as " (line 3)". Its message is not passed on, since it quotes the script.
fn syntax_error(script: &[u8]) -> Option<String> {
    let mut bash = Command::new("bash");
    bash.args(["--norc", "--noprofile", "-O", "extglob", "-n"])
        .env_remove("BASH_ENV")
        .env_remove("ENV")
        .env("LC_ALL", "C");
    let mut child =
        bash.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().ok()?;
    let mut input = child.stdin.take()?;
    let output = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(script));
        child.wait_with_output().ok()
    })?;
    let said = String::from_utf8_lossy(&output.stderr);
    let line =
        said.split("line ").nth(1).and_then(|rest| rest.split(':').next()?.parse::<usize>().ok());
    (!output.status.success())
        .then(|| line.map(|line| format!(" (line {line})")).unwrap_or_default())
}
