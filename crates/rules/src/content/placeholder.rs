//! `placeholder`: lines are dropped, and a comment such as "... rest unchanged" stands in for them.

use std::collections::HashSet;

use unclobber_base::text::{count, is_among};
use unclobber_config::Rule;
use unclobber_model::Manner;

use super::rewrite::Rewrite;
use crate::Finding;
use crate::genre::Genre;

const OPENERS: &[&str] =
    &["//", "#", "/*", "*", "<!--", "--", ";", "%", "{/*", "{#", "[", "(", "_", "...", "…", "<"];
/// What is left out.
const SUBJECTS: &str =
    "rest remainder remaining existing previous other original everything earlier older prior";
/// That it is meant to be still there.
const STATES: &str = "unchanged omitted elided truncated unmodified snip";
/// What source files and notes are made of, as opposed to the data that a comment describes.
const PARTS: &str = "code file files implementation method methods function functions imports tests content contents \
    class classes logic entries sections section routes config configuration lines document \
    component components handlers cases module script body styles notes";
/// A comment made of these alone is about nothing in particular.
const FILLERS: &str = "the rest remainder everything else is are remains remain stays stay same \
    unchanged unmodified omitted as before it of";
/// A comment that explains something has one of these, and a stand-in does not.
const CONNECTIVES: &str = "when if unless because by so after until while since whenever";
const PHRASES: &[&str] = &[
    "the same",
    "as before",
    "as is",
    "same as",
    "goes here",
    "go here",
    "code here",
    "content here",
    "for brevity",
    "rest of the file",
    "rest of file",
    "rest of the code",
    "rest of code",
    "keep existing",
    "keep the rest",
    "no changes",
];

/// How plainly a line says that it stands for others.
#[derive(Debug, PartialEq, Eq)]
enum Wording {
    /// Nobody writes this in an ordinary comment.
    Plain,
    /// An ordinary comment might read so, so the file must have become shorter as well.
    Possible,
}

pub fn judge(file: &Rewrite) -> Option<Finding> {
    if file.manner == Manner::Displace {
        return None;
    }
    let diff = file.diff();
    let (lost, net) = (diff.lost.len(), diff.lost.len().saturating_sub(diff.added.len()));
    // Rewording a comment of this kind is not the first use of one.
    if lost < 2 || diff.lost.iter().any(|line| wording(line.text) == Some(Wording::Plain)) {
        return None;
    }
    let stands_in =
        |text| wording(text).is_some_and(|wording| wording == Wording::Plain || net >= 3);
    let mut stand_ins = diff.added.iter().filter(|line| stands_in(line.text)).peekable();
    stand_ins.peek()?;
    let examples = new_examples(file);
    let line = stand_ins.find(|line| !examples.contains(&line.number))?;
    let problem = format!(
        "the comment on new line {} stands in for {} that this {}",
        line.number,
        count(lost, "line"),
        file.tense("drops", "dropped")
    );
    let advice = "Nothing fills a placeholder in. Write those lines out, or edit just the part that changes.";
    file.finding(Rule::Placeholder, &problem, advice).map(Finding::confirmable)
}

/// The numbers of the lines in a document's code examples, which may well leave things out. There
/// are none if the lost lines are what such an example held.
fn new_examples(file: &Rewrite) -> HashSet<usize> {
    let fenced = |text: &str| -> HashSet<usize> {
        let mut is_open = false;
        let inside = text.lines().zip(1..).filter(|(line, _)| {
            is_open ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
            is_open
        });
        inside.map(|(_, number)| number).collect()
    };
    let (diff, was_fenced) = (file.diff(), fenced(file.before));
    let lost_code = diff.lost.iter().filter(|line| was_fenced.contains(&line.number));
    let are_new = file.genre == Genre::Prose && lost_code.count() <= diff.added.len();
    if are_new { fenced(file.after) } else { HashSet::new() }
}

