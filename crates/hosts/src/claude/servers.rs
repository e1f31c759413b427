//! The MCP servers in Claude Code's settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use unclobber_base::{Env, text};

use super::Claude;
use crate::{Host, McpServer, ReadFile, mcp};

/// Of `~/.claude.json`, which holds much else, only this is kept.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    #[serde(rename = "mcpServers")]
    servers: Value,
    projects: BTreeMap<PathBuf, Settings>,
}

pub fn all(launch_dir: &Path, env: &Env, read: ReadFile) -> Vec<McpServer> {
    let read = |path: PathBuf| serde_json::from_str::<Settings>(&text::decode(&read(&path))).ok();
    // The file lies beside the host's default folder, and inside one that was moved.
    let folder = Claude.state_folder(env);
    let is_default = folder == env.user_home.join(".claude");
    let beside = || is_default.then(|| read(env.user_home.join(super::STATE_FILE)))?;
    let mut user = read(folder.join(super::STATE_FILE)).or_else(beside).unwrap_or_default();
    let local = launch_dir.ancestors().find_map(|folder| user.projects.remove(folder));
    let shared = launch_dir.ancestors().filter_map(|folder| read(folder.join(".mcp.json")));
    let scopes = local.into_iter().chain(shared).chain([user]);
    scopes.flat_map(|scope| McpServer::all_in(&scope.servers, mcp::plain_key)).collect()
}
