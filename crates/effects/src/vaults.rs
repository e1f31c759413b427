//! Where the user's Obsidian vaults are.

use std::path::{Path, PathBuf};

use crate::Context;

/// Every declared or discovered vault, resolved.
pub fn known(context: &Context) -> Vec<PathBuf> {
    context.config.declared_vaults()
}

/// The vault that holds a resolved path. Ordinary writes ask this, so it reads no server's settings.
pub fn containing(path: &Path, context: &Context) -> Option<PathBuf> {
    context.config.declared_vaults().into_iter().find(|vault| path.starts_with(vault))
}
