//! Translates a tool call into the changes it would make. Nothing is ever run to find out.
//!
//! Each family of tools has a translator that yields the same [`Prediction`], so a rule is written
//! once and holds for all of them.

mod disk;
mod file_tools;
pub mod mcp;
mod model;
pub mod shell;
pub mod vaults;

use std::path::{Path, PathBuf};

use serde_json::Value;
use unclobber_base::Env;
use unclobber_config::Config;

pub use disk::{Disk, FileKind, RealDisk};
pub use model::{Change, Effect, GitAction, NamedHeading, Prediction, Request};

/// What a translator may know besides the call itself.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The absolute folder that the call starts in. It may have been deleted.
    pub cwd: &'a Path,
    /// The folder that the session was launched in.
    pub launch_dir: &'a Path,
    pub env: &'a Env,
    /// The user's settings, without any project's.
    pub config: &'a Config,
    pub disk: &'a dyn Disk,
}

impl Context<'_> {
    /// A tool's path argument made absolute, with links not yet followed.
    fn absolute(&self, path: &str) -> PathBuf {
        self.cwd.join(self.env.expand_tilde(path))
    }
}

/// A call to a known writing tool lacks an argument that the tool needs.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("tool_input has no usable `{0}`")]
pub struct MissingArgument(pub &'static str);

pub fn predict(
    tool: &str,
    input: &Value,
    context: &Context,
) -> Result<Prediction, MissingArgument> {
    match tool {
        "Write" => file_tools::write(input, context),
        "Edit" => file_tools::edit(input, context),
        "MultiEdit" => file_tools::multi_edit(input, context),
        "NotebookEdit" => file_tools::notebook_edit(input, context),
        "Bash" | "Monitor" => {
            text_argument(input, "command").map(|command| shell::translate(command, context))
        }
        "PowerShell" => Ok(Prediction::opaque()),
        _ if tool.starts_with("mcp__") => Ok(mcp::translate(tool, input, context)),
        _ => Ok(Prediction::default()),
    }
}

fn text_argument<'a>(input: &'a Value, key: &'static str) -> Result<&'a str, MissingArgument> {
    input[key].as_str().ok_or(MissingArgument(key))
}
