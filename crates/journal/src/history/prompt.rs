//! The request of a person's that a call was made for.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Result, SessionStore, disk, key, mask};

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

impl SessionStore {
    fn prompt_path(&self, host_id: Option<&str>) -> PathBuf {
        self.dir.join("prompts").join(host_id.map_or_else(|| "latest".into(), key))
    }

    /// The prompt that the host knows by this id, or else the latest.
    pub fn prompt(&self, host_id: Option<&str>) -> Option<Prompt> {
        disk::unpack(&self.prompt_path(host_id)).ok()?
    }

    /// Saves it as the latest, and under the host's id if there is one.
    pub fn save_prompt(&self, host_id: Option<&str>, prompt: &Prompt) -> Result<()> {
        let mut names = host_id.into_iter().map(Some).chain([None]);
        names.try_for_each(|name| disk::pack(&self.prompt_path(name), prompt))
    }
}
