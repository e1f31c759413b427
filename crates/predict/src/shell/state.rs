//! What is known at one point of a command, and how two paths through it join.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use shuck_ast::Stmt;

use super::arg::Arg;
use super::content::Content;
use super::files::Files;
use crate::Context;

/// The name under which the positional parameters are kept.
pub const PARAMETERS: &str = "@";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Success,
    Failure,
    Unknown,
    /// The command does not come back: `exit`, `break`.
    Never,
}

impl Status {
    pub fn not(self) -> Self {
        match self {
            Self::Success => Self::Failure,
            Self::Failure => Self::Success,
            other => other,
        }
    }

    /// Success only if both succeed.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Failure, _) | (_, Self::Failure) => Self::Failure,
            (Self::Success, Self::Success) => Self::Success,
            _ => Self::Unknown,
        }
    }

    pub fn or(self, other: Self) -> Self {
        self.not().and(other.not()).not()
    }
}

impl From<Option<bool>> for Status {
    fn from(holds: Option<bool>) -> Self {
        holds.map_or(Self::Unknown, |holds| if holds { Self::Success } else { Self::Failure })
    }
}

#[derive(Clone, PartialEq)]
pub struct Variable {
    /// One value for a plain variable, any number for an array, and none if it is unset.
    pub values: Rc<[Arg]>,
    pub is_exported: bool,
}

pub struct Function {
    pub source: Rc<str>,
    pub body: Stmt,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Settings {
    pub errexit: bool,
    pub pipefail: bool,
    pub noclobber: bool,
    pub noglob: bool,
    pub dotglob: bool,
    pub nullglob: bool,
    pub globstar: bool,
    /// zsh's options of these names, which make it more like bash.
    pub no_nomatch: bool,
    pub sh_word_split: bool,
    /// Some other setting changes what a glob matches.
    pub globs_are_unknown: bool,
}

/// An index into [`State::streams`], or `None` for output that goes nowhere that matters.
pub type Sink = Option<usize>;

/// The part of the state that a subshell keeps to itself.
#[derive(Clone, Default)]
pub struct Scope {
    /// As `pwd` prints it, with links not resolved.
    pub cwd: Option<Rc<Path>>,
    /// What `pushd` has saved. Anything below these is unknown.
    pub saved_folders: Vec<Option<Rc<Path>>>,
    /// A variable that is not here is unknown.
    pub variables: Rc<BTreeMap<String, Variable>>,
    /// The values that `local` has hidden, innermost last.
    pub hidden: Vec<(String, Option<Variable>)>,
    /// `None` for a function whose definition depends on an undecided condition.
    pub functions: Rc<BTreeMap<String, Option<Rc<Function>>>>,
    pub settings: Settings,
    pub stdout: Sink,
    pub stderr: Sink,
}

impl Scope {
    pub fn values(&self, name: &str) -> Option<&[Arg]> {
        Some(&self.variables.get(name)?.values)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.values(name)?.first()?.known()
    }

    pub fn set(&mut self, name: &str, values: Vec<Arg>) {
        let is_exported = self.variables.get(name).is_some_and(|old| old.is_exported);
        self.restore(name, Some(Variable { values: values.into(), is_exported }));
    }

    pub fn export(&mut self, name: &str) {
        if let Some(variable) = Rc::make_mut(&mut self.variables).get_mut(name) {
            variable.is_exported = true;
        }
    }

    pub fn restore(&mut self, name: &str, variable: Option<Variable>) {
        let variables = Rc::make_mut(&mut self.variables);
        match variable {
            Some(variable) => variables.insert(name.to_owned(), variable),
            None => variables.remove(name),
        };
    }

    /// Makes unknown the value of each variable that `is_affected` picks.
    pub fn forget(&mut self, is_affected: impl Fn(&str) -> bool) {
        for (name, variable) in Rc::make_mut(&mut self.variables) {
            if is_affected(name) {
                variable.values = [Arg::unknown()].into();
            }
        }
    }

    pub fn enter(&mut self, folder: Option<Rc<Path>>) {
        let text = folder.as_deref().and_then(Path::to_str).map(str::to_owned);
        self.set("PWD", vec![text.into()]);
        self.cwd = folder;
    }

    /// Whether a command would do the same in both.
    pub fn is_same(&self, other: &Self) -> bool {
        self.cwd == other.cwd
            && self.saved_folders == other.saved_folders
            && self.settings == other.settings
            && self.variables == other.variables
            && self.functions.len() == other.functions.len()
            && self.functions.values().flatten().count()
                == other.functions.values().flatten().count()
    }

