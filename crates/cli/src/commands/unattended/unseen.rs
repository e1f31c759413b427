use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use jiff::Span;
use jiff::civil::Date;
use unclobber_jobs::registry::{Mark, Registry};
use unclobber_jobs::today;

const EXAMPLES: &str = "\
Examples:
  ls raw | unclobber unseen done.txt --limit 3               # the next three items
  ingest a.md && echo a.md | unclobber unseen done.txt --mark --verdict useful
  echo b.md | unclobber unseen done.txt --mark --until 7d    # b.md comes back in a week";

/// Print the lines of stdin that are not yet in a registry, and the items that are due again
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A text file, which the first --mark creates. A plain list will do
    registry: PathBuf,
    /// Take only the first N
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Record the lines, also those that are put off, and print those whose record changed
    #[arg(long)]
    mark: bool,
    /// Record them only until this day, such as 2027-03-01 or 7d
    #[arg(long, value_name = "DATE", requires = "mark", value_parser = parse_day)]
    until: Option<Date>,
    /// Record this with each line, such as `rejected: too old`
    #[arg(long, value_name = "TEXT", requires = "mark", allow_hyphen_values = true)]
    verdict: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input).context("cannot read stdin")?;
    let limit = args.limit.unwrap_or(usize::MAX);
    let registry = Registry { path: &args.registry, today: today(), limit };
    let stored;
    let items = if args.mark {
        let verdict = args.verdict.as_deref().unwrap_or_default();
        registry.mark(&input, Mark { until: args.until, verdict })
    } else {
        stored = registry.read()?;
        registry.unseen(&stored, &input)
    };
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    for item in items? {
        out.write_all(item)?;
        out.write_all(b"\n")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn parse_day(text: &str) -> Result<Date, &'static str> {
    // `1m` is a minute, and would put the item off until today.
    let ahead = || today().checked_add(text.parse::<Span>().ok()?).ok().filter(|&d| d > today());
    text.parse().ok().or_else(ahead).ok_or("expected a day such as 2027-03-01, 7d or 2mo")
}
