//! `rsync`.

use std::path::Path;

use super::Exit;
use crate::FileKind;
use crate::shell::arg::Arg;
use crate::shell::options::{Options, Syntax};
use crate::shell::writes::{Attempt, Place, Stop, last_name, names_a_folder, require};
use crate::shell::{Shell, glob};

pub const SYNTAX: Syntax = "a|archive r|recursive n|dry-run|list-only \
    delete|del|delete-before|delete-during|delete-delay|delete-after exclude= \
    partly|u|update|ignore-existing|existing|L|copy-links|m|prune-empty-dirs|size-only \
    filtered|include|exclude-from|include-from|f|filter= e|rsh= \
    v|verbose|z|compress|h|human-readable|P|progress|partial|q|quiet|i|itemize-changes|stats \
    p|perms|t|times|o|owner|g|group|l|links|D|H|A|X|E|c|checksum|I|ignore-times info= chmod=";

pub fn rsync(shell: &mut Shell, options: &Options) -> Exit {
    match &options.operands[..] {
        [sources @ .., target] if !options.has("n") && !is_remote(target) => {
            shell.each(sources, |shell, source| sync(shell, options, source, target));
        }
        operands if !options.has("e") && !operands.iter().any(is_remote) => return Exit::UNKNOWN,
        _ => {}
    }
    // It passes over a file whose size and time match, whatever is in it.
    shell.unknown_program()
}

fn is_remote(operand: &Arg) -> bool {
    operand.text.split('/').next().is_some_and(|start| start.contains(':'))
}

fn sync(shell: &mut Shell, options: &Options, source: &Arg, target: &Arg) -> Attempt {
    shell.write_under_known_start(target)?;
    let mut to = shell.follow(target)?;
    shell.require_parent(&to.path)?;
    let found = shell.entry(source).ok().filter(|_| !is_remote(source));
    let Some(Place { path: from, kind: Some(kind) }) = found else {
        require(is_remote(source) || !source.is_known || shell.state.files.is_disturbed())?;
        shell.fill(&to.path);
        return Ok(());
    };
    let is_folder = kind == FileKind::Folder;
    require(if is_folder { options.has("a r") } else { kind == FileKind::File })?;
    let name = last_name(&source.text);
    let is_into =
        is_folder || to.is_folder() || names_a_folder(&target.text) || options.operands.len() > 2;
    let is_named = !names_a_folder(&source.text) && !matches!(name, "." | "..");
    if is_into && is_named {
        shell.make_folders(&to.path)?;
        to = shell.place(&to.path.join(name), false)?;
    }
    require(from != to.path && to.kind.is_none_or(|_| to.is_folder() == is_folder))?;
    if options.has("delete")
        && to.is_folder()
        && options.operands.len() == 2
        && !options.has("filtered")
    {
        let excluded: Option<Vec<_>> = options.values("exclude").map(excluded_name).collect();
        if let Some(excluded) = excluded {
            delete_extras(shell, &from, &to.path, &excluded)?;
        }
    }
    if options.has("exclude partly filtered") || to.path.starts_with(&from) {
        shell.fill(&to.path);
    } else {
        shell.copy(&from, &to, kind);
    }
    Ok(())
}

/// A pattern that protects at least what this one does, matched against a name alone.
fn excluded_name(pattern: &Arg) -> Option<&str> {
    Some(last_name(pattern.known()?)).filter(|name| !name.contains("**"))
}

fn delete_extras(shell: &mut Shell, from: &Path, to: &Path, excluded: &[&str]) -> Attempt {
    let (entries, is_complete) = shell.state.files.list(to, &shell.reader);
    for (name, kind) in entries {
        let text = name.to_string_lossy();
        if excluded.iter().any(|pattern| glob::matches(pattern, &text) != Some(false)) {
            continue;
        }
        let (from, to) = (from.join(&name), to.join(&name));
        match (shell.kind(&from), kind) {
            (Some(FileKind::Folder), FileKind::Folder) => {
                delete_extras(shell, &from, &to, excluded)?
            }
            // A folder stays for as long as something excluded is in it.
            (None, FileKind::Folder) if !excluded.is_empty() => {
                delete_extras(shell, &from, &to, excluded)?
            }
            (None, _) if !shell.state.files.is_disturbed() => shell.delete(&to, kind),
            _ => {}
        }
    }
    if is_complete { Ok(()) } else { Err(Stop::Unknown) }
}
