//! The file operations that every program is built from.

use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use unclobber_base::path::is_device;

use super::Shell;
use super::arg::Arg;
use super::content::{Content, Origin};
use super::state::Status;
use crate::{Change, Effect, FileKind};

/// Stands for the random part of a name that `mktemp` makes up.
pub const RANDOM_NAME: &str = "XXXXXXXXXX-";
const MAX_PATH_BYTES: usize = 4096;

/// Why an operation has no listed effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// The program reports an error and changes nothing.
    Fails,
    Unknown,
}

pub type Attempt<T = ()> = Result<T, Stop>;

pub fn require(holds: bool) -> Attempt {
    if holds { Ok(()) } else { Err(Stop::Fails) }
}

/// A resolved path and what is there.
#[derive(Debug, Clone)]
pub struct Place {
    pub path: PathBuf,
    pub kind: Option<FileKind>,
}

impl Place {
    pub fn is_folder(&self) -> bool {
        self.kind == Some(FileKind::Folder)
    }
}

impl Shell<'_> {
    /// Something may write in ways that are not listed.
    pub fn opaque(&mut self) {
        self.prediction.opaque = true;
        self.state.files.disturb();
    }

    pub fn record(&mut self, path: &Path, change: Change) {
        // An effect that may not happen leaves the listed result in doubt.
        let has_unseen_folder = || path.parent().is_some_and(|folder| self.kind(folder).is_none());
        self.prediction.opaque |= self.undecided_conditions > 0
            || (self.state.files.is_disturbed() && has_unseen_folder());
        let effect = Effect { path: path.to_owned(), change, locks: self.locks.clone() };
        self.prediction.effects.push(effect);
    }

    /// The exit status of an operation. One whose result is unknown makes the prediction opaque.
    pub fn settle(&mut self, attempt: Attempt) -> Status {
        match attempt {
            Ok(()) => Status::Success,
            Err(Stop::Fails) if !self.may_overlook_files() => {
                self.prediction.has_writer = true;
                Status::Failure
            }
            Err(_) => {
                self.opaque();
                Status::Unknown
            }
        }
    }

    /// Tries an operation on each operand, as programs do that go on after an error.
    pub fn each(&mut self, args: &[Arg], act: impl Fn(&mut Self, &Arg) -> Attempt) -> Status {
        self.prediction.has_writer = true;
        args.iter().fold(Status::from(Some(!args.is_empty())), |status, arg| {
            let attempt = act(self, arg);
            status.and(self.settle(attempt))
        })
    }

    /// Whether a file that the model lacks may be there when the command runs.
    pub fn may_overlook_files(&self) -> bool {
        self.state.files.is_disturbed() || self.has_guessed_path
    }

    pub fn kind(&self, path: &Path) -> Option<FileKind> {
        self.state.files.kind(path, self.context.disk)
    }

    pub fn absolute(&self, arg: &Arg) -> Attempt<PathBuf> {
        let text = arg.known().ok_or(Stop::Unknown)?;
        require(!text.is_empty() && text.len() < MAX_PATH_BYTES)?;
        if text.starts_with('/') {
            return Ok(text.into());
        }
        Ok(self.state.scope.cwd.as_ref().ok_or(Stop::Unknown)?.join(text))
    }

    pub fn place(&self, path: &Path, follow: bool) -> Attempt<Place> {
        if is_device(path) {
            return Ok(Place { path: path.to_owned(), kind: Some(FileKind::Special) });
        }
        let path =
            self.state.files.resolve(path, follow, self.context.disk).ok_or(Stop::Unknown)?;
        let kind = if is_device(&path) { Some(FileKind::Special) } else { self.kind(&path) };
        Ok(Place { path, kind })
    }

    fn locate(&self, arg: &Arg, follow: bool) -> Attempt<Place> {
        let path = self.absolute(arg)?;
        // The kernel walks `missing/..` and fails, where resolving it as text would not.
        let last_climb = path
            .ancestors()
            .find(|start| start.components().next_back() == Some(Component::ParentDir));
        if let Some(folder) = last_climb.and_then(Path::parent) {
            require(self.place(folder, true)?.is_folder())?;
        }
        let wants_folder = names_a_folder(&arg.text);
        let place = self.place(&path.components().collect::<PathBuf>(), follow || wants_folder)?;
        require(!wants_folder || place.is_folder() || place.kind.is_none())?;
        Ok(place)
    }

    /// What a word names once a link at its end is followed.
    pub fn follow(&self, arg: &Arg) -> Attempt<Place> {
        self.locate(arg, true)
    }

    /// What a word itself names, be it a link.
    pub fn entry(&self, arg: &Arg) -> Attempt<Place> {
        self.locate(arg, false)
    }

    /// Whether a folder is there, or may have been made by something that is not followed.
    pub fn may_be_folder(&self, place: &Place) -> bool {
        place.is_folder() || (place.kind.is_none() && self.state.files.is_disturbed())
    }

    pub fn require_parent(&self, path: &Path) -> Attempt {
        let parent = path.parent().ok_or(Stop::Fails)?;
        require(self.may_be_folder(&Place { path: parent.to_owned(), kind: self.kind(parent) }))
    }

    /// A file's content, and whether reading it succeeds.
    pub fn read_file(&self, arg: &Arg) -> (Content, Status) {
        match self.follow(arg) {
            // What the kernel makes up on each read depends on who reads it.
            Ok(place) if place.path.starts_with("/proc") || place.path.starts_with("/sys") => {
                (Content::Unknown, Status::Unknown)
            }
            Ok(Place { path, kind: Some(FileKind::File) }) => {
                let content = self.state.files.content(&path);
                // Some programs refuse to read the file that their output goes to.
                let output = self.state.scope.stdout.and_then(|at| self.state.streams.get(at));
                let is_output = output.is_some_and(|stream| stream.file.as_deref() == Some(&*path));
                let origin = match self.last_redirection(&path) {
                    Some((_, listing @ Origin::Listing(_))) => listing.clone(),
                    _ => Origin::File(path.into()),
                };
                let status = if is_output { Status::Unknown } else { Status::Success };
                (content.with_origin(Some(origin)), status)
            }
            Ok(place) if place.path == Path::new("/dev/null") => {
                (Content::empty(), Status::Success)
            }
            Ok(Place { kind: None | Some(FileKind::Folder), .. }) | Err(Stop::Fails)
                if !self.may_overlook_files() =>
            {
                (Content::empty(), Status::Failure)
            }
            _ => (Content::Unknown, Status::Unknown),
        }
    }

    /// The content's bytes, if they are sure to be exactly what is written.
    pub fn exact(&self, content: &Content) -> Option<Vec<u8>> {
        content.bytes(&self.reader).filter(|bytes| {
            bytes.is_empty() || !(self.output_is_inexact || bytes.contains_str(RANDOM_NAME))
        })
    }

    /// Content that becomes words of a command, whose order then hardly matters.
    pub fn as_words(&mut self, content: &Content) -> Option<String> {
        self.output_is_inexact |= content.is_shuffled();
        String::from_utf8(content.bytes_in_any_order(&self.reader)?).ok()
    }

    /// The file that opening a word for writing reaches; `None` for a stream.
    pub fn writable_file(&mut self, arg: &Arg) -> Attempt<Option<Place>> {
        self.write_under_known_start(arg)?;
        let place = self.follow(arg)?;
        match place.kind {
            Some(FileKind::File) => {}
            Some(FileKind::Special) if is_device(&place.path) => return Ok(None),
            Some(FileKind::Special) if place.path.starts_with("/dev") => {}
            Some(FileKind::Special) => return Err(Stop::Unknown),
            Some(FileKind::Folder | FileKind::Link) => return Err(Stop::Fails),
            None => {
                require(!names_a_folder(&arg.text))?;
                self.require_parent(&place.path)?;
            }
        }
        Ok(Some(place))
    }

    /// Writes a file at once. `change` is `Replace`, `Edit` or `Append`.
    pub fn write_file(
        &mut self,
        arg: &Arg,
        content: Content,
        change: fn(Option<Vec<u8>>) -> Change,
    ) -> Attempt {
        if let Some(place) = self.writable_file(arg)? {
            self.write_place(&place, content, change);
        }
        Ok(())
    }

    pub fn write_place(
        &mut self,
        place: &Place,
        content: Content,
        change: fn(Option<Vec<u8>>) -> Change,
    ) {
        let bytes = self.exact(&content);
        let is_edit = matches!(content.origin(), Some(Origin::File(file)) if **file == place.path);
        let mut content = bytes.as_ref().map_or(Content::Unknown, Content::of);
        let change = match change(bytes) {
            Change::Replace(Some(bytes)) if is_edit && !bytes.is_empty() => {
                Change::Edit(Some(bytes))
            }
            other => other,
        };
        if place.kind.is_some() && matches!(change, Change::Append(_)) {
            content = self.state.files.content(&place.path).followed_by(content);
        }
        if place.kind == Some(FileKind::Link) {
            self.state.files.remove(&place.path, FileKind::Link);
        }
        self.state.files.write(&place.path, content);
        self.record(&place.path, change);
    }

    /// The last change to a file, if that was a redirection whose content has a known origin.
    fn last_redirection(&self, path: &Path) -> Option<(&Change, &Origin)> {
        let effects = &self.prediction.effects;
        let (at, origin) = self
            .origins
            .iter()
            .rfind(|(at, _)| effects.get(*at).is_some_and(|it| it.path == path))?;
        let is_last = effects[at + 1..].iter().all(|later| later.path != path);
        is_last.then(|| (&effects[*at].change, origin))
    }

    /// Puts a filtered copy of a file in that file's place, which edits it as `sed -i` would:
    /// `grep -v x f > t && mv t f`. Says whether `copy` is such a copy.
    pub fn replace_with_filtered_copy(&mut self, copy: &Path, file: &Place) -> bool {
        let change = match self.last_redirection(copy) {
            Some((change, Origin::File(original))) if **original == file.path => Some(change),
            _ => None,
        };
        let content = match change {
            Some(Change::Replace(Some(bytes))) if !bytes.is_empty() => Content::of(bytes),
            Some(Change::Replace(None)) => Content::Unknown,
            _ => return false,
        };
        self.write_place(file, content, Change::Edit);
        true
    }

    pub fn delete(&mut self, path: &Path, kind: FileKind) {
        self.state.files.remove(path, kind);
        self.record(path, Change::Delete);
    }

    pub fn copy(&mut self, from: &Path, to: &Place, kind: FileKind) {
        self.record(&to.path, Change::Copy { from: from.to_owned() });
        self.merge_into(from, to, kind);
    }

    fn merge_into(&mut self, from: &Path, to: &Place, kind: FileKind) {
        let is_clash = (kind == FileKind::Folder) != to.is_folder() && to.kind.is_some();
        if is_clash {
            return self.opaque();
        }
        if !to.is_folder() {
            to.kind.into_iter().for_each(|replaced| self.state.files.remove(&to.path, replaced));
            return self.state.files.copy(from, &to.path, kind);
        }
        let (entries, is_complete) = self.state.files.list(from, &self.reader);
        for (name, kind) in entries {
            let path = to.path.join(&name);
            let inside = Place { kind: self.kind(&path), path };
            // Some programs write through a link that is in the way, and others replace it.
            self.prediction.opaque |= inside.kind == Some(FileKind::Link);
            self.merge_into(&from.join(name), &inside, kind);
        }
        if !is_complete {
            self.opaque();
        }
    }

    pub fn rename(&mut self, from: &Path, to: &Place, kind: FileKind) {
        if let Some(replaced) = to.kind {
            self.state.files.remove(&to.path, replaced);
        }
        let cwd = self.state.scope.cwd.as_ref().filter(|_| kind != FileKind::File);
        if cwd.is_some_and(|cwd| self.place(cwd, true).is_ok_and(|cwd| cwd.path.starts_with(from)))
        {
            self.state.scope.cwd = None;
        }
        self.state.files.copy(from, &to.path, kind);
        self.state.files.remove(from, kind);
        self.record(&to.path, Change::Move { from: from.to_owned() });
    }

    /// Creates a folder and its missing parents.
    pub fn make_folders(&mut self, path: &Path) -> Attempt {
        let missing: Vec<_> =
            path.ancestors().take_while(|path| self.kind(path).is_none()).collect();
        let existing = path.ancestors().nth(missing.len());
        require(existing.is_none_or(|path| self.kind(path) == Some(FileKind::Folder)))?;
        for folder in missing.iter().rev() {
            self.state.files.make_folder(folder);
        }
        if !missing.is_empty() {
            self.record(path, Change::Touch);
        }
        Ok(())
    }

    /// Records that unknown files are written or deleted under a folder.
    pub fn fill(&mut self, folder: &Path) {
        self.record(folder, Change::Fill);
        self.opaque();
    }

    /// Fills the named folder, or else the working folder.
    pub fn fill_named(&mut self, folder: Option<&Arg>) -> Attempt {
        let here = Arg::new(".");
        self.write_under_known_start(folder.unwrap_or(&here))?;
        let place = self.follow(folder.unwrap_or(&here))?;
        require(self.may_be_folder(&place))?;
        self.fill(&place.path);
        Ok(())
    }

    /// Whether a folder is empty, where that can be told.
    pub fn is_empty_folder(&self, folder: &Path) -> Attempt<bool> {
        let (entries, is_complete) = self.state.files.list(folder, &self.reader);
        if entries.is_empty() && !is_complete { Err(Stop::Unknown) } else { Ok(entries.is_empty()) }
    }
}

/// `name/` and `name/.` can only be a folder.
pub fn names_a_folder(text: &str) -> bool {
    text.ends_with('/') || text.ends_with("/.")
}

/// The last part of a path as it is spelled, which may be `.` or `..`.
pub fn last_name(text: &str) -> &str {
    text.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}
