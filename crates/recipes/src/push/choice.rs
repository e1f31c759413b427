//! Which changes belong in a backup.

use std::path::{Path, PathBuf};

use unclobber_base::{file, text};
use unclobber_jobs::job::remarks::Remark;
use unclobber_journal::mask::evident;
use unclobber_observe::Repo;

use crate::ingest::REGISTRY;
use crate::is_hidden;

const NOTES: &str = "md markdown canvas base excalidraw";
const ATTACHMENTS: &str = "avif bmp gif heic jpeg jpg png svg tif tiff webp \
    3gp aac flac m4a mp3 ogg opus wav mkv mov mp4 ogv webm \
    pdf epub djvu txt rtf html htm csv tsv bib tex org rst srt vtt drawio \
    doc docx xls xlsx ppt pptx odt ods odp pages numbers hwp hwpx";
/// GitHub refuses a larger file, and would refuse every later push with it.
const MAX_BYTES: u64 = 100 << 20;

pub(super) struct Change {
    /// From the top of the repository.
    pub path: PathBuf,
    /// No commit has the file yet.
    pub is_new: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LeftOut {
    Secret,
    Unreadable,
    TooLarge,
    OtherType,
    Hidden,
    Evicted,
}

impl LeftOut {
    pub fn remark(self, names: &str) -> Remark {
        let reason = match self {
            // Every vault has settings and caches, so these are no cause for alarm.
            Self::Hidden => return Remark::Note(format!("left out as hidden: {names}")),
            Self::Evicted => {
                return Remark::Note(format!("left as it was, since only iCloud has it: {names}"));
            }
            Self::Secret => "it may hold a secret",
            Self::Unreadable => "it cannot be read",
            Self::TooLarge => "it is over 100 MB",
            Self::OtherType => "it is no note or attachment",
        };
        let advice = "Commit it yourself, or add it to .gitignore";
        Remark::Warning(format!("left out, since {reason}: {names}. {advice}"))
    }
}

fn has_type(name: &Path, types: &str) -> bool {
    name.extension()
        .is_some_and(|ending| types.split(' ').any(|it| ending.eq_ignore_ascii_case(it)))
}

/// Whether iCloud has put a placeholder in the place of this file.
fn has_placeholder(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    path.with_file_name(format!(".{}.icloud", name.display())).exists()
}

/// Why a change must stay out. `name` is its path from the top of the vault.
pub(super) fn objection(
    repo: &Repo,
    change: &Change,
    name: &Path,
    is_made: bool,
) -> Option<LeftOut> {
    let path = repo.root.join(&change.path);
    let found = match file::if_present(path.symlink_metadata()) {
        Ok(Some(found)) => found,
        // Other devices would take the commit for a deletion, and delete the file.
        Ok(None) => return has_placeholder(&path).then_some(LeftOut::Evicted),
        Err(_) => return Some(LeftOut::Unreadable),
    };
    let is_note = has_type(name, NOTES);
    let is_wanted = !change.is_new || is_made || name == Path::new(REGISTRY);
    if !is_note && evident::is_named_as_one(name) {
        return Some(LeftOut::Secret);
    } else if !is_wanted && name.iter().any(is_hidden) {
        return Some(LeftOut::Hidden);
    } else if !is_wanted && (found.is_dir() || !(is_note || has_type(name, ATTACHMENTS))) {
        return Some(LeftOut::OtherType);
    } else if !found.is_file() {
        return None;
    } else if found.len() > MAX_BYTES {
        return Some(LeftOut::TooLarge);
    }
    let Ok(bytes) = file::read(&path) else { return Some(LeftOut::Unreadable) };
    if text::is_binary(&bytes) {
        return None;
    }
    let content = text::decode(&bytes);
    let is_prose = is_note || has_type(name, ATTACHMENTS);
    let mut found = evident::find(&content, is_prose).peekable();
    found.peek()?;
    // What the user has committed before is no new secret.
    let committed =
        (!change.is_new).then(|| repo.show("HEAD", &path).ok()).flatten().unwrap_or_default();
    let committed = text::decode(&committed);
    found.any(|secret| !committed.contains(secret)).then_some(LeftOut::Secret)
}
