//! MCP tools, and the `obsidian` command line.
//!
//! Users pick their servers' keys and plugins rename them, so a call is known by its tool's last
//! name and its arguments. A prediction that has effects and is also opaque is approximate: it
//! holds what the caller asked for, without what the server does on its own account, such as
//! stamping a date or updating links.

mod action;
mod call;
mod contract;
mod locate;
mod obsidian_cli;
mod properties;
mod sections;
mod servers;
mod substitute;

use serde_json::Value;

use self::call::Call;
use self::contract::{Contract, Place};
pub use self::locate::likely_note;
pub use self::obsidian_cli::obsidian_command;
use crate::{Context, Prediction};

pub fn translate(server: &str, name: &str, input: &Value, context: &Context) -> Prediction {
    let call = Call { server, input, context };
    let mut declared = context.config.layers().iter().flat_map(|layer| &layer.file.mcp);
    if let Some(own) = declared.find(|own| {
        own.covers_tool(server, name)
            && own.when.iter().all(|(key, value)| call.equals(key, &value.to_string()))
    }) {
        return Contract::from(own).predict(&Place::from(own), &call);
    }
    if servers::ALL.iter().any(|server| server.reads.contains(&name)) {
        return Prediction::default();
    }
    let fitting = servers::ALL.iter().find_map(|server| {
        let contract = server.writes.iter().find(|contract| contract.fits(name, &call))?;
        Some(contract.predict(&server.place, &call))
    });
    fitting.unwrap_or_else(Prediction::opaque)
}
