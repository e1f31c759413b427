//! Servers that work on any file.

use std::ops::RangeInclusive;

use crate::mcp::action::Action::{Append, Move, MoveOver, Overwrite, Own, Read, Rewrite, Shell};
use crate::mcp::action::{self, Join};
use crate::mcp::call::Call;
use crate::mcp::contract::{Place, Server, tool};
use crate::mcp::locate::{Note, Root};
use crate::mcp::substitute::{self, Count};
use crate::{Change, Prediction};

/// Desktop Commander tells the model to write in chunks of 25 to 30 lines, and warns above 50.
const CHUNK_LINES: RangeInclusive<usize> = 20..=50;

/// wonderwhy-er/DesktopCommanderMCP. What `interact_with_process` sends may go to any program.
#[rustfmt::skip]
pub const DESKTOP_COMMANDER: Server = Server {
    place: Place::exact(Root::Disk),
    reads: &[
        "get_config", "start_search", "get_more_search_results", "stop_search", "list_searches", "list_sessions",
        "list_processes", "get_usage_stats", "get_recent_tool_calls",
    ],
    writes: &[
        tool("write_file", "mode=append", "path", Append("content", Join::Nothing)),
        tool("write_file", "mode=rewrite", "path", Own(rewrite)),
        tool("edit_block", "file_path", "file_path", Rewrite(edit_block)),
        tool("start_process", "", "", Shell("command")),
    ],
};

/// @modelcontextprotocol/server-filesystem, and the tools that Desktop Commander has in common.
#[rustfmt::skip]
pub const FILESYSTEM: Server = Server {
    place: Place::exact(Root::Disk),
    reads: &[
        "read_file", "read_text_file", "read_media_file", "read_multiple_files", "list_directory_with_sizes",
        "directory_tree", "search_files", "get_file_info", "list_allowed_directories",
    ],
    writes: &[
        tool("write_file", "", "path", Overwrite("content")),
        tool("edit_file", "edits dryRun=true", "path", Read),
        tool("edit_file", "edits", "path", Rewrite(edit_file)),
        tool("move_file", "source", "source", Own(move_file)),
        tool("create_directory", "", "path", Own(|folder, _| folder.gets(Change::Touch))),
    ],
};

/// The first chunk of a longer file says nothing about what the file will hold in the end.
fn rewrite(note: &Note, call: &Call) -> Prediction {
    let Some(content) = call.text("content") else { return Prediction::opaque() };
    let lines = content.lines().count();
    if CHUNK_LINES.contains(&lines) && note.text().is_some_and(|old| old.lines().count() > lines) {
        return note.gets(Change::Restart(content.into()));
    }
    action::overwrite(note, content)
}

fn edit_block(old: &str, call: &Call) -> Option<String> {
    let find = call.text("old_string")?.replace("\r\n", "\n");
    let (new, count) = (call.text("new_string")?, Count::Expected("expected_replacements"));
    substitute::in_own_line_ending(old, |old| substitute::literal(old, &find, new, count, call))
}

/// One of the two servers refuses a destination that exists, and the other replaces it.
fn move_file(note: &Note, call: &Call) -> Prediction {
    let replacing = || action::approximate(MoveOver("destination").predict(note, call));
    let prediction = Move("destination").predict(note, call);
    if prediction.effects.is_empty() { replacing() } else { prediction }
}

fn edit_file(old: &str, call: &Call) -> Option<String> {
    let mut text = old.replace("\r\n", "\n");
    for edit in call.get("edits").as_array()? {
        let argument = |key: &str| Some(edit[key].as_str()?.replace("\r\n", "\n"));
        let (find, new) = (argument("oldText")?, argument("newText")?);
        text = if text.contains(&find) {
            text.replacen(&find, &new, 1)
        } else {
            replace_trimmed_lines(&text, &find, &new)?
        };
    }
    Some(text)
}

/// The server's second try ignores the space around each line, and indents the new lines anew.
fn replace_trimmed_lines(text: &str, find: &str, new: &str) -> Option<String> {
    fn indent(line: &str) -> &str {
        &line[..line.len() - line.trim_start_matches(is_space).len()]
    }
    let (lines, wanted): (Vec<_>, Vec<_>) =
        (text.split('\n').collect(), find.split('\n').collect());
    let is_match = |window: &[&str]| {
        window
            .iter()
            .zip(&wanted)
            .all(|(line, wanted)| line.trim_matches(is_space) == wanted.trim_matches(is_space))
    };
    let start = lines.windows(wanted.len()).position(is_match)?;
    let base = indent(lines[start]);
    let indented: Vec<String> = (new.split('\n').enumerate())
        .map(|(index, line)| {
            let (was, is) =
                (wanted.get(index).map_or(0, |line| indent(line).len()), indent(line).len());
            match index {
                0 => [base, line.trim_start_matches(is_space)].concat(),
                _ if was > 0 && is > 0 => {
                    [base, &" ".repeat(is.saturating_sub(was)), line.trim_start_matches(is_space)]
                        .concat()
                }
                _ => line.to_owned(),
            }
        })
        .collect();
    let middle = indented.join("\n");
    Some([&lines[..start], &[&middle], &lines[start + wanted.len()..]].concat().join("\n"))
}

/// JavaScript counts a byte-order mark as space.
fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{FEFF}'
}
