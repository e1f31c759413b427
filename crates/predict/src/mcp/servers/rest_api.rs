//! Servers that go through the Obsidian app and its Local REST API plugin. Their settings name no
//! vault, and other plugins may change a note as it is saved.

use crate::mcp::action::Action::{
    Append, Copy, CopyOver, Create, Delete, Edit, Move, MoveOver, Overwrite, PrependToFile, Read,
    Rewrite, Section, Trash,
};
use crate::mcp::action::Join::{NewLine, Nothing};
use crate::mcp::contract::{Place, Server, tool};
use crate::mcp::locate::Root;
use crate::mcp::sections::Patch;
use crate::mcp::substitute::replacements;

const PLACE: Place = Place::approximate(Root::App);

const PATCH: Patch = Patch {
    kind: "targetType",
    target: "target",
    operation: "",
    creates: None,
    finds_bare_names: false,
};

/// MarkusPfundstein/mcp-obsidian.
#[rustfmt::skip]
pub const PFUNDSTEIN: Server = Server {
    place: PLACE,
    reads: &[
        "obsidian_list_files_in_vault", "obsidian_list_files_in_dir", "obsidian_get_file_contents",
        "obsidian_batch_get_file_contents", "obsidian_simple_search", "obsidian_complex_search", "obsidian_search_by_tag",
        "obsidian_get_frontmatter", "obsidian_get_periodic_note", "obsidian_get_recent_periodic_notes",
        "obsidian_get_recent_changes",
    ],
    writes: &[
        tool("obsidian_append_content", "", "filepath", Append("content", NewLine)),
        tool("obsidian_put_content", "", "filepath", Overwrite("content")),
        tool("obsidian_patch_content", "", "filepath", Section(&Patch { kind: "target_type", finds_bare_names: true, ..PATCH })),
        tool("obsidian_delete_file", "confirm=true", "filepath", Delete),
    ],
};

/// cyanheads/obsidian-mcp-server 2.
#[rustfmt::skip]
pub const CYANHEADS_2: Server = Server {
    place: PLACE,
    reads: &["obsidian_global_search", "obsidian_list_notes"],
    writes: &[
        tool("obsidian_update_note", "targetType=filePath wholeFileMode=append", "targetIdentifier", Append("content", Nothing)),
        tool("obsidian_update_note", "targetType=filePath wholeFileMode=prepend", "targetIdentifier", PrependToFile("content", Nothing)),
        tool("obsidian_update_note", "targetType=filePath wholeFileMode=overwrite overwriteIfExists=true", "targetIdentifier", Overwrite("content")),
        tool("obsidian_update_note", "targetType=filePath wholeFileMode=overwrite", "targetIdentifier", Create("content")),
        tool("obsidian_update_note", "targetType wholeFileMode=append|prepend", "", Append("content", Nothing)),
        tool("obsidian_search_replace", "targetType=filePath", "targetIdentifier", Rewrite(replacements)),
        tool("obsidian_delete_note", "filePath", "filePath", Delete),
        tool("obsidian_manage_frontmatter", "operation=get", "", Read),
        tool("obsidian_manage_frontmatter", "", "filePath|target.path", Edit),
        tool("obsidian_manage_tags", "operation=list", "", Read),
        tool("obsidian_manage_tags", "filePath|target.path", "filePath|target.path", Edit),
    ],
};

const SECTION: Patch = Patch {
    kind: "section.type",
    target: "section.target",
    operation: "append",
    creates: Some("createTargetIfMissing|patchOptions.createTargetIfMissing=true"),
    finds_bare_names: true,
};

/// cyanheads/obsidian-mcp-server 3.
#[rustfmt::skip]
pub const CYANHEADS_3: Server = Server {
    place: PLACE,
    reads: &["obsidian_get_note", "obsidian_search_notes", "obsidian_list_tags", "obsidian_list_commands"],
    writes: &[
        tool("obsidian_write_note", "target section", "target.path", Section(&Patch { operation: "replace", ..SECTION })),
        tool("obsidian_write_note", "target overwrite=true", "target.path", Overwrite("content")),
        tool("obsidian_write_note", "target", "target.path", Create("content")),
        tool("obsidian_append_to_note", "target section", "target.path", Section(&SECTION)),
        tool("obsidian_append_to_note", "target", "target.path", Append("content", NewLine)),
        tool("obsidian_patch_note", "target section", "target.path", Section(&SECTION)),
        tool("obsidian_replace_in_note", "target", "target.path", Rewrite(replacements)),
        tool("obsidian_delete_note", "target", "target.path", Delete),
    ],
};

const ALWAYS_CREATES: Patch = Patch { creates: Some(""), ..PATCH };

/// jacksteamdev/obsidian-mcp-tools.
#[rustfmt::skip]
pub const MCP_TOOLS: Server = Server {
    place: PLACE,
    reads: &[
        "get_server_info", "get_active_file", "get_vault_file", "list_vault_files", "search_vault", "search_vault_simple",
        "search_vault_smart",
    ],
    writes: &[
        tool("create_vault_file", "", "filename", Overwrite("content")),
        tool("append_to_vault_file", "", "filename", Append("content", NewLine)),
        tool("patch_vault_file", "", "filename", Section(&ALWAYS_CREATES)),
        tool("delete_vault_file", "", "filename", Delete),
        tool("append_to_active_file", "", "", Append("content", NewLine)),
        tool("patch_active_file", "", "", Section(&ALWAYS_CREATES)),
    ],
};

/// The plugin's own server.
#[rustfmt::skip]
pub const BUILT_IN: Server = Server {
    place: PLACE,
    reads: &["vault_read", "vault_list", "vault_get_document_map", "search_simple", "search_query", "tag_list", "command_list"],
    writes: &[
        tool("vault_write", "", "path", Overwrite("content")),
        tool("vault_append", "", "path", Append("content", NewLine)),
        tool("vault_patch", "", "path", Section(&Patch { creates: Some("createTargetIfMissing=true"), ..PATCH })),
        tool("vault_delete", "permanent=true", "path", Delete),
        tool("vault_delete", "", "path", Trash),
        tool("vault_move", "allowOverwrite=true", "path", MoveOver("destination")),
        tool("vault_move", "", "path", Move("destination")),
        tool("vault_copy", "allowOverwrite=true", "path", CopyOver("destination")),
        tool("vault_copy", "", "path", Copy("destination")),
    ],
};
