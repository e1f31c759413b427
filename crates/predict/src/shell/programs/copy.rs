//! `cp`, `mv`, `install` and `ln`, which share how operands name a destination.

use unclobber_base::sys;

use super::{Exit, create, remove};
use crate::shell::Shell;
use crate::shell::arg::Arg;
use crate::shell::options::{Options, Syntax};
use crate::shell::state::Status;
use crate::shell::writes::{Attempt, Place, Stop, last_name, names_a_folder, require};
use crate::{Change, FileKind};

pub const CP: Syntax = "r|R|recursive a|archive f|force i|interactive n|no-clobber u|update? \
    t|target-directory= T|no-target-directory P|d|no-dereference L|H|dereference p preserve? \
    no-preserve= v|verbose c X x reflink? sparse=";
pub const MV: Syntax = "f|force i|interactive n|no-clobber u|update? t|target-directory= \
    T|no-target-directory v|verbose";
pub const INSTALL: Syntax = "d|directory D t|target-directory= T|no-target-directory m|mode= \
    o|owner= g|group= p|preserve-timestamps v|verbose c C";
pub const LN: Syntax = "s|symbolic f|force n|h|no-dereference t|target-directory= \
    T|no-target-directory v|verbose r|relative";

type Transfer = fn(&mut Shell, &Options, &Arg, &Arg) -> Attempt;

/// Calls `transfer` with each source and the word for its final destination.
fn each_pair(shell: &mut Shell, options: &Options, into_links: bool, transfer: Transfer) -> Status {
    shell.prediction.opaque |= options.has("i") && shell.has_answers();
    let (sources, target) = match (options.value("t"), &options.operands[..]) {
        (Some(folder), sources) => (sources, folder),
        (None, [sources @ .., last]) if !sources.is_empty() => (sources, last),
        (None, operands) => {
            let is_known = operands.iter().all(|operand| operand.is_known);
            return shell.settle(Err(if is_known { Stop::Fails } else { Stop::Unknown }));
        }
    };
    let place = shell.write_under_known_start(target).and_then(|()| match into_links {
        true => shell.follow(target),
        false => shell.entry(target),
    });
    let wants_folder = sources.len() > 1 || options.has("t");
    let is_folder = match place {
        Ok(place) if wants_folder || names_a_folder(&target.text) => shell.may_be_folder(&place),
        Ok(place) => place.is_folder(),
        Err(stop) => return shell.settle(Err(stop)),
    };
    if !is_folder || options.has("T") {
        return match sources {
            [source] if !wants_folder => {
                let attempt = transfer(shell, options, source, target);
                shell.settle(attempt)
            }
            _ if sources.iter().all(|source| source.is_known) => shell.settle(Err(Stop::Fails)),
            _ => shell.settle(Err(Stop::Unknown)),
        };
    }
    shell.each(sources, |shell, source| {
        if !source.is_known {
            return shell.fill_named(Some(target)).and(Err(Stop::Unknown));
        }
        let name =
            Some(last_name(&source.text)).filter(|name| *name != "..").ok_or(Stop::Unknown)?;
        transfer(shell, options, source, &Arg::new(format!("{}/{name}", target.text)))
    })
}

/// Stops where an option keeps, or may keep, what is at the destination.
fn spare_existing(shell: &Shell, options: &Options, to: &Place) -> Attempt {
    let asks = options.last_of("i f") == Some("i") && !shell.has_answers();
    if to.kind.is_some() && (asks || options.has("n u")) { Err(Stop::Unknown) } else { Ok(()) }
}

/// The source, unless it cannot be seen: then it may yet be a file that lands on `target`.
fn existing_source(
    shell: &mut Shell,
    options: &Options,
    source: Attempt<Place>,
    target: &Arg,
) -> Attempt<(std::path::PathBuf, FileKind)> {
    match source {
        Ok(Place { path, kind: Some(kind) }) => return Ok((path, kind)),
        Ok(_) | Err(Stop::Fails) if !shell.state.files.is_disturbed() => return Err(Stop::Fails),
        _ => {}
    }
    if let Some(to) = shell.writable_file(target)? {
        spare_existing(shell, options, &to)?;
        shell.record(&to.path, Change::Replace(None));
    }
    Err(Stop::Unknown)
}

