//! The commands that change the shell itself.

use std::path::Path;
use std::rc::Rc;

use unclobber_base::path::normalize;

use super::Exit;
use crate::shell::arg::{Arg, all_known};
use crate::shell::content::Content;
use crate::shell::options::Options;
use crate::shell::state::{PARAMETERS, Status};
use crate::shell::writes::{Attempt, Stop, require};
use crate::shell::{Shell, is_among};

pub fn succeed(_: &mut Shell, _: &[Arg]) -> Exit {
    Exit::silent(Status::Success)
}

pub fn fail(_: &mut Shell, _: &[Arg]) -> Exit {
    Exit::silent(Status::Failure)
}

pub fn test(shell: &mut Shell, args: &[Arg]) -> Exit {
    Exit::silent(shell.test(args))
}

pub fn bracket(shell: &mut Shell, args: &[Arg]) -> Exit {
    match args {
        [expression @ .., close] if close.is("]") => test(shell, expression),
        _ => Exit::UNKNOWN,
    }
}

/// `sleep` and `wait` give other processes time to change files.
pub fn wait(shell: &mut Shell, _: &[Arg]) -> Exit {
    shell.state.files.disturb();
    Exit::silent(Status::Unknown)
}

pub fn pwd(shell: &mut Shell, options: &Options) -> Exit {
    let cwd = shell.state.scope.cwd.as_deref();
    let physical = || Some(shell.place(cwd?, true).ok()?.path);
    let shown = if options.has("P") { physical() } else { cwd.map(Into::into) };
    Exit::printing(Content::line(shown.as_deref().and_then(|path| path.to_str())))
}

pub fn cd(shell: &mut Shell, args: &[Arg]) -> Exit {
    let options = Options::parse("+L P", args);
    let variable = |name| Arg::from(shell.state.scope.text(name).map(str::to_owned));
    let target = match &options.operands[..] {
        _ if options.has_unlisted => Arg::unknown(),
        [] => variable("HOME"),
        [only] if only.is("-") => variable("OLDPWD"),
        [only] if only.is("") => Arg::new("."),
        [only] => only.clone(),
        _ => Arg::unknown(),
    };
    let status = match enter(shell, &target, options.has("P")) {
        Ok(status) => status,
        Err(Stop::Fails) if !shell.may_overlook_files() => Status::Failure,
        Err(_) => {
            let start = shell.known_start(&target);
            let start = start.filter(|_| !target.is_known && !target.text.is_empty());
            shell.state.scope.forget(|name| name == "OLDPWD");
            shell.state.scope.enter(None);
            // After `cd ~/Documents/$name`, the shell is still somewhere under `~/Documents`.
            if let Some(start) = start.as_deref().and_then(Path::to_str) {
                shell.state.scope.set("PWD", vec![Arg::starting_with(format!("{start}/"))]);
            }
            Status::Unknown
        }
    };
    if args.iter().any(|arg| arg.is("-")) { Exit::with(status) } else { Exit::silent(status) }
}

fn enter(shell: &mut Shell, target: &Arg, is_physical: bool) -> Attempt<Status> {
    if shell.state.scope.values("CDPATH").is_some() && !target.text.starts_with(['/', '.']) {
        return Err(Stop::Unknown);
    }
    let physical = shell.follow(target)?;
    let logical = normalize(&shell.absolute(target)?);
    let by_name = match target.text.contains("..") {
        true => shell.place(&logical, true)?,
        false => physical.clone(),
    };
    let (folder, place) = match is_physical || (physical.is_folder() && !by_name.is_folder()) {
        true => (physical.path.clone(), physical),
        false => (logical, by_name),
    };
    require(shell.may_be_folder(&place))?;
    let scope = &mut shell.state.scope;
    scope.set("OLDPWD", vec![scope.text("PWD").map(str::to_owned).into()]);
    scope.enter(Some(folder.into()));
    Ok(if place.is_folder() { Status::Success } else { Status::Unknown })
}

/// zsh takes it for `cd`, and bash does not know it.
pub fn chdir(shell: &mut Shell, args: &[Arg]) -> Exit {
    if shell.is_zsh() { cd(shell, args) } else { shell.unknown_program() }
}

