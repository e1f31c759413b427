//! `eval` and `source`, which run further code in the same shell.
//!
//! Such code nearly always sets up a tool, so the working folder is taken to stay as it is unless
//! a `cd` is seen to run.

use bstr::ByteSlice;
use shuck_ast::{BinaryOp, Command, CompoundCommand, Stmt, StmtSeq};

use super::Exit;
use crate::shell::arg::{Arg, all_known};
use crate::shell::content::Content;
use crate::shell::state::{JumpKind, PARAMETERS};
use crate::shell::{Shell, is_among, slice};

const FOLDER_CHANGERS: &str = "cd chdir pushd popd";

pub fn eval(shell: &mut Shell, args: &[Arg]) -> Exit {
    if let Some(words) = all_known(args) {
        let since = shell.jumps.len();
        let outcome = shell.script(&words.join(" ")).or(shell.land(since, JumpKind::Abort));
        return Exit::silent(shell.join(outcome));
    }
    if args.iter().any(|arg| mentions_cd(&arg.text)) {
        shell.state.scope.enter(None);
    }
    run_unseen(shell, args)
}

/// Unseen code is there to set variables. It is taken to fill in those that are empty, and to
/// leave alone those that the command has given a value.
fn run_unseen(shell: &mut Shell, args: &[Arg]) -> Exit {
    let variables = shell.state.scope.variables.clone();
    shell.state.scope.forget(|name| {
        let is_named = |arg: &Arg| arg.text.contains(&format!("{name}="));
        name == PARAMETERS
            || args.iter().any(is_named)
            || variables.get(name).is_some_and(|it| it.values.iter().all(|value| value.is("")))
    });
    shell.unset.stop_watching();
    shell.use_streams_unseen();
    shell.unknown_program()
}

/// A sourced file is not followed, but what it does not mention is taken to stay as it was.
pub fn source(shell: &mut Shell, args: &[Arg]) -> Exit {
    let Some(bytes) = args.first().and_then(|file| read(shell, file)) else {
        return run_unseen(shell, args);
    };
    let text = bytes.to_str_lossy();
    shell.state.scope.forget(|name| name != "PWD" && text.contains(&format!("{name}=")));
    shell.unset.stop_watching();
    if mentions_cd(&text) && shell.parse(&text).statements().iter().any(|it| runs_cd(it, &text)) {
        shell.state.scope.enter(None);
    }
    shell.unknown_program()
}

/// A file that was there before the command is unlikely to have changed, whatever has run since.
fn read(shell: &Shell, file: &Arg) -> Option<Vec<u8>> {
    let (path, files) = (shell.follow(file).ok()?.path, &shell.state.files);
    let content = if files.is_new(&path) { files.content(&path) } else { Content::on_disk(path) };
    content.bytes(&shell.reader)
}

fn mentions_cd(text: &str) -> bool {
    text.split(|c: char| c.is_whitespace() || ";&|\\".contains(c))
        .any(|word| word.len() > 1 && is_among(word, FOLDER_CHANGERS))
}

/// A `cd` in a function, a subshell or a substitution does not move the shell that reads the file.
fn runs_cd(mut statement: &Stmt, source: &str) -> bool {
    // A loop, since the parser nests a long chain as deeply as it is long.
    while let Command::Binary(chain) = &statement.command
        && matches!(chain.op, BinaryOp::And | BinaryOp::Or)
    {
        if runs_cd(&chain.right, source) {
            return true;
        }
        statement = &chain.left;
    }
    let in_list = |list: &StmtSeq| list.stmts.iter().any(|it| runs_cd(it, source));
    match &statement.command {
        Command::Simple(simple) => {
            let mut words = [&simple.name].into_iter().chain(&simple.args);
            let name = words.find(|word| !is_among(slice(source, word.span), "builtin command"));
            name.is_some_and(|name| mentions_cd(slice(source, name.span)))
        }
        Command::Compound(CompoundCommand::BraceGroup(list)) => in_list(list),
        Command::Compound(CompoundCommand::Case(it)) => it.cases.iter().any(|it| in_list(&it.body)),
        Command::Compound(CompoundCommand::If(it)) => {
            let further = it.elif_branches.iter().flat_map(|(test, body)| [test, body]);
            let lists = [&it.condition, &it.then_branch].into_iter().chain(further);
            lists.chain(&it.else_branch).any(in_list)
        }
        _ => false,
    }
}
