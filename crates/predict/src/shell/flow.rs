//! Lists, pipelines, branches and subshells.

use std::mem;
use std::rc::Rc;

use shuck_ast::{
    BinaryCommand, BinaryOp, BuiltinCommand, CaseCommand, CaseTerminator, Command, CompoundCommand,
    FunctionDef, IfCommand, Pattern, Stmt, StmtSeq, StmtTerminator,
};

use super::content::Content;
use super::redirect::{redirects_stdin, redirects_stdout};
use super::state::{Function, Jump, JumpKind, Outcome, State, Status, Stream};
use super::{Shell, glob};

impl Shell<'_> {
    pub fn outcome(&self, status: Status) -> Outcome {
        Outcome::new(&self.state, status)
    }

    /// Merges the states in which a command may end, and goes on from there.
    pub fn join(&mut self, outcome: Outcome) -> Status {
        let status = outcome.status();
        if let Some(state) = outcome.into_state() {
            self.state = state;
        }
        status
    }

    /// Passes over commands that cannot be followed, and that may change anything about this shell.
    pub fn give_up(&mut self) -> Outcome {
        self.state.scope.enter(None);
        self.give_up_in_same_folder()
    }

    /// The same for what hardly ever changes the working folder, such as `alias`.
    /// Doubting the folder would switch off every prediction that follows.
    pub fn give_up_in_same_folder(&mut self) -> Outcome {
        self.opaque();
        self.forget_variables();
        self.use_streams_unseen();
        self.outcome(Status::Unknown)
    }

    pub fn forget_variables(&mut self) {
        self.state.scope.forget(|name| name != "HOME" && name != "PWD");
        self.unset.stop_watching();
    }

    pub fn list(&mut self, list: &StmtSeq) -> Outcome {
        let mut outcome = self.outcome(Status::Success);
        for (index, statement) in list.stmts.iter().enumerate() {
            if self.join(outcome) == Status::Never {
                list.stmts[index..].iter().for_each(|it| self.skip(|shell| shell.statement(it)));
                return Outcome::default();
            }
            outcome = self.statement(statement);
        }
        outcome
    }

    pub fn statement(&mut self, statement: &Stmt) -> Outcome {
        let outcome = self.nested(|shell| {
            if !matches!(statement.terminator, Some(StmtTerminator::Background(_))) {
                return shell.foreground(statement);
            }
            shell.prediction.detaches = true;
            shell.subshell(|shell| shell.foreground(statement));
            shell.state.files.disturb();
            shell.use_streams_unseen();
            shell.outcome(Status::Success)
        });
        outcome.unwrap_or_else(|| self.give_up())
    }

    fn foreground(&mut self, statement: &Stmt) -> Outcome {
        if statement.negated {
            return self.tested(|shell| shell.command(statement)).not();
        }
        let mut outcome = self.command(statement);
        // In any other statement, `set -e` has already met the command that failed.
        let is_one_command = match &statement.command {
            Command::Binary(binary) => is_pipe(binary),
            Command::Compound(compound) => {
                matches!(compound, CompoundCommand::Subshell(_) | CompoundCommand::Conditional(_))
            }
            _ => true,
        };
        if is_one_command
            && !self.is_tested
            && let Some(failure) = outcome.failure.take_if(|state| state.scope.settings.errexit)
        {
            self.undecided_conditions += usize::from(outcome.success.is_some());
            self.jump(JumpKind::Exit, Outcome { success: None, failure: Some(failure) });
        }
        outcome
    }

    fn command(&mut self, statement: &Stmt) -> Outcome {
        let redirects = &statement.redirects;
        match &statement.command {
            Command::Simple(simple) => self.simple(simple, redirects),
            Command::Decl(clause) => self.redirected(redirects, |shell| shell.declare(clause)),
            Command::Builtin(builtin) => self.redirected(redirects, |shell| shell.leave(builtin)),
            Command::Binary(binary) => self.redirected(redirects, |shell| shell.binary(binary)),
            Command::Compound(body) => self.redirected(redirects, |shell| shell.compound(body)),
            Command::Function(function) => self.define(function),
            Command::AnonymousFunction(_) => self.give_up(),
        }
    }

    fn compound(&mut self, compound: &CompoundCommand) -> Outcome {
        match compound {
            CompoundCommand::BraceGroup(list) => self.list(list),
            CompoundCommand::Subshell(list) => {
                let status = self.subshell(|shell| shell.list(list));
                self.outcome(status)
            }
            CompoundCommand::If(command) => self.if_command(command),
            CompoundCommand::Case(command) => self.case(command),
            CompoundCommand::For(command) => self.for_loop(command),
            CompoundCommand::Foreach(command) => {
                self.for_each(&command.variable, Some(&command.words), &command.body)
            }
            CompoundCommand::Repeat(command) => {
                self.expand_one(&command.count);
                self.unknown_turns(|shell| shell.list(&command.body))
            }
            CompoundCommand::While(command) => {
                self.while_loop(&command.condition, false, &command.body)
            }
            CompoundCommand::Until(command) => {
                self.while_loop(&command.condition, true, &command.body)
            }
            CompoundCommand::ArithmeticFor(command) => {
                self.unknown_expansion(command.left_paren_span.merge(command.right_paren_span));
                self.unknown_turns(|shell| shell.list(&command.body))
            }
            CompoundCommand::Arithmetic(command) if command.expr_ast.is_some() => {
                self.unknown_expansion(command.span);
                self.outcome(Status::Unknown)
            }
            CompoundCommand::Conditional(command) => {
                let status = self.conditional(&command.expression);
                self.outcome(status)
            }
            CompoundCommand::Time(time) => {
                self.write_to(self.state.scope.stderr, Content::Unknown);
                match &time.command {
                    Some(statement) => self.statement(statement),
                    None => self.outcome(Status::Success),
                }
            }
            other => {
                self.prediction.detaches |= matches!(other, CompoundCommand::Coproc(_));
                self.give_up()
            }
        }
    }

    /// Follows a condition, in which `set -e` does not apply.
    pub fn tested(&mut self, body: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let outer = mem::replace(&mut self.is_tested, true);
        let outcome = body(self);
        self.is_tested = outer;
        outcome
    }

    /// Follows `body` from a state, if there is one. It may or may not run where `is_doubtful`.
    pub fn branch(
        &mut self,
        start: Option<State>,
        is_doubtful: bool,
        body: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let Some(start) = start else {
            self.skip(body);
            return Outcome::default();
        };
        self.state = start;
        self.undecided_conditions += usize::from(is_doubtful);
        let jumps = self.jumps.len();
        let outcome = body(self);
        // What follows a branch that may have jumped is as doubtful as the branch.
        self.undecided_conditions -= usize::from(is_doubtful && self.jumps.len() == jumps);
        outcome
    }

    fn binary(&mut self, binary: &BinaryCommand) -> Outcome {
        let (first, rest) = chain(binary);
        if is_pipe(binary) {
            return self.pipeline(first, &rest);
        }
        let mut outcome = self.tested(|shell| shell.statement(first));
        for (index, link) in rest.iter().enumerate() {
            let is_doubtful = outcome.status() == Status::Unknown;
            let start = match link.op {
                BinaryOp::And => outcome.success.take(),
                _ => outcome.failure.take(),
            };
            outcome = outcome.or(self.branch(start, is_doubtful, |shell| {
                if index + 1 == rest.len() {
                    shell.statement(&link.right)
                } else {
                    shell.tested(|shell| shell.statement(&link.right))
                }
            }));
        }
        outcome
    }

    fn pipeline(&mut self, first: &Stmt, rest: &[&BinaryCommand]) -> Outcome {
        if let Some(last) = rest.last() {
            self.truncate_early(&last.right.redirects);
        }
        let (mut stage, mut all, was_piped) = (first, Status::Success, self.is_piped);
        for link in rest {
            let (output, status) = self.capture(|shell| {
                if link.op == BinaryOp::PipeAll {
                    shell.state.scope.stderr = shell.state.scope.stdout;
                }
                shell.statement(stage)
            });
            // zsh joins a pipe with the redirections of the same stream, which bash lets win.
            let is_joined = self.is_zsh() && stage.redirects.iter().any(redirects_stdout);
            self.state.stdin = if is_joined { Content::Unknown } else { output };
            (stage, all, self.is_piped) = (&link.right, all.and(status), true);
            if self.is_zsh() && stage.redirects.iter().any(redirects_stdin) {
                self.output_is_inexact = true;
            }
        }
        let last = if self.is_zsh() {
            // The last stage runs in the shell itself.
            let outcome = self.statement(stage);
            self.join(outcome)
        } else {
            self.subshell(|shell| shell.statement(stage))
        };
        (self.state.stdin, self.is_piped) = (Content::Unknown, was_piped);
        let counts_all = self.state.scope.settings.pipefail && last != Status::Never;
        self.outcome(if counts_all { all.and(last) } else { last })
    }

    /// What zsh does when a pattern of its own command matches no file.
    pub fn abort(&mut self) -> Outcome {
        self.write_to(self.state.scope.stderr, Content::Unknown);
        self.jump(JumpKind::Abort, self.outcome(Status::Failure));
        Outcome::default()
    }

    pub fn subshell(&mut self, body: impl FnOnce(&mut Self) -> Outcome) -> Status {
        let (scope, jumps) = (self.state.scope.clone(), self.jumps.len());
        let outcome = body(self);
        let outcome = self.jumps.drain(jumps..).fold(outcome, |all, jump| all.or(jump.outcome));
        let status = self.join(outcome);
        self.state.scope = scope;
        status
    }

    /// Follows `body` in a subshell, and collects what it prints.
    pub fn capture(&mut self, body: impl FnOnce(&mut Self) -> Outcome) -> (Content, Status) {
        let stream = self.state.streams.len();
        self.state.streams.push(Stream { content: Content::empty(), file: None, copy_to: None });
        let status = self.subshell(|shell| {
            shell.state.scope.stdout = Some(stream);
            body(shell)
        });
        (self.state.streams.pop().map_or(Content::Unknown, |stream| stream.content), status)
    }

    fn if_command(&mut self, command: &IfCommand) -> Outcome {
        let further = command.elif_branches.iter().map(|(condition, body)| (condition, body));
        let arms = [(&command.condition, &command.then_branch)].into_iter().chain(further);
        let test =
            |shell: &mut Self, condition: &StmtSeq| shell.tested(|shell| shell.list(condition));
        self.first_that_holds(arms, test, command.else_branch.as_ref())
    }

    /// Follows the body of the first arm whose test succeeds, or else `otherwise`.
    fn first_that_holds<'b, T>(
        &mut self,
        arms: impl Iterator<Item = (T, &'b StmtSeq)>,
        test: impl Fn(&mut Self, T) -> Outcome,
        otherwise: Option<&StmtSeq>,
    ) -> Outcome {
        let (mut done, mut rest) = (Outcome::default(), Some(self.state.clone()));
        let mut is_doubtful = false;
        for (condition, body) in arms {
            let tested = self.branch(rest, is_doubtful, |shell| test(shell, condition));
            is_doubtful |= tested.status() == Status::Unknown;
            done = done.or(self.branch(tested.success, is_doubtful, |shell| shell.list(body)));
            rest = tested.failure;
        }
        done.or(match otherwise {
            Some(body) => self.branch(rest, is_doubtful, |shell| shell.list(body)),
            None => Outcome { success: rest, failure: None },
        })
    }

    fn case(&mut self, command: &CaseCommand) -> Outcome {
        let subject = self.expand_one(&command.word);
        if command.cases.iter().any(|case| case.terminator != CaseTerminator::Break) {
            return self.give_up();
        }
        let test = |shell: &mut Self, patterns: &[Pattern]| {
            let matched = patterns.iter().fold(Status::Failure, |matched, pattern| {
                matched.or(glob::word_matches(shell.pattern(pattern).as_deref(), &subject))
            });
            shell.outcome(matched)
        };
        self.first_that_holds(
            command.cases.iter().map(|it| (&it.patterns[..], &it.body)),
            test,
            None,
        )
    }

    fn define(&mut self, definition: &FunctionDef) -> Outcome {
        let function = Function { source: self.source.clone(), body: (*definition.body).clone() };
        let function = Rc::new(function);
        for name in definition.header.entries.iter().filter_map(|name| name.static_name.as_ref()) {
            Rc::make_mut(&mut self.state.scope.functions)
                .insert(name.to_string(), Some(function.clone()));
        }
        self.outcome(Status::Success)
    }

    fn leave(&mut self, builtin: &BuiltinCommand) -> Outcome {
        let (operand, extra, assignments) = match builtin {
            BuiltinCommand::Break(it) => (&it.depth, &it.extra_args, &it.assignments),
            BuiltinCommand::Continue(it) => (&it.depth, &it.extra_args, &it.assignments),
            BuiltinCommand::Return(it) => (&it.code, &it.extra_args, &it.assignments),
            BuiltinCommand::Exit(it) => (&it.code, &it.extra_args, &it.assignments),
        };
        if !extra.is_empty() || !assignments.is_empty() {
            return self.give_up();
        }
        let operand = operand.as_ref().map(|word| self.expand_one(word));
        let number = operand.and_then(|arg| arg.known()?.parse::<usize>().ok());
        let code = Status::from(number.map(|code| code == 0));
        let (kind, status) = match builtin {
            BuiltinCommand::Break(_) => (JumpKind::Break(number.unwrap_or(1)), Status::Success),
            BuiltinCommand::Continue(_) => {
                (JumpKind::Continue(number.unwrap_or(1)), Status::Success)
            }
            BuiltinCommand::Return(_) => (JumpKind::Return, code),
            BuiltinCommand::Exit(_) => (JumpKind::Exit, code),
        };
        // With nothing to leave, the shell complains and goes on.
        let has_somewhere_to_go = match kind {
            JumpKind::Break(count) | JumpKind::Continue(count) => (1..=self.loops).contains(&count),
            JumpKind::Return => self.calls > 0,
            JumpKind::Exit | JumpKind::Abort => true,
        };
        if !has_somewhere_to_go {
            return self.give_up();
        }
        self.jump(kind, self.outcome(status));
        Outcome::default()
    }

    pub fn jump(&mut self, kind: JumpKind, outcome: Outcome) {
        self.jumps.push(Jump { kind, outcome });
    }

    /// Takes the jumps of one kind from index `since` on, and merges their states.
    pub fn land(&mut self, since: usize, kind: JumpKind) -> Outcome {
        let landing = self.jumps.extract_if(since.., |jump| jump.kind == kind);
        landing.fold(Outcome::default(), |all, jump| all.or(jump.outcome))
    }
}

fn is_pipe(binary: &BinaryCommand) -> bool {
    matches!(binary.op, BinaryOp::Pipe | BinaryOp::PipeAll)
}

/// Flattens `a && b || c` or `a | b | c`, which the parser nests to the left.
fn chain(last: &BinaryCommand) -> (&Stmt, Vec<&BinaryCommand>) {
    let (mut first, mut links) = (&*last.left, vec![last]);
    while let Command::Binary(link) = &first.command
        && is_pipe(link) == is_pipe(last)
        && !first.negated
        && first.redirects.is_empty()
    {
        links.push(link);
        first = &link.left;
    }
    links.reverse();
    (first, links)
}