pub fn pushd(shell: &mut Shell, args: &[Arg]) -> Exit {
    if !matches!(args, [only] if !only.text.starts_with(['-', '+'])) {
        return lose_track_of_folders(shell);
    }
    let previous = shell.state.scope.cwd.clone();
    let status = cd(shell, args).status;
    if status != Status::Failure {
        shell.state.scope.saved_folders.push(previous);
    }
    Exit::with(status)
}

pub fn popd(shell: &mut Shell, args: &[Arg]) -> Exit {
    match shell.state.scope.saved_folders.pop() {
        Some(Some(folder)) if args.is_empty() => {
            Exit::with(cd(shell, &[folder.to_str().map(str::to_owned).into()]).status)
        }
        _ => lose_track_of_folders(shell),
    }
}

fn lose_track_of_folders(shell: &mut Shell) -> Exit {
    shell.state.scope.saved_folders.clear();
    Exit::with(cd(shell, &[Arg::unknown()]).status)
}

pub fn set(shell: &mut Shell, args: &[Arg]) -> Exit {
    let mut rest = args;
    while let [first, after @ ..] = rest {
        if !first.is_known {
            return change_settings(shell, args);
        }
        let Some(letters) = first.text.strip_prefix(['-', '+']).filter(|_| !first.is("--")) else {
            shell.state.scope.set(PARAMETERS, if first.is("--") { after } else { rest }.to_vec());
            break;
        };
        rest = after;
        for letter in letters.split_inclusive(|_| true) {
            let name = match (letter, rest) {
                ("o", [name, after @ ..]) => {
                    rest = after;
                    name.known().unwrap_or_default()
                }
                _ => letter,
            };
            if !switch(shell, name, first.text.starts_with('-')) {
                return change_settings(shell, args);
            }
        }
    }
    if args.is_empty() { Exit::UNKNOWN } else { Exit::silent(Status::Success) }
}

/// Turns a setting of `set` on or off, and says whether it is a known one.
pub fn switch(shell: &mut Shell, name: &str, on: bool) -> bool {
    let (is_zsh, settings) = (shell.is_zsh(), &mut shell.state.scope.settings);
    // zsh ignores case and underscores in a long name.
    let name = match is_zsh && name.len() > 1 {
        true => name.replace('_', "").to_ascii_lowercase(),
        false => name.to_owned(),
    };
    match name.as_str() {
        "f" if is_zsh => {}
        "nullglob" if is_zsh => settings.nullglob = on,
        "globdots" | "dotglob" if is_zsh => settings.dotglob = on,
        "nomatch" | "nonomatch" if is_zsh => settings.no_nomatch = on != (name == "nomatch"),
        "shwordsplit" if is_zsh => settings.sh_word_split = on,
        "e" | "errexit" => settings.errexit = on,
        "C" | "noclobber" => settings.noclobber = on,
        "f" | "noglob" => settings.noglob = on,
        "pipefail" => settings.pipefail = on,
        "x" | "v" | "xtrace" | "verbose" => shell.output_is_inexact = true,
        "u" | "nounset" if on => shell.unset.stop_watching(),
        _ => return is_among(&name, "u nounset a allexport E errtrace m monitor H histexpand"),
    }
    true
}

/// zsh's `setopt`, or with `on` false its `unsetopt`.
pub fn setopt(shell: &mut Shell, args: &[Arg], on: bool) -> Exit {
    if !shell.is_zsh() {
        return Exit::with(Status::Failure);
    }
    let is_known =
        |name: &Arg| name.text.len() > 1 && name.is_known && switch(shell, &name.text, on);
    if args.iter().all(is_known) {
        return Exit::with(Status::Success);
    }
    shell.state.scope.settings.globs_are_unknown = true;
    change_settings(shell, args)
}

pub fn shopt(shell: &mut Shell, args: &[Arg]) -> Exit {
    if shell.is_zsh() {
        return Exit::with(Status::Failure);
    }
    let options = Options::parse("s u q p", args);
    if !options.is_clear() {
        return change_settings(shell, args);
    }
    if !options.has("s u") {
        return Exit::UNKNOWN;
    }
    for name in &options.operands {
        let settings = &mut shell.state.scope.settings;
        match name.known() {
            Some("dotglob") => settings.dotglob = options.has("s"),
            Some("nullglob") => settings.nullglob = options.has("s"),
            Some("globstar") => settings.globstar = options.has("s"),
            Some("extglob") => {}
            Some("nocaseglob" | "failglob") => settings.globs_are_unknown = true,
            _ => return change_settings(shell, args),
        }
    }
    Exit::silent(Status::Success)
}

