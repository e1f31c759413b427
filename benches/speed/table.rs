//! Figures beside their yardsticks and targets, as Markdown.

use std::fmt;
use std::time::Duration;

use crate::meter::Figure;

pub const MEGABYTE: usize = 1_000_000;

/// An upper limit.
#[derive(Debug, Clone, Copy)]
pub enum Target {
    /// Time, as a multiple of the yardstick's.
    Ratio(f64),
    /// Time and memory, as multiples of the yardstick's.
    Growth(f64),
    Milliseconds(f64),
    Megabytes(f64),
}

/// For a row whose yardstick is the same work on a tenth of the input.
pub const TENFOLD: Target = Target::Growth(10.0);

impl Target {
    fn is_met(self, figure: &Figure, yardstick: &Figure) -> bool {
        let ratio = figure.wall.div_duration_f64(yardstick.wall);
        match self {
            Self::Ratio(limit) => ratio <= limit,
            Self::Growth(limit) => {
                ratio <= limit && megabytes(figure) <= limit * megabytes(yardstick)
            }
            Self::Milliseconds(limit) => milliseconds(figure.wall) <= limit,
            Self::Megabytes(limit) => megabytes(figure) <= limit,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ratio(limit) => write!(out, "{}×", (limit * 100.0).round() / 100.0),
            Self::Growth(limit) => write!(out, "{limit}× in time and memory"),
            Self::Milliseconds(limit) => write!(out, "{limit} ms"),
            Self::Megabytes(limit) => write!(out, "{limit} MB"),
        }
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn megabytes(figure: &Figure) -> f64 {
    figure.peak_bytes as f64 / MEGABYTE as f64
}

pub struct Table {
    title: String,
    rows: Vec<String>,
    missed: usize,
}

impl Table {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), rows: Vec::new(), missed: 0 }
    }

    /// A row that others are compared with.
    pub fn yardstick(&mut self, figure: &Figure) {
        self.rows.push(format!("{} | | | |", own_cells(figure)));
    }

    pub fn row(&mut self, figure: &Figure, yardstick: &Figure, targets: &[Target]) {
        let listed = |targets: &mut dyn Iterator<Item = &Target>| {
            targets.map(Target::to_string).collect::<Vec<_>>().join(", ")
        };
        let missed = listed(&mut targets.iter().filter(|target| !target.is_met(figure, yardstick)));
        self.missed += usize::from(!missed.is_empty());
        let result = match targets {
            [] => String::new(),
            _ if missed.is_empty() => "met".into(),
            [_] => "**missed**".into(),
            _ => format!("**missed** {missed}"),
        };
        self.rows.push(format!(
            "{} {}, {:.2} ms | {:.2} | {} | {result} |",
            own_cells(figure),
            yardstick.name,
            milliseconds(yardstick.wall),
            figure.wall.div_duration_f64(yardstick.wall),
            listed(&mut targets.iter()),
        ));
    }

    pub fn missed(&self) -> usize {
        self.missed
    }
}

fn own_cells(figure: &Figure) -> String {
    let (wall, cpu) = (milliseconds(figure.wall), milliseconds(figure.cpu));
    format!("| {} | {wall:.2} | {cpu:.2} | {:.1} |", figure.name, megabytes(figure))
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "### {}\n", self.title)?;
        writeln!(out, "| Work | Median ms | CPU ms | Peak MB | Beside | Ratio | At most | |")?;
        writeln!(out, "|---|--:|--:|--:|---|--:|---|---|")?;
        self.rows.iter().try_for_each(|row| writeln!(out, "{row}"))
    }
}
