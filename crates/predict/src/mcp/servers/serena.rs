//! oraios/serena. A session can switch it to another project, so nothing here is exact.

use regex::{NoExpand, RegexBuilder};

use crate::mcp::action::Action::{Edit, Overwrite, Read, Rewrite, Shell};
use crate::mcp::action::Join;
use crate::mcp::call::Call;
use crate::mcp::contract::{Place, Server, tool};
use crate::mcp::locate::Root;
use crate::mcp::substitute::{self, Count};

const ALL: &str = "allow_multiple_occurrences";

#[rustfmt::skip]
pub const SERVER: Server = Server {
    place: Place::approximate(Root::Project),
    reads: &[
        "list_dir", "find_file", "search_for_pattern", "get_symbols_overview", "find_symbol", "find_referencing_symbols",
        "find_implementations", "find_declaration", "get_diagnostics_for_file", "get_diagnostics_for_symbol", "read_memory",
        "list_memories", "get_current_config", "initial_instructions",
    ],
    writes: &[
        tool("create_text_file", "relative_path", "relative_path", Overwrite("content")),
        tool("replace_content", "relative_path", "relative_path", Rewrite(replace_content)),
        tool("replace_in_files", "needle dry_run=true", "", Read),
        tool("delete_lines", "relative_path", "relative_path", Rewrite(replace_lines)),
        tool("replace_lines", "relative_path", "relative_path", Rewrite(replace_lines)),
        tool("insert_at_line", "relative_path", "relative_path", Rewrite(replace_lines)),
        tool("replace_symbol_body", "relative_path", "relative_path", Edit),
        tool("insert_before_symbol", "relative_path", "relative_path", Edit),
        tool("insert_after_symbol", "relative_path", "relative_path", Edit),
        tool("execute_shell_command", "", "", Shell("command")),
    ],
};

fn replace_content(old: &str, call: &Call) -> Option<String> {
    let (needle, new) = (call.text("needle")?, call.text("repl")?);
    substitute::in_own_line_ending(old, |old| match call.text("mode")? {
        "literal" => substitute::literal(old, needle, new, Count::AllIf(ALL), call),
        // `$!1` refers to a group.
        "regex" if !new.contains("$!") => {
            let regex = RegexBuilder::new(needle)
                .multi_line(true)
                .dot_matches_new_line(true)
                .build()
                .ok()?;
            let found = regex.find_iter(old).count();
            let is_accepted = found == 1 || (found > 1 && call.equals(ALL, "true"));
            is_accepted.then(|| regex.replace_all(old, NoExpand(new)).into_owned())
        }
        _ => None,
    })
}

/// Lines count from 0, and a range includes its end.
fn replace_lines(old: &str, call: &Call) -> Option<String> {
    let start = call.number("start_line|line")?;
    let end = call.number("end_line").map_or(start, |last| last.saturating_add(1));
    let content = call.text("content").unwrap_or_default();
    substitute::in_own_line_ending(old, |old| {
        let lines: Vec<&str> = old.split_inclusive('\n').collect();
        let (before, after) =
            (lines.get(..start)?, lines.get(end.max(start)..).unwrap_or_default());
        Some([&before.concat(), content, Join::NewLine.after(content), &after.concat()].concat())
    })
}
