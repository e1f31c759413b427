//! The commands that read long records, each on a large input and on a tenth of it.

use unclobber_testkit::Sandbox;

use crate::Options;
use crate::inputs::{state, transcripts};
use crate::meter::Meter;
use crate::process::{Expect, Process};
use crate::table::{TENFOLD, Table, Target};

const LOG_ENTRIES: usize = 100_000;
const TRANSCRIPT_MEGABYTES: usize = 100;
const ITEMS: usize = 1_000_000;
const VERSIONS: usize = 1000;
const SECOND: Target = Target::Milliseconds(1000.0);

/// What is read, the command, something that its output starts with, and the targets.
const ROWS: &[(&str, &[&str], &str, &[Target])] = &[
    ("100,000 entries", &["log"], "encoding", &[SECOND, TENFOLD]),
    ("100,000 entries", &["log", "--all"], "shrink", &[SECOND, TENFOLD]),
    ("100,000 entries", &["log", "--all", "--json"], "shrink", &[SECOND, TENFOLD]),
    ("100,000 entries", &["log", "--summary"], "shrink", &[SECOND, TENFOLD]),
    ("100,000 entries", &["log", "--path", "src/file7.rs"], "file7.rs", &[SECOND, TENFOLD]),
    ("1,000 of 10,000 versions", &["history", "README.md"], "Edit", &[TENFOLD]),
    ("100 MB", &["replay"], "calls", &[SECOND, TENFOLD]),
    ("100 MB", &["transcripts", "--since", "2026-01-01"], "Key Decisions", &[TENFOLD]),
    ("a million lines, half of them seen", &["unseen", "seen.txt"], "raw/1.md", &[SECOND, TENFOLD]),
];

pub fn run(options: &Options) -> Vec<Table> {
    let (large, small) = (with_records(1), with_records(10));
    rustix::fs::sync();
    let name = |input, args: &[&str]| format!("`{}`, {input}", args.join(" "));
    let meter = Meter::rounds(options, 5, |meter, _| {
        for &(input, args, said, _) in ROWS {
            for (sandbox, input) in [(&large, input), (&small, "a tenth")] {
                let process = Process::unclobber(sandbox, args).stdin(&sandbox.path("items.txt"));
                meter.sample(&name(input, args), process.expect(Expect::Says(0, said)));
            }
        }
    });
    let mut table = Table::new("Long records");
    for &(input, args, _, targets) in ROWS {
        let tenth = meter.figure(&name("a tenth", args)).named("a tenth");
        table.row(&meter.figure(&name(input, args)), &tenth, targets);
    }
    vec![table]
}

fn with_records(divisor: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    state::add_log_entries(&sandbox, LOG_ENTRIES / divisor);
    state::add_copies(&sandbox, VERSIONS * 10 / divisor);
    transcripts::write(&sandbox, TRANSCRIPT_MEGABYTES / divisor);
    let items = |step| (0..ITEMS / divisor).step_by(step).map(|n| format!("raw/{n}.md\n"));
    sandbox.write("items.txt", items(1).collect::<String>());
    let seen: String = items(2).collect();
    sandbox.unclobber_with_input(&["unseen", "seen.txt", "--mark"], seen).assert_success();
    sandbox
}
