//! The table of contracts, a server or family at a time. A row is a tool's name, the conditions on
//! its arguments, the argument with the path, and what the tool does.

mod basic_memory;
mod files;
mod mcpvault;
mod rest_api;
mod second_brain;
mod serena;
mod stavrakis;

use super::contract::Server;

/// Several servers share tool names. Where one's arguments also fit another's, it comes first.
pub const ALL: &[Server] = &[
    basic_memory::SERVER,
    mcpvault::SERVER,
    stavrakis::VERSION_2,
    stavrakis::VERSION_1,
    rest_api::PFUNDSTEIN,
    rest_api::CYANHEADS_2,
    rest_api::CYANHEADS_3,
    rest_api::MCP_TOOLS,
    rest_api::BUILT_IN,
    second_brain::SERVER,
    files::DESKTOP_COMMANDER,
    files::FILESYSTEM,
    serena::SERVER,
];
