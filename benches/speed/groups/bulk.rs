//! Commands that each touch every file of a large folder.

use unclobber_testkit::Sandbox;

use crate::Options;
use crate::host::{Call, Host, steps};
use crate::meter::{Figure, Meter};
use crate::process::Process;
use crate::table::{TENFOLD, Table};

const FILES: usize = 5000;
const GENERATE: &str = "import os, sys
os.mkdir('a')
for n in range(int(sys.argv[1])): open(f'a/{n}.txt', 'w').write(f'line {n}\\n')";

/// In an order in which each passes.
const COMMANDS: [&str; 9] = [
    "python3 generate.py $(cat count)",
    "perl -pi -e s/line/row/ a/*.txt",
    "mkdir b && mv a/*.txt b/",
    "cp -R b c",
    "rm c/*.txt",
    "git add -A && git commit -qm all",
    "find b -name '*.txt' -delete",
    "git checkout -q -- .",
    "git mv b d",
];
const HISTORY: &str = "unclobber history b";

pub fn run(options: &Options) -> Vec<Table> {
    let [all, tenth] = [FILES, FILES / 10].map(|files| {
        Meter::rounds(options, 1, |meter, _| {
            let sandbox = Sandbox::new();
            sandbox.commit("generate.py", GENERATE);
            sandbox.commit("count", files.to_string());
            let host = Host::start(&sandbox);
            COMMANDS.iter().for_each(|command| host.play(meter, command, Call::running(command)));
            meter.sample(HISTORY, Process::unclobber(&sandbox, &["history", "b"]));
        })
    });
    let mut table = Table::new(format!("All hooks around a command that touches {FILES} files"));
    for command in COMMANDS {
        let total = |meter: &Meter, name: &str| {
            let hooks: Vec<_> = steps(meter, command).into_iter().map(|step| step.figure).collect();
            Figure::total(name, &hooks)
        };
        table.row(&total(&all, &format!("`{command}`")), &total(&tenth, "a tenth"), &[TENFOLD]);
    }
    let history = all.figure(HISTORY).named(format!("`{HISTORY}` itself"));
    table.row(&history, &tenth.figure(HISTORY).named("a tenth"), &[TENFOLD]);
    vec![table]
}
