//! `git push`, which with force overwrites whatever a remote has.

use super::folder;
use crate::shell::Shell;
use crate::shell::arg::Arg;
use crate::shell::options::{Options, Syntax};
use crate::shell::programs::irreversible::{FORCE_PUSH, shown};
use crate::{Irreversible, Loss};

const SYNTAX: Syntax =
    "f|force no-force mirror|prune tags n|dry-run|h|help o|push-option|repo|receive-pack|exec=";

/// `global` is all that stands before `args`, with the word `push` at its end.
pub fn note_force(shell: &mut Shell, global: &[Arg], args: &[Arg]) {
    let options = Options::parse(SYNTAX, args);
    let refspecs = options.operands.get(1..).unwrap_or_default();
    let forces_all = options.last_of("f no-force") == Some("f");
    // Moving a tag is routine, and git refuses a lease on one.
    let is_tag = |refspec: &Arg| {
        let name = refspec.text.rsplit([':', '+']).next().unwrap_or_default();
        name.starts_with("refs/tags/") || folder::has_ref(shell, &["tags"], name)
    };
    let overwrites_a_branch = match refspecs {
        [] => forces_all && !options.has("tags"),
        _ => refspecs.iter().any(|it| (forces_all || it.text.starts_with('+')) && !is_tag(it)),
    };
    if !(overwrites_a_branch || options.has("mirror")) || options.has("n") {
        return;
    }
    let lease = Arg::new("--force-with-lease");
    let leased: Vec<_> =
        global.iter().cloned().chain([lease]).chain(args.iter().filter_map(unforced)).collect();
    // Advice must work as it is printed, so one with a part left out is no use.
    let loss = Loss::RemoteCommits {
        with_lease: Some(shown("git", &leased))
            .filter(|it| !options.has("mirror") && !it.contains('…')),
    };
    let command = shown("git", &[global, args].concat());
    shell.note_irreversible(Irreversible { kind: FORCE_PUSH, command, loss });
}

fn unforced(arg: &Arg) -> Option<Arg> {
    let is_cluster = arg.text.starts_with('-') && !arg.text.starts_with("--");
    match arg.text.as_str() {
        "-f" | "--force" | "--force-with-lease" => None,
        text if is_cluster && !text.starts_with("-o") => Some(Arg::new(text.replace('f', ""))),
        text => Some(arg.tail(usize::from(text.starts_with('+')))),
    }
}