    fn merge(&mut self, other: Self) {
        if self.cwd != other.cwd {
            self.cwd = None;
        }
        if self.saved_folders != other.saved_folders {
            self.saved_folders.clear();
        }
        if self.settings != other.settings {
            self.settings = Settings { globs_are_unknown: true, ..Settings::default() };
        }
        if self.variables != other.variables {
            let ours = Rc::clone(&self.variables);
            for name in ours.keys().chain(other.variables.keys()) {
                if ours.get(name) != other.variables.get(name) {
                    self.set(name, vec![Arg::unknown()]);
                }
            }
        }
        if !Rc::ptr_eq(&self.functions, &other.functions) {
            let ours = Rc::clone(&self.functions);
            for name in ours.keys().chain(other.functions.keys()) {
                let definitions = (ours.get(name), other.functions.get(name));
                if !matches!(definitions, (Some(Some(a)), Some(Some(b))) if Rc::ptr_eq(a, b)) {
                    Rc::make_mut(&mut self.functions).insert(name.clone(), None);
                }
            }
        }
    }
}

/// An open pipe or redirection, and what has been written to it so far.
#[derive(Clone)]
pub struct Stream {
    pub content: Content,
    pub file: Option<Rc<Path>>,
    /// An earlier stream that gets the same content, as with zsh's `> a > b`.
    pub copy_to: Sink,
}

#[derive(Clone)]
pub struct State {
    pub scope: Scope,
    pub files: Files,
    pub streams: Vec<Stream>,
    /// What is left to read.
    pub stdin: Content,
}

impl State {
    pub fn new(context: &Context) -> Self {
        let mut scope = Scope::default();
        scope.enter(Some(context.cwd.into()));
        let temp = unclobber_base::env::path_var("TMPDIR");
        for (name, path) in [("HOME", Some(&context.env.user_home)), ("TMPDIR", temp.as_ref())] {
            if let Some(text) = path.map(PathBuf::as_path).and_then(Path::to_str) {
                scope.set(name, vec![Arg::new(text)]);
                scope.export(name);
            }
        }
        scope.export("PWD");
        Self { scope, files: Files::default(), streams: Vec::new(), stdin: Content::Unknown }
    }

    /// Keeps only what holds in both states.
    pub fn merge(mut self, other: Self) -> Self {
        self.scope.merge(other.scope);
        self.files.merge(other.files);
        let streams = self.streams.iter_mut().zip(&other.streams);
        let contents = streams.map(|(ours, theirs)| (&mut ours.content, &theirs.content));
        for (ours, theirs) in contents.chain([(&mut self.stdin, &other.stdin)]) {
            if !ours.is_same(theirs) {
                *ours = Content::Unknown;
            }
        }
        self
    }
}

pub fn either(a: Option<State>, b: Option<State>) -> Option<State> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.merge(b)),
        (a, b) => a.or(b),
    }
}

/// The state after a command if it succeeds and if it fails; `None` where that cannot happen.
#[derive(Default)]
pub struct Outcome {
    pub success: Option<State>,
    pub failure: Option<State>,
}

impl Outcome {
    pub fn new(state: &State, status: Status) -> Self {
        let state_if =
            |wanted| (status == wanted || status == Status::Unknown).then(|| state.clone());
        Self { success: state_if(Status::Success), failure: state_if(Status::Failure) }
    }

    pub fn status(&self) -> Status {
        match (&self.success, &self.failure) {
            (Some(_), Some(_)) => Status::Unknown,
            (Some(_), None) => Status::Success,
            (None, Some(_)) => Status::Failure,
            (None, None) => Status::Never,
        }
    }

    pub fn not(self) -> Self {
        Self { success: self.failure, failure: self.success }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            success: either(self.success, other.success),
            failure: either(self.failure, other.failure),
        }
    }

    pub fn into_state(self) -> Option<State> {
        either(self.success, self.failure)
    }

    pub fn states(&mut self) -> impl Iterator<Item = &mut State> {
        self.success.iter_mut().chain(&mut self.failure)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JumpKind {
    /// With the number of loops to leave.
    Break(usize),
    Continue(usize),
    Return,
    Exit,
    /// An error after which zsh drops the rest of the text that it is running.
    Abort,
}

pub struct Jump {
    pub kind: JumpKind,
    pub outcome: Outcome,
}
