//! Every other command, on a small project.

use serde_json::json;
use unclobber_testkit::Sandbox;

use crate::Options;
use crate::inputs::fleet::Fleet;
use crate::inputs::text;
use crate::meter::{FLOOR, Meter};
use crate::process::Process;
use crate::table::{Table, Target};

const JOB: &str = r#"
[[job]]
name = "nightly"
dir = "~/code/project"
[[job.step]]
name = "nothing"
run = "true"
"#;
const DONE_JOB: &str = "`job run`, already done";

/// In an order in which each succeeds, round after round.
const COMMANDS: &[&str] = &[
    "--version",
    "install",
    "doctor",
    "uninstall",
    "config",
    "completions bash",
    "man",
    "confirm todo.txt --reason test",
    "allow --list",
    "lock todo.txt -- true",
    "log",
    "explain --command ls",
    "baseline take",
    "baseline check",
    "run -- true",
    "job status",
    "job schedule nightly --print",
];

pub fn run(options: &Options) -> Vec<Table> {
    let fleet = Fleet::new(1, 200);
    let sandbox = &fleet.sandbox;
    sandbox.user_config(JOB);
    sandbox.unclobber(&["job", "run", "nightly"]).assert_success();
    let commands = Meter::rounds(options, 11, |meter, _| {
        meter.sample(FLOOR, Process::floor(sandbox));
        for command in COMMANDS {
            meter.sample(
                &format!("`{command}`"),
                Process::unclobber(sandbox, &[]).args(command.split(' ')),
            );
        }
        let id = lose_a_file(sandbox);
        meter.sample("`restore`, one file", Process::unclobber(sandbox, &["restore", &id]));
        sandbox.write(fleet.file(12), text::source(fastrand::usize(..), 100));
        meter.sample("`recover`", Process::unclobber(sandbox, &["recover"]).args([fleet.file(12)]));
        let append = Process::unclobber(sandbox, &["append", "todo.txt"]);
        meter.sample("`append`", append.stdin(&sandbox.path(".gitignore")));
    });
    let job = Meter::rounds(options, 200, |meter, _| {
        meter.sample_each(vec![
            (FLOOR.into(), Process::floor(sandbox)),
            (DONE_JOB.into(), Process::unclobber(sandbox, &["job", "run", "nightly"])),
        ]);
    });
    let mut table = Table::new(format!("Commands, in {fleet}"));
    table.row(&job.figure(DONE_JOB), &job.figure(FLOOR), &[Target::Ratio(2.0)]);
    for figure in commands.figures().filter(|figure| figure.name != FLOOR) {
        table.row(&figure, &commands.figure(FLOOR), &[]);
    }
    vec![table]
}

/// Has a script empty someone's draft, and returns the id that restores it.
fn lose_a_file(sandbox: &Sandbox) -> String {
    sandbox.write("draft.txt", text::source(fastrand::usize(..), 4000));
    let input = json!({ "command": "python3 clean.py" });
    let notice = sandbox.session("careless").call("Bash", input, || {
        sandbox.write("draft.txt", "");
        Ok(String::new())
    });
    notice.advice("unclobber restore ").rsplit(' ').next().unwrap().to_owned()
}
