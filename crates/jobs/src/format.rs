//! The version of a small state file.

use serde::{Deserialize, Serialize};

const CURRENT: u32 = 1;

/// Parses only from a version that this program reads. A file without one is of the first.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(crate) struct Format;

impl TryFrom<u32> for Format {
    type Error = &'static str;

    fn try_from(version: u32) -> Result<Self, Self::Error> {
        if version == CURRENT { Ok(Self) } else { Err("another version of unclobber wrote it") }
    }
}

impl From<Format> for u32 {
    fn from(_: Format) -> Self {
        CURRENT
    }
}
