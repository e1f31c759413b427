use std::io::{self, Write};
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::json;
use textwrap::core::display_width;
use unclobber_base::text::count;
use unclobber_orders::overview::{Flow, Quiet};
use unclobber_orders::{Listed, OrderError, Status, Trigger};

use super::{Console, here, show};
use crate::commands::inspect::screen::{DIM, PLAIN, RED, Screen};

/// How many rows of one section a terminal gets, so that the others stay in sight.
const ROWS: usize = 20;

/// The morning view: what waits for you, what is ready to review, the rest, and quiet projects
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber order list
  unclobber order list --json | jq -r '.[] | select(.status == \"review\") | .branch'")]
pub struct Args {
    /// Every row, and the closed orders too
    #[arg(long)]
    all: bool,
    /// Only this project's orders
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Only the figures, the quiet projects and what is left in the drop box
    #[arg(long, conflicts_with = "all")]
    summary: bool,
}

pub(super) fn run(args: Args, console: &mut Console) -> anyhow::Result<()> {
    let (queue, screen) = (console.queue, &mut console.screen);
    let wants_summary = args.summary || !console.json;
    let (listed, quiet) = std::thread::scope(|scope| {
        let quiet = wants_summary.then(|| scope.spawn(|| queue.quiet_projects()));
        (queue.list(), quiet.and_then(|quiet| quiet.join().ok()).unwrap_or_default())
    });
    let mut listed = listed?;
    if let Some(name) = &args.project {
        let chosen = &queue.project(name, &here()?)?.path;
        listed.retain(|listed| listed.project.is_some_and(|project| project.path == *chosen));
    }
    let flow = wants_summary.then(|| Flow::of(&listed));
    listed.retain(|listed| !args.summary && (args.all || !listed.status.is_closed()));
    let Some(flow) = flow else { return Ok(screen.json(&listed)?) };
    let unfiled = queue.unfiled();
    if console.json {
        let unfiled: Vec<_> = unfiled?.iter().map(|path| path.display().to_string()).collect();
        return Ok(screen.json(&json!({ "flow": flow, "quiet": quiet, "unfiled": unfiled }))?);
    }
    let rows = if screen.is_terminal() && !args.all { ROWS } else { usize::MAX };
    sections(&listed, rows, screen)?;
    drop_box(unfiled, rows, screen)?;
    Ok(summary(&flow, &quiet, screen)?)
}

fn sections(listed: &[Listed], rows: usize, screen: &mut Screen) -> io::Result<()> {
    let width = listed.iter().map(|it| display_width(project_of(it))).max().unwrap_or_default();
    let now = Timestamp::now();
    for section in listed.chunk_by(|a, b| a.status.section() == b.status.section()) {
        screen.heading(&format!("{} ({})", section[0].status.section().1, section.len()))?;
        for listed in section.iter().take(rows) {
            let (order, status) = (&listed.order, listed.status);
            let remark = match status {
                Status::Review => order.branch.as_deref().or(Some("no changes")),
                Status::Waiting if order.dialogue => Some("dialogue"),
                _ => listed.note.as_deref(),
            };
            let remark = remark.map(|remark| format!("  ({remark})")).unwrap_or_default();
            let (status, project, title, remark) = (
                screen.paint(show::style(status), status.name()),
                screen.paint(PLAIN, project_of(listed)),
                screen.paint(PLAIN, &order.title),
                screen.paint(DIM, &remark),
            );
            let (trigger, age) = (order.trigger.map_or("", Trigger::name), age(order.created, now));
            let padding = width - display_width(project_of(listed));
            let (id, author) = (&order.id, order.author.name());
            writeln!(
                screen,
                "  {id}  {status:11}  {project}{:padding$}  {trigger:7}  {author:5}  {age:>4}  {title}{remark}",
                ""
            )?;
        }
        more(section.len(), rows, screen)?;
    }
    Ok(())
}

fn project_of<'a>(listed: &Listed<'a>) -> &'a str {
    listed.project.map_or("?", |project| &project.name)
}

/// Ends a section.
fn more(all: usize, shown: usize, screen: &mut Screen) -> io::Result<()> {
    if all > shown {
        screen.paragraph(2, DIM, &format!("and {} more, which --all shows", all - shown))?;
    }
    writeln!(screen)
}

fn drop_box(
    unfiled: Result<Vec<PathBuf>, OrderError>,
    rows: usize,
    screen: &mut Screen,
) -> io::Result<()> {
    match unfiled {
        Ok(files) if files.is_empty() => Ok(()),
        Ok(files) => {
            screen.heading(&format!("In the drop box, not filed ({})", files.len()))?;
            for file in files.iter().take(rows) {
                screen.paragraph(2, PLAIN, &screen.path(file))?;
            }
            more(files.len(), rows, screen)
        }
        Err(error) => screen.paragraph(0, RED, &error.to_string()).and_then(|()| writeln!(screen)),
    }
}

fn summary(flow: &Flow, quiet: &[Quiet], screen: &mut Screen) -> io::Result<()> {
    let share = |part: usize, all: usize| match all {
        0 => String::new(),
        _ => format!(" ({}% by agents)", (part * 100 + all / 2) / all),
    };
    let figures = format!(
        "{}{}. In the last {} days, {} came in{} and {} went out.",
        count(flow.open, "open order"),
        share(flow.open_by_agents, flow.open),
        flow.days,
        flow.added,
        share(flow.added_by_agents, flow.added),
        flow.closed
    );
    screen.paragraph(0, PLAIN, &figures)?;
    let describe = |Quiet { project, last_commit }: &Quiet| match last_commit {
        Some(time) => format!("{project} ({})", age(*time, Timestamp::now())),
        None => format!("{project} (no commit found)"),
    };
    if quiet.is_empty() {
        return Ok(());
    }
    let projects: Vec<_> = quiet.iter().map(describe).collect();
    screen.paragraph(0, PLAIN, &format!("Gone quiet, by the last commit: {}.", projects.join(", ")))
}

fn age(time: Timestamp, now: Timestamp) -> String {
    match now.duration_since(time).as_mins().max(0) {
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}
