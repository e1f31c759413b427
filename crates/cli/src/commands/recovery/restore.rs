//! `unclobber restore`.

use std::process::ExitCode;

use anyhow::{Context, bail};
use unclobber_journal::history::{After, Operation, PathChange};
use unclobber_journal::is_id;
use unclobber_observe::Repo;

use super::State;
use super::restoration::{Expected, Goal, Restoration};

const EXAMPLES: &str = "\
Examples:
  unclobber restore 3fa9c01b7e --dry-run
  unclobber restore 3fa9c01b7e";

/// Bring back what one call destroyed
///
/// Files return with their bytes and modes, and so do links and folders. What stands in their place
/// is saved first, so a restore can be undone. If any of them has changed since the call, nothing
/// is written.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The id from a notice, a confirmation, an earlier restore or `unclobber history`
    id: String,
    /// Print the change as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Also replace what has changed since; it is saved first
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, state: &State) -> anyhow::Result<ExitCode> {
    let id = args.id.to_ascii_lowercase();
    if !is_id(&id) {
        bail!(
            "{} is not an id. For the saved versions of a file, run `unclobber history PATH`",
            args.id
        );
    }
    let record = state.store.find_operation(&id)?.with_context(|| {
        format!(
            "nothing is saved under {id}: that call replaced nothing, or its record has expired. \
             `unclobber history PATH` lists what is left of a file"
        )
    })?;
    let goals = to_restore(&record).into_iter().map(|file| goal(file, &record, state));
    let goals = goals.collect::<anyhow::Result<_>>()?;
    let mut restoration = Restoration::plan(goals, &record, state)?;
    if args.force {
        restoration.overrule_conflicts();
    }
    let way_on = format!(
        "`unclobber restore {id} --dry-run` shows the difference, and \
         `unclobber restore {id} --force` saves that work and then replaces it."
    );
    if args.dry_run { restoration.preview(&way_on) } else { restoration.carry_out(&way_on) }
}

/// A confirmed folder may hold a repository, which was copied with its committed files in case it
/// is deleted. One that is still there has moved on since, and must not be wound back.
fn to_restore(record: &Operation) -> Vec<&PathChange> {
    let heads = record.files.iter().filter(|file| file.path.ends_with(".git/HEAD"));
    let (alive, gone): (Vec<_>, Vec<_>) = heads
        .filter_map(|head| head.path.ancestors().nth(2))
        .partition(|root| Repo::at(root).is_some());
    let is_in_live_repository = |file: &PathChange| {
        let inside = alive.iter().find_map(|root| file.path.strip_prefix(root.join(".git")).ok());
        // Objects never change, so one that has gone can return at any time.
        inside.is_some_and(|inside| !inside.starts_with("objects") || file.path.exists())
    };
    if alive.is_empty() && gone.is_empty() {
        return record.restorable().collect();
    }
    let is_wanted = |file: &&PathChange| {
        (file.lost || gone.iter().any(|root| file.path.starts_with(root)))
            && !is_in_live_repository(file)
    };
    record.files.iter().filter(is_wanted).collect()
}

fn goal(file: &PathChange, record: &Operation, state: &State) -> anyhow::Result<Goal> {
    // A confirmation comes before the loss, so the path's next record tells what was left.
    let expected = if record.tool == "unclobber confirm" && file.after == After::Unknown {
        let history = state.store.history_of(&file.path)?;
        let next = history.iter().find(|next| next.time > record.time && next.tool != record.tool);
        next.and_then(|next| Some(Expected::after(next.files.first()?, next)))
            .unwrap_or(Expected::Anything)
    } else {
        Expected::after(file, record)
    };
    Ok(Goal { path: file.path.to_path_buf(), version: file.before.clone(), expected })
}
