//! `[[mcp]]`: what a tool of an MCP server does, for servers that are not built in.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::job::checked;
use crate::patterns::{is_anchored, names_tool};

/// A key that names an argument takes `a.b` for a nested one, and `a|b` for either.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    /// The tool's name, with or without its server. `*` is a wildcard.
    pub tool: String,
    pub effect: ToolEffect,
    /// Only for calls whose arguments have these values.
    #[serde(default)]
    pub when: BTreeMap<String, Scalar>,
    /// The folder that relative paths start in. Default: the server's vault.
    #[serde(default, deserialize_with = "absolute_folder")]
    pub root: Option<String>,
    /// Whether the server adds `.md` to a path that lacks it.
    #[serde(default)]
    pub adds_extension: bool,
    /// The argument with the file's path. Default `path`.
    pub path: Option<String>,
    /// The argument with the new text, or with the command. Default `content`, or `command`.
    pub content: Option<String>,
    /// For `replace-text`, the argument with the text to find. Default `old_text`.
    pub find: Option<String>,
    /// For `move`, the argument with the new path. Default `destination`.
    pub destination: Option<String>,
    /// For `append`, the argument with a heading that the server adds above the text.
    pub heading: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ToolEffect {
    /// Changes no file.
    Read,
    Overwrite,
    /// Writes a new file, and refuses one that exists.
    Create,
    Append,
    Prepend,
    /// Replaces text that occurs once.
    ReplaceText,
    /// Changes the file in a way that cannot be told from the arguments.
    Edit,
    Delete,
    /// Deletes to a trash.
    Trash,
    Move,
    /// Runs a shell command on this machine.
    Shell,
    /// Nothing is predicted. This overrides a built-in contract that does not fit your server.
    Unknown,
}

#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string, a whole number, true or false")]
pub enum Scalar {
    Flag(bool),
    Number(i64),
    Text(String),
}

impl std::fmt::Display for Scalar {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(out),
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => text.fmt(out),
        }
    }
}

impl Contract {
    pub fn covers_tool(&self, server: &str, tool: &str) -> bool {
        names_tool(&self.tool, &format!("mcp__{server}__{tool}"))
    }
}

fn absolute_folder<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    checked(deserializer, is_anchored, "`root` must be absolute or start with ~/").map(Some)
}
