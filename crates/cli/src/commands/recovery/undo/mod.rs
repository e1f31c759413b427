//! `unclobber undo` and `unclobber redo`.

mod pick;
mod summary;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use unclobber_base::quote;
use unclobber_journal::history::{Operation, Project, Selected};
use unclobber_model::Selection;
use unclobber_undo::{OnConflict, Plan};

use super::{State, report, warn};

const UNDO_EXAMPLES: &str = "\
Examples:
  unclobber undo
  unclobber undo 3fa9c01b7e --dry-run
  unclobber undo --to 20m
  unclobber undo --session last src/api";

const REDO_EXAMPLES: &str = "\
Examples:
  unclobber redo
  unclobber redo src/api";

/// Take back the latest prompt, or any call, prompt, session or stretch of time
///
/// Files, folders, branches, stashes and the index return to how they were. What you or another
/// session changed since stays, in the same file too. On a conflict nothing is written. Run it again
/// for the prompt before, and `unclobber redo` to reverse it.
#[derive(clap::Args)]
#[command(after_help = UNDO_EXAMPLES)]
pub struct UndoArgs {
    /// The id of a call, prompt or session, or `last`; then paths to limit it to
    #[arg(value_name = "ID|PATH")]
    operands: Vec<PathBuf>,
    /// Take back all that this session did, or with --to only this session's part
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Go back to a time (20m, 14:30, 2027-01-31), or to just before a prompt or call of a session
    #[arg(long, value_name = "WHEN|ID")]
    to: Option<String>,
    /// Pick from the timeline
    #[arg(short, long, conflicts_with = "to")]
    interactive: bool,
    #[command(flatten)]
    manner: Manner,
}

/// Reverse the latest undo
///
/// Run it again for the undo before. Changes made since stay, as with `unclobber undo`.
#[derive(clap::Args)]
#[command(after_help = REDO_EXAMPLES)]
pub struct RedoArgs {
    /// The id of an undo or of what it took back, or `last`; then paths to limit it to
    #[arg(value_name = "ID|PATH")]
    operands: Vec<PathBuf>,
    #[command(flatten)]
    manner: Manner,
}

#[derive(clap::Args)]
struct Manner {
    /// Print the plan, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// On a conflict, leave that file or branch as it is and do the rest
    #[arg(long, conflicts_with = "force")]
    skip_conflicts: bool,
    /// On a conflict, replace the later work too; it is saved first
    #[arg(long)]
    force: bool,
}

pub fn undo(args: UndoArgs, state: &State) -> Result<ExitCode> {
    let UndoArgs { operands, session, to, interactive, manner } = args;
    let mut selection = Selection { folder: super::here(), operands, session, to, is_redo: false };
    if interactive && !pick::ask(&mut selection, state)? {
        return Ok(ExitCode::SUCCESS);
    }
    Run { name: "undo", opposite: "redo", manner, state }.start(&selection)
}

pub fn redo(args: RedoArgs, state: &State) -> Result<ExitCode> {
    let RedoArgs { operands, manner } = args;
    let selection =
        Selection { folder: super::here(), operands, is_redo: true, ..Selection::default() };
    Run { name: "redo", opposite: "undo", manner, state }.start(&selection)
}

struct Run<'a> {
    name: &'static str,
    opposite: &'static str,
    manner: Manner,
    state: &'a State<'a>,
}

