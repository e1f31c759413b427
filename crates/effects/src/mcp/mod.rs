//! MCP tools, and the `obsidian` command line.

use serde_json::Value;

use crate::{Context, Prediction};

pub fn translate(_tool: &str, _input: &Value, _context: &Context) -> Prediction {
    Prediction::opaque()
}

/// The `obsidian` program, run in `context.cwd` with these arguments.
pub fn obsidian_command(_arguments: &[String], _context: &Context) -> Prediction {
    Prediction::opaque()
}
