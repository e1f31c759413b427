//! Programs that delete.

use super::Exit;
use crate::shell::Shell;
use crate::shell::arg::Arg;
use crate::shell::content::Content;
use crate::shell::options::{Options, Syntax};
use crate::shell::state::Status;
use crate::shell::writes::{Attempt, Place, Stop, last_name, require};
use crate::{Change, FileKind};

pub const RM: Syntax = "r|R|recursive f|force d|dir v|verbose i|interactive? I P x|one-file-system \
    preserve-root? no-preserve-root";

pub fn rm(shell: &mut Shell, options: &Options) -> Exit {
    let asks = match options.last_of("i I f") {
        Some("I") => options.has("r") || options.operands.len() > 3,
        Some("i") => !options.value("i").is_some_and(|when| when.is("never")),
        _ => false,
    };
    if asks && !shell.has_answers() {
        return shell.unknown_program();
    }
    shell.prediction.opaque |= asks;
    let status = shell.each(&options.operands, |shell, operand| remove(shell, operand, options));
    Exit::with(if options.operands.is_empty() { Some(options.has("f")).into() } else { status })
}

fn remove(shell: &mut Shell, operand: &Arg, options: &Options) -> Attempt {
    shell.delete_under_known_start(operand)?;
    require(!matches!(last_name(&operand.text), "." | ".."))?;
    let (path, kind) = match shell.entry(operand) {
        Ok(Place { path, kind: Some(kind) }) => (path, kind),
        Err(Stop::Unknown) => return Err(Stop::Unknown),
        _ => return require(options.has("f") && !shell.state.files.is_disturbed()),
    };
    require(!unclobber_base::path::is_device(&path))?;
    if kind == FileKind::Folder {
        if leads_through_link(shell, operand) {
            require(options.has("r"))?;
            return empty_folder(shell, &path);
        }
        require(options.has("r") || (options.has("d") && shell.is_empty_folder(&path)?))?;
    }
    shell.delete(&path, kind);
    Ok(())
}

/// `link/` names the folder behind the link, which cannot be removed by that name.
pub fn leads_through_link(shell: &Shell, operand: &Arg) -> bool {
    let link = operand.text.strip_suffix('/').map(|text| Arg::new(text.trim_end_matches('/')));
    link.is_some_and(|link| shell.entry(&link).is_ok_and(|it| it.kind == Some(FileKind::Link)))
}

fn empty_folder(shell: &mut Shell, folder: &std::path::Path) -> Attempt {
    for (name, kind) in shell.state.files.list(folder, &shell.reader).0 {
        shell.delete(&folder.join(name), kind);
    }
    // macOS removes the folder too.
    Err(Stop::Unknown)
}

pub fn rmdir(shell: &mut Shell, options: &Options) -> Exit {
    let status = shell.each(&options.operands, |shell, operand| {
        remove_empty(shell, operand)?;
        let mut rest = operand.text.trim_end_matches('/');
        while let Some((parent, _)) = rest.rsplit_once('/').filter(|_| options.has("p")) {
            remove_empty(shell, &Arg::new(parent))?;
            rest = parent.trim_end_matches('/');
        }
        Ok(())
    });
    Exit::with(if options.has("ignore-fail-on-non-empty") { Status::Unknown } else { status })
}

fn remove_empty(shell: &mut Shell, operand: &Arg) -> Attempt {
    let place = shell.entry(operand)?;
    require(place.is_folder() && !leads_through_link(shell, operand))?;
    require(
        !matches!(last_name(&operand.text), "." | "..") && shell.is_empty_folder(&place.path)?,
    )?;
    shell.delete(&place.path, FileKind::Folder);
    Ok(())
}

pub fn shred(shell: &mut Shell, options: &Options) -> Exit {
    Exit::with(shell.each(&options.operands, |shell, operand| {
        shell.delete_under_known_start(operand)?;
        let (entry, target) = (shell.entry(operand)?, shell.follow(operand)?);
        let kind = entry.kind.filter(|_| target.kind == Some(FileKind::File)).ok_or(Stop::Fails)?;
        if !options.has("u") || kind == FileKind::Link {
            shell.write_place(&target, Content::Unknown, Change::Replace);
        }
        if options.has("u") {
            shell.delete(&entry.path, kind);
        }
        Ok(())
    }))
}
