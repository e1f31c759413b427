//! `unclobber forget`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use unclobber_base::{quote, text};
use unclobber_engine::keeping;
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::copies::{Removal, Removed};
use unclobber_journal::history::resolve_named;
use unclobber_journal::when;

use super::State;

/// Delete stored versions for good, to purge a secret or to free space
///
/// A folder stands for all below it, and for what is kept of its repository. Your files are not
/// touched, and this cannot be undone. When an agent runs it, you are asked.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber forget .env
  unclobber forget data/ --dry-run
  unclobber forget --older-than 3d")]
pub struct Args {
    /// Files or folders, which need not exist any more
    #[arg(required_unless_present = "older_than")]
    paths: Vec<PathBuf>,
    /// Only versions that were replaced before this: 3d, 12h, 2027-01-31
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    older_than: Option<Timestamp>,
    /// Say what would go, and delete nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, state: &State) -> Result<ExitCode> {
    ensure!(args.paths.iter().all(|path| path != Path::new("")), "a path is empty");
    ensure!(
        args.dry_run || !is_inside_a_script(state),
        "nothing was forgotten: an agent runs `unclobber forget` as a call of its own, so that the \
         user is asked"
    );
    let paths = resolve_named(&super::here(), &args.paths);
    let age = |time| Timestamp::now().duration_since(time).try_into().unwrap_or_default();
    let removal =
        Removal { paths: &paths, older_than: args.older_than.map(age), is_dry_run: args.dry_run };
    let in_use = keeping::in_use(&state.store);
    let Removed { copies, bytes } = state.store.forget(&state.archive.copies, removal, &in_use)?;

    let mut out = io::stdout().lock();
    let what = format!("{} ({})", text::count(copies, "stored version"), text::size(bytes));
    if args.dry_run {
        writeln!(out, "Would forget {what}.")?;
        return Ok(ExitCode::SUCCESS);
    }
    let done = format!("Forgot {what}");
    let entry = Entry {
        rule: "forget".into(),
        ..Entry::new(Kind::Note, "unclobber", &done).with_paths(&paths)
    };
    if let Err(error) = state.store.log(&entry) {
        super::warn(format_args!("this was not logged: {error}"));
    }
    writeln!(out, "{done}.")?;
    for path in paths.iter().filter(|_| args.older_than.is_none()) {
        let name = quote::shown(path);
        if path.exists() {
            writeln!(
                out,
                "{name} is still there, so a session will copy it again unless it is in paths.scratch."
            )?;
        }
        if let Some(git_dir) = state.archive.repository_that_had(path) {
            let command = format!("unclobber forget {}", quote::path(&git_dir));
            writeln!(
                out,
                "{name} was committed. Once git no longer has it, `{command}` drops the objects kept here."
            )?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// No guard sees the commands of a script. A call of `forget` alone is asked about, and is known to
/// write nothing else.
fn is_inside_a_script(state: &State) -> bool {
    let presence = state.session.as_ref().and_then(|id| state.store.session(id).presence());
    let mut windows = presence.iter().flat_map(|presence| &presence.windows);
    windows.any(|window| window.end.is_none() && window.only.is_none() && !window.is_guessed)
}
