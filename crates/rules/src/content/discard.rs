//! `discard`: content that exists nowhere else, and is not the session's own, is destroyed.

use std::path::{Path, PathBuf};

use unclobber_base::text::{self, count};
use unclobber_base::{Digest, quote};
use unclobber_config::Rule;

use super::{Compared, MEASURED_MIN_LINES, append_only, is_worth_protecting};
use crate::finding::{ask_to_allow, listed};
use crate::lines::{self, Multiset, words};
use crate::net::How;
use crate::{Doomed, Facts, Finding, Owner, Place, Worth};

/// Files that are deleted or reverted.
pub fn judge(doomed: &[Doomed], facts: &dyn Facts) -> Vec<Finding> {
    let counts = |file: &&Doomed| {
        let in_history = matches!(file.worth, Worth::History(_) | Worth::Stash(_));
        facts.place(&file.path) != Place::Temp
            && (in_history || is_worth_protecting(&file.path, facts))
    };
    let doomed: Vec<_> = doomed.iter().filter(counts).collect();
    let records =
        doomed.iter().filter(|file| file.size > 0 && append_only::is_record(&file.path, facts));
    let what =
        |file: &Doomed| if file.is_revert { "its uncommitted lines go" } else { "this deletes it" };
    let mut findings: Vec<_> =
        records.filter_map(|file| append_only::finding(&file.path, what(file), facts)).collect();

    let mut lost: Vec<_> = doomed.into_iter().filter(|file| is_at_risk(file, facts)).collect();
    let held = facts.held_by_git(&lost);
    lost.retain(|file| !held.contains(&file.path));
    findings.extend(describe(&lost, facts));
    findings
}

fn is_at_risk(file: &Doomed, facts: &dyn Facts) -> bool {
    let path = &file.path;
    let digest = std::cell::LazyCell::new(|| {
        file.digest.or_else(|| can_copy(file.size, facts).then(|| Digest::of_entry(path).ok())?)
    });
    let is_excused = match &file.worth {
        Worth::Replaceable => true,
        Worth::History(repository) => facts.owns_repository(repository),
        Worth::Stash(_) | Worth::Uncounted => false,
        Worth::Unique => {
            let content = || digest.or_else(|| Digest::of_entry(path).ok());
            facts.owner(path, file.size, &content) != Owner::Other
                || (file.is_single
                    && digest.is_some_and(|digest| {
                        was_read(path, facts) || facts.was_made_by_an_agent(path, digest)
                    }))
        }
    };
    !is_excused
        && !digest.is_some_and(|digest| facts.is_confirmed(path, digest))
        && !facts.is_allowed(path)
}

fn was_read(path: &Path, facts: &dyn Facts) -> bool {
    let content =
        facts.context().disk.read(path).ok().flatten().filter(|content| !text::is_binary(content));
    content
        .and_then(|content| facts.unseen(lines::hashes(&text::decode(&content)).collect()))
        .is_some_and(|unseen| unseen.is_empty())
}

fn can_copy(size: u64, facts: &dyn Facts) -> bool {
    size <= u64::from(facts.context().config.copies().max_file_mb) << 20
}

