//! StevenStavrakis/obsidian-mcp. Its tag tools edit many notes at once, and so are opaque.

use crate::mcp::action::Action::{Append, Create, Delete, Move, Overwrite, PrependToFile, Trash};
use crate::mcp::action::Join;
use crate::mcp::contract::{Place, Server, tool};
use crate::mcp::locate::Root;

/// Both versions keep a journal or backups in the vault, and update links to a note that moves.
const PLACE: Place = Place::approximate(Root::NamedVault).adding_extension();

#[rustfmt::skip]
pub const VERSION_2: Server = Server {
    place: PLACE,
    reads: &["obsidian_list_vaults", "obsidian_read_note", "obsidian_search_vault"],
    writes: &[
        tool("obsidian_edit_note", "vault operation=append", "path", Append("content", Join::Nothing)),
        tool("obsidian_edit_note", "vault operation=prepend", "path", PrependToFile("content", Join::Nothing)),
        tool("obsidian_edit_note", "vault operation=replace", "path", Overwrite("content")),
        tool("obsidian_create_note", "vault", "path", Create("content")),
        tool("obsidian_delete_note", "vault path mode=permanent", "path", Delete),
        tool("obsidian_delete_note", "vault path", "path", Trash),
        tool("obsidian_move_note", "vault", "source", Move("destination")),
    ],
};

#[rustfmt::skip]
pub const VERSION_1: Server = Server {
    place: PLACE,
    reads: &["list-available-vaults", "read-note", "search-vault"],
    writes: &[
        tool("edit-note", "vault operation=append", "folder/filename", Append("content", Join::BlankLine)),
        tool("edit-note", "vault operation=prepend", "folder/filename", PrependToFile("content", Join::BlankLine)),
        tool("edit-note", "vault operation=replace", "folder/filename", Overwrite("content")),
        tool("edit-note", "vault operation=delete", "folder/filename", Delete),
        tool("create-note", "vault", "folder/filename", Create("content")),
        tool("delete-note", "vault permanent=true", "path", Delete),
        tool("delete-note", "vault", "path", Trash),
        tool("move-note", "vault", "source", Move("destination")),
    ],
};
