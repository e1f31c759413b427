//! `apply_patch`, which Codex puts on PATH. The patch tool of every host is followed by it too.

use unclobber_base::path::normalize;

use super::Exit;
use crate::patch::{self, Hunk, Operation};
use crate::shell::Shell;
use crate::shell::arg::Arg;
use crate::shell::content::Content;
use crate::shell::writes::{Attempt, Place, Stop, require};
use crate::{Change, FileKind};

pub fn apply_patch(shell: &mut Shell, args: &[Arg]) -> Exit {
    let text = match args.first() {
        Some(text) => text.known().map(str::to_owned),
        None => {
            let input = shell.take_stdin();
            shell.exact(&input).and_then(|bytes| String::from_utf8(bytes).ok())
        }
    };
    let Some(hunks) = text.as_deref().and_then(patch::parse) else {
        return shell.unknown_program();
    };
    for hunk in hunks {
        let file = place(shell, &hunk.path, true);
        // Some hosts stop at a hunk that fails, and others then apply none. Either way a patch
        // writes only the files that it names, so naming this one has it measured.
        match apply(shell, hunk).map_err(|_| file) {
            Ok(()) => {}
            Err(Ok(file)) => shell.record(&file.path, Change::Touch),
            Err(Err(_)) => shell.opaque(),
        }
    }
    Exit::UNKNOWN
}

fn apply(shell: &mut Shell, hunk: Hunk) -> Attempt {
    let file = place(shell, &hunk.path, hunk.operation != Operation::Delete)?;
    match hunk.operation {
        Operation::Add(text) => {
            make_room(shell, &file)?;
            shell.write_place(&file, text.map_or(Content::Unknown, Content::of), Change::Replace);
        }
        Operation::Delete => {
            let kind = file.kind.filter(|kind| *kind != FileKind::Folder).ok_or(Stop::Fails)?;
            shell.delete(&file.path, kind);
        }
        Operation::Update { chunks, move_to } => {
            require(file.kind == Some(FileKind::File))?;
            let old = shell.state.files.content(&file.path);
            let new = old.map(move |old| patch::updated(&old, chunks.as_deref()?));
            let file = match move_to {
                Some(to) => move_file(shell, &hunk.path, &to)?,
                None => file,
            };
            shell.write_place(&file, new, Change::Edit);
        }
    }
    Ok(())
}

/// The hosts remove `..` as text before the file system follows any link, and leave `~` alone.
fn place(shell: &Shell, path: &str, follow: bool) -> Attempt<Place> {
    shell.place(&normalize(&shell.absolute(&Arg::new(path))?), follow)
}

fn make_room(shell: &mut Shell, file: &Place) -> Attempt {
    require(matches!(file.kind, None | Some(FileKind::File)))?;
    shell.make_folders(file.path.parent().ok_or(Stop::Fails)?)
}

/// The new text is written to the target, whatever that held, and then the source is removed.
fn move_file(shell: &mut Shell, from: &str, to: &str) -> Attempt<Place> {
    let (from, to) = (place(shell, from, false)?, place(shell, to, true)?);
    make_room(shell, &to)?;
    match from.kind {
        _ if from.path == to.path => shell.opaque(),
        Some(FileKind::Link) => {
            shell.copy(&shell.place(&from.path, true)?.path, &to, FileKind::File);
            shell.delete(&from.path, FileKind::Link);
        }
        _ => shell.rename(&from.path, &to, FileKind::File),
    }
    Ok(Place { kind: Some(FileKind::File), ..to })
}