fn describe(lost: &[&Doomed], facts: &dyn Facts) -> Option<Finding> {
    let first = lost.first()?;
    // A repository is named once, for all of its files.
    let name = |file: &&Doomed| match &file.worth {
        Worth::History(repository) => {
            PathBuf::from(format!("the unpushed commits of {}", repository.display()))
        }
        Worth::Stash(name) => PathBuf::from(name),
        Worth::Uncounted => {
            PathBuf::from(format!("more files than can be counted under {}", file.path.display()))
        }
        _ => file.path.clone(),
    };
    let mut names: Vec<_> = lost.iter().map(name).collect();
    names.sort();
    names.dedup();
    let bytes: u64 = lost.iter().map(|file| file.size).sum();
    let (what, is) = if lost.iter().all(|file| file.is_revert) {
        ("uncommitted changes", "are")
    } else {
        ("content", "is")
    };
    let problem = format!(
        "This destroys {what} that this session did not make and that {is} nowhere else ({}, {}): {}.",
        count(lost.len(), "file"),
        count(bytes as usize, "byte"),
        listed(&names, 10)
    );
    let advice = match first.worth {
        Worth::Stash(_) => "Leave the stash, or apply it first.",
        Worth::History(_) => "Push those commits first, or leave the repository.",
        _ if !lost.iter().all(|file| file.can_be_stashed) => {
            "Leave those files out, or move them aside first."
        }
        _ => {
            "Leave those files out, or save them first: commit them, run `git stash -u`, or move them aside."
        }
    };
    let finding =
        Finding::new(Rule::Discard, &facts.config(&first.path), &first.path, problem, advice)?;
    let finding = Finding { paths: lost.iter().map(|file| file.path.clone()).collect(), ..finding };

    let total_limit = u64::from(facts.context().config.copies().max_total_mb) << 20;
    let is_too_much =
        bytes > total_limit / 2 || lost.iter().any(|file| file.worth == Worth::Uncounted);
    let uncopied: Vec<_> = lost
        .iter()
        .filter(|file| is_too_much || !can_copy(file.size, facts))
        .map(|file| file.path.as_path())
        .collect();
    Some(match uncopied.iter().copied().reduce(common_folder) {
        Some(path) => needs_the_user(finding, path),
        None => finding.confirmable(),
    })
}

fn common_folder<'a>(a: &'a Path, b: &'a Path) -> &'a Path {
    a.ancestors().find(|folder| b.starts_with(folder)).unwrap_or(a)
}

fn needs_the_user(finding: Finding, path: &Path) -> Finding {
    let advice = format!(
        "{} It is too large to keep a copy of, so if it must go, {}.",
        finding.advice,
        ask_to_allow(path)
    );
    Finding { advice, is_confirmable: false, ..finding }
}

/// `confirm` keeps a copy first, so for a file too large to copy the way on is the user's.
pub fn within_copy_limits(finding: Finding, size: u64, facts: &dyn Facts) -> Option<Finding> {
    let path = finding.paths.first()?.clone();
    match can_copy(size, facts) {
        true => Some(finding),
        false if facts.is_allowed(&path) => None,
        false => {
            Some(if finding.is_confirmable { needs_the_user(finding, &path) } else { finding })
        }
    }
}

/// Uncommitted content that something unrelated takes the place of, without getting shorter.
pub(super) fn judge_overwritten(file: &Compared, facts: &dyn Facts) -> Option<Finding> {
    let rewrite = file.rewrite;
    let is_gone = match rewrite.how {
        How::Displaced if text::is_binary(rewrite.before) => true,
        // Where it is known what the agent saw, `unseen` has the say.
        How::Displaced => {
            !file.diff().lost.is_empty() && facts.unseen(Default::default()).is_none()
        }
        How::Measured => {
            !text::is_binary(rewrite.before)
                && few_words_survive(file, facts)
                && !file.is_generated(facts)
        }
        _ => false,
    };
    if !is_gone
        || facts.committed(rewrite.path).is_some_and(|committed| committed == rewrite.before)
    {
        return None;
    }
    let problem = format!(
        "{} is not committed, and other content takes its place.",
        quote::shown(rewrite.path)
    );
    let advice = "Look at it first, and commit it or move it aside if it is worth keeping.";
    Finding::new(Rule::Discard, file.config, rewrite.path, problem, advice)
        .map(Finding::confirmable)
}

/// A rename or a formatter may touch every line, but leaves most of the words.
fn few_words_survive(file: &Compared, facts: &dyn Facts) -> bool {
    let fewest = if facts.is_local_settings(file.rewrite.path) { 1 } else { MEASURED_MIN_LINES };
    let lost = &file.diff().lost;
    if lost.len() < fewest || lost.len() * 2 <= lines::non_blank(file.before) {
        return false;
    }
    let kept: Multiset = words(file.after).collect();
    let is_elsewhere = file.rewrite.is_elsewhere;
    let gone =
        lost.iter().filter(|line| !is_elsewhere(line.hash)).flat_map(|line| words(line.text));
    gone.filter(|word| !kept.contains(*word)).count() * 4 > words(file.before).count() * 3
}
