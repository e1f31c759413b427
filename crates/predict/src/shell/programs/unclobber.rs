//! unclobber's own commands, and the `obsidian` command line.

use unclobber_config::PROJECT_FILE;
use unclobber_model::{Consent, Selection};

use super::{Exit, Program};
use crate::shell::arg::{Arg, all_known};
use crate::shell::content::Content;
use crate::shell::options::{Options, Syntax};
use crate::shell::writes::{Attempt, Place, Stop};
use crate::shell::{Shell, is_among};
use crate::{Change, Context, Request, mcp, vaults};

const SYNTAX: Syntax = "help|h|version|V dry-run apply always list revoke reason= wait= restore= json \
    kind= session= to= interactive|i valued|heading|under|text|variant=";
const READS: &str = "doctor, status, log, explain, replay, history, timeline, diff, transcripts, section scan, config, \
    baseline check, baseline path, job status, order list, order show, help";
const HAVE_DRY_RUNS: &str =
    "undo redo restore recover history section append install uninstall forget";

pub fn unclobber(shell: &mut Shell, args: &[Arg]) -> Exit {
    let options = Options::parse(SYNTAX, args);
    let (own, command) =
        options.operands.split_at(options.separator.unwrap_or(options.operands.len()));
    if options.has("help") || args.is_empty() {
        return Exit::UNKNOWN;
    }
    super::brokered::note(shell, args, &options);
    let runs_a_command = own.first().is_some_and(|name| name.is("lock") || name.is("run"));
    let operands = if runs_a_command { own } else { &options.operands };
    let name = operands.first().and_then(Arg::known).unwrap_or_default();
    let attempt = match (name, operands.get(1..).unwrap_or_default()) {
        ("lock", [path]) => return lock(shell, path, command),
        ("run", _) if !command.is_empty() => {
            shell.spawn(command, |_| {});
            return shell.unknown_program();
        }
        ("allow", _) if options.has("list revoke") => Ok(()),
        ("allow", []) if options.has("kind") => {
            let kind = options.value("kind").and_then(Arg::known);
            let kind = kind.filter(|kind| super::irreversible_kinds().contains(kind));
            kind.ok_or(Stop::Unknown).and_then(|kind| {
                let (kind, always) = (kind.to_owned(), options.has("always"));
                request(shell, Request::AllowKind { kind, always, alone: false })
            })
        }
        ("allow", [path]) => allowed(shell, path).and_then(|Place { path, .. }| {
            request(shell, Request::Allow { path, always: options.has("always"), alone: false })
        }),
        ("confirm", [target]) => confirm(shell, target, &options),
        (name, _) if options.has("dry-run") && is_among(name, HAVE_DRY_RUNS) => Ok(()),
        ("restore", [id, ..]) if id.is_known => {
            let folder = shell.state.scope.cwd.as_deref().map(Into::into).unwrap_or_default();
            shell.state.files.disturb();
            request(shell, Request::Restore { id: id.text.clone(), folder })
        }
        ("undo" | "redo", operands) => selection(shell, &options, operands, name == "redo")
            .and_then(|selection| {
                shell.state.files.disturb();
                request(shell, Request::Undo(selection))
            }),
        ("order", [action, ids @ ..]) if action.is("approve") || action.is("release") => {
            let consent = if action.is("approve") { Consent::Approve } else { Consent::Release };
            let id = ids.first().and_then(Arg::known).filter(|_| ids.len() == 1).map(Into::into);
            if options.has("dry-run") {
                Ok(())
            } else {
                request(shell, Request::Consent { consent, id })
            }
        }
        ("forget", _) => request(shell, Request::Forget),
        ("uninstall", _) => request(shell, Request::Uninstall),
        ("append", [file, text @ ..]) => {
            let input = shell.take_stdin();
            let is_plain = text.is_empty() && options.has_only("wait json");
            append(shell, file, if is_plain { input } else { Content::Unknown })
        }
        ("recover", [file, ..]) => mend(shell, file),
        ("history", [file]) if options.has("restore") => mend(shell, file),
        ("section", [action, notes @ ..]) if action.is("consolidate") && !notes.is_empty() => {
            return Exit::with(shell.each(notes, |shell, name| mend(shell, &note(shell, name)?)));
        }
        ("section", [action, name, ..]) if action.is("inject") => {
            note(shell, name).and_then(|note| append(shell, &note, Content::Unknown))
        }
        ("config", rest) if !rest.iter().all(|word| word.is_known && !word.is("init")) => {
            Err(Stop::Unknown)
        }
        ("history", _) if options.has("restore") || options.may_hide_option => Err(Stop::Unknown),
        _ => return Program::ReaderFor(READS).run(shell, operands),
    };
    shell.settle(attempt);
    shell.reader_program()
}

