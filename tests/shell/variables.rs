//! Deletes whose path is only partly known.

use unclobber_testkit::Sandbox;

use crate::{numbered, with_users_work};

#[test]
fn a_delete_under_a_folder_above_the_project_is_outside() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    for path in ["\"$HOME/$SUB\"", "~/\"$SUB\"/*", "\"../$SUB\""] {
        session.bash(&format!("SUB=$(pick); rm -rf {path}")).assert_denied("outside");
    }
    session.bash("find ../$(pick) -delete").assert_denied("outside");
    session.bash("SUB=$(pick); rm -rf \"$PWD/$SUB\" ./$SUB /tmp/$SUB").assert_silent();
}

#[test]
fn a_variable_that_nothing_sets_may_not_cost_the_project() {
    let sandbox = with_users_work();
    sandbox.write("env.sh", "export OUT=build\n");
    let session = sandbox.session("s");
    for command in [
        "rm -rf \"$OUT\"/* && OUT=build make; OUT=x",
        "rm -rf \"$OUT\"/*",
        "echo OUT=$OUT; sudo rm -rf ${OUT}/$NAME",
        "rm -rf \"$HOME/$OUT\"",
        "rm -rf ./\"$OUT\"/*",
        "cd $OUT && rm -rf *",
        "find \"$OUT\"/ -delete",
        "bash -c 'find \"./$OUT\" -delete'",
    ] {
        eprintln!("{command}");
        session.bash(command).assert_denied("discard").assert_says("do not carry over");
    }
    for command in [
        "rm -rf \"$OUT\"",
        "rm -rf \"$OUT\"/cache build/\"$OUT\"/*",
        "rm -rf \"${OUT:?}\"/*",
        ": \"${OUT:?}\"; rm -rf \"$OUT\"/*",
        "rm -rf \"${OUT:-build}\"/*",
        "set -eu; rm -rf \"$OUT\"/*",
        "[ -n \"$OUT\" ] && rm -rf \"$OUT\"/*",
        "make; if [[ -d $OUT ]]; then rm -rf $OUT/*; fi",
        "[[ -v OUT ]] && rm -rf $OUT/*",
        "rm -rf \"$CLAUDE_PROJECT_DIR\"/$RANDOM \"$PATH\"/*",
        "OUT=$(pick); rm -rf \"$OUT\"/*",
        "pick | while read -r OUT; do rm -rf \"$OUT\"/*; done",
        "source env.sh; rm -rf \"$OUT\"/*",
        "eval \"$(direnv export bash)\"; rm -rf \"$OUT\"/*",
    ] {
        eprintln!("{command}");
        session.bash(command).assert_silent();
    }
}

#[test]
fn a_command_is_read_as_the_users_shell_reads_it() {
    for (shell, is_zsh) in [("/bin/zsh", true), ("/bin/bash", false)] {
        let mut sandbox = Sandbox::new();
        sandbox.vars.push(("SHELL".into(), shell.into()));
        sandbox.write("Plan B.md", numbered(30));
        sandbox.write("docs/old/draft.txt", numbered(30));
        let session = sandbox.session("s");
        for (command, rule) in [
            ("f=\"Plan B.md\"; rm $f", "discard"),
            ("rm **/*.txt", "discard"),
            ("echo x >! 'Plan B.md'", "shrink"),
        ] {
            if is_zsh {
                session.bash(command).assert_denied(rule);
            } else {
                session.bash(command).assert_silent();
            }
        }
    }
}
