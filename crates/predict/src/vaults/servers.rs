//! How the host starts its MCP servers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use unclobber_base::env;

use super::{folder, read_json};
use crate::{Context, FileKind};

pub struct Server {
    /// As it stands in a tool's name.
    pub key: String,
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
}

/// Of `~/.claude.json`, which holds much else, only this is kept.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    #[serde(rename = "mcpServers")]
    servers: Option<BTreeMap<String, Value>>,
    projects: BTreeMap<PathBuf, Settings>,
}

/// The servers of this session. Of two with one key, the one that the host starts comes first.
pub fn all(context: &Context) -> Vec<Server> {
    let env = context.env;
    let read = |path: PathBuf| read_json::<Settings>(&path, context);
    // The file lies beside the host's default folder, and inside one that was moved.
    let is_default = env.host_dir == env.user_home.join(".claude");
    let beside = || is_default.then(|| read(env.user_home.join(".claude.json")))?;
    let mut user = read(env.host_dir.join(".claude.json")).or_else(beside).unwrap_or_default();
    let local = context.launch_dir.ancestors().find_map(|folder| user.projects.remove(folder));
    let shared = context.launch_dir.ancestors().filter_map(|folder| read(folder.join(".mcp.json")));
    let scopes = local.into_iter().chain(shared).chain([user]);
    let entries = scopes.filter_map(|scope| scope.servers).flatten();
    entries.map(|(key, entry)| Server::new(&key, &entry)).collect()
}

impl Server {
    fn new(key: &str, entry: &Value) -> Self {
        let arguments = entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let variables = entry["env"].as_object().into_iter().flatten();
        let variable =
            |(name, value): (&String, &Value)| Some((name.clone(), expand(value.as_str()?)));
        Self {
            key: key.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"),
            arguments: arguments.map(expand).collect(),
            variables: variables.filter_map(variable).collect(),
        }
    }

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

/// Fills in `${NAME}` and `${NAME:-default}`, as the host does.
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
