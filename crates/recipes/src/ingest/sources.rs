//! The files in `raw/`, and which of them a page names.

use std::collections::HashMap;
use std::path::Path;

use unclobber_base::{Digest, path, quote};
use unclobber_jobs::Doing;
use unclobber_markdown::Citation;
use walkdir::{DirEntry, WalkDir};

use super::RAW;
use super::pages::Page;
use crate::error::unlisted;
use crate::{folded, is_hidden};

pub(super) struct Source {
    /// From the vault's top, as the disk spells it.
    pub name: String,
    /// The name as it is compared.
    pub folded: String,
    /// `None` while iCloud has evicted the file.
    pub content: Option<Digest>,
}

#[derive(Default)]
pub(super) struct Sources {
    pub all: Vec<Source>,
    /// What could not be read. The list may then lack any source.
    pub problems: Vec<String>,
    /// Each way to name a source, with those that it fits.
    by_name: HashMap<String, Vec<usize>>,
}

/// The file that an iCloud placeholder stands for.
fn evicted(entry: &DirEntry) -> Option<&str> {
    entry.file_name().to_str()?.strip_prefix('.')?.strip_suffix(".icloud")
}

impl Sources {
    pub fn list(vault: &Path) -> Self {
        let (raw, mut sources) = (vault.join(RAW), Self::default());
        let entries = WalkDir::new(&raw).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|it| !is_hidden(it.file_name()) || evicted(it).is_some())
        {
            let entry = entry.map_err(|error| unlisted(error, &raw).to_string());
            let added = entry.and_then(|entry| sources.add(vault, &entry));
            sources.problems.extend(added.err());
        }
        sources
    }

    fn add(&mut self, vault: &Path, entry: &DirEntry) -> Result<(), String> {
        if entry.depth() == 0 && !entry.path().is_dir() {
            return Err(format!("{RAW} is not a folder"));
        }
        // A folder's icon on macOS is no source.
        if !entry.file_type().is_file() || entry.file_name() == "Icon\r" {
            return Ok(());
        }
        let file = evicted(entry)
            .map_or_else(|| entry.path().into(), |it| entry.path().with_file_name(it));
        let name = file.strip_prefix(vault).ok().and_then(Path::to_str);
        let name = name.filter(|name| !name.contains(char::is_control));
        let name =
            name.ok_or_else(|| format!("the name of {} is not plain text", quote::shown(&file)))?;
        let content = evicted(entry).is_none().then(|| Digest::of_entry(&path::resolve(&file)));
        let content =
            content.transpose().doing("read", &file).map_err(|error| error.to_string())?;
        // Obsidian links to a note without `.md`, and to any file by its last name alone.
        let full = folded(name);
        let last = full.rsplit('/').next().unwrap_or_default();
        let bare = [&*full, last].map(|name| name.strip_suffix(".md"));
        for key in bare.into_iter().flatten().chain([&*full, last]) {
            self.by_name.entry(key.to_owned()).or_default().push(self.all.len());
        }
        self.all.push(Source { name: name.into(), folded: full, content });
        Ok(())
    }

    /// The sources that a citation may mean.
    pub fn meant_by(&self, citation: &Citation) -> Vec<&Source> {
        let name = folded(in_vault(citation));
        match self.by_name.get(&name) {
            Some(found) => found.iter().map(|&index| &self.all[index]).collect(),
            // As in `raw/a.pdf, page 3`.
            None if name.contains(RAW) => {
                self.all.iter().filter(|source| mentions(&name, &source.folded)).collect()
            }
            None => Vec::new(),
        }
    }

    pub fn cited_by<'a>(&'a self, page: &Page) -> impl Iterator<Item = &'a Source> {
        page.citations.iter().flat_map(|citation| self.meant_by(citation))
    }

    pub fn pages_of_each<'p>(&self, pages: &'p [Page]) -> HashMap<&str, Vec<&'p Page>> {
        let mut by_source: HashMap<&str, Vec<&Page>> = HashMap::new();
        for page in pages {
            self.cited_by(page)
                .for_each(|source| by_source.entry(&source.name).or_default().push(page));
        }
        by_source
    }
}

/// A citation's path from the vault's top.
pub(super) fn in_vault(citation: &Citation) -> &str {
    let path = citation.path.trim_start_matches("../").trim_start_matches("./");
    path.strip_prefix('/').unwrap_or(path)
}

fn mentions(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        let rest = text[at + name.len()..].trim_start_matches('.');
        !rest.starts_with(char::is_alphanumeric)
    })
}
