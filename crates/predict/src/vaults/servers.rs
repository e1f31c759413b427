//! How the host starts its MCP servers.

use std::path::{Path, PathBuf};

use unclobber_hosts::McpServer;

use super::folder;
use crate::{Context, FileKind};

/// The servers of this session's host, and then those of the user's other hosts. Of two with one
/// key, the one that this session talks to comes first.
pub fn all<'a>(context: &'a Context) -> impl Iterator<Item = McpServer> + 'a {
    let read = |path: &Path| context.disk.read_settings(path).ok().flatten().unwrap_or_default();
    let others = unclobber_hosts::ALL.iter().filter(|host| host.name() != context.host.name());
    let hosts = std::iter::once(context.host).chain(others.copied());
    hosts.flat_map(move |host| host.mcp_servers(context.launch_dir, context.env, &read))
}

/// The existing folders that a server's arguments name, in order.
pub fn argument_folders(server: &McpServer, context: &Context) -> Vec<PathBuf> {
    let mut previous = "";
    let mut folders = Vec::new();
    for argument in &server.arguments {
        // These tell `uv` or `npm` where the server's own code is.
        if !matches!(previous, "--directory" | "--project" | "--prefix" | "--from") {
            let value = argument.split_once('=').filter(|(name, _)| !name.contains('/'));
            let value = value.map_or(argument.as_str(), |(_, value)| value);
            let relative = || context.disk.resolve(&context.launch_dir.join(value));
            folders.push(folder(value, context).unwrap_or_else(relative));
        }
        previous = argument;
    }
    folders.retain(|folder| context.disk.kind(folder) == Some(FileKind::Folder));
    folders
}

/// The value of its option `--project`.
pub fn project(server: &McpServer) -> Option<&str> {
    let following = server.arguments.iter().skip_while(|word| *word != "--project").nth(1);
    let attached = || server.arguments.iter().find_map(|word| word.strip_prefix("--project="));
    following.map(String::as_str).or_else(attached)
}

/// The folders in its arguments, and the paths in its variables.
pub fn folders(server: &McpServer, context: &Context) -> Vec<PathBuf> {
    let named = server.variables.values().filter_map(|value| folder(value, context));
    argument_folders(server, context).into_iter().chain(named).collect()
}
