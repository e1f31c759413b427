//! `unclobber diff`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use unclobber_base::{StoredPath, quote, text};
use unclobber_journal::history::{PathChange, Selected};
use unclobber_journal::mask::{self, KnownSecrets};
use unclobber_model::Selection;
use unclobber_undo::{Contents, FileDiff, Lines, describe_ref_move, net_changes};

use super::State;
use super::report::{place, shown_from};
use crate::commands::inspect::screen::{BOLD, CYAN, DIM, GREEN, PLAIN, REMOVED, Screen};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  unclobber diff
  unclobber diff 3fa9c01b7e --stat
  unclobber diff --session last src > session.patch";

const BAR_CELLS: usize = 40;
/// How many files' patches are in memory at a time.
const BATCH_FILES: usize = 256;
const MAX_BATCHED_BYTES: u64 = 64 << 10;

/// Show what a call, prompt or session changed
///
/// With no id, it shows the latest prompt that changed anything. The output is a patch that
/// `git apply` accepts at the top of the project.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The id of a call, prompt or session, or `last`; then paths to limit it to
    #[arg(value_name = "ID|PATH")]
    operands: Vec<PathBuf>,
    /// Show all that this session changed
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Show what `unclobber undo --to` would take back
    #[arg(long, value_name = "WHEN|ID", visible_alias = "since")]
    to: Option<String>,
    /// Print only how many lines each file gained and lost
    #[arg(long)]
    stat: bool,
}

pub fn run(args: Args, state: &State) -> Result<ExitCode> {
    let Args { operands, session, to, stat } = args;
    let selection = Selection { folder: super::here(), operands, session, to, is_redo: false };
    let mut selected = state.store.select_to_show(&selection, state.asker())?;
    let unnamed = selected.operations.iter_mut().filter(|_| selected.paths.is_empty());
    let doubtful: BTreeSet<_> = unnamed
        .flat_map(|it| it.files.extract_if(.., |file| file.doubtful).map(|file| file.path))
        .collect();
    let (root, operations) = (&*selected.root, &selected.operations);
    ensure!(
        !operations.is_empty(),
        "no call in {} has changed anything that this covers; see `unclobber timeline`",
        quote::shown(root)
    );
    let files = operations.iter().flat_map(|operation| &operation.files);
    let contents = Contents::new(&state.archive, files.flat_map(PathChange::versions));
    let diffs = net_changes(operations, &contents);

    let screen = &mut Screen::paged(state.env);
    write_remarks(screen, &selected, &doubtful)?;
    if stat {
        write_stat(screen, &diffs, root, &contents)?;
        return Ok(ExitCode::SUCCESS);
    }
    let (large, diffs): (Vec<_>, Vec<_>) =
        diffs.iter().partition(|diff| diff.is_too_large(&contents));
    for diff in large {
        let [old, new] = diff.sizes().map(text::size);
        let name = super::timeline::name_of(diff, root);
        write_remark(screen, &format!("{name} is too large to show: {old} → {new}"))?;
    }
    write_patches(screen, &diffs, root, &contents)
}

/// `git apply` passes over what comes before the first file, so a remark there does no harm.
fn write_remark(screen: &mut Screen, remark: &str) -> io::Result<()> {
    let remark = format!("# {remark}");
    let remark = screen.paint(DIM, &remark);
    writeln!(screen, "{remark}")
}

/// Names the changes that no patch shows.
fn write_remarks(
    screen: &mut Screen,
    Selected { root, operations, .. }: &Selected,
    doubtful: &BTreeSet<StoredPath>,
) -> io::Result<()> {
    let root = Some(&**root);
    let refs = operations.iter().flat_map(|operation| &operation.refs);
    let refs = refs.filter_map(|it| Some(describe_ref_move(it)? + &place(root, &it.repository)));
    let outputs = operations.iter().flat_map(|it| &it.files).filter(|file| file.is_output);
    let outputs = outputs.map(|it| shown_from(root, &it.path) + " is build output, and not shown");
    let doubtful = doubtful.iter().map(|path| {
        shown_from(root, path) + " may have been changed by someone else; name it to see how"
    });
    refs.chain(outputs).chain(doubtful).try_for_each(|remark| write_remark(screen, &remark))
}

/// The secrets in the env files among the diffs. `None` where the output is saved, and not shown.
fn secrets_to_mask(diffs: &[&FileDiff], root: &Path, contents: &Contents) -> Option<KnownSecrets> {
    mask::set_project(root);
    let versions = diffs.iter().flat_map(|diff| {
        let read = |version| Some(contents.read(version).ok()?.to_vec());
        diff.old.iter().chain(&diff.new).map(move |version| (&*diff.path, move || read(version)))
    });
    (!output::is_saved()).then(|| KnownSecrets::in_files(versions))
}