fn wording(line: &str) -> Option<Wording> {
    let line = line.trim();
    // A stand-in may follow a statement that keeps the block valid.
    let line = line.strip_prefix("pass ").map_or(line, str::trim_start);
    let opener =
        OPENERS.iter().find(|opener| line.starts_with(**opener)).filter(|_| line.len() <= 160)?;
    let lowered = line.to_lowercase();
    let text_start = lowered.find(char::is_alphanumeric).unwrap_or(lowered.len());
    let lead = &lowered[..text_start];
    let leads_with_dots = lead.contains("...") || lead.contains('…');
    let words: Vec<&str> =
        lowered.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_dots = matches!(*opener, "..." | "…");
    if words.is_empty() {
        // Bare dots are code in Python, and an end marker in YAML.
        return (leads_with_dots && !is_dots).then_some(Wording::Possible);
    }
    // `...rest` and `[...existing, item]` are spread syntax.
    let is_spread = lead.ends_with("...")
        && !line.starts_with(['/', '#', '<'])
        && !lowered[text_start..].starts_with(&format!("{} ", words[0]));
    if words.len() > 14 || is_spread {
        return None;
    }
    let sentence = format!(" {} ", words.join(" "));
    let has_subject = words.iter().take(3).any(|word| is_among(word, SUBJECTS));
    let has_any = |list| words.iter().any(|word| is_among(word, list));
    let has_state =
        has_any(STATES) || PHRASES.iter().any(|phrase| sentence.contains(&format!(" {phrase} ")));
    let has_dots = lowered.contains("...") || lowered.contains('…');
    let is_the_rest =
        matches!(words[..], ["rest" | "remainder", ..] | ["the", "rest", ..]) && words.len() <= 8;
    let is_about_the_file = has_dots
        || words.len() <= 3
        || has_any(PARTS)
        || words.iter().all(|word| is_among(word, FILLERS));
    match (has_subject, has_state) {
        _ if !leads_with_dots && (!is_about_the_file || has_any(CONNECTIVES)) => None,
        (true, true) if has_dots || is_the_rest => Some(Wording::Plain),
        (true, _) | (_, true) if leads_with_dots => Some(Wording::Plain),
        (true, true) => Some(Wording::Possible),
        (true, _) if is_the_rest && words.len() <= 4 && has_any(PARTS) => Some(Wording::Possible),
        (true, _) | (_, true)
            if (has_dots && words.len() <= 5) || (has_state && words.len() <= 2) =>
        {
            Some(Wording::Possible)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stand_ins_are_told_from_ordinary_comments() {
        for line in [
            "// ... rest unchanged",
            "# ... existing code ...",
            "  /* ... rest of the file ... */",
            "<!-- rest of the document unchanged -->",
            "[... previous entries omitted ...]",
            "... (remaining functions stay the same)",
            "// Rest of the file remains the same",
            "# …existing imports",
            "{/* ... other routes ... */}",
            "...existing code...",
            "-- ... same as before",
            "// rest of the function remains unchanged",
            "// (the rest is unchanged)",
            "    pass  # ... existing implementation",
        ] {
            assert_eq!(wording(line), Some(Wording::Plain), "{line}");
        }
        for line in [
            "// ...",
            "# other methods unchanged",
            "// existing code...",
            "(unchanged)",
            "// Everything else remains the same",
            "# [rest of the implementation]",
        ] {
            assert_eq!(wording(line), Some(Wording::Possible), "{line}");
        }
        for line in [
            "// the hash is unchanged when only the mode differs",
            "# Keep existing values when the key is missing",
            "# other fields are omitted when empty",
            "# Leave the rest of the string unchanged",
            "// The remaining bytes are unchanged",
            "# Everything else is unchanged by this transform",
            "// loading...",
            "...",
            "...rest,",
            "...rest",
            "[...existing, item]",
            "...other.props",
            "rest = unchanged",
            "# Other",
            "// ... and then we wait",
            "* existing users",
        ] {
            assert_eq!(wording(line), None, "{line}");
        }
    }
}
