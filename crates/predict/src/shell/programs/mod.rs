//! What is known about programs. `table` lists them; the other files hold what it points to.

mod apply_patch;
mod archive;
mod brokered;
mod builtins;
mod copy;
mod create;
mod download;
mod edit;
mod filters;
mod find;
mod find_expression;
mod git;
mod installers;
mod irreversible;
mod listings;
mod print;
mod remove;
mod rsync;
mod sed;
mod sed_script;
mod sourcing;
mod table;
mod test_runs;
mod unclobber;
mod wrappers;

pub use self::irreversible::{destroys_data, kinds as irreversible_kinds};
use super::arg::Arg;
use super::content::Content;
use super::options::{Options, Syntax, may_include};
use super::state::Status;
use super::writes::Attempt;
use super::{Shell, is_among};

/// How a program ends, and what it has printed.
pub struct Exit {
    pub status: Status,
    pub output: Content,
}

impl Exit {
    pub const UNKNOWN: Self = Self { status: Status::Unknown, output: Content::Unknown };

    fn with(status: Status) -> Self {
        Self { status, output: Content::Unknown }
    }

    fn silent(status: Status) -> Self {
        Self { status, output: Content::empty() }
    }

    fn printing(output: Content) -> Self {
        Self { status: if output.is_unknown() { Status::Unknown } else { Status::Success }, output }
    }
}

#[derive(Clone, Copy)]
enum Program {
    /// Writes no local file, whatever its arguments.
    Reader,
    /// The same, unless one of these options is given.
    ReaderUnless(&'static str),
    /// The same, if its arguments start with one of these comma-separated lists of words.
    ReaderFor(&'static str),
    /// Runs the command that follows its options and this many operands.
    Wrapper(Syntax, usize),
    /// Followed by a function. With an option that the syntax does not list, it is opaque.
    Model(Syntax, fn(&mut Shell, &Options) -> Exit),
    /// The same, for a program that writes no file whatever its options.
    Filter(Syntax, fn(&mut Shell, &Options) -> Exit),
    /// Followed by a function that reads the arguments itself.
    Custom(fn(&mut Shell, &[Arg]) -> Exit),
}

type Table = &'static [(&'static str, Program)];

fn look_up(table: Table, name: &str) -> Option<Program> {
    table.iter().find(|(names, _)| is_among(name, names)).map(|(_, program)| *program)
}

/// Whether nothing that is known about a program depends on which files its patterns match.
pub fn ignores_matches(name: &str) -> bool {
    name == "ls" || is_among(name, table::READERS)
}

pub fn run(shell: &mut Shell, args: &[Arg]) -> Exit {
    let unknown_before = shell.unknown_programs;
    let exit = follow(shell, args);
    if shell.unknown_programs > unknown_before && test_runs::is_test_run(args) {
        (shell.unknown_programs, shell.prediction.only_runs_tests) = (unknown_before, true);
    }
    exit
}

fn follow(shell: &mut Shell, args: &[Arg]) -> Exit {
    let Some((Some(path), args)) = args.split_first().map(|(name, args)| (name.known(), args))
    else {
        return shell.unknown_program();
    };
    let (folder, name) = path.rsplit_once('/').unwrap_or(("/bin", path));
    let program = look_up(table::PROGRAMS, name);
    if shell.is_on_device || matches!(program, None | Some(Program::ReaderFor(_))) {
        irreversible::note(shell, name, args);
    }
    match program {
        Some(program) if is_among(folder, "/bin /usr/bin") || name == "unclobber" => {
            program.run(shell, args)
        }
        // Very likely the program of that name, but not provably.
        Some(program) if is_among(folder, "/usr/local/bin /opt/homebrew/bin") => {
            shell.prediction.opaque = true;
            program.run(shell, args)
        }
        _ => shell.unknown_program(),
    }
}

impl Program {
    fn run(self, shell: &mut Shell, args: &[Arg]) -> Exit {
        match self {
            Self::Reader => shell.reader_program(),
            Self::ReaderUnless(options) => shell.reader_if(!may_include(args, options)),
            Self::ReaderFor(commands) => {
                shell.reader_if(commands.split(',').any(|command| starts_with(args, command)))
            }
            Self::Wrapper(syntax, skipped) => {
                let options = Options::parse(syntax, args);
                match options.operands.get(skipped..) {
                    Some(command) if options.is_clear() => Exit::silent(shell.run(command)),
                    _ => shell.unknown_program(),
                }
            }
            Self::Model(syntax, follow) => match Options::parse(syntax, args) {
                options if options.has_unlisted => shell.unknown_program(),
                options => {
                    shell.prediction.opaque |= options.may_hide_option;
                    follow(shell, &options)
                }
            },
            Self::Filter(syntax, follow) => match Options::parse(syntax, args) {
                options if options.is_clear() => follow(shell, &options),
                _ => shell.reader_program(),
            },
            Self::Custom(follow) => follow(shell, args),
        }
    }
}

fn starts_with(args: &[Arg], words: &str) -> bool {
    let mut args = args.iter();
    words.split_ascii_whitespace().all(|word| args.next().is_some_and(|arg| arg.is(word)))
}

impl Shell<'_> {
    fn reader_program(&mut self) -> Exit {
        self.state.stdin = Content::Unknown;
        Exit::UNKNOWN
    }

    fn reader_if(&mut self, only_reads: bool) -> Exit {
        if only_reads { self.reader_program() } else { self.unknown_program() }
    }

    /// Whether a program that asks first gets answers, as from `yes`. They are taken to agree.
    fn has_answers(&self) -> bool {
        self.is_piped || !self.state.stdin.is_unknown()
    }

    fn exit_after(&mut self, attempt: Attempt) -> Exit {
        Exit::with(self.settle(attempt))
    }

    /// What a filter reads: the named files one after another, or else its input.
    fn input(&mut self, operands: &[Arg]) -> Exit {
        if operands.is_empty() {
            return Exit::printing(self.take_stdin());
        }
        operands.iter().fold(Exit::silent(Status::Success), |all, operand| {
            let (content, status) = match operand.known() {
                Some("-" | "/dev/stdin") => (self.take_stdin(), Status::Unknown),
                _ => self.read_file(operand),
            };
            Exit { status: all.status.and(status), output: all.output.followed_by(content) }
        })
    }
}
