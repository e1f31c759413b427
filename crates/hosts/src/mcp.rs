//! How a host starts its MCP servers.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use unclobber_base::{Env, env};
use unclobber_model::Action;

use crate::{Host, json};

/// Gives a settings file's content, or nothing for one that is missing.
pub type ReadFile<'a> = &'a dyn Fn(&Path) -> Vec<u8>;

pub struct McpServer {
    /// As it stands in [`Action::Mcp`].
    pub key: String,
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
}

impl McpServer {
    pub(crate) fn new(key: String, arguments: &[Value], variables: &Value) -> Self {
        let variable =
            |(name, value): (&String, &Value)| Some((name.clone(), expand(value.as_str()?)));
        Self {
            key,
            arguments: arguments.iter().filter_map(Value::as_str).map(expand).collect(),
            variables: json::members(variables).filter_map(variable).collect(),
        }
    }

    /// The servers of a table whose entries have `args` and `env`, as most hosts' do.
    pub(crate) fn all_in(table: &Value, key: fn(&str) -> String) -> Vec<Self> {
        let server = |(name, entry): (&String, &Value)| {
            Self::new(key(name), json::items(&entry["args"]), &entry["env"])
        };
        json::members(table).map(server).collect()
    }
}

/// A server's name as it stands in the names of its tools.
pub(crate) fn plain_key(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// The tool that `mcp__SERVER__TOOL` names.
pub(crate) fn prefixed_tool(name: &str) -> Option<Action> {
    let name = name.strip_prefix("mcp__")?;
    let (server, tool) = name.rsplit_once("__").unwrap_or(("", name));
    Some(Action::Mcp { server: server.into(), tool: tool.into() })
}

/// The tool that a server's name, a separator and the tool's own name stand for. The separator may
/// be part of either name, so the host's settings decide, and failing those its first occurrence.
pub(crate) fn joined_tool(name: &str, separator: char, host: &dyn Host) -> Option<Action> {
    let first = name.find(separator)?;
    let known = Env::from_process().ok().zip(std::env::current_dir().ok());
    let servers = known.map(|(env, folder)| host.mcp_servers(&folder, &env, &json::content));
    let is_its = |key: &String| name.strip_prefix(key).is_some_and(|it| it.starts_with(separator));
    let keys = servers.into_iter().flatten().map(|server| server.key).filter(is_its);
    let end = keys.map(|key| key.len()).max().unwrap_or(first);
    Some(Action::Mcp { server: name[..end].into(), tool: name[end + 1..].into() })
}

/// Fills in `${NAME}` and `${NAME:-default}`, as the hosts do.
fn expand(text: &str) -> String {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, open)) = rest.split_once("${")
        && let Some((inside, after)) = open.split_once('}')
    {
        let (name, default) =
            inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        let value = env::var(name).or(default.map(str::to_owned));
        expanded.push_str(before);
        expanded.push_str(&value.unwrap_or_else(|| format!("${{{inside}}}")));
        rest = after;
    }
    expanded + rest
}
