//! `unclobber log`.

mod answers;
mod filter;
mod summary;
mod tail;
pub mod view;

use std::collections::VecDeque;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;
use unclobber_base::{Env, quote};
use unclobber_journal::Store;
use unclobber_journal::audit::Entry;
pub use unclobber_journal::history::LAST;

use self::answers::OpenBlocks;
use self::filter::Filter;
use self::summary::Summary;
use self::tail::Tail;
use super::screen::{Screen, counted};

const EXAMPLES: &str = "\
Examples:
  unclobber log
  unclobber log 3fa9c01b7e
  unclobber log --since today --rule shrink,unseen --path notes/
  unclobber log --summary --since 30d
  unclobber log --follow --json | jq -r .reason";

const SHOWN_AT_FIRST: usize = 20;
const POLL: Duration = Duration::from_millis(200);

/// Show what the guards blocked, asked and noticed, and what was waved through
///
/// Entries come oldest first, in local time. A terminal gets the last 20, and a pipe gets them all,
/// one a line.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Show one entry in full: its id, the start of its id, or `last`
    #[arg(conflicts_with_all = ["Filter", "limit", "all", "follow", "summary"])]
    id: Option<String>,
    /// Show only the last N entries
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Show every entry, on a terminal too
    #[arg(long, conflicts_with = "limit")]
    all: bool,
    /// Show the last entries, and then new ones as they come
    #[arg(short, long)]
    follow: bool,
    /// Count by rule and by day, with how often a block was then confirmed or allowed
    #[arg(long, conflicts_with_all = ["limit", "all", "follow"])]
    summary: bool,
    /// Print JSON, one object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filter: Filter,
}

pub fn run(mut args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    args.filter = args.filter.with_resolved_paths()?;
    let (store, screen) = (Store::new(env), &mut Screen::new(env));
    let mut tail = Tail::new(&store);
    if let Some(id) = &args.id {
        let Found { entry, answer } = find(&store, id)?;
        if args.json {
            screen.json(&entry)?;
        } else {
            view::write_full(screen, &entry, answer.as_ref())?;
        }
    } else if args.summary {
        summarize(&args, &mut tail, screen)?;
    } else {
        list(&args, &store, &mut tail, screen)?;
    }
    report_skipped(&mut tail, screen)?;
    if !args.follow {
        return Ok(ExitCode::SUCCESS);
    }
    loop {
        std::thread::sleep(POLL);
        tail.read(false, |entry| args.write_if_accepted(screen, &entry))?;
        report_skipped(&mut tail, screen)?;
    }
}

impl Args {
    fn write_if_accepted(&self, screen: &mut Screen, entry: &Entry) -> io::Result<()> {
        if self.filter.accepts(entry) { self.write(screen, entry) } else { Ok(()) }
    }

    fn write(&self, screen: &mut Screen, entry: &Entry) -> io::Result<()> {
        if self.json { screen.json(entry) } else { view::write_brief(screen, entry) }
    }
}

fn list(args: &Args, store: &Store, tail: &mut Tail, screen: &mut Screen) -> anyhow::Result<()> {
    let is_for_reading = screen.is_terminal() && !args.json;
    let is_cut = !args.all && (is_for_reading || args.follow);
    let limit = args.limit.or(is_cut.then_some(SHOWN_AT_FIRST));
    let (mut last, mut accepted, mut all) = (VecDeque::new(), 0, 0);
    tail.read(!args.follow, |entry| {
        all += 1;
        if !args.filter.accepts(&entry) {
            return Ok(());
        }
        accepted += 1;
        let Some(limit) = limit else { return args.write(screen, &entry) };
        last.push_back(entry);
        if last.len() > limit {
            last.pop_front();
        }
        Ok(())
    })?;
    last.iter().try_for_each(|entry| args.write(screen, entry))?;
    if args.json {
        return Ok(());
    }
    if all == 0 {
        screen.remark(&format!(
            "nothing is logged in {} yet; `unclobber timeline` shows the calls that passed",
            quote::shown(&store.log_path())
        ))?;
    } else if accepted == 0 {
        screen.remark(&format!("nothing matches among {}", counted(all, "entry", "entries")))?;
    } else if is_cut && args.limit.is_none() && !args.follow && accepted > last.len() {
        screen.remark(&format!("these are the last {} of {accepted}; see --all", last.len()))?;
    }
    Ok(())
}

fn summarize(args: &Args, tail: &mut Tail, screen: &mut Screen) -> anyhow::Result<()> {
    let mut summary = Summary::new();
    tail.read(true, |entry| {
        let (day, is_accepted) = (screen.local(entry.time).date(), args.filter.accepts(&entry));
        summary.add(entry, day, is_accepted);
        Ok(())
    })?;
    Ok(if args.json { screen.json(&summary) } else { summary.write(screen) }?)
}

fn report_skipped(tail: &mut Tail, screen: &mut Screen) -> io::Result<()> {
    match std::mem::take(&mut tail.skipped) {
        0 => screen.flush(),
        lines => screen.remark(&format!("skipped {}", counted(lines, "bad line", "bad lines"))),
    }
}

pub struct Found {
    pub entry: Entry,
    /// The confirmation or allowance that lifted it.
    pub answer: Option<Entry>,
}

/// The entry with this id, or the only one whose id starts so.
pub fn find(store: &Store, id: &str) -> anyhow::Result<Found> {
    let (mut found, mut other) = (None::<Found>, None);
    let mut open = OpenBlocks::new();
    Tail::new(store).read(true, |entry| {
        if id == LAST || entry.id.starts_with(id) {
            open = OpenBlocks::new();
            open.add(&entry, ());
            let earlier = found.take().filter(|earlier| id != LAST && earlier.entry.id != entry.id);
            other = earlier.map(|earlier| earlier.entry.id).or(other.take());
            found = Some(Found { entry, answer: None });
        } else if let Some(found) = &mut found
            && !open.answered_by(&entry).is_empty()
        {
            found.answer = Some(entry);
        }
        Ok(())
    })?;
    match (found, other) {
        (Some(found), None) => Ok(found),
        (Some(found), Some(other)) => {
            bail!("more than one id starts with `{id}`, such as {other} and {}", found.entry.id)
        }
        (None, _) => bail!("no entry `{id}` in {}", quote::shown(&store.log_path())),
    }
}
