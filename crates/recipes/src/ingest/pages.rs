//! The pages in `wiki/`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use unclobber_base::{Digest, file, quote, text};
use unclobber_jobs::{Doing, FileError};
use unclobber_markdown::{Citation, FrontMatter, citations};
use walkdir::WalkDir;

use super::WIKI;
use crate::error::unlisted;
use crate::is_hidden;

pub(super) struct Page {
    pub path: PathBuf,
    /// From the vault's top, for people to read.
    pub name: String,
    pub bytes: Vec<u8>,
    pub citations: Vec<Citation>,
}

/// Fails if any cannot be read, since its source would then pass for new.
pub(super) fn read(vault: &Path) -> Result<Vec<Page>, FileError> {
    let (wiki, mut pages) = (vault.join(WIKI), Vec::new());
    if file::if_present(wiki.symlink_metadata()).doing("read", &wiki)?.is_none() {
        return Ok(pages);
    }
    let entries = WalkDir::new(&wiki).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| !is_hidden(entry.file_name())) {
        let entry = entry.map_err(|error| unlisted(error, &wiki))?;
        let path = entry.path();
        if entry.file_type().is_file()
            && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"))
        {
            let bytes = file::read(path).doing("read", path)?;
            let name = quote::shown(path.strip_prefix(vault).unwrap_or(path));
            pages.push(Page {
                path: path.into(),
                name,
                citations: citations(&text::decode(&bytes)),
                bytes,
            });
        }
    }
    Ok(pages)
}

/// Tells whether any of these pages was edited.
pub(super) fn digest(pages: &[&Page]) -> Digest {
    Digest::of(&pages.iter().flat_map(|page| page.bytes.iter().copied()).collect::<Vec<_>>())
}

impl Page {
    pub fn keeps_body_of(&self, old: &Self) -> bool {
        let (old, new) = (text::decode(&old.bytes), text::decode(&self.bytes));
        let kept: HashSet<&str> = new.lines().chain([""]).collect();
        old[FrontMatter::of(&old).body..].lines().all(|line| kept.contains(line))
    }
}
