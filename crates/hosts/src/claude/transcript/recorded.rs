//! What a file tool's result says that the file held before the call.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use unclobber_model::Call;

use crate::transcript::{CallResult, FileRead, Json, Recorded};

/// A Read without a limit stops here.
const READ_LINES: usize = 2000;

pub fn of(call: &Call, result: &CallResult, text: &str) -> Recorded {
    let input = &call.arguments;
    let content = match &*call.tool {
        "Read" => match file_read(result.details) {
            Some(file) if !file.is_whole => return Recorded::Part(file.content.into_owned()),
            Some(file) => Some(file.content.into_owned()),
            None => without_numbers(text, input),
        },
        "Write" if text.starts_with("File created") => return Recorded::Absent,
        "Edit" if input["old_string"] == "" => return Recorded::Absent,
        "Write" => original_file(result).map(Cow::into_owned).or_else(|| {
            let patch = result.details.parse::<Patch>().ok()?;
            undo(&patch.hunks, input["content"].as_str()?)
        }),
        "Edit" | "MultiEdit" => match original_file(result) {
            Some(original) => Some(original.into_owned()),
            None => return Recorded::Edited(added_lines(result, input)),
        },
        _ => return Recorded::Nothing,
    };
    content.map_or(Recorded::Present, Recorded::Content)
}

pub fn file_read(details: Json<'_>) -> Option<FileRead<'_>> {
    #[derive(Deserialize)]
    struct Details<'a> {
        #[serde(borrow)]
        file: File<'a>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct File<'a> {
        #[serde(borrow)]
        file_path: Json<'a>,
        content: Json<'a>,
        num_lines: u64,
        start_line: u64,
        total_lines: u64,
        truncated_by_token_cap: Option<bool>,
    }
    let file = details.parse::<Details>().ok()?.file;
    Some(FileRead {
        path: file.file_path.text()?,
        content: file.content.text()?,
        is_whole: file.start_line <= 1
            && file.num_lines >= file.total_lines
            && file.truncated_by_token_cap != Some(true),
    })
}

/// `None` for a new file, or if it is not recorded.
fn original_file<'a>(result: &CallResult<'a>) -> Option<Cow<'a, str>> {
    #[derive(Deserialize)]
    struct Details<'a> {
        #[serde(borrow, rename = "originalFile")]
        original_file: Json<'a>,
    }
    result.details.parse::<Details>().ok()?.original_file.text()
}

/// A subagent's transcript has only the text that the model received.
fn without_numbers(text: &str, input: &Value) -> Option<String> {
    if !input["limit"].is_null() {
        return None;
    }
    fn bare((line, number): (&str, usize)) -> Option<&str> {
        let (digits, rest) = line.split_once(['\t', '→'])?;
        (digits.trim_start().parse() == Ok(number) && number < READ_LINES).then_some(rest)
    }
    Some(text.split('\n').zip(1..).map(bare).collect::<Option<Vec<_>>>()?.join("\n"))
}

#[derive(Deserialize)]
struct Patch {
    #[serde(rename = "structuredPatch")]
    hunks: Vec<Hunk>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hunk {
    new_start: usize,
    lines: Vec<String>,
}

fn added_lines(result: &CallResult, input: &Value) -> String {
    let hunks = result.details.parse::<Patch>().map(|patch| patch.hunks).unwrap_or_default();
    let added = hunks.iter().flat_map(|hunk| &hunk.lines).filter_map(|line| line.strip_prefix('+'));
    Vec::from_iter(added.chain(input["new_string"].as_str())).join("\n")
}

/// The host leaves a large `originalFile` out of the transcript, but keeps the patch from it.
fn undo(hunks: &[Hunk], new: &str) -> Option<String> {
    // An empty patch is also what the host leaves when working one out took too long.
    hunks.first()?;
    let has_tabs = new.contains("\n\t");
    let (mut old, mut rest, mut done) = (String::new(), new.lines(), 0);
    for hunk in hunks {
        while done + 1 < hunk.new_start {
            old.extend([rest.next()?, "\n"]);
            done += 1;
        }
        for line in &hunk.lines {
            match line.split_at_checked(1)? {
                ("-", gone) if has_tabs => old.extend([&with_tabs(gone), "\n"]),
                ("-", gone) => old.extend([gone, "\n"]),
                (mark @ (" " | "+"), _) => {
                    let kept = rest.next()?;
                    old.extend([kept, "\n"].into_iter().filter(|_| mark == " "));
                    done += 1;
                }
                _ => {}
            }
        }
    }
    old.extend(rest.flat_map(|line| [line, "\n"]));
    Some(old)
}

/// The patch shows each leading tab as two spaces, which would pass for lost bytes.
fn with_tabs(line: &str) -> String {
    let text = line.trim_start_matches("  ");
    "\t".repeat((line.len() - text.len()) / 2) + text
}
