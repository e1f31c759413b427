//! The request of a person's that a call was made for.

use serde::{Deserialize, Serialize};

use crate::{key, mask};

const MAX_LINE_CHARS: usize = 160;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prompt {
    /// Shaped like an operation's id, so that commands take either.
    pub id: String,
    /// Its first line, masked. Empty where that is not known.
    pub text: String,
}

impl Prompt {
    /// `host_id` is the host's own id for the prompt.
    pub fn new(session: &str, host_id: &str, text: &str) -> Self {
        let first = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
        // Masking comes first, since a secret that has been cut short may not be recognised.
        let masked = mask::credentials(&first[..first.floor_char_boundary(8 * MAX_LINE_CHARS)]);
        Self {
            id: key(format!("{session} {host_id}"))[..10].to_owned(),
            text: masked.chars().take(MAX_LINE_CHARS).collect(),
        }
    }
}