pub fn cp(shell: &mut Shell, options: &Options) -> Exit {
    // BSD copies what is in `folder/`, and GNU the folder itself.
    let mut options = options.clone();
    if sys::HAS_BSD_TOOLS
        && let [sources @ .., _] = &mut options.operands[..]
    {
        for source in sources.iter_mut().filter(|source| source.text.ends_with('/')) {
            source.push(&Arg::new("."));
        }
    }
    Exit::with(each_pair(shell, &options, true, copy))
}

fn copy(shell: &mut Shell, options: &Options, source: &Arg, target: &Arg) -> Attempt {
    let keeps_links = options.has("r a P") && !options.has("L");
    let found = if keeps_links { shell.entry(source) } else { shell.follow(source) };
    let (from, kind) = existing_source(shell, options, found, target)?;
    match kind {
        FileKind::File | FileKind::Special => {
            let is_dangling =
                shell.follow(target)?.kind.is_none() && shell.entry(target)?.kind.is_some();
            if is_dangling || (kind == FileKind::Special && options.has("r a")) {
                return Err(Stop::Unknown);
            }
            let Some(to) = shell.writable_file(target)? else { return Ok(()) };
            spare_existing(shell, options, &to)?;
            require(to.path != from)?;
            if kind == FileKind::Special {
                shell.write_place(&to, shell.read_file(source).0, Change::Replace);
            } else if !shell.replace_with_filtered_copy(&from, &to) {
                shell.copy(&from, &to, kind);
            }
        }
        FileKind::Link => {
            let to = shell.entry(target)?;
            spare_existing(shell, options, &to)?;
            require(to.path != from && !to.is_folder() && !names_a_folder(&target.text))?;
            if to.path == shell.follow(source)?.path {
                return Err(Stop::Unknown);
            }
            shell.require_parent(&to.path)?;
            shell.copy(&from, &to, kind);
        }
        FileKind::Folder => {
            let to = shell.entry(target)?;
            require(options.has("r a") && to.path != from)?;
            require(to.kind.is_none() || to.is_folder())?;
            shell.require_parent(&to.path)?;
            if to.path.starts_with(&from)
                || options.has("L")
                || spare_existing(shell, options, &to).is_err()
            {
                shell.fill(&to.path);
                return Err(Stop::Unknown);
            }
            shell.copy(&from, &to, kind);
        }
    }
    Ok(())
}

pub fn mv(shell: &mut Shell, options: &Options) -> Exit {
    let sources = options.operands.len().saturating_sub(usize::from(!options.has("t")));
    let status = each_pair(shell, options, true, rename);
    for source in options.operands[..sources].iter().filter(|source| !source.is_known) {
        let _ = shell.delete_under_known_start(source);
    }
    Exit::with(status)
}

fn rename(shell: &mut Shell, options: &Options, source: &Arg, target: &Arg) -> Attempt {
    require(!matches!(last_name(&source.text), "." | ".."))?;
    if remove::leads_through_link(shell, source) {
        return Err(Stop::Unknown);
    }
    let (from, kind) = existing_source(shell, options, shell.entry(source), target)?;
    let to = shell.entry(target)?;
    if kind == FileKind::Special || to.kind == Some(FileKind::Special) {
        return Err(Stop::Unknown);
    }
    spare_existing(shell, options, &to)?;
    shell.require_parent(&to.path)?;
    require(!to.path.starts_with(&from))?;
    require(match (kind, to.kind) {
        (FileKind::Folder, None) => !remove::leads_through_link(shell, target),
        (FileKind::Folder, Some(_)) => to.is_folder() && shell.is_empty_folder(&to.path)?,
        (FileKind::Link, Some(FileKind::File)) => shell.follow(source)?.path != to.path,
        _ => !to.is_folder() && !names_a_folder(&target.text),
    })?;
    if shell.replace_with_filtered_copy(&from, &to) {
        shell.delete(&from, kind);
    } else {
        shell.rename(&from, &to, kind);
    }
    Ok(())
}

