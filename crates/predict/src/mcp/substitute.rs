//! Find and replace, as the different servers do it.

use regex::{NoExpand, RegexBuilder};
use unclobber_base::text::{line_ending, with_crlf};

use super::call::Call;

/// How many occurrences a server wants to find.
#[derive(Clone, Copy)]
pub enum Count<'a> {
    One,
    /// One, or any number where this flag is set.
    AllIf(&'a str),
    /// As many as this argument says, or else one.
    Expected(&'a str),
}

pub fn literal(text: &str, find: &str, new: &str, count: Count, call: &Call) -> Option<String> {
    let found = if find.is_empty() { 0 } else { text.matches(find).count() };
    let is_accepted = match count {
        Count::One => found == 1,
        Count::AllIf(flag) => found == 1 || (found > 1 && call.equals(flag, "true")),
        Count::Expected(key) => found == call.number(key).unwrap_or(1),
    };
    is_accepted.then(|| text.replace(find, new))
}

/// An edit by a server that reads any line ending as LF, or writes its arguments in the file's.
pub fn in_own_line_ending(text: &str, edit: impl FnOnce(&str) -> Option<String>) -> Option<String> {
    if line_ending(text) != Some("\r\n") {
        return edit(text);
    }
    Some(with_crlf(&edit(&text.replace("\r\n", "\n"))?))
}

/// A list of `{search, replace}`, with its flags on each item or beside the list. A JavaScript
/// pattern that ours would read differently has no predicted result.
pub fn replacements(text: &str, call: &Call) -> Option<String> {
    let mut text = text.to_owned();
    for item in call.get("replacements").as_array()? {
        let item = Call { input: item, ..*call };
        let flag =
            |key, default| item.get(key).as_bool().or(call.get(key).as_bool()).unwrap_or(default);
        let (search, new) = (item.text("search")?, item.text("replace")?);
        let mut pattern = if flag("useRegex", false) {
            // The server is JavaScript, where these classes hold only ASCII.
            let has_class =
                [r"\w", r"\b", r"\d"].iter().any(|it| search.to_lowercase().contains(it));
            if new.contains('$') || (has_class && !text.is_ascii()) {
                return None;
            }
            search.to_owned()
        } else if flag("flexibleWhitespace", false) {
            search.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s+")
        } else {
            regex::escape(search)
        };
        if flag("wholeWord", false) {
            pattern = format!(r"(?-u:\b)(?:{pattern})(?-u:\b)");
        }
        let regex = RegexBuilder::new(&pattern)
            .case_insensitive(!flag("caseSensitive", true))
            .build()
            .ok()?;
        let limit = usize::from(!flag("replaceAll", true));
        text = regex.replacen(&text, limit, NoExpand(new)).into_owned();
    }
    Some(text)
}
