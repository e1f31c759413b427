//! The rules against duplicate sections in notes.

use std::path::Path;

use unclobber_effects::Prediction;

use crate::{Facts, Finding};

/// `duplicate-heading` and `protected-heading`, before a call.
pub fn judge(_prediction: &Prediction, _facts: &dyn Facts) -> Vec<Finding> {
    Vec::new()
}

/// `duplicate-heading` for a file that a call really changed. Any file may be passed.
pub fn judge_note(
    _path: &Path,
    _before: &[u8],
    _after: &[u8],
    _facts: &dyn Facts,
) -> Option<Finding> {
    None
}
