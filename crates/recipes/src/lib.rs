//! Ready-made jobs for a vault. No hook links this crate.
//!
//! [`init`] writes a recipe into the user's configuration as an ordinary job. Its steps run
//! `unclobber recipe`, which does its work through the other modules.

pub mod canonical;
pub mod distil;
mod error;
pub mod ingest;
pub mod init;
mod model;
pub mod push;

use std::path::Path;

use jiff::civil::Date;
use unclobber_base::Env;
use unclobber_base::path::{is_hidden, nfc};
use unclobber_jobs::job::remarks::Remark;

pub use self::error::Error;
pub use self::model::Model;

/// Where and when a step works, and how it reports.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub env: &'a Env,
    /// Resolved.
    pub vault: &'a Path,
    pub today: Date,
    pub say: &'a dyn Fn(Remark),
}

/// The first few of some names, for a message.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 20;
    let shown: Vec<&str> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A name as it is compared: composed and in one case, as macOS and Obsidian take it.
fn folded(name: &str) -> String {
    nfc(name).to_lowercase()
}
