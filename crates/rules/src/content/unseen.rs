//! `unseen`: lines go that the agent was never shown, whatever the new size.

use unclobber_base::text::{self, count};
use unclobber_config::Rule;
use unclobber_model::{Manner, Standing};

use super::rewrite::Rewrite;
use crate::Finding;
use crate::genre::Genre;
use crate::lines::{self, Line, Multiset, ranges, words};

/// Past these, a host's read tool does not show a file or a line whole.
const READABLE_FILE_BYTES: usize = 256 << 10;
const READABLE_LINE_BYTES: usize = 2000;

/// A whole-file replacement must keep every line that its author has not seen.
pub fn judge_replaced(rewrite: &Rewrite) -> Option<Finding> {
    if !rewrite.manner.replaces_all() || rewrite.diff().lost.is_empty() {
        return None;
    }
    finding(rewrite, &unseen_lines(rewrite)?)
}

/// A filter or a script is there to change lines that nobody has read. So it is only stopped where
/// a passage of someone's uncommitted writing vanishes, and is not just reworded.
pub fn judge_cut(rewrite: &Rewrite) -> Option<Finding> {
    let file = rewrite.file;
    let shortest_passage = match (rewrite.genre, file.transition.old_standing()) {
        _ if !matches!(rewrite.manner, Manner::Filter | Manner::Unknown) => return None,
        (_, Some(Standing::Committed)) => return None,
        (_, Some(Standing::Ignored)) if !super::shrink::is_note(rewrite) => return None,
        (Genre::Prose, _) => 3,
        (Genre::Source | Genre::LocalSettings, _) => 5,
        (Genre::Structured | Genre::Data | Genre::Generated, _) => return None,
    };
    if rewrite.diff().lost.is_empty() {
        return None;
    }
    let mut cut = unseen_lines(rewrite)?;
    let committed: Multiset =
        lines::hashes(&text::decode(file.committed().unwrap_or_default())).collect();
    cut.retain(|line| !committed.contains(line.hash));
    // A blank line or two may lie within a passage.
    let passages = cut.chunk_by(|line, next| next.number <= line.number + 3);
    let longest = passages.map(<[Line]>::len).max()?;
    // If the agent has read all the rest, these lines came later, and it wrote back an old text.
    let is_stale = || {
        let all = lines::hashes(rewrite.before).collect();
        cut.len() < lines::non_blank(rewrite.before)
            && file.facts.unseen(all).is_some_and(|unseen| unseen.len() <= cut.len())
    };
    (vanishes(&cut, rewrite) && (longest >= shortest_passage || is_stale()))
        .then(|| finding(rewrite, &cut))?
}

/// Whether few of the words that only these lines had are left.
fn vanishes(cut: &[Line], rewrite: &Rewrite) -> bool {
    let in_cut: Multiset = cut.iter().flat_map(|line| words(line.text)).collect();
    let [before, after]: [Multiset; 2] = [rewrite.before, rewrite.after]
        .map(|text| words(text).filter(|word| in_cut.contains(*word)).collect());
    let distinctive = in_cut.iter().filter(|word| in_cut.count(*word) == before.count(*word));
    let (kept, gone): (Vec<_>, Vec<_>) = distinctive.partition(|word| after.contains(*word));
    // Where a word is replaced in each line, the other words of those lines are all still there.
    let words_lost = in_cut.iter().map(|it| before.count(it).saturating_sub(after.count(it)));
    let all = cut.iter().flat_map(|line| words(line.text)).count();
    gone.len() > 3 * kept.len() && words_lost.sum::<usize>() * 5 >= all * 2
}

fn unseen_lines<'a>(rewrite: &Rewrite<'a>) -> Option<Vec<Line<'a>>> {
    let unseen = rewrite.unseen().filter(|unseen| !unseen.is_empty())?;
    let lines = rewrite.dropped().iter().filter(|line| unseen.contains(&line.hash));
    Some(lines.copied().collect::<Vec<_>>()).filter(|lines| !lines.is_empty())
}

fn finding(rewrite: &Rewrite, lines: &[Line]) -> Option<Finding> {
    let problem = format!(
        "this {} {} that {} not seen ({}), which someone else may have just written",
        rewrite.tense("drops", "dropped"),
        count(lines.len(), "line"),
        rewrite.tense("you have", "the agent had"),
        ranges(lines.iter().map(|line| line.number))
    );
    // Advice to read a file of secrets would put them into the transcript.
    let is_secret = rewrite.genre == Genre::LocalSettings;
    let advice = match is_secret {
        true => "Leave its other lines alone: append the new ones, or change one line by its key.",
        false => "Read the whole file, then write it again and keep what should stay.",
    };
    let is_readable = !is_secret
        && rewrite.before.len() <= READABLE_FILE_BYTES
        && lines.iter().all(|line| line.text.len() <= READABLE_LINE_BYTES);
    let finding = rewrite.finding(Rule::Unseen, &problem, advice)?;
    Some(if is_readable { finding } else { finding.confirmable() })
}
