//! What the user has been told about a project, so that no later session says it again.

use std::ffi::OsStr;
use std::path::Path;

use crate::{Store, disk, key};

impl Store {
    /// Whether this is the first time in a month that the subject comes up. If that cannot be
    /// noted, it stays news.
    pub fn is_news(&self, project: &Path, subject: &OsStr) -> bool {
        let note = self.dir.join("told").join(key(project) + &key(subject));
        let is_news = !note.exists();
        if is_news {
            let _ = disk::touch(&note);
        }
        is_news
    }
}
