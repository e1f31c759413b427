//! One queue of work across projects.

mod add;
mod consent;
mod dispatch;
mod list;
mod show;
mod sort;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use unclobber_base::Env;
use unclobber_base::path::resolve;
use unclobber_model::Consent;
use unclobber_orders::{Closing, Listed, Queue};

use super::inspect::screen::{PLAIN, Screen};

/// Queue work across projects, approve it, and have an agent do it on a branch
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber order add --project shop 'Retry the upload on a timeout'
  unclobber order list
  unclobber order approve 3fa9c01b7e
  unclobber order dispatch")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    Add(add::Args),
    List(list::Args),
    /// Show an order, where it stands, and the reports of its runs
    Show {
        /// The order's id, or its start
        id: String,
    },
    /// Let an order run once, as it reads now (for you, not the agent)
    ///
    /// In a terminal this approves at once. In a session it approves nothing itself: the host asks
    /// you, and your answer makes the approval.
    Approve(consent::Args),
    /// Let an approved order run although the hold list matches it (for you, not the agent)
    Release(consent::Args),
    /// Close an order that should not be done. Its file and its branch stay
    Reject(Ids),
    /// Close an order that is done. Nothing is merged
    Done(Ids),
    /// Give an order its project
    Assign {
        /// The order's id, or its start
        id: String,
        /// The project's name or folder
        project: String,
    },
    /// File what has arrived in the drop box, each under the project that it names
    Sort,
    /// Run the approved orders, most urgent first, each on a branch that is left unmerged
    ///
    /// Exits 1 if an order failed or was interrupted, 90 for drift, loss or a missing baseline, and
    /// 125 if nothing was started because it could not be checked.
    Dispatch,
}

#[derive(clap::Args)]
struct Ids {
    /// Each order's id, or its start
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

/// What every subcommand works with.
struct Console<'a> {
    env: &'a Env,
    queue: &'a Queue,
    screen: Screen,
    json: bool,
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let queue = &Queue::open(env)?;
    let console = &mut Console { env, queue, screen: Screen::new(env), json: args.json };
    match args.command {
        Command::Add(args) => add::run(args, console)?,
        Command::List(args) => list::run(args, console)?,
        Command::Show { id } => show::run(&queue.find(&id)?, console)?,
        Command::Approve(args) => consent::run(Consent::Approve, args, console)?,
        Command::Release(args) => consent::run(Consent::Release, args, console)?,
        Command::Reject(Ids { ids }) => close(Closing::Rejected, &ids, console)?,
        Command::Done(Ids { ids }) => close(Closing::Done, &ids, console)?,
        Command::Assign { id, project } => {
            console.report(&queue.assign(&id, &project, &here()?)?)?
        }
        Command::Sort => sort::run(console)?,
        Command::Dispatch => return dispatch::run(console),
    }
    console.screen.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn close(closing: Closing, ids: &[String], console: &mut Console) -> anyhow::Result<()> {
    let queue = console.queue;
    ids.iter().try_for_each(|id| Ok(console.report(&queue.close(id, closing)?)?))
}

fn here() -> anyhow::Result<PathBuf> {
    Ok(resolve(&std::env::current_dir().context("cannot find the current folder")?))
}

impl Console<'_> {
    /// Says where an order stands after a command, and what moves it on.
    fn report(&mut self, listed: &Listed) -> std::io::Result<()> {
        if self.json {
            return self.screen.json(listed);
        }
        let Listed { order, status, note, project, .. } = listed;
        let project = project.map(|it| format!(" for {}", it.name)).unwrap_or_default();
        let note = note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
        let next = listed.next_step().unwrap_or_default();
        let line =
            format!("Order {}{project} is {}{note}. {next}", order.id, show::phrase(*status));
        self.screen.paragraph(0, PLAIN, line.trim_end())
    }
}
