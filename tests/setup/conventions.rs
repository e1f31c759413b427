//! What every command does alike.

use unclobber_testkit::{Outcome, Running};

use super::*;

fn commands(sandbox: &Sandbox) -> Vec<String> {
    let help = sandbox.unclobber(&["--help"]).stdout;
    let list = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = list.map_while(|line| line.split_whitespace().next());
    let names: Vec<String> = names.filter(|name| *name != "help").map(Into::into).collect();
    assert!(names.contains(&"doctor".into()), "{help}");
    names
}

#[test]
fn each_command_has_a_manual_page_and_completes() {
    let sandbox = machine();
    sandbox.unclobber(&["man", "--dir", "man1"]).assert_success();
    sandbox.unclobber(&["man"]).assert_success().assert_says(".TH unclobber 1");
    sandbox.write("completions", sandbox.unclobber(&["completions", "bash"]).stdout);
    let offered = sandbox.sh("source ./completions; COMP_WORDS=(unclobber ''); COMP_CWORD=1
         _unclobber unclobber '' unclobber; echo \"${COMPREPLY[@]}\"");
    for command in commands(&sandbox) {
        assert!(sandbox.path(format!("man1/unclobber-{command}.1")).is_file(), "{command}");
        assert!(offered.split_whitespace().any(|word| word == command), "{command}: {offered}");
    }
}

#[test]
fn each_command_has_an_example_in_its_help() {
    let sandbox = machine();
    for command in commands(&sandbox) {
        let help = sandbox.unclobber(&[&command, "--help"]).assert_success().stdout.clone();
        let is_a_group = help.contains(&format!("{command} <COMMAND>"));
        assert!(is_a_group || help.contains("Example"), "{help}");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_does_not_hide_doctors_verdict() {
    let sandbox = machine();
    for (args, code) in
        [(&["config"][..], 0), (&["man"], 0), (&["completions", "zsh"], 0), (&["doctor"], 1)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(binary("unclobber"));
        let mut running = Running::start(command.args(args).stdout(writer));
        assert_eq!((running.wait().code(), &*running.stderr()), (Some(code), ""), "{args:?}");
    }
}

#[test]
fn no_color_wins() {
    let sandbox = machine();
    let mut doctor = sandbox.command(binary("unclobber"));
    doctor.arg("doctor").env("CLICOLOR_FORCE", "1");
    assert!(Outcome::of(&mut doctor, "").stdout.contains('\x1b'));
    assert!(!Outcome::of(doctor.env("NO_COLOR", "1"), "").stdout.contains('\x1b'));
}
