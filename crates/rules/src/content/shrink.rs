//! `shrink`: a file ends up shorter.

use unclobber_base::text::count;
use unclobber_config::Rule;

use super::{Compared, MEASURED_MIN_LINES};
use crate::lines::{non_blank, words};
use crate::net::How;
use crate::{Facts, Finding};

fn loses_more_than(percent: usize, before: usize, after: usize) -> bool {
    before.saturating_sub(after) * 100 > before * percent
}

pub fn judge(file: &Compared, facts: &dyn Facts) -> Option<Finding> {
    let limits = file.config.thresholds();
    // Line endings are `encoding`'s business.
    let size = |text: &str| {
        text.trim_end().len() - memchr::memchr_iter(b'\r', text.trim_end().as_bytes()).count()
    };
    let (bytes, new_bytes) = (size(file.before), size(file.after));
    let (lines, new_lines) = (non_blank(file.before), non_blank(file.after));
    let halves = |before, after| loses_more_than(limits.edit_percent(), before, after);
    let shrinks = match file.rewrite.how {
        _ if lines == 0 => false,
        _ if new_lines == 0 => true,
        How::Restart => false,
        How::Whole | How::Displaced => {
            lines > new_lines + limits.shrink_lines()
                || loses_more_than(limits.shrink_percent(), bytes, new_bytes)
        }
        How::Edit | How::Append => {
            lines >= limits.edit_min_lines()
                && (halves(lines, new_lines) || halves(bytes, new_bytes))
        }
        // A formatter may join lines or drop indentation, but it keeps the words.
        How::Measured => {
            let is_sizeable =
                lines >= limits.edit_min_lines().min(MEASURED_MIN_LINES) || bytes >= 1024;
            // Small untracked files are mostly results, which scripts write anew all the time.
            let is_handwritten = || {
                let path = file.rewrite.path;
                let is_note = path.extension().is_some_and(|extension| extension == "md");
                facts
                    .committed(path)
                    .map_or(is_note || facts.is_local_settings(path), |committed| {
                        committed != file.rewrite.before
                    })
            };
            (halves(lines, new_lines) || halves(bytes, new_bytes))
                && halves(words(file.before).count(), words(file.after).count())
                && !file.is_generated(facts)
                && (is_sizeable || (lines >= new_lines + 2 && is_handwritten()))
        }
    };
    if !shrinks || is_mostly_moved(file) {
        return None;
    }
    let problem = format!(
        "it goes from {} to {new_lines}, and from {} to {}",
        count(lines, "non-blank line"),
        count(file.rewrite.before.len(), "byte"),
        file.rewrite.after.len()
    );
    let advice = if file.is_whole() {
        "Make the change with small Edit calls that name what goes."
    } else {
        "Remove only what has to go."
    };
    file.finding(Rule::Shrink, &problem, advice).map(Finding::confirmable)
}

/// Text, or nothing, in place of a binary file.
pub fn judge_binary(file: &Compared) -> Option<Finding> {
    let (before, after) = (file.rewrite.before.len(), file.rewrite.after.len());
    if !loses_more_than(file.config.thresholds().shrink_percent(), before, after) {
        return None;
    }
    let problem = format!("it is binary, and goes from {} to {after}", count(before, "byte"));
    file.finding(Rule::Shrink, &problem, "Write to a new file.").map(Finding::confirmable)
}

/// A file that is split up by one call loses nothing.
fn is_mostly_moved(file: &Compared) -> bool {
    let lost = &file.diff().lost;
    let is_elsewhere = file.rewrite.is_elsewhere;
    let moved = lost.iter().filter(|line| is_elsewhere(line.hash)).count();
    moved > 0 && moved * 10 >= lost.len() * 9
}
