//! Commands that reach into submodules.

use super::{CHECKS_OUT, Verdict, folder, listing};
use crate::shell::Shell;
use crate::shell::arg::{Arg, all_known};
use crate::shell::options::{Options, Syntax};
use crate::{Change, GitAction};

pub const SUBMODULE: Syntax = "+q|quiet cached";

pub fn submodule(shell: &mut Shell, options: &Options) -> Verdict {
    let Some((action, args)) = options.operands.split_first() else {
        return listing::listing(shell, options);
    };
    let own = Options::parse("f|force recursive cached", args);
    match action.known() {
        Some("status" | "summary") => listing::listing(shell, &own),
        Some("foreach") => {
            foreach(shell, &Options::parse("+recursive q|quiet", args).operands);
            None
        }
        Some("update" | "deinit") if own.has("f") => {
            revert(shell, &own.operands);
            Some(CHECKS_OUT)
        }
        _ => Some(CHECKS_OUT),
    }
}

fn foreach(shell: &mut Shell, command: &[Arg]) {
    // git hands a single word to a shell.
    let command = match all_known(command).as_deref() {
        Some([text]) => ["sh", "-c", text].map(Arg::new).to_vec(),
        _ => command.to_vec(),
    };
    for path in folder::submodules(shell) {
        shell.spawn(&command, |shell| shell.state.scope.enter(Some(path.into())));
    }
    shell.opaque();
}

/// Follows `--recurse-submodules`, or the setting that stands for it, on a command that discards.
pub fn revert_if_recursive(shell: &mut Shell, options: &Options, paths: &[Arg]) {
    let recurses = match options.last_of("recurse-submodules no-recurse-submodules") {
        Some(option) => option == "recurse-submodules",
        None => !folder::submodules(shell).is_empty() && folder::recurses_by_default(shell),
    };
    if recurses {
        revert(shell, paths);
    }
}

/// Discards the changes in the submodules under these paths, or without any in all of them.
fn revert(shell: &mut Shell, paths: &[Arg]) {
    let roots: Vec<_> = paths.iter().filter_map(|path| shell.follow(path).ok()).collect();
    for submodule in folder::submodules(shell) {
        if paths.is_empty() || roots.iter().any(|root| submodule.starts_with(&root.path)) {
            let action = GitAction::Revert { pathspecs: Vec::new(), source: Some("HEAD".into()) };
            shell.record(&submodule, Change::Git(action));
        }
    }
}