pub fn shift(shell: &mut Shell, args: &[Arg]) -> Exit {
    let count = args.first().map_or(Some(1), |count| count.known()?.parse().ok());
    let values = shell.state.scope.values(PARAMETERS).filter(|values| all_known(values).is_some());
    let (rest, status) = match (values, count) {
        (Some(values), Some(count)) if count <= values.len() => (&values[count..], Status::Success),
        (Some(values), Some(_)) => (values, Status::Failure),
        _ => (&[Arg::unknown()][..], Status::Unknown),
    };
    let rest = rest.to_vec();
    shell.state.scope.set(PARAMETERS, rest);
    Exit::silent(status)
}

pub fn unset(shell: &mut Shell, args: &[Arg]) -> Exit {
    let options = Options::parse("+v f", args);
    for name in &options.operands {
        match name.known() {
            Some(name) if options.has("f") => {
                Rc::make_mut(&mut shell.state.scope.functions).remove(name);
            }
            Some(name) if !name.contains('[') => shell.assign(name, Vec::new()),
            _ => return assign_named(shell, args),
        }
    }
    Exit::silent(Status::Success)
}

pub fn read(shell: &mut Shell, args: &[Arg]) -> Exit {
    let options = Options::parse("+r s d= p= t= n= N= u= a=", args);
    let Some(names) = all_known(&options.operands).filter(|_| options.is_clear()) else {
        return assign_named(shell, args);
    };
    let input = shell.take_stdin();
    let record = match names[..] {
        [_] if options.has_only("r d") => read_record(shell, &input, &options),
        _ => None,
    };
    let arrays = options.values("a").map(|name| name.text.as_str());
    for name in names.iter().copied().chain(arrays).chain(["REPLY"]) {
        shell.assign(name, vec![Arg::unknown()]);
    }
    let Some((value, is_whole)) = record else {
        if let Some(name) = names.last() {
            shell.assign(name, vec![input.any_line()]);
        }
        return Exit::silent(Status::Unknown);
    };
    shell.assign(names[0], vec![Arg::new(value)]);
    Exit::silent(Some(is_whole).into())
}

pub fn mapfile(shell: &mut Shell, args: &[Arg]) -> Exit {
    let line = shell.state.stdin.any_line();
    let exit = assign_named(shell, args);
    if let Some(name) = args.last().and_then(Arg::known) {
        shell.assign(name, vec![line]);
    }
    exit
}

/// The next record of the input, and whether its delimiter was there.
fn read_record(shell: &mut Shell, input: &Content, options: &Options) -> Option<(String, bool)> {
    let delimiter = match options.value("d") {
        Some(delimiter) => delimiter.known()?.chars().next().unwrap_or('\0'),
        None => '\n',
    };
    let trims = match shell.state.scope.values("IFS") {
        None | Some([]) => true,
        Some([separators]) if separators.is("") => false,
        Some(_) => return None,
    };
    let text = shell.as_words(input)?;
    let split = text.split_once(delimiter);
    let (record, rest) = split.unwrap_or((&text, ""));
    if record.contains('\\') && !options.has("r") {
        return None;
    }
    shell.state.stdin = Content::of(rest);
    let value = if trims { record.trim_matches([' ', '\t', '\n']) } else { record };
    Some((value.to_owned(), split.is_some()))
}

/// A builtin that may assign any variable that its arguments name.
pub fn assign_named(shell: &mut Shell, args: &[Arg]) -> Exit {
    let is_named = |name: &str| args.iter().any(|arg| !arg.is_known || arg.text.contains(name));
    shell.state.scope.forget(is_named);
    shell.unset.stop_watching();
    shell.unknown_program()
}

/// A builtin that may change how the shell reads later commands, but not where it is.
pub fn change_settings(shell: &mut Shell, _: &[Arg]) -> Exit {
    let outcome = shell.give_up_in_same_folder();
    Exit::with(shell.join(outcome))
}
