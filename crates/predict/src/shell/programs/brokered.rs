//! Notes the `unclobber` commands that a broker may run outside a host's sandbox.
//!
//! The sandbox is the user's own limit on what an agent writes, so these are only the commands
//! that work on unclobber's state or put back what it recorded. Those that add the agent's text to
//! a file run inside, unless the file is a vault's note, which the guards open to every session.

use std::path::PathBuf;

use crate::shell::arg::{Arg, all_known};
use crate::shell::options::Options;
use crate::shell::{Shell, is_among};
use crate::{Context, Invocation, vaults};

const WORK_ON_STATE: &str = "confirm restore recover undo redo";
/// A broker is a process, and a loop could ask for thousands.
const MAX_BROKERS: usize = 32;

pub fn note(shell: &mut Shell, args: &[Arg], options: &Options) {
    if shell.prediction.brokered.len() < MAX_BROKERS && !options.has("dry-run") {
        let found = invocation(shell, args, options);
        shell.prediction.brokered.extend(found);
    }
}

fn invocation(shell: &Shell, args: &[Arg], options: &Options) -> Option<Invocation> {
    let (words, operands) = (all_known(args)?, all_known(&options.operands)?);
    let cwd = shell.state.scope.cwd.as_deref()?;
    let context = Context { cwd, ..*shell.context };
    let in_vault = |path: PathBuf| {
        let is_note = path.extension().is_some_and(|extension| extension == "md");
        (is_note && vaults::containing(&path, &context).is_some()).then_some(path)
    };
    let (target, reads_input) = match operands[..] {
        [name, ..] if is_among(name, WORK_ON_STATE) => (None, false),
        ["history", ..] if options.has("restore") => (None, false),
        ["order", "add", ..] => (None, words.contains(&"-")),
        ["append", _] => (Some(in_vault(shell.follow(&options.operands[1]).ok()?.path)?), true),
        ["section", action @ ("inject" | "consolidate"), name, ..] => {
            let note = in_vault(vaults::note_argument(name, &context).ok()?)?;
            let has_text = words.iter().any(|word| word.split('=').next() == Some("--text"));
            (Some(note), action == "inject" && !has_text)
        }
        _ => return None,
    };
    let input = if reads_input { shell.state.stdin.bytes(&shell.reader)? } else { Vec::new() };
    Some(Invocation {
        cwd: cwd.to_owned(),
        arguments: words.into_iter().map(str::to_owned).collect(),
        input,
        locks: shell.locks.clone(),
        target,
    })
}
