//! The files in the drop box, and whether their writers are done with them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use unclobber_base::file;
use unclobber_base::path::is_hidden;
use unclobber_jobs::{Doing, FileError};
use walkdir::WalkDir;

/// What programs call a file until it is whole.
const UNFINISHED: &[&str] = &["tmp", "temp", "part", "partial", "crdownload", "download", "swp"];
/// Left by a file manager, and by nobody on purpose.
const LITTER: &[&str] = &["desktop.ini", "Thumbs.db", "Icon\r"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Note,
    Mail,
    /// A message in a Maildir, which is whole by the time it has its name.
    Delivered,
    Other,
}

pub(super) struct Arrival {
    pub path: PathBuf,
    /// Its path in the drop box. For a Maildir's message, the part of its name that never changes.
    pub name: String,
    pub kind: Kind,
    pub stamp: Stamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) struct Stamp {
    pub size: u64,
    pub modified: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = fs::symlink_metadata(path).ok()?;
        Some(Self { size: metadata.len(), modified: metadata.modified().ok()? })
    }

    /// A time in the future, from another machine's clock, counts as now.
    pub fn age(self) -> Duration {
        self.modified.elapsed().unwrap_or_default()
    }
}

impl Arrival {
    pub fn is_unchanged(&self) -> bool {
        Stamp::of(&self.path) == Some(self.stamp)
    }
}

/// Oldest first. `orders` is passed over, should it be inside.
pub(super) fn list(inbox: &Path, orders: &Path) -> Result<Vec<Arrival>, FileError> {
    let entries = WalkDir::new(inbox).min_depth(1).into_iter().filter_entry(|entry| {
        let is_staging =
            || entry.file_name() == "tmp" && entry.path().parent().is_some_and(is_maildir);
        !is_hidden(entry.file_name()) && !entry.path().starts_with(orders) && !is_staging()
    });
    fs::read_dir(inbox).doing("read the drop box", inbox)?;
    let mut arrivals = Vec::new();
    for entry in entries {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => arrivals.extend(arrival(inbox, entry.into_path())),
            // What has gone since it was listed is no error.
            Err(error) => {
                let path = error.path().unwrap_or(inbox).to_owned();
                file::if_present::<()>(Err(error.into())).doing("read", &path)?;
            }
        }
    }
    arrivals.sort_by(|a, b| (a.stamp.modified, &a.path).cmp(&(b.stamp.modified, &b.path)));
    Ok(arrivals)
}

fn arrival(inbox: &Path, path: PathBuf) -> Option<Arrival> {
    let (stamp, file_name) = (Stamp::of(&path)?, path.file_name()?.to_string_lossy().into_owned());
    let folder = path.parent()?;
    // Sync programs leave out empty folders, so a message is also known by its name: a time first.
    let is_timed = || {
        file_name
            .split_once('.')
            .is_some_and(|(time, _)| time.len() >= 9 && time.parse::<u64>().is_ok())
    };
    if (folder.ends_with("new") || folder.ends_with("cur"))
        && (is_maildir(folder.parent()?) || is_timed())
    {
        let (name, flags) = file_name.split_once(":2,").unwrap_or((&file_name, ""));
        let is_trash_or_draft = flags.contains(['T', 'D']);
        let arrival = Arrival { name: name.into(), kind: Kind::Delivered, path, stamp };
        return (!is_trash_or_draft).then_some(arrival);
    }
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let kind = match ending.as_str() {
        _ if file_name.ends_with('~') || LITTER.contains(&file_name.as_str()) => return None,
        ending if UNFINISHED.contains(&ending) => return None,
        // Such as `dovecot-uidlist`, which is a mail program's own.
        "" | "index" | "log" | "cache" if is_maildir(folder) => return None,
        "" | "txt" | "text" | "md" | "markdown" => Kind::Note,
        "eml" => Kind::Mail,
        _ => Kind::Other,
    };
    let name = path.strip_prefix(inbox).ok()?.to_string_lossy().into_owned();
    Some(Arrival { path, name, kind, stamp })
}

fn is_maildir(folder: &Path) -> bool {
    ["new", "cur", "tmp"].iter().filter(|name| folder.join(name).is_dir()).count() >= 2
}
