//! The programs that install unclobber, and so can remove it.

use super::Exit;
use crate::Request;
use crate::shell::arg::Arg;
use crate::shell::options::Options;
use crate::shell::{Shell, is_among};

pub fn cargo(shell: &mut Shell, args: &[Arg]) -> Exit {
    let options = Options::parse("p|package= root= h|help bin|color|config|Z=", args);
    let mut words = options.operands.iter().skip_while(|word| word.text.starts_with('+'));
    let removes = words.next().is_some_and(|word| word.is("uninstall"))
        && words.chain(options.values("p")).any(is_ours)
        && options.value("root").is_none_or(|root| holds_this_program(shell, root));
    uninstall_if(shell, removes && !options.has("h"))
}

pub fn claude(shell: &mut Shell, args: &[Arg]) -> Exit {
    let options = Options::parse("s|scope= h|help", args);
    let removes = matches!(&options.operands[..], [noun, verb, .., name]
        if is_among(&noun.text, "plugin plugins")
            && is_among(&verb.text, "uninstall remove disable")
            && is_ours(name));
    uninstall_if(shell, removes && !options.has("h"))
}

/// A version or a marketplace may follow the name.
fn is_ours(name: &Arg) -> bool {
    name.is("unclobber") || name.text.starts_with("unclobber@")
}

/// Removing a copy that was installed elsewhere leaves the guards as they are.
fn holds_this_program(shell: &Shell, root: &Arg) -> bool {
    let (root, program) = (shell.follow(root), std::env::current_exe());
    root.is_ok_and(|root| program.is_ok_and(|program| program.starts_with(root.path.join("bin"))))
}

fn uninstall_if(shell: &mut Shell, removes: bool) -> Exit {
    shell.prediction.requests.extend(removes.then_some(Request::Uninstall));
    shell.unknown_program()
}
