//! Times every guard and command as a whole process, beside its yardstick, and prints Markdown.
//!
//! To add a row, time it inside a group's `Meter::rounds` and give its figure to the group's table.
#![allow(clippy::unwrap_used, reason = "a benchmark that cannot be set up should panic")]

mod groups;
mod host;
mod inputs;
mod meter;
mod process;
mod table;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use groups::GROUPS;
use groups::bash::Peer;

const EXAMPLES: &str = "\
Examples:
  cargo bench
  cargo bench -- calls drift --quick
  cargo bench -- bash --peer 'rippy=rippy --mode claude' --commands mine.jsonl";

/// Time the guards and the commands as whole processes, in scratch folders
///
/// A missed target is reported. Only a process that gives the wrong answer fails the run.
#[derive(Parser)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// The groups to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(GROUPS.iter().map(|group| group.0)))]
    groups: Vec<String>,
    /// Another PreToolUse hook to time on the Bash calls; may be repeated
    #[arg(long = "peer", value_name = "NAME=COMMAND")]
    peers: Vec<Peer>,
    /// Bash calls as lines of {"command", "cwd"}, with /home/user for the home folder. None is run
    #[arg(long, value_name = "FILE")]
    commands: Option<PathBuf>,
    /// A tenth of the rounds, on the same inputs
    #[arg(long)]
    quick: bool,
    /// `cargo bench` passes this, and `cargo test --all-targets` does not.
    #[arg(long, hide = true)]
    bench: bool,
}

/// Users run installed copies. A file that the linker has just written lies in the page cache in
/// smaller pieces, which makes each start a third slower.
fn copy_programs_into_place() -> io::Result<()> {
    for name in unclobber_model::BINARIES {
        let program = unclobber_testkit::binary(name);
        let copy = program.with_extension("copy");
        std::fs::copy(&program, &copy)?;
        std::fs::rename(copy, program)?;
    }
    Ok(())
}

fn main() -> io::Result<()> {
    process::weigh_if_asked();
    if !std::env::args_os().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let options = Options::parse();
    copy_programs_into_place()?;
    let is_chosen =
        |name: &str| options.groups.is_empty() || options.groups.iter().any(|group| group == name);
    let mut missed = 0;
    for (name, run) in GROUPS.iter().filter(|group| is_chosen(group.0)) {
        let started = Instant::now();
        for table in run(&options) {
            writeln!(io::stdout(), "{table}")?;
            missed += table.missed();
        }
        writeln!(io::stderr(), "{name} took {:.0?}", started.elapsed())?;
    }
    writeln!(io::stdout(), "Rows that missed a target: {missed}")
}
