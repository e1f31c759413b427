//! `unclobber append`.

use std::fs::{File, OpenOptions};
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use unclobber_base::file::MAX_FILE_BYTES;
use unclobber_base::path::resolve;
use unclobber_base::quote;
use unclobber_base::text::{self, Encoding};
use unclobber_journal::Store;

use super::lock;
use super::text_file::Text;

const EXAMPLES: &str = "\
Examples:
  echo '- 14:05 deployed' | unclobber append memory/2026-03-01.md
  unclobber append CHANGES.log < entry.txt";

/// How much of a file's start shows its encoding, and of its end its line endings.
const SAMPLE_BYTES: u64 = 64 << 10;

/// Add the lines on stdin to the end of a file
///
/// Writers take turns, and no line that is there changes. The new lines get the file's line endings
/// and encoding, and start on a line of their own. A missing file is created.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file to add to
    file: PathBuf,
}

pub fn run(args: Args, store: &Store) -> Result<ExitCode> {
    let path = resolve(&std::path::absolute(&args.file)?);
    let name = quote::shown(&path);
    // Read before the lock is taken, so that a slow producer holds nobody up.
    let lines = read_stdin().with_context(|| format!("nothing was added to {name}: stdin"))?;
    let count = text::count(lines.lines().count(), "line");
    append(&path, lines, store).with_context(|| format!("cannot add to {name}"))?;
    writeln!(io::stdout(), "Added {count} to {name}.")?;
    Ok(ExitCode::SUCCESS)
}

fn read_stdin() -> Result<Text> {
    ensure!(!io::stdin().is_terminal(), "it is a terminal; pipe the new lines in");
    let mut input = Vec::new();
    io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut input)?;
    ensure!(input.len() as u64 <= MAX_FILE_BYTES, "it is over {} MiB", MAX_FILE_BYTES >> 20);
    let lines = Text::of(&input)?;
    ensure!(!lines.body.is_empty(), "it is empty");
    Ok(lines)
}

/// Writes in place, so that the lines of a program that takes no lock are not lost either.
fn append(path: &Path, mut lines: Text, store: &Store) -> Result<()> {
    let turn = lock(store, path, "unclobber append")?;
    ensure!(path.is_file() || !path.exists(), "it is not a regular file");
    let mut file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
    let size = file.metadata()?.len();
    let (encoding, end) = sample(&file, size)?;
    let ending = text::line_ending(&end).or(lines.line_ending()).unwrap_or("\n");
    lines.end_lines_with(ending);
    if !end.is_empty() && !end.ends_with('\n') {
        lines.body.splice(..0, ending.bytes());
    }
    let encoded = Text { encoding, ..lines }.to_bytes()?;
    let mark = encoding.encode("").len();
    // Half a line from a full disk must not stay.
    file.write_all(&encoded[mark..]).inspect_err(|_| drop(file.set_len(size)))?;
    drop(turn);
    Ok(file.sync_data()?)
}

/// The file's encoding, and the text at its end.
fn sample(file: &File, size: u64) -> Result<(Encoding, String)> {
    let read = |from: u64| {
        let mut bytes = vec![0; (size - from).min(SAMPLE_BYTES) as usize];
        file.read_exact_at(&mut bytes, from).map(|()| bytes)
    };
    let start = read(0)?;
    let encoding = Encoding::of(&start);
    ensure!(!text::is_binary(&start), "it is neither UTF-8 nor UTF-16LE text");
    ensure!(encoding != Encoding::Utf16Le || size.is_multiple_of(2), "it is not valid UTF-16");
    let mut end = encoding.encode("");
    end.extend(read(size.saturating_sub(SAMPLE_BYTES).max(end.len() as u64))?);
    Ok((encoding, text::decode(&end).into_owned()))
}
