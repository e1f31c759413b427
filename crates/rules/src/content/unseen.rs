//! `unseen`: a replacement drops lines that the agent was never shown, whatever the new size.

use unclobber_base::text::count;
use unclobber_config::Rule;

use super::Compared;
use crate::lines::ranges;
use crate::{Facts, Finding};

/// Past these, the host's Read does not show a file or a line whole.
const READABLE_FILE_BYTES: usize = 256 << 10;
const READABLE_LINE_BYTES: usize = 2000;

pub fn judge(file: &Compared, facts: &dyn Facts) -> Option<Finding> {
    if !file.is_whole() || file.diff().lost.is_empty() {
        return None;
    }
    let lost = &file.diff().lost;
    let unseen = facts
        .unseen(lost.iter().map(|line| line.hash).collect())
        .filter(|unseen| !unseen.is_empty())?;
    let is_elsewhere = file.rewrite.is_elsewhere;
    let dropped: Vec<_> = lost
        .iter()
        .filter(|line| unseen.contains(&line.hash) && !is_elsewhere(line.hash))
        .collect();
    if dropped.is_empty() {
        return None;
    }
    let problem = format!(
        "this drops {} that you have not seen ({}), which someone else may have just written",
        count(dropped.len(), "line"),
        ranges(dropped.iter().map(|line| line.number))
    );
    let finding = file.finding(
        Rule::Unseen,
        &problem,
        "Read the whole file, then write it again and keep what should stay.",
    )?;
    let is_readable = file.before.len() <= READABLE_FILE_BYTES
        && dropped.iter().all(|line| line.text.len() <= READABLE_LINE_BYTES);
    Some(if is_readable { finding } else { finding.confirmable() })
}
