//! One command: its assignments, and the function or program that it names.

use std::mem;

use shuck_ast::{
    ArrayElem, ArrayKind, Assignment, AssignmentValue, DeclClause, DeclOperand, Redirect,
    SimpleCommand,
};

use super::arg::Arg;
use super::content::Content;
use super::expand::NoMatch;
use super::programs::{self, Exit};
use super::redirect::redirects_stdin;
use super::state::{Function, JumpKind, Outcome, PARAMETERS, Status};
use super::{Shell, is_among, slice};

const ARGS_PER_STEP: usize = 32;
const ZSH_BUILTINS: &str =
    "echo print printf cd pushd test [ : true false set eval source . read pwd";

impl Shell<'_> {
    pub fn simple(&mut self, command: &SimpleCommand, redirects: &[Redirect]) -> Outcome {
        self.substitution_status = Status::Success;
        self.unknown_variables.clear();
        let args = match self.command_line(command) {
            Ok(args) => args,
            Err(NoMatch) => return self.without_match(command, redirects),
        };
        if args.is_empty() {
            return self.without_program(command, redirects);
        }
        if matches!(&args[..], [only] if only.is("exec")) {
            return self.redirect_for_good(redirects);
        }
        self.redirected(redirects, |shell| {
            let hidden = shell.state.scope.hidden.len();
            for assignment in &command.assignments {
                shell.hide(&assignment.target.name);
                let _ = shell.assignment(assignment);
                shell.state.scope.export(&assignment.target.name);
            }
            let cwd = shell.state.scope.cwd.clone();
            let status = shell.call(&args);
            shell.reveal(hidden);
            let mut outcome = shell.outcome(status);
            // A `cd` that may fail says nothing about where the shell is if it does.
            if status == Status::Unknown
                && let Some(failure) = &mut outcome.failure
                && failure.scope.cwd != cwd
            {
                failure.scope.enter(None);
            }
            outcome
        })
    }

    fn without_program(&mut self, command: &SimpleCommand, redirects: &[Redirect]) -> Outcome {
        if command.assignments.iter().try_for_each(|it| self.assignment(it)).is_err() {
            return self.abort();
        }
        let status = self.substitution_status;
        let has_input = redirects.iter().any(redirects_stdin);
        self.redirected(redirects, |shell| {
            if shell.is_zsh() && command.assignments.is_empty() && (has_input || shell.is_piped) {
                // For redirections alone, zsh runs `cat`.
                let input = shell.take_stdin();
                shell.write_to(shell.state.scope.stdout, input);
            } else if has_input {
                // `$(<file)` prints the file.
                shell.write_to(shell.state.scope.stdout, Content::Unknown);
            }
            shell.outcome(status)
        })
    }

    /// zsh does not run a command with a pattern that matches nothing, unless the user's options
    /// say so. A program fails, and a builtin or function ends the shell.
    fn without_match(&mut self, command: &SimpleCommand, redirects: &[Redirect]) -> Outcome {
        self.skip(|shell| {
            shell.state.scope.settings.no_nomatch = true;
            shell.simple(command, redirects);
            shell.state.scope.settings.no_nomatch = false;
        });
        let name = slice(&self.source, command.name.span);
        if is_among(name, ZSH_BUILTINS) || self.state.scope.functions.contains_key(name) {
            return self.abort();
        }
        self.write_to(self.state.scope.stderr, Content::Unknown);
        self.outcome(Status::Failure)
    }

    fn command_line(&mut self, command: &SimpleCommand) -> Result<Vec<Arg>, NoMatch> {
        if !(self.is_zsh() && slice(&self.source, command.name.span) == "noglob") {
            return self.words(command);
        }
        let noglob = mem::replace(&mut self.state.scope.settings.noglob, true);
        let words = self.words(command);
        self.state.scope.settings.noglob = noglob;
        words
    }

    fn words(&mut self, command: &SimpleCommand) -> Result<Vec<Arg>, NoMatch> {
        if slice(&self.source, command.name.span).is_empty() && command.args.is_empty() {
            return Ok(Vec::new());
        }
        let mut args = self.expand_all(std::slice::from_ref(&command.name))?;
        // Listing folders is the slowest part of most commands, and is of no use to these.
        let name = args.first().and_then(Arg::known);
        let skips_globs = name.is_some_and(|name| {
            !self.state.scope.functions.contains_key(name) && programs::ignores_matches(name)
        });
        if skips_globs {
            args.extend(command.args.iter().map(|word| self.expand_one(word)));
        } else {
            args.extend(self.expand_all(&command.args)?);
        }
        Ok(args)
    }

    fn call(&mut self, args: &[Arg]) -> Status {
        let function = args[0].known().and_then(|name| self.state.scope.functions.get(name));
        match function.cloned() {
            Some(Some(function)) => self.call_function(&function, &args[1..]),
            Some(None) => {
                let outcome = self.give_up();
                self.join(outcome)
            }
            None => self.run(args),
        }
    }

    fn call_function(&mut self, function: &Function, args: &[Arg]) -> Status {
        let (hidden, since) = (self.state.scope.hidden.len(), self.jumps.len());
        self.hide(PARAMETERS);
        self.state.scope.set(PARAMETERS, args.to_vec());
        let loops = mem::take(&mut self.loops);
        self.calls += 1;
        let outcome =
            self.with_source(function.source.clone(), |shell| shell.statement(&function.body));
        (self.calls, self.loops) = (self.calls - 1, loops);
        let outcome = outcome.or(self.land(since, JumpKind::Return));
        let status = self.join(outcome);
        self.reveal(hidden);
        status
    }

    /// Follows a builtin or a program, whose name is the first of `args`.
    pub fn run(&mut self, args: &[Arg]) -> Status {
        self.programs_run += 1;
        self.steps += args.len() / ARGS_PER_STEP;
        let exit = self.nested(|shell| programs::run(shell, args));
        let Exit { status, output } = exit.unwrap_or_else(|| self.unknown_program());
        if status != Status::Success || output.is_unknown() {
            self.write_to(self.state.scope.stderr, Content::Unknown);
        }
        self.write_to(self.state.scope.stdout, output);
        status
    }

    pub fn unknown_program(&mut self) -> Exit {
        self.unknown_programs += 1;
        self.opaque();
        self.state.stdin = Content::Unknown;
        Exit::UNKNOWN
    }

    fn hide(&mut self, name: &str) {
        let scope = &mut self.state.scope;
        scope.hidden.push((name.to_owned(), scope.variables.get(name).cloned()));
    }

    fn reveal(&mut self, count: usize) {
        let scope = &mut self.state.scope;
        while scope.hidden.len() > count
            && let Some((name, variable)) = scope.hidden.pop()
        {
            scope.restore(&name, variable);
        }
    }

    pub fn assign(&mut self, name: &str, values: Vec<Arg>) {
        let is_inert = matches!(&values[..], [only] if only.is("cat") || only.is(""));
        if changes_what_programs_do(name) && !(is_inert && name.ends_with("PAGER")) {
            self.prediction.opaque = true;
        }
        // zsh refuses this name, which scripts written for bash often use.
        self.prediction.opaque |= self.is_zsh() && name == "status";
        self.state.scope.settings.globs_are_unknown |= name == "GLOBIGNORE";
        self.unset.note_set(name);
        self.state.scope.set(name, values);
    }

    fn assignment(&mut self, assignment: &Assignment) -> Result<(), NoMatch> {
        let name = assignment.target.name.as_str();
        let old = self.state.scope.values(name).map_or(vec![Arg::unknown()], Vec::from);
        let mut values = if assignment.append { old } else { Vec::new() };
        match &assignment.value {
            AssignmentValue::Scalar(word) => {
                let value = self.expand_one(word);
                // zsh adds a value to an array, where bash extends the first.
                let is_zsh_array = self.is_zsh() && values.len() > 1;
                match values.first_mut().filter(|_| !is_zsh_array) {
                    Some(first) => first.push(&value),
                    None => values.push(value),
                }
            }
            AssignmentValue::Compound(array) => {
                for element in &array.elements {
                    match element {
                        ArrayElem::Sequential(item) if array.kind != ArrayKind::Associative => {
                            values.extend(self.expand_all(std::slice::from_ref(&item.word))?);
                        }
                        _ => values = vec![self.unknown_expansion(array.span)],
                    }
                }
            }
        }
        if assignment.target.subscript.is_some() {
            values = vec![self.unknown_expansion(assignment.target.span)];
        }
        self.assign(name, values);
        Ok(())
    }

    /// `export`, `local`, `declare` and their kin.
    pub fn declare(&mut self, clause: &DeclClause) -> Outcome {
        let mut exports = clause.variant == "export";
        let is_local = self.calls > 0 && is_among(&clause.variant, "local declare typeset");
        if !clause.assignments.is_empty() {
            return self.give_up_in_same_folder();
        }
        let mut alters_values = false;
        for operand in &clause.operands {
            let name = match operand {
                DeclOperand::Flag(word) => {
                    let flag = self.expand_one(word).text;
                    if flag.contains(['n', 'g']) {
                        return self.give_up_in_same_folder();
                    }
                    exports |= flag.contains('x');
                    alters_values |= flag.contains(|letter| !"-xra".contains(letter));
                    continue;
                }
                DeclOperand::Dynamic(word) => {
                    self.expand_one(word);
                    self.prediction.opaque = true;
                    self.forget_variables();
                    continue;
                }
                DeclOperand::Name(reference) => &reference.name,
                DeclOperand::Assignment(assignment) => &assignment.target.name,
            };
            if is_local {
                self.hide(name);
            }
            if let DeclOperand::Assignment(assignment) = operand {
                let Ok(()) = self.assignment(assignment) else { return self.abort() };
            } else if is_local {
                self.assign(name, Vec::new());
            }
            if alters_values {
                self.assign(name, vec![Arg::unknown()]);
            }
            if exports {
                self.state.scope.export(name);
            }
        }
        if alters_values || clause.operands.is_empty() {
            self.write_to(self.state.scope.stdout, Content::Unknown);
        }
        self.outcome(Status::Success)
    }
}

/// Variables that can make a reading program run other code or write a log.
fn changes_what_programs_do(name: &str) -> bool {
    const NAMES: &str = "PATH path HOME ENV BASH_ENV ZDOTDIR SHELLOPTS BASHOPTS PS4 EDITOR VISUAL \
                         SSLKEYLOGFILE CURL_HOME GCONV_PATH";
    const STARTS: &[&str] = &["LD_", "DYLD_", "GIT_", "LESS", "XDG_", "AWK"];
    const PARTS: &[&str] = &["PAGER", "BROWSER", "_CONFIG", "_OPTIONS"];
    is_among(name, NAMES)
        || PARTS.iter().any(|part| name.contains(part))
        || (STARTS.iter().any(|start| name.starts_with(start))
            && !is_among(name, "GIT_DIR GIT_WORK_TREE GIT_OPTIONAL_LOCKS GIT_TERMINAL_PROMPT"))
}
