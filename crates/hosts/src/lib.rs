//! The boundary to the coding agents. A [`Host`] turns its own payloads into events and answers
//! into its own replies, so that nothing outside this crate knows a tool's name, a settings file or
//! a transcript.

mod claude;
mod codex;
mod copilot;
mod deadline;
mod gemini;
pub mod headless;
mod host;
mod input;
mod json;
mod mcp;
mod opencode;
mod runner;
pub mod setup;
pub mod transcript;
mod wire;

pub use host::{
    Decoded, Folder, FolderUse, Host, Incoming, MAX_PAYLOAD_BYTES, PayloadError, Reply,
};
pub use mcp::{McpServer, ReadFile};
pub use runner::{Failure, Hook, Subject, run};

pub const ALL: &[&dyn Host] =
    &[DEFAULT, &codex::Codex, &gemini::Gemini, &copilot::Copilot, &opencode::OpenCode];

/// The host of a registration or a hand-typed payload that names none.
pub const DEFAULT: &dyn Host = &claude::Claude;

/// Holds `HOST SESSION` for a command that a broker runs, which has a hook's environment and not
/// that of the session's shell.
pub const BROKERED_VAR: &str = "UNCLOBBER_BROKERED";

pub fn named(name: &str) -> Option<&'static dyn Host> {
    ALL.iter().copied().find(|host| host.name() == name)
}

/// The host and session that this process is a command of, if any. Where one agent has started
/// another, both have left their variables, and it is most often the default host that is outside.
pub fn surrounding() -> Option<(&'static dyn Host, unclobber_model::Caller)> {
    if let Some(brokered) = unclobber_base::env::var(BROKERED_VAR) {
        let (host, session) = brokered.split_once(' ')?;
        let caller =
            unclobber_model::Caller { session: Some(session.into()), ..Default::default() };
        return Some((named(host)?, caller));
    }
    ALL.iter().rev().find_map(|host| Some((*host, host.caller_of_command()?)))
}

pub fn surrounding_session() -> Option<String> {
    surrounding()?.1.session
}
