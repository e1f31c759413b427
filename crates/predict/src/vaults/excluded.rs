//! Obsidian's "Excluded files" setting.

use std::path::{Path, PathBuf};

use regex::{Regex, RegexBuilder};
use serde_json::Value;
use unclobber_base::path::nfc;

use super::read_json;
use crate::Context;

pub struct Excluded {
    vault: PathBuf,
    filters: Vec<Regex>,
}

impl Excluded {
    /// Each filter is the start of a path, or a pattern between slashes.
    pub fn of(vault: &Path, context: &Context) -> Self {
        let settings: Value =
            read_json(&vault.join(".obsidian/app.json"), context).unwrap_or_default();
        let compile = |filter: &Value| {
            let filter = nfc(filter.as_str().filter(|filter| !filter.is_empty())?);
            let pattern = match filter.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
                Some(pattern) if !pattern.is_empty() => pattern.to_owned(),
                _ => format!("^{}", regex::escape(&filter)),
            };
            RegexBuilder::new(&pattern).case_insensitive(true).build().ok()
        };
        let filters = settings["userIgnoreFilters"].as_array().into_iter().flatten();
        Self { vault: vault.to_owned(), filters: filters.filter_map(compile).collect() }
    }

    pub fn covers(&self, file: &Path) -> bool {
        let is_covered = |relative: &Path| {
            let relative = relative.to_string_lossy();
            self.filters.iter().any(|filter| filter.is_match(&nfc(&relative)))
        };
        !self.filters.is_empty() && file.strip_prefix(&self.vault).is_ok_and(is_covered)
    }
}
