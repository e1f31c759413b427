//! Which part of the journal a command is about.

use std::path::PathBuf;

/// The arguments of `unclobber undo`, `redo` or `diff`, as they were typed. The guards look up an
/// agent's command from the same words as the command itself does.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Selection {
    /// Where the command runs, resolved.
    pub folder: PathBuf,
    /// An id, if the first looks like one, and then paths.
    pub operands: Vec<PathBuf>,
    pub session: Option<String>,
    /// A time, or the id of the oldest call or prompt that is meant.
    pub to: Option<String>,
    /// It is about an earlier undo.
    pub is_redo: bool,
}
