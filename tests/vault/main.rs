//! Vaults: finding them, MCP calls as effects, the heading rules and `unclobber section`.
#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

mod commits;
mod contracts;
mod discovery;
mod headings;
mod scan;
mod section;
mod servers;

use std::path::PathBuf;

use unclobber_testkit::Sandbox;

const UPDATE: &str = "mcp__plugin_obsidian-second-brain_vault__obsidian_update_note";
const NOTE: &str = "# Atlas\n\n## Key Decisions\n\n- first\n\n## Log\n\nstarted\n";

/// A sandbox whose vault holds [`NOTE`] as `Atlas.md`, and that note's path.
fn with_note() -> (Sandbox, PathBuf) {
    let mut sandbox = Sandbox::new();
    let vault = sandbox.vault();
    let note = sandbox.write(vault.join("Atlas.md"), NOTE);
    (sandbox, note)
}
