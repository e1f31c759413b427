//! `unclobber recover`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use unclobber_base::path::resolve;
use unclobber_base::{Digest, file, quote, text};
use unclobber_journal::history::{After, Operation, PathChange};
use unclobber_observe::Repo;

use super::text_file::Text;
use super::union::union;
use super::{State, history, lock};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  unclobber recover memory/2026-03-01.md --dry-run
  unclobber recover memory/2026-03-01.md
  unclobber recover CHANGES.log --from HEAD~3
  unclobber recover CHANGES.log --from 3fa9c01b7e";

/// Put back the lines that a record has lost, and keep those it has gained
///
/// The result has every line of the file and every line of its last commit, each in its order.
/// Where the two differ, the older lines come first. The present content is saved, for
/// `unclobber restore`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file to mend
    file: PathBuf,
    /// Where the lost lines are: a version from `unclobber history`, or a git revision
    #[arg(long, value_name = "VERSION", default_value = "HEAD")]
    from: String,
    /// Print the change as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, state: &State) -> Result<ExitCode> {
    let path = resolve(&std::path::absolute(&args.file)?);
    let (name, from) = (quote::shown(&path), quote::printable(&args.from));
    let older = older_content(&path, &args.from, state)?;
    let older = Text::of(&older).with_context(|| format!("{name} at {from}"))?;
    let _turn =
        (!args.dry_run).then(|| lock(&state.store, &path, "unclobber recover")).transpose()?;
    let present = file::if_present(file::read(&path)).context(name.clone())?;
    let bytes = present.as_deref().unwrap_or_default();
    let text = Text::of(bytes).context(name.clone())?;
    let (mended, mut out) = (mend(older, &text), io::stdout().lock());
    if mended.body == text.body {
        writeln!(out, "{name} has every line of {from}; there is nothing to recover.")?;
        return Ok(ExitCode::SUCCESS);
    }
    let new = mended.to_bytes().context(name.clone())?;
    if args.dry_run {
        output::write_diff(&mut out, &path, bytes, &new)?;
        return Ok(ExitCode::SUCCESS);
    }
    let undo = replace(&path, present.as_deref(), &new, state)
        .with_context(|| format!("{name} was not changed"))?;
    let whole_lines = text.lines().count() - usize::from(is_cut_short(&mended, &text));
    let count = text::count(mended.lines().count() - whole_lines, "line");
    let done = format!("Recovered {count} of {name} from {from}");
    state.log("recover", &undo, None, &done, &[&path]);
    writeln!(out, "{done}. `unclobber restore {undo}` undoes this.")?;
    Ok(ExitCode::SUCCESS)
}

fn older_content(path: &Path, from: &str, state: &State) -> Result<Vec<u8>> {
    let (name, saved) = (quote::shown(path), history::versions(path, state)?);
    if let Some(saved) = saved.iter().find(|saved| saved.call.id == from) {
        ensure!(saved.version.is_file(), "version {from} of {name} is not a file");
        return saved.content(state);
    }
    let committed = Repo::around(path)
        .context("it is not in a git repository")
        .and_then(|repo| Ok(repo.show(from, path)?));
    committed.map_err(|cause| {
        let hint = match saved.len() {
            0 => "No version of it is saved either".to_owned(),
            _ => format!("`unclobber history {}` lists versions for --from", quote::path(path)),
        };
        anyhow::anyhow!("cannot read {name} at {from}: {cause}. {hint}")
    })
}

/// Whether the present text ends in the middle of one of the other's lines.
fn is_cut_short(whole: &Text, present: &Text) -> bool {
    let next = whole.body.strip_prefix(&present.body[..]).and_then(<[u8]>::first);
    present.body.last().is_some_and(|last| *last != b'\n')
        && next.is_some_and(|next| !b"\r\n".contains(next))
}

/// The result has the present text's encoding and line endings, where it has any.
fn mend(mut older: Text, present: &Text) -> Text {
    if present.body.is_empty() {
        return older;
    }
    let ending = present.line_ending().or(older.line_ending()).unwrap_or("\n");
    if older.line_ending().is_some_and(|its| its != ending) {
        older.end_lines_with(ending);
    }
    if older.body.starts_with(&present.body) {
        return Text { encoding: present.encoding, ..older };
    }
    let mut body = Vec::with_capacity(older.body.len() + present.body.len());
    for line in union(&older.lines().collect::<Vec<_>>(), &present.lines().collect::<Vec<_>>()) {
        if body.last().is_some_and(|last| *last != b'\n') {
            body.extend(ending.bytes());
        }
        body.extend(line);
    }
    Text { encoding: present.encoding, body }
}

/// Returns the id that undoes it.
fn replace(path: &Path, present: Option<&[u8]>, new: &[u8], state: &State) -> Result<String> {
    // Replacing a file needs only its folder to be writable, which would override its owner.
    ensure!(!path.metadata().is_ok_and(|file| file.permissions().readonly()), "it is read-only");
    let before = state.archive.save(path)?;
    ensure!(
        before.as_ref().and_then(|version| version.digest) == present.map(Digest::of),
        "another program changed it just now; try again"
    );
    let after = After::Content(Digest::of(new));
    let replaced = PathChange::lost(path, before, after);
    let record = Operation::of_command("recover", vec![replaced]);
    state.store.record(&record)?;
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    file::replace(path, new)?;
    Ok(record.id)
}