fn confirm(shell: &mut Shell, target: &Arg, options: &Options) -> Attempt {
    let apply = options.has("apply");
    if apply {
        shell.state.files.disturb();
    }
    let reason = options.value("reason").and_then(Arg::known);
    let (target, reason) = target.known().zip(reason).ok_or(Stop::Unknown)?;
    request(shell, Request::Confirm { target: target.into(), reason: reason.into(), apply })
}

/// The path that `allow` names. A project's file that is a link governs the link's own folder.
fn allowed(shell: &Shell, path: &Arg) -> Attempt<Place> {
    if path.text.ends_with(PROJECT_FILE) { shell.entry(path) } else { shell.follow(path) }
}

fn selection(
    shell: &Shell,
    options: &Options,
    operands: &[Arg],
    is_redo: bool,
) -> Attempt<Selection> {
    let value =
        |name| options.value(name).map(|arg| arg.known().map(str::to_owned).ok_or(Stop::Unknown));
    let words = all_known(operands).filter(|_| !options.has("interactive")).ok_or(Stop::Unknown)?;
    Ok(Selection {
        folder: shell.follow(&Arg::new("."))?.path,
        operands: words.into_iter().map(Into::into).collect(),
        session: value("session").transpose()?,
        to: value("to").transpose()?,
        is_redo,
    })
}

/// The note that `section` finds under this name, which may lack `.md` or start in a vault.
fn note(shell: &Shell, name: &Arg) -> Attempt<Arg> {
    let (name, cwd) = name.known().zip(shell.state.scope.cwd.as_deref()).ok_or(Stop::Unknown)?;
    let path = vaults::note_argument(name, &Context { cwd, ..*shell.context });
    Ok(path.ok().and_then(|path| path.to_str().map(str::to_owned)).into())
}

fn request(shell: &mut Shell, request: Request) -> Attempt {
    shell.prediction.requests.push(request);
    Ok(())
}

/// Follows `body` with the lock on a path held.
fn holding(shell: &mut Shell, path: &Arg, body: impl FnOnce(&mut Shell) -> Attempt) -> Attempt {
    shell.locks.push(shell.follow(path)?.path);
    let attempt = body(shell);
    shell.locks.pop();
    attempt
}

fn append(shell: &mut Shell, file: &Arg, content: Content) -> Attempt {
    holding(shell, file, |shell| shell.write_file(file, content, Change::Append))
}

fn mend(shell: &mut Shell, file: &Arg) -> Attempt {
    holding(shell, file, |shell| {
        let path = shell.follow(file)?.path;
        shell.state.files.write(&path, Content::Unknown);
        shell.record(&path, Change::Mend);
        Ok(())
    })
}

fn lock(shell: &mut Shell, path: &Arg, command: &[Arg]) -> Exit {
    let held = holding(shell, path, |shell| {
        shell.record(&shell.follow(path)?.path, Change::Touch);
        shell.spawn(command, |_| {});
        Ok(())
    });
    if held.is_err() {
        return shell.unknown_program();
    }
    // Whoever held the lock before may have written the file meanwhile.
    shell.state.files.disturb();
    Exit::UNKNOWN
}

pub fn obsidian(shell: &mut Shell, args: &[Arg]) -> Exit {
    let (Some(words), Some(cwd)) = (all_known(args), shell.state.scope.cwd.clone()) else {
        return shell.unknown_program();
    };
    let prediction = mcp::obsidian_command(&words, &Context { cwd: &cwd, ..*shell.context });
    if !prediction.is_read_only() {
        shell.state.files.disturb();
    }
    for effect in prediction.effects {
        shell.record(&effect.path, effect.change);
    }
    shell.prediction.opaque |= prediction.opaque;
    shell.prediction.heading = shell.prediction.heading.take().or(prediction.heading);
    Exit::UNKNOWN
}
