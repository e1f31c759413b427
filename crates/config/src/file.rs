//! What a configuration file may hold.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Expression, Level, Patterns, Rule, Thresholds};

#[derive(Debug, Default, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ConfigFile {
    pub paths: Paths,
    pub headings: Headings,
    /// Only in the user's file.
    pub boundary: Boundary,
    /// What each built-in rule answers.
    pub levels: BTreeMap<Rule, Level>,
    pub thresholds: Thresholds,
    /// Only in the user's file.
    pub copies: Copies,
    /// Only in the user's file.
    pub watcher: Watcher,
    /// Your own rules on a tool's arguments.
    pub rule: Vec<UserRule>,
    /// Contracts of more MCP tools. Only in the user's file.
    pub mcp: Vec<crate::mcp::Contract>,
    /// Unattended jobs. Only in the user's file.
    #[serde(deserialize_with = "crate::job::distinct")]
    pub job: Vec<crate::job::Job>,
    /// Only in the user's file.
    pub orders: Option<crate::Orders>,
}

/// Patterns in gitignore syntax.
#[derive(Debug, Default, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Paths {
    /// Records, whose existing lines never change.
    pub append_only: Patterns,
    /// Every write needs the user's approval.
    pub ask: Patterns,
    /// No write is allowed.
    pub read_only: Patterns,
    /// Written only inside `unclobber lock`.
    pub locked: Patterns,
    /// Nothing here is worth protecting.
    pub scratch: Patterns,
}

#[derive(Debug, Default, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Headings {
    /// Never created twice, nor in a note that cannot be checked. A second copy of a default
    /// one stays damage, whatever is listed here.
    pub protected: Option<Vec<String>>,
    /// May stand any number of times. Replaces the default list.
    pub repeatable: Option<Vec<String>>,
}

/// Folders, absolute or starting with `~`. A name may hold `*`, `?` and `[...]`.
#[derive(Debug, Default, Clone, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Boundary {
    /// Every session may write here.
    pub writable: Vec<String>,
    /// Repositories to watch besides the project's siblings.
    pub watch: Vec<String>,
    /// Obsidian vaults.
    pub vaults: Vec<String>,
    /// Only the first live session that writes in a checkout may write there.
    pub one_writer: bool,
}

/// The background process that spares the hooks their scans of large trees.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Watcher {
    /// `false` also ends one that runs.
    pub enabled: bool,
    /// It starts for a session that has at least so many files to check.
    pub min_files: u32,
}

impl Default for Watcher {
    fn default() -> Self {
        Self { enabled: true, min_files: 5000 }
    }
}

/// Limits on the copies that make a loss restorable.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Copies {
    /// The largest file that is copied. Unset, any that there is room for.
    pub max_file_mb: Option<u32>,
    /// All copies together. Unset, 10 GB, or a tenth of the free space if that is less.
    pub max_total_mb: Option<u32>,
    /// How long a copy is kept. One named in a notice or a confirmation is kept twice as long.
    pub keep_days: u32,
}

impl Default for Copies {
    fn default() -> Self {
        Self { max_file_mb: None, max_total_mb: None, keep_days: 14 }
    }
}

impl Copies {
    pub fn file_bytes(&self) -> u64 {
        self.max_file_mb.map_or(u64::MAX, |mb| u64::from(mb) << 20)
    }

    /// The limit where the disk has room to spare.
    pub fn total_bytes(&self) -> u64 {
        u64::from(self.max_total_mb.unwrap_or(10 << 10)) << 20
    }
}

#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UserRule {
    /// A tool's name. An MCP tool may be named without its server, and `*` is a wildcard.
    pub tool: String,
    /// The argument to look at; `a.b` for a nested one.
    pub field: String,
    /// A regular expression, found anywhere in the argument.
    #[schemars(with = "Option<String>")]
    pub matches: Option<Expression>,
    /// A shell command that gets the argument on stdin. The rule fires only if it fails. Only in the
    /// user's file.
    pub check: Option<String>,
    #[serde(default)]
    pub when: When,
    #[serde(default)]
    pub decision: Level,
    /// Shown to the agent and to you.
    pub reason: String,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum When {
    /// The rule decides about the call.
    #[default]
    Before,
    /// After a successful call, the agent is told the reason.
    After,
}

impl UserRule {
    /// `Bash` stands for every tool that runs a shell command, whatever its host calls it.
    pub fn covers_tool(&self, tool: &str, is_shell: bool) -> bool {
        crate::patterns::names_tool(&self.tool, tool) || (is_shell && self.tool == "Bash")
    }

    pub fn is_found_in(&self, argument: &str) -> bool {
        self.matches.as_ref().is_none_or(|pattern| pattern.is_found_in(argument))
    }
}
