//! How the host starts its MCP servers.

use std::path::{Path, PathBuf};

use unclobber_hosts::McpServer;

use super::folder;
use crate::{Context, FileKind};

pub struct Server(McpServer);

impl std::ops::Deref for Server {
    type Target = McpServer;

    fn deref(&self) -> &McpServer {
        &self.0
    }
}

/// The servers of this session's host, and then those of the user's other hosts. Of two with one
/// key, the one that this session talks to comes first.
pub fn all<'a>(context: &'a Context) -> impl Iterator<Item = Server> + 'a {
    let read = |path: &Path| context.disk.read_settings(path).ok().flatten().unwrap_or_default();
    let others = unclobber_hosts::ALL.iter().filter(|host| host.name() != context.host.name());
    let hosts = std::iter::once(context.host).chain(others.copied());
    hosts.flat_map(move |host| host.mcp_servers(context.launch_dir, context.env, &read)).map(Server)
}

impl Server {
    /// The existing folders that its arguments name, in order.
    pub fn argument_folders(&self, context: &Context) -> Vec<PathBuf> {
        let mut previous = "";
        let mut folders = Vec::new();
        for argument in &self.arguments {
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

    /// The value of an option such as `--project`.
    pub fn value_of(&self, option: &str) -> Option<&str> {
        let following =
            self.arguments.windows(2).find(|pair| pair[0] == option).map(|pair| pair[1].as_str());
        following.or_else(|| {
            self.arguments.iter().find_map(|word| word.strip_prefix(option)?.strip_prefix('='))
        })
    }

    /// The folders in its arguments, and the paths in its variables.
    pub fn folders(&self, context: &Context) -> Vec<PathBuf> {
        let named = self.variables.values().filter_map(|value| folder(value, context));
        self.argument_folders(context).into_iter().chain(named).collect()
    }
}
