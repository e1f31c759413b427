//! Programs that create something or change its metadata, and lose nothing.

use unclobber_base::path::is_device;

use super::Exit;
use crate::Change;
use crate::shell::Shell;
use crate::shell::arg::Arg;
use crate::shell::content::Content;
use crate::shell::options::Options;
use crate::shell::writes::{Attempt, RANDOM_NAME, Stop, names_a_folder, require};

pub fn mkdir(shell: &mut Shell, options: &Options) -> Exit {
    let with_parents = options.has("p");
    Exit::with(shell.each(&options.operands, |shell, it| make_folder(shell, it, with_parents)))
}

pub fn make_folder(shell: &mut Shell, operand: &Arg, with_parents: bool) -> Attempt {
    shell.write_under_known_start(operand)?;
    // `mkdir -p a/../b` makes `a` on its way.
    let place = shell
        .follow(operand)
        .map_err(|stop| if operand.text.contains("..") { Stop::Unknown } else { stop })?;
    let is_taken = shell
        .entry(&Arg::new(operand.text.trim_end_matches('/')))
        .is_ok_and(|it| it.kind.is_some());
    if is_taken || place.kind.is_some() {
        return require(with_parents && place.is_folder());
    }
    if !with_parents {
        shell.require_parent(&place.path)?;
    }
    shell.make_folders(&place.path)
}

/// For a program that unpacks into a folder which it makes, or else into the working folder.
pub fn make_and_fill(shell: &mut Shell, folder: Option<&Arg>) -> Attempt {
    folder.map_or(Ok(()), |folder| make_folder(shell, folder, true))?;
    shell.fill_named(folder)
}

pub fn touch(shell: &mut Shell, options: &Options) -> Exit {
    Exit::with(shell.each(&options.operands, |shell, operand| {
        shell.write_under_known_start(operand)?;
        let place = if options.has("h") { shell.entry(operand) } else { shell.follow(operand) }?;
        if is_device(&place.path) {
            return Ok(());
        }
        if place.kind.is_none() {
            if options.has("c h") {
                return require(options.has("c") && !shell.state.files.is_disturbed());
            }
            require(!names_a_folder(&operand.text))?;
            shell.require_parent(&place.path)?;
            let is_new = !shell.state.files.is_disturbed();
            let content = if is_new { Content::empty() } else { Content::Unknown };
            shell.state.files.write(&place.path, content);
        }
        shell.record(&place.path, Change::Touch);
        Ok(())
    }))
}

/// `chmod`, `chown` and `chgrp`. A mode such as `-x` looks like an option.
pub fn chmod(shell: &mut Shell, args: &[Arg]) -> Exit {
    let is_option = |arg: &Arg| {
        arg.text.strip_prefix('-').is_some_and(|it| it.starts_with(|c| "-RvfchHLP".contains(c)))
    };
    let operands: Vec<_> = args.iter().filter(|arg| !is_option(arg)).skip(1).cloned().collect();
    if operands.is_empty() || args.iter().any(|arg| arg.text.starts_with("--ref")) {
        return shell.unknown_program();
    }
    Exit::with(shell.each(&operands, |shell, operand| {
        let place = shell.follow(operand)?;
        require(place.kind.is_some() && !is_device(&place.path))?;
        shell.record(&place.path, Change::Touch);
        Ok(())
    }))
}

pub fn mktemp(shell: &mut Shell, options: &Options) -> Exit {
    // The real name will be another, so what is listed is not quite what happens.
    shell.prediction.opaque = true;
    match make_temporary(shell, options) {
        Ok(name) => Exit::printing(Content::line(Some(name))),
        Err(stop) => shell.exit_after(Err(stop)),
    }
}

fn make_temporary(shell: &mut Shell, options: &Options) -> Attempt<String> {
    let temp = match shell.state.scope.values("TMPDIR") {
        Some([folder, ..]) if !folder.is("") => folder.clone(),
        _ => Arg::new("/tmp"),
    };
    let mut name = Arg::new("");
    if options.operands.is_empty() || options.has("t p tmpdir") {
        name.push(options.value("p tmpdir").unwrap_or(&temp));
        name.push(&Arg::new("/"));
    }
    name.push(options.operands.first().unwrap_or(&Arg::new("tmp.")));
    let mut name = name.known().ok_or(Stop::Unknown)?.trim_end_matches('X').to_owned();
    name += &format!("{RANDOM_NAME}{}", shell.steps);
    name += options.value("suffix").map_or("", |suffix| &suffix.text);
    let place = shell.entry(&Arg::new(&name))?;
    shell.require_parent(&place.path)?;
    if !options.has("u") {
        match options.has("d") {
            true => shell.state.files.make_folder(&place.path),
            false => shell.state.files.write(&place.path, Content::empty()),
        }
        shell.record(&place.path, Change::Touch);
    }
    Ok(name)
}
