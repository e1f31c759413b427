//! What changed where one of two snapshots does not look: in nested repositories and build output.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use unclobber_base::file;
use unclobber_model::keeping::Gap;

use super::compare::{Comparison, FileChange, folder_state, time_of};
use super::stamp::{self, Stamped, UNSURE};
use super::{Entry, FileState, Kind};
use crate::{Standing, regenerable};

impl Comparison<'_> {
    /// The new snapshot says nothing of what was here, so the disk is asked whether it has stayed:
    /// a script may have deleted a folder to put a clone or a cache in its place.
    pub fn leave_view(&mut self, path: &Path, old: Entry, has_parent: bool, is_handed_over: bool) {
        let Some(before) = self.state_before(path, old) else { return };
        let absolute = self.root.join(path);
        self.found.handed_over.extend(is_handed_over.then(|| absolute.clone()));
        let found = match has_parent.then(|| file::if_present(absolute.symlink_metadata())) {
            Some(Err(_)) => return,
            found => found.and_then(|found| found.ok()?),
        };
        let after = match found {
            Some(found) if found.is_dir() => Some(folder_state(found.mode())),
            Some(_) if stamp::of_path(&absolute) == old.stamp => return,
            Some(_) if before.gap == Some(Gap::Withheld) => return,
            Some(_) => FileState::read(&absolute, Standing::Untracked, None),
            None => None,
        };
        if !after.is_some_and(|after| self.is_same(before, after, old.stamp == UNSURE)) {
            let time = time_of(&absolute);
            let change = FileChange { path: absolute.into(), old: Some(before), new: after, time };
            self.found.files.push(change);
        }
        let is_folder = after.is_some_and(|after| after.is_folder());
        for entry in self.old.folder(path).into_iter().flat_map(|folder| folder.entries.iter()) {
            self.leave_view(&path.join(entry.name()), entry, is_folder, is_handed_over);
        }
    }

    /// An undo removes such a folder if the call made it.
    pub fn unentered_folder(&mut self, path: &Path, old: Option<Kind>, new: Option<Kind>) {
        let absolute = self.root.join(path);
        let is_output = || {
            let around = path.parent().and_then(|parent| self.new.folder(parent));
            let siblings = around.into_iter().flat_map(|it| it.entries.iter()).map(|it| it.name);
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            regenerable::is_made_by(name, true, Vec::from_iter(siblings).into_iter())
                || regenerable::has_marker(&absolute)
        };
        let changes = match (old, new) {
            (None, Some(Kind::Repository)) => &mut self.found.files,
            (None | Some(Kind::Skipped), Some(Kind::Skipped)) if is_output() => {
                &mut self.found.outputs
            }
            _ => return,
        };
        let found =
            Stamped::of(&absolute).map(|found| (folder_state(found.mode), found.changed_at));
        if let Some((new, time)) = found.filter(|(state, _)| state.is_folder()) {
            changes.push(FileChange {
                path: absolute.into(),
                old: old.map(|_| new),
                new: Some(new),
                time,
            });
        }
    }
}
