//! `encoding`: the line endings, the byte-order mark or the encoding change.

use unclobber_base::text::{self, Encoding};
use unclobber_config::Rule;
use unclobber_model::Foreseen;

use super::rewrite::Rewrite;
use crate::Finding;

pub fn judge(file: &Rewrite) -> Option<Finding> {
    let (before, after) = (file.old_bytes, file.new_bytes);
    if after.is_empty() || is_conversion(file) {
        return None;
    }
    let problem = match (name(before), name(after)) {
        (old, new) if old != new => {
            format!("it {} from {old} into {new}", file.tense("turns", "turned"))
        }
        ("binary data", _) => return None,
        _ => {
            let (old, new) = (text::line_ending(file.before)?, text::line_ending(file.after)?);
            // Lines that are only added may tip the balance without changing any.
            if old == new || ending_in(old, file.after) >= ending_in(old, file.before) {
                return None;
            }
            format!(
                "its line endings {} from {} into {}",
                file.tense("turn", "turned"),
                ending_name(old),
                ending_name(new)
            )
        }
    };
    let advice = "Edit the file instead, which keeps its line endings and encoding.";
    file.finding(Rule::Encoding, &problem, advice).map(Finding::confirmable)
}

/// A command that names a file, and changes nothing but how its text is stored, was run for that.
fn is_conversion(file: &Rewrite) -> bool {
    let ascii = |line: &str| line.replace(|c: char| !c.is_ascii(), "");
    // Which characters another encoding had is not known, only that it had some.
    let is_same = |(old, new): (&str, &str)| match old.contains(char::REPLACEMENT_CHARACTER) {
        true => {
            !new.is_ascii()
                && !new.contains(char::REPLACEMENT_CHARACTER)
                && ascii(old) == ascii(new)
        }
        false => old == new,
    };
    let (before, after) = (file.before.lines(), file.after.lines());
    file.is_measured()
        && file.file.transition.foreseen == Foreseen::Path
        && before.clone().count() == after.clone().count()
        && before.zip(after).all(is_same)
}

fn name(bytes: &[u8]) -> &'static str {
    match Encoding::of(bytes) {
        Encoding::Utf16Le => "UTF-16",
        Encoding::Utf8WithBom => "UTF-8 with a byte-order mark",
        Encoding::Utf8 if text::is_binary(bytes) => "binary data",
        Encoding::Utf8 if str::from_utf8(bytes).is_ok() => "UTF-8",
        Encoding::Utf8 => "an encoding other than UTF-8",
    }
}

fn ending_name(ending: &str) -> &'static str {
    if ending == "\n" { "LF" } else { "CRLF" }
}

fn ending_in(ending: &str, text: &str) -> usize {
    let crlf = text.matches("\r\n").count();
    if ending == "\n" { text.matches('\n').count() - crlf } else { crlf }
}