pub fn install(shell: &mut Shell, options: &Options) -> Exit {
    if options.has("d") {
        return Exit::with(
            shell.each(&options.operands, |shell, it| create::make_folder(shell, it, true)),
        );
    }
    let parent = options.operands.last().and_then(|last| last.known()?.rsplit_once('/'));
    let parent = options.value("t").cloned().or(parent.map(|(folder, _)| Arg::new(folder)));
    let has_source =
        options.operands.first().is_some_and(|it| shell.read_file(it).1 != Status::Failure);
    if let Some(parent) = parent.filter(|_| options.has("D")) {
        let ends_in_folder =
            !options.has("t") && options.operands.last().is_some_and(|it| names_a_folder(&it.text));
        // Versions differ in whether they make the folder for a copy that then fails.
        if (ends_in_folder || !has_source)
            && shell.follow(&parent).is_ok_and(|it| it.kind.is_none())
        {
            return Exit::with(shell.settle(Err(Stop::Unknown)));
        }
        let attempt = create::make_folder(shell, &parent, true);
        shell.settle(attempt);
    }
    Exit::with(each_pair(shell, options, true, |shell, options, source, target| {
        let (from, kind) = existing_source(shell, options, shell.follow(source), target)?;
        let to = shell.entry(target)?;
        shell.require_parent(&to.path)?;
        require(
            kind != FileKind::Folder
                && !to.is_folder()
                && to.path != from
                && !names_a_folder(&target.text),
        )?;
        match (kind, to.kind) {
            (_, Some(FileKind::Special)) => return Err(Stop::Unknown),
            // It may remove the link before it reads through it.
            _ if to.path == shell.entry(source)?.path => return Err(Stop::Unknown),
            (FileKind::File, _) => shell.copy(&from, &to, kind),
            _ => shell.write_place(&to, shell.read_file(source).0, Change::Replace),
        }
        Ok(())
    }))
}

pub fn ln(shell: &mut Shell, options: &Options) -> Exit {
    let mut options = options.clone();
    if options.operands.len() == 1 && !options.has("t") {
        options.operands.push(Arg::new("."));
    }
    Exit::with(each_pair(shell, &options, !options.has("n"), link))
}

fn link(shell: &mut Shell, options: &Options, source: &Arg, target: &Arg) -> Attempt {
    let to = shell.entry(target)?;
    shell.require_parent(&to.path)?;
    require(
        !to.is_folder() && !names_a_folder(&target.text) && (to.kind.is_none() || options.has("f")),
    )?;
    let is_same = |found: Attempt<Place>| found.is_ok_and(|found| found.path == to.path);
    if to.kind.is_some() && (is_same(shell.follow(source)) || is_same(shell.entry(source))) {
        return Err(Stop::Unknown);
    }
    if !options.has("s") {
        let (from, kind) =
            existing_source(shell, &Options::default(), shell.entry(source), target)?;
        require(kind != FileKind::Folder)?;
        shell.copy(&from, &to, kind);
        // A write to either name now changes both.
        shell.opaque();
        return Ok(());
    }
    require(!source.is(""))?;
    if let Some(kind) = to.kind {
        shell.delete(&to.path, kind);
    }
    shell.record(&to.path, Change::Touch);
    let text = match options.has("r") {
        true => shell.follow(source)?.path.to_str().map(str::to_owned),
        false => source.known().map(str::to_owned),
    };
    shell.state.files.link(&to.path, &text.ok_or(Stop::Unknown)?);
    Ok(())
}
