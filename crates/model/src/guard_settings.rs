//! What in a host's settings file concerns the guards.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The programs that make up unclobber: the command, then the four guards.
pub const BINARIES: [&str; 5] = [
    "unclobber",
    "guard-mcp-heading",
    "guard-shrinking-write",
    "guard-repo-boundary",
    "guard-repo-drift",
];

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GuardSettings {
    /// Entries that make the guards run.
    pub protecting: BTreeSet<String>,
    /// Entries that switch them off or widen what passes: the key to name, and its value.
    pub loosening: BTreeSet<(String, String)>,
}

impl GuardSettings {
    /// How `after` protects less than this, if it does.
    pub fn weakened_by(&self, after: &Self) -> Option<String> {
        match after.loosening.difference(&self.loosening).next() {
            Some((key, _)) => Some(format!("sets {key}")),
            None => (!self.protecting.is_subset(&after.protecting))
                .then(|| "removes or changes the guards' registration".into()),
        }
    }
}
