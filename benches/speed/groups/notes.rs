//! The `section` commands.

use unclobber_testkit::Sandbox;

use crate::Options;
use crate::inputs::text;
use crate::meter::{FLOOR, Meter};
use crate::process::{Expect, Process};
use crate::table::{MEGABYTE, TENFOLD, Table, Target};

const NOTE_BYTES: usize = 7000;
const TWIN: &str = "\n## Key Decisions\n\n- Ship on Friday\n";

pub fn run(options: &Options) -> Vec<Table> {
    vec![scan(options), edit(options)]
}

fn scan(options: &Options) -> Table {
    const RIPGREP: &str = "`rg -c '^#'`";
    let sandbox = Sandbox::new();
    // The first of ten folders serves as the small vault. One note in a hundred is damaged.
    let vault = sandbox.home.join("vault");
    for n in 0..10_000 {
        let note =
            text::note(n, NOTE_BYTES / 10 * (1 + n % 19)) + if n % 100 == 0 { TWIN } else { "" };
        sandbox.write(vault.join(format!("area{}/topic{}/Note {n}.md", n / 1000, n / 50)), note);
    }
    rustix::fs::sync();
    let scan = |folder| {
        let scan = Process::unclobber(&sandbox, &["section", "scan", folder]).within(&vault);
        scan.expect(Expect::Says(1, "Key Decisions"))
    };
    let meter = Meter::rounds(options, 11, |meter, _| {
        meter.sample_each(vec![
            (RIPGREP.into(), Process::new(&sandbox, "rg").args(["-c", "^#", "."]).within(&vault)),
            ("1,000 notes".into(), scan("area0")),
            ("10,000 notes".into(), scan(".")),
        ]);
    });
    let mut table = Table::new("`section scan`, on notes of 7 KB");
    let large = meter.figure("10,000 notes");
    table.yardstick(&meter.figure("1,000 notes"));
    table.row(&large, &meter.figure("1,000 notes"), &[TENFOLD]);
    table.row(&large, &meter.figure(RIPGREP), &[Target::Ratio(5.0)]);
    table
}

fn edit(options: &Options) -> Table {
    let sandbox = Sandbox::new();
    let notes = [("7 KB", NOTE_BYTES), ("1 MB", MEGABYTE), ("10 MB", 10 * MEGABYTE)]
        .map(|(size, bytes)| (size, text::note(0, bytes) + TWIN));
    let section = |args: &[&str]| {
        Process::unclobber(&sandbox, &["section"]).args(args).args(["--heading", "Key Decisions"])
    };
    sandbox.commit("Committed.md", text::note(0, NOTE_BYTES));
    let meter = Meter::rounds(options, 11, |meter, _| {
        meter.sample(FLOOR, Process::floor(&sandbox));
        meter.sample(
            "inject and commit, 7 KB",
            section(&["inject", "Committed.md", "--text", "More"]),
        );
        for (size, note) in &notes {
            sandbox.write("Note.md", note);
            let consolidate = section(&["consolidate", "Note.md", "--no-commit"]);
            meter.sample(&format!("consolidate, {size}"), consolidate);
            let inject = section(&["inject", "Note.md", "--no-commit", "--text", "More"]);
            meter.sample(&format!("inject, {size}"), inject);
        }
    });
    let mut table = Table::new("`section inject` and `section consolidate`");
    let floor = meter.figure(FLOOR);
    table.row(&meter.figure("inject and commit, 7 KB"), &floor, &[]);
    for command in ["inject", "consolidate"] {
        let [small, medium, large] =
            notes.each_ref().map(|(size, _)| meter.figure(&format!("{command}, {size}")));
        table.row(&small, &floor, &[]);
        table.row(&medium, &floor, &[]);
        table.row(&large, &medium, &[TENFOLD]);
    }
    table
}
