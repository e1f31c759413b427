//! Shell commands.
//!
//! The command is walked as a shell would run it, but over a model: variables, the working folder
//! and an overlay of the files that earlier parts changed. Whatever the model cannot tell is
//! unknown, and a write that depends on something unknown makes the prediction opaque.

mod arg;
mod braces;
mod condition;
mod content;
mod expand;
mod files;
mod flow;
mod glob;
mod loops;
mod options;
mod parameter;
mod programs;
mod quoted;
mod redirect;
mod roots;
mod script;
mod simple;
mod size;
mod state;
mod trials;
mod unset;
mod writes;
mod zsh;

use std::path::PathBuf;
use std::rc::Rc;

use shuck_ast::{Command, Span};
use unclobber_base::text::is_among;
use unclobber_model::Dialect;

use self::content::{Origin, Reader};
pub use self::programs::irreversible_kinds;
use self::script::Script;
use self::state::{Jump, Outcome, State};
use self::unset::Unset;
use crate::{Context, Irreversible, Prediction, Request};

/// Statements and programs followed in one call, each turn of a loop included.
const MAX_STEPS: usize = 20_000;
/// Groups, substitutions, functions and wrappers inside one another.
const MAX_DEPTH: usize = 48;

pub fn translate(command: &str, dialect: Dialect, context: &Context) -> Prediction {
    let mut shell = Shell::new(dialect, context);
    let script = shell.parse(command);
    shell.source = command.into();
    shell.follow_script(&script);
    let mut prediction = shell.prediction;
    prediction.only_runs_tests &= shell.unknown_programs == 0;
    prediction.is_unread = shell.is_past_limits && size::names_a_writer(command);
    prediction.opaque |= shell.has_guessed_path && !prediction.is_read_only();
    shell.unset.add_worst_case(&script, shell.source, dialect, context, &mut prediction);
    let is_one_program = shell.programs_run == 1
        && matches!(script.statements(), [only] if matches!(only.command, Command::Simple(_)))
        && prediction.effects.is_empty()
        && !prediction.opaque
        && !prediction.detaches;
    let is_alone = is_one_program && prediction.requests.len() == 1;
    for request in &mut prediction.requests {
        match request {
            Request::Allow { alone, .. } | Request::AllowKind { alone, .. } => *alone = is_alone,
            Request::Consent { id, .. } if !is_alone => *id = None,
            _ => {}
        }
    }
    prediction
}

/// What a host's patch tool does, which is what the `apply_patch` program does.
pub fn translate_patch(patch: &str, context: &Context) -> Prediction {
    let mut shell = Shell::new(Dialect::default(), context);
    programs::run(&mut shell, &["apply_patch", patch].map(arg::Arg::new));
    shell.prediction
}

struct Shell<'a> {
    context: &'a Context<'a>,
    dialect: Dialect,
    reader: Reader<'a>,
    prediction: Prediction,
    /// The text that the spans of the statements being followed point into.
    source: Rc<str>,
    state: State,
    unset: Unset,
    /// Paths through the command that wait for the end of a loop, function or shell.
    jumps: Vec<Jump>,
    /// What the enclosing `unclobber lock` commands hold.
    locks: Vec<PathBuf>,
    /// Where the content of redirections came from, by the index of their effects.
    origins: Vec<(usize, Origin)>,
    /// Some of the command was too large, deep or long to follow.
    is_past_limits: bool,
    /// The variables that the present command has read, and whose values are not known.
    unknown_variables: Vec<String>,
    /// How many undecided conditions the present statement depends on.
    undecided_conditions: usize,
    /// Inside a condition, where `set -e` does not apply.
    is_tested: bool,
    /// The input comes from an earlier stage of a pipeline.
    is_piped: bool,
    /// Inside `adb shell`, where no file has a copy.
    is_on_device: bool,
    /// Output may differ from the model's, for instance in the order of a glob's matches.
    output_is_inexact: bool,
    /// A path depends on something that may differ between the hook and the command's own shell.
    has_guessed_path: bool,
    /// The status of the present command's last substitution.
    substitution_status: state::Status,
    /// How many loops and function calls enclose the present statement.
    loops: usize,
    calls: usize,
    programs_run: usize,
    /// Those of them whose writes are unknown, test runs apart.
    unknown_programs: usize,
    steps: usize,
    depth: usize,
}

impl<'a> Shell<'a> {
    fn new(dialect: Dialect, context: &'a Context<'a>) -> Self {
        Self {
            context,
            dialect,
            reader: Reader::new(context.disk),
            prediction: Prediction::default(),
            source: Rc::default(),
            state: State::new(context),
            unset: Unset::default(),
            jumps: Vec::new(),
            locks: Vec::new(),
            origins: Vec::new(),
            is_past_limits: false,
            unknown_variables: Vec::new(),
            undecided_conditions: 0,
            is_tested: false,
            is_piped: false,
            is_on_device: false,
            output_is_inexact: false,
            has_guessed_path: false,
            substitution_status: state::Status::Success,
            loops: 0,
            calls: 0,
            programs_run: 0,
            unknown_programs: 0,
            steps: 0,
            depth: 0,
        }
    }

    fn parse(&self, text: &str) -> Script {
        Script::parse(text, self.dialect, &self.reader)
    }

    /// Follows text as commands of the present shell.
    fn script(&mut self, text: &str) -> Outcome {
        let script = self.parse(text);
        self.with_source(text.into(), |shell| shell.follow_script(&script))
    }

    fn follow_script(&mut self, script: &Script) -> Outcome {
        match script {
            Script::Whole(list) => return self.list(list),
            Script::Start(list) => {
                let outcome = self.list(list);
                self.join(outcome);
            }
            Script::PastLimits => self.is_past_limits = true,
        }
        self.give_up()
    }

    fn with_source<T>(&mut self, source: Rc<str>, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.source, source);
        let result = body(self);
        self.source = outer;
        result
    }

    /// Takes one step further in, unless the command has used up what it is allowed.
    fn nested<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth >= MAX_DEPTH {
            self.is_past_limits = true;
            return None;
        }
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        Some(result)
    }

    /// Whether a loop may have another turn followed. Loops get only half of the steps, so that
    /// what comes after a long one is still read.
    fn may_repeat(&mut self) -> bool {
        self.prediction.opaque |= self.steps > MAX_STEPS / 2;
        self.steps <= MAX_STEPS / 2
    }

    fn note_irreversible(&mut self, command: Irreversible) {
        if !self.prediction.irreversible.contains(&command) {
            self.prediction.irreversible.push(command);
        }
    }
}

fn slice(source: &str, span: Span) -> &str {
    source.get(span.start.offset()..span.end.offset()).unwrap_or_default()
}
