//! Programs that run other commands.

use std::rc::Rc;

use unclobber_model::Dialect;

use super::{Exit, builtins};
use crate::shell::arg::{Arg, all_known};
use crate::shell::content::Content;
use crate::shell::options::{Options, Syntax};
use crate::shell::state::{JumpKind, PARAMETERS, Scope, Status};
use crate::shell::{MAX_STEPS, Shell};

pub const TIMEOUT: Syntax = "+s|signal= k|kill-after= v|verbose preserve-status foreground";
pub const SUDO: Syntax = "+n E H k S u|user= g|group= preserve-env? i|login|s|shell";
pub const SHELL: Syntax = "+c s e u x f C l|login o= noprofile norc";
pub const XARGS: Syntax = "+0|null r|no-run-if-empty I= n|max-args= P|max-procs= t|verbose \
    d|delimiter= L= i|replace? x|exit";
pub const PARALLEL: Syntax = "+0|null j|jobs|P|max-procs= k|keep-order|X|m|bar|progress|will-cite";

impl Shell<'_> {
    /// Follows a program in a process of its own, after `prepare` has set that up.
    pub(super) fn spawn(&mut self, command: &[Arg], prepare: impl FnOnce(&mut Self)) -> Status {
        self.subshell(|shell| {
            prepare(shell);
            let status = shell.run(command);
            shell.outcome(status)
        })
    }

    /// A command with `item` in place of each `marker`, as `xargs -I` and `find -exec` run it.
    pub(super) fn filled_in(&mut self, command: &[Arg], marker: &str, item: &Arg) -> Vec<Arg> {
        let mut words: Vec<_> = command.iter().map(|word| word.substitute(marker, item)).collect();
        // In the text of `sh -c`, a variable that is never known stands in for the path's end.
        if let Some(script) = command.iter().position(|word| word.is("-c")).map(|at| at + 1)
            && words.get(script).is_some_and(|word| !word.is_known)
            && !item.text.is_empty()
        {
            words[script] =
                command[script].substitute(marker, &Arg::new(item.text.clone() + "${RANDOM}"));
            self.prediction.opaque = true;
        }
        words
    }

    /// Moves to a folder as a program does, or to nowhere known.
    pub(super) fn change_folder(&mut self, folder: &Arg) {
        let place = self.follow(folder).ok().filter(|place| place.is_folder());
        self.state.scope.enter(place.map(|place| place.path.into()));
    }
}

pub fn sudo(shell: &mut Shell, options: &Options) -> Exit {
    if !options.has("i") {
        return Exit::silent(shell.run(&options.operands));
    }
    // The other user's own shell runs the command, perhaps in their home folder.
    shell.elsewhere(|shell| _ = shell.spawn(&options.operands, |_| {}));
    shell.unknown_program()
}

pub fn timeout(shell: &mut Shell, options: &Options) -> Exit {
    let status = shell.spawn(options.operands.get(1..).unwrap_or_default(), |_| {});
    Exit::silent(status.and(Status::Unknown))
}

pub fn setsid(shell: &mut Shell, options: &Options) -> Exit {
    shell.prediction.detaches |= !options.has("w");
    shell.spawn(&options.operands, |_| {});
    Exit::UNKNOWN
}

pub fn command(shell: &mut Shell, options: &Options) -> Exit {
    if options.has("v V") { Exit::UNKNOWN } else { Exit::silent(shell.run(&options.operands)) }
}

pub fn exec(shell: &mut Shell, options: &Options) -> Exit {
    let status = shell.run(&options.operands);
    shell.jump(JumpKind::Exit, shell.outcome(status));
    Exit::silent(Status::Never)
}

pub fn env(shell: &mut Shell, options: &Options) -> Exit {
    let count = options.operands.iter().take_while(|operand| operand.text.contains('=')).count();
    let (assignments, command) = options.operands.split_at(count);
    if command.is_empty() {
        return Exit::UNKNOWN;
    }
    Exit::silent(shell.spawn(command, |shell| {
        if options.has("i u") {
            let is_removed = |name: &str| {
                options.has("i") || options.values("u").any(|it| !it.is_known || it.is(name))
            };
            shell.state.scope.forget(is_removed);
        }
        for assignment in assignments {
            let name = assignment.text.split('=').next().unwrap_or_default();
            shell.assign(name, vec![assignment.tail(name.len() + 1)]);
            shell.state.scope.export(name);
        }
        options.value("C").into_iter().for_each(|folder| shell.change_folder(folder));
    }))
}