impl Run<'_> {
    fn start(&self, selection: &Selection) -> Result<ExitCode> {
        let State { store, archive, .. } = self.state;
        let is_real = !self.manner.dry_run;
        // Two undos at once would both take back the same prompt.
        let _turn = is_real
            .then(|| super::lock(store, &store.dir().join("history"), "unclobber undo"))
            .transpose()?;
        let selected = store.select_to_undo(selection, self.state.asker())?;
        if let Some(unfinished) = store.unfinished_operation(&selected.root)? {
            if unfinished.own_command() == Some(self.name) {
                return self.finish(&unfinished, &selected.root);
            }
            if is_real {
                // What follows starts from the disk as it is, so it can do without this.
                if let Err(error) = self.complete(&unfinished) {
                    warn(format_args!(
                        "the interrupted {} could not be finished first: {error}",
                        self.opposite
                    ));
                }
                store.mark_finished(&unfinished.id)?;
            }
        }
        if selected.operations.is_empty() {
            return self.explain_nothing(&selected, selection);
        }
        let on_conflict = match self.manner {
            Manner { force: true, .. } => OnConflict::Force,
            Manner { skip_conflicts: true, .. } => OnConflict::Skip,
            _ => OnConflict::Stop,
        };
        let plan = Plan::undo(&selected, on_conflict, archive)?;
        if plan.conflicts.is_empty() {
            let title = summary::title(&selected);
            if is_real {
                self.carry_out(&plan, &selected, &title)?;
            }
            self.write_summary(&plan, &selected.root, &title)?;
        }
        let code =
            report::conclude(&plan, Some(&selected.root), &self.choices(&selected, selection))?;
        if is_real && plan.conflicts.is_empty() && !plan.is_empty() {
            writeln!(io::stdout(), "`unclobber {}` reverses this.", self.opposite)?;
        }
        Ok(code)
    }

    /// Records the operation and applies it. One that finds nothing to do is recorded as well, so
    /// that the next undo goes on to the prompt before.
    fn carry_out(&self, plan: &Plan, selected: &Selected, title: &str) -> Result<()> {
        let operation = Operation {
            project: Some(Project::at(&selected.root)),
            command: Some(title.to_owned()),
            reverts: selected.operations.iter().map(|operation| operation.id.clone()).collect(),
            limited_to: selected.paths.iter().map(|path| path.as_path().into()).collect(),
            ..plan.prepare(self.name).context("nothing was changed")?
        };
        let store = &self.state.store;
        store.record_unfinished(&operation).context("nothing was changed")?;
        self.tell_sessions(plan, selected);
        let done = format!("{} {title}", self.verb());
        report::apply(plan, &operation, selected.operations[0].step_id(), &done, self.state)
            .with_context(|| {
                format!(
                    "stopped partway; `unclobber {}` finishes it, and `unclobber {}` goes back",
                    self.name, self.opposite
                )
            })?;
        Ok(store.mark_finished(&operation.id)?)
    }

    /// Leaves word for the sessions whose work it was, and for any other that is live in the project.
    fn tell_sessions(&self, plan: &Plan, selected: &Selected) {
        let store = &self.state.store;
        let live = store.live_sessions();
        let here =
            live.iter().filter(|live| live.projects.iter().any(|home| **home == *selected.root));
        let authors = selected.operations.iter().map(|operation| &operation.session);
        let Some(news) = summary::news(plan, &selected.root, self.name) else { return };
        for session in here.map(|live| &live.id).chain(authors).collect::<BTreeSet<_>>() {
            // An agent that runs the command reads its output.
            let is_told = !session.is_empty() && Some(session) != self.state.session.as_ref();
            if let Some(Err(error)) = is_told.then(|| store.session(session).leave_message(&news)) {
                warn(format_args!(
                    "session {} will not hear of this: {error}",
                    quote::printable(session)
                ));
            }
        }
    }

    fn finish(&self, unfinished: &Operation, root: &Path) -> Result<ExitCode> {
        let plan = match self.manner.dry_run {
            true => Plan::finish(unfinished, &self.state.archive)?,
            false => self.complete(unfinished)?,
        };
        let (name, title) = (self.name, unfinished.command.as_deref().unwrap_or_default());
        writeln!(io::stdout(), "The last {name} was interrupted, so this one only finishes it.")?;
        self.write_summary(&plan, root, &quote::printable(title))?;
        report::conclude(&plan, Some(root), "")
    }

    fn complete(&self, unfinished: &Operation) -> Result<Plan<'_>> {
        Plan::clean_up_after(unfinished)?;
        let plan = Plan::finish(unfinished, &self.state.archive)?;
        let done = format!("Finished an interrupted {}", unfinished.tool);
        report::apply(&plan, unfinished, &unfinished.id, &done, self.state)?;
        self.state.store.mark_finished(&unfinished.id)?;
        Ok(plan)
    }

    fn verb(&self) -> &'static str {
        match (self.name, self.manner.dry_run) {
            ("undo", false) => "Took back",
            ("undo", true) => "Would take back",
            (_, false) => "Brought back",
            (_, true) => "Would bring back",
        }
    }

    fn write_summary(&self, plan: &Plan, root: &Path, title: &str) -> io::Result<()> {
        let mut out = io::stdout().lock();
        match plan.is_empty() {
            true if plan.missing.is_empty() && plan.left.is_empty() => {
                writeln!(
                    out,
                    "Nothing to change for {title}: everything is already as it should be."
                )
            }
            true => writeln!(out, "Nothing was changed for {title}."),
            false => {
                writeln!(out, "{} {title}: {}", self.verb(), summary::totals(plan))?;
                report::write_list(&mut out, &summary::lines(plan, root), report::MAX_LISTED)
            }
        }
    }

    fn explain_nothing(&self, selected: &Selected, selection: &Selection) -> Result<ExitCode> {
        let root = quote::shown(&selected.root);
        match selected.has_undone {
            _ if selection.is_redo => bail!("there is no undo to reverse in {root}"),
            true if selected.is_latest => bail!("nothing is left to take back in {root}"),
            true => writeln!(io::stdout(), "That has been taken back already.")?,
            false => bail!(
                "no call in {root} has changed anything that this covers; see `unclobber timeline`"
            ),
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The two ways past a conflict, as commands that work as printed.
    fn choices(&self, selected: &Selected, selection: &Selection) -> String {
        let mut command = format!("unclobber {}", self.name);
        let operands = selection.operands.iter().map(|operand| quote::path(operand));
        let options = [("--session", &selection.session), ("--to", &selection.to)];
        let options = options
            .into_iter()
            .filter_map(|(name, value)| Some(format!("{name} {}", quote::word(value.as_ref()?))));
        operands.chain(options).for_each(|word| command += &format!(" {word}"));
        let first = selected.operations[0].step_id();
        format!(
            "`{command} --skip-conflicts` leaves those as they are and does the rest.\n\
             `{command} --force` replaces them too, after saving them for `unclobber {}`.\n\
             `unclobber diff {first}` shows what is to be reversed.",
            self.opposite
        )
    }
}