fn write_patches(
    screen: &mut Screen,
    diffs: &[&FileDiff],
    root: &Path,
    contents: &Contents,
) -> Result<ExitCode> {
    let is_inside =
        |diff: &&FileDiff| diff.from.iter().chain([&diff.path]).all(|path| path.starts_with(root));
    let (inside, outside): (Vec<_>, Vec<_>) = diffs.iter().copied().partition(is_inside);
    let secrets = secrets_to_mask(diffs, root, contents);
    let (mut unreadable, mut is_masked) = (Vec::new(), false);
    // `git apply` refuses a whole patch over one path outside its folder, so those are comments.
    for (diffs, from, margin) in [(outside, Path::new("/"), "# "), (inside, root, "")] {
        let patch = |diff: &&FileDiff| {
            let patch = diff.patch(from, contents)?;
            let masked = secrets.as_ref().and_then(|more| output::masked(&patch, more));
            anyhow::Ok((patch, masked))
        };
        let is_small = |diff: &FileDiff| diff.compared_bytes() <= MAX_BATCHED_BYTES;
        let runs = diffs.chunk_by(|a, b| is_small(a) && is_small(b));
        let batches = runs.flat_map(|run| run.chunks(BATCH_FILES));
        for patch in batches.flat_map(|batch| batch.par_iter().map(patch).collect::<Vec<_>>()) {
            match patch {
                Ok((patch, None)) => write_patch(screen, &patch, margin)?,
                // As a comment too, so that `git apply` never writes the mask into a file.
                Ok((_, Some(masked))) => {
                    is_masked = true;
                    write_patch(screen, masked.as_bytes(), "# ")?
                }
                Err(error) => unreadable.push(error),
            }
        }
    }
    if is_masked {
        screen.remark("secrets are masked, so those files will not apply; for the whole patch, redirect it to a file")?;
    }
    unreadable.iter().try_for_each(|error| screen.remark(&format!("left out {error}")))?;
    screen.flush()?;
    Ok(if unreadable.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A pipe gets the very bytes. A terminal gets colours, and nothing that it would act on.
fn write_patch(screen: &mut Screen, patch: &[u8], margin: &str) -> Result<()> {
    let mut is_header = true;
    for line in patch.split_inclusive(|byte| *byte == b'\n') {
        if !screen.is_terminal() {
            screen.write_all(&[margin.as_bytes(), line].concat())?;
            continue;
        }
        if line.starts_with(b"GIT binary patch") {
            return Ok(writeln!(screen, "Binary files differ")?);
        }
        is_header = line.starts_with(b"diff ") || (is_header && !line.starts_with(b"@@"));
        let style = match line[0] {
            _ if is_header => BOLD,
            b'@' => CYAN,
            b'+' => GREEN,
            b'-' => REMOVED,
            _ => PLAIN,
        };
        let line = String::from_utf8_lossy(line);
        let cells = line.trim_end_matches(['\r', '\n']).split('\t');
        let cells: Vec<_> = cells.map(|cell| screen.paint(style, cell).to_string()).collect();
        writeln!(screen, "{}", cells.join("\t"))?;
    }
    Ok(())
}

fn write_stat(
    screen: &mut Screen,
    diffs: &[FileDiff],
    root: &Path,
    contents: &Contents,
) -> Result<()> {
    let counts: Vec<_> = diffs.par_iter().map(|diff| diff.lines(contents)).collect();
    let names: Vec<_> = diffs.iter().map(|diff| super::timeline::name_of(diff, root)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).min(60);
    let most = counts.iter().flatten().map(|lines| lines.added + lines.removed).max().unwrap_or(0);
    let cells = |lines: usize| (lines * BAR_CELLS).div_ceil(most.max(BAR_CELLS));
    let digits = most.to_string().len();
    for ((diff, name), lines) in diffs.iter().zip(&names).zip(&counts) {
        write!(screen, " {name:width$} | ")?;
        let Some(Lines { added, removed }) = *lines else {
            let [old, new] = diff.sizes();
            writeln!(screen, "{old} → {new} bytes")?;
            continue;
        };
        let (plus, minus) = ("+".repeat(cells(added)), "-".repeat(cells(removed)));
        let (plus, minus) = (screen.paint(GREEN, &plus), screen.paint(REMOVED, &minus));
        writeln!(screen, "{}", format!("{:digits$} {plus}{minus}", added + removed).trim_end())?;
    }
    let Lines { added, removed } = counts.into_iter().flatten().sum();
    let (files, added, removed) = (
        text::count(diffs.len(), "file"),
        text::count(added, "insertion"),
        text::count(removed, "deletion"),
    );
    writeln!(screen, " {files} changed, {added}(+), {removed}(-)")?;
    Ok(screen.flush()?)
}
