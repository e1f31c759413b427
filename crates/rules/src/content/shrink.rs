//! `shrink`: a file ends up shorter.

use unclobber_base::text::count;
use unclobber_config::{Rule, Thresholds};
use unclobber_model::Manner;

use super::rewrite::Rewrite;
use crate::Finding;
use crate::genre::Genre;
use crate::lines::{non_blank, words};

/// After the fact, a smaller file than this is rewritten too often to be worth a notice.
pub const MEASURED_MIN_LINES: usize = 8;
/// How much of a source file may go, if the agent has seen all that goes.
const REFACTORING_PERCENT: usize = 75;

pub fn loses_more_than(percent: usize, before: usize, after: usize) -> bool {
    before.saturating_sub(after) * 100 > before * percent
}

pub fn judge(rewrite: &Rewrite) -> Option<Finding> {
    let limits = rewrite.config.thresholds();
    // Line endings are `encoding`'s business.
    let size = |text: &str| {
        text.trim_end().len() - memchr::memchr_iter(b'\r', text.trim_end().as_bytes()).count()
    };
    let (bytes, new_bytes) = (size(rewrite.before), size(rewrite.after));
    let (lines, new_lines) = (non_blank(rewrite.before), non_blank(rewrite.after));
    let loses = |percent| {
        loses_more_than(percent, lines, new_lines) || loses_more_than(percent, bytes, new_bytes)
    };
    let shrinks = match rewrite.manner {
        _ if lines == 0 => false,
        _ if new_lines == 0 => true,
        Manner::Restart => false,
        Manner::Replace | Manner::Displace => {
            lines > new_lines + limits.shrink_lines()
                || loses_more_than(limits.shrink_percent(), bytes, new_bytes)
        }
        Manner::Unknown => {
            loses(limits.edit_percent()) && is_worth_a_notice(rewrite, lines, new_lines)
        }
        _ => lines >= limits.edit_min_lines() && loses(limits.edit_percent()),
    };
    if !shrinks || (!loses(REFACTORING_PERCENT) && is_refactoring(rewrite)) || is_split(rewrite) {
        return None;
    }
    let problem = format!(
        "it {} from {} to {new_lines}, and from {} to {}",
        rewrite.tense("goes", "went"),
        count(lines, "non-blank line"),
        count(rewrite.old_bytes.len(), "byte"),
        rewrite.new_bytes.len()
    );
    let advice = match rewrite.manner.replaces_all() {
        true => "Make the change with small edits that name what goes.",
        false => "Remove only what has to go.",
    };
    rewrite.finding(Rule::Shrink, &problem, advice).map(Finding::confirmable)
}

/// For a file that a script has halved.
fn is_worth_a_notice(rewrite: &Rewrite, lines: usize, new_lines: usize) -> bool {
    let limits = rewrite.config.thresholds();
    let is_sizeable =
        lines >= limits.edit_min_lines().min(MEASURED_MIN_LINES) || rewrite.before.len() >= 1024;
    // Small untracked files are mostly results, which scripts write anew all the time.
    let is_handwritten = || match rewrite.file.committed() {
        Some(committed) => committed != rewrite.old_bytes,
        None => is_note(rewrite) || rewrite.genre == Genre::LocalSettings,
    };
    // A formatter may join lines or drop indentation, but it keeps the words.
    let [before, after] = [rewrite.before, rewrite.after].map(|text| words(text).count());
    rewrite.genre != Genre::Generated
        && loses_more_than(limits.edit_percent(), before, after)
        && (is_sizeable || (lines >= new_lines + 2 && is_handwritten()))
}

pub fn is_note(rewrite: &Rewrite) -> bool {
    rewrite.file.path.extension().is_some_and(|extension| extension == "md")
}

/// Removing code that one has read is everyday work. But where someone has set this rule's
/// thresholds, they hold for all files.
fn is_refactoring(rewrite: &Rewrite) -> bool {
    matches!(rewrite.genre, Genre::Source | Genre::Structured | Genre::Generated)
        && !rewrite.is_measured()
        && Thresholds { uncommitted_files: None, ..rewrite.config.thresholds() }
            == Thresholds::default()
        && rewrite.unseen().is_some_and(|unseen| {
            unseen.is_empty() || rewrite.dropped().iter().all(|line| !unseen.contains(&line.hash))
        })
}

/// A file whose lines move to others loses nothing.
fn is_split(rewrite: &Rewrite) -> bool {
    let lost = rewrite.diff().lost.len();
    lost > 0 && rewrite.dropped().len() * 10 <= lost
}

/// Text, or nothing, in place of a binary file.
pub fn judge_binary(rewrite: &Rewrite) -> Option<Finding> {
    let (before, after) = (rewrite.old_bytes.len(), rewrite.new_bytes.len());
    if !loses_more_than(rewrite.config.thresholds().shrink_percent(), before, after) {
        return None;
    }
    let verb = rewrite.tense("goes", "went");
    let problem = format!("it is binary, and {verb} from {} to {after}", count(before, "byte"));
    rewrite.finding(Rule::Shrink, &problem, "Write to a new file.").map(Finding::confirmable)
}