/// `bash -c TEXT`, or a shell that reads known text. A script in a file is opaque.
pub fn shell(shell: &mut Shell, options: &Options, dialect: Dialect) -> Exit {
    let (text, parameters) = match &options.operands[..] {
        [text, rest @ ..] if options.has("c") => (text.known().map(str::to_owned), rest),
        [] => {
            let input = shell.take_stdin().bytes(&shell.reader);
            (input.and_then(|bytes| String::from_utf8(bytes).ok()), &[][..])
        }
        _ => return shell.unknown_program(),
    };
    let Some(text) = text else { return shell.unknown_program() };
    // A login shell reads the user's profile first.
    if options.has("l") {
        shell.prediction.opaque = true;
        shell.unset.stop_watching();
    }
    let enclosing = (shell.dialect, shell.loops, shell.calls, shell.is_tested);
    (shell.dialect, shell.loops, shell.calls, shell.is_tested) = (dialect, 0, 0, false);
    let status = shell.subshell(|shell| {
        let outer = std::mem::take(&mut shell.state.scope);
        let mut variables = Rc::unwrap_or_clone(outer.variables);
        variables.retain(|_, variable| variable.is_exported);
        let (stdout, stderr) = (outer.stdout, outer.stderr);
        let scope = &mut shell.state.scope;
        *scope = Scope { variables: variables.into(), stdout, stderr, ..Scope::default() };
        scope.enter(outer.cwd);
        scope.set("0", vec![parameters.first().cloned().unwrap_or_else(Arg::unknown)]);
        scope.set(PARAMETERS, parameters.get(1..).unwrap_or_default().to_vec());
        let letters = ["e", "u", "x", "f", "C"].into_iter().filter(|letter| options.has(letter));
        let mut settings = letters.chain(options.values("o").map(|name| name.text.as_str()));
        // An exported function would stand in for the program of its name.
        let may_be_shadowed = outer.functions.keys().any(|name| text.contains(name.as_str()));
        if may_be_shadowed || !settings.all(|name| builtins::switch(shell, name, true)) {
            return shell.give_up();
        }
        shell.script(&text)
    });
    (shell.dialect, shell.loops, shell.calls, shell.is_tested) = enclosing;
    Exit::silent(status)
}

pub fn xargs(shell: &mut Shell, options: &Options) -> Exit {
    let input = shell.take_stdin();
    if options.operands.is_empty() {
        return Exit::UNKNOWN;
    }
    let marker = options.has("I i").then(|| options.value("I i").map_or("{}", |it| &it.text));
    let run = |shell: &mut Shell, items: &[Arg]| {
        let command = match (marker, items) {
            (Some(marker), [item]) => shell.filled_in(&options.operands, marker, item),
            _ => [&options.operands[..], items].concat(),
        };
        shell.spawn(&command, |_| {});
        shell.state.stdin = Content::Unknown;
    };
    if shell.is_harmless(|shell| run(shell, &[Arg::unknown()])) {
        return Exit::UNKNOWN;
    }
    let batch = match options.value("n") {
        _ if options.has("I i") => Some(1),
        Some(count) => {
            count.known().and_then(|count| count.parse().ok()).filter(|count| *count > 0)
        }
        None => Some(usize::MAX),
    };
    match (shell.as_words(&input).and_then(|text| items(&text, options)), batch) {
        // GNU runs the command once without items, and BSD does not.
        (Some(items), _) if items.is_empty() => shell.prediction.opaque |= !options.has("r I i"),
        (Some(items), Some(batch)) => {
            for items in items.chunks(batch) {
                if !shell.may_repeat() {
                    run(shell, &[input.any_line()]);
                    break;
                }
                run(shell, items);
            }
        }
        _ => run(shell, &[input.any_line()]),
    }
    Exit::UNKNOWN
}

/// GNU `parallel` runs its words as a shell's text, with each item quoted. The items follow `:::`,
/// or are the lines of the input.
pub fn parallel(shell: &mut Shell, options: &Options) -> Exit {
    let mut parts = options.operands.split(|word| word.text.starts_with(":::"));
    let command = parts.next().and_then(all_known).unwrap_or_default().join(" ");
    let input = shell.take_stdin();
    let lines = shell.as_words(&input).unwrap_or_default();
    let end = if options.has("0") { '\0' } else { '\n' };
    let items = match (parts.next(), parts.next()) {
        (None, _) if lines.is_empty() => vec![input.any_line()],
        (None, _) => lines.split_terminator(end).take(MAX_STEPS).map(Arg::new).collect(),
        (Some(items), None) if options.operands.iter().any(|word| word.is(":::")) => items.to_vec(),
        _ => Vec::new(),
    };
    // Other placeholders, such as `{.}`, stand for parts of an item.
    if !command.is_empty() && !command.replace("{}", "").contains('{') {
        let text = if command.contains("{}") { command } else { command + " {}" };
        let script = ["sh", "-c", &text.replace("{}", "\"$1\""), "sh"].map(Arg::new);
        for item in items {
            if shell.may_repeat() {
                shell.spawn(&[&script[..], &[item]].concat(), |_| {});
            }
        }
    }
    shell.unknown_program()
}

fn items(text: &str, options: &Options) -> Option<Vec<Arg>> {
    let items: Vec<_> = match options.value("d") {
        _ if options.has("L") => return None,
        _ if options.has("0") => text.split_terminator('\0').collect(),
        Some(delimiter) if delimiter.is("\n") || delimiter.is("\\n") => {
            text.split_terminator('\n').collect()
        }
        None if text.contains(['\'', '"', '\\', '\0']) => return None,
        None if options.has("I i") => text
            .split('\n')
            .map(|line| line.trim_start_matches([' ', '\t']))
            .filter(|line| !line.is_empty())
            .collect(),
        None => text.split([' ', '\t', '\n']).filter(|item| !item.is_empty()).collect(),
        Some(_) => return None,
    };
    (items.len() <= MAX_STEPS).then(|| items.into_iter().map(Arg::new).collect())
}
