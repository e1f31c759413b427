//! Collects samples in rounds. Every row runs once a round, so a slow moment hits all alike.

use std::time::Duration;

use crate::Options;
use crate::process::Process;

/// The name of [`Process::floor`]'s figure.
pub const FLOOR: &str = "`true`";
const WEIGH_EVERY: usize = 50;

#[derive(Debug, Clone, Default)]
pub struct Figure {
    pub name: String,
    /// Medians.
    pub wall: Duration,
    pub cpu: Duration,
    pub peak_bytes: u64,
}

impl Figure {
    /// Steps that follow each other.
    pub fn total(name: &str, steps: &[Self]) -> Self {
        Self {
            name: name.into(),
            wall: steps.iter().map(|step| step.wall).sum(),
            cpu: steps.iter().map(|step| step.cpu).sum(),
            peak_bytes: steps.iter().map(|step| step.peak_bytes).max().unwrap(),
        }
    }

    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }
}

#[derive(Default)]
struct Samples {
    name: String,
    wall: Vec<Duration>,
    cpu: Vec<Duration>,
    peak_bytes: u64,
}

#[derive(Default)]
pub struct Meter {
    rows: Vec<Samples>,
    is_weighing: bool,
}

impl Meter {
    /// Plays timed rounds `0..count`. The first and every fiftieth is played once more beforehand,
    /// to warm the caches and measure memory.
    pub fn rounds(options: &Options, count: usize, mut play: impl FnMut(&mut Self, usize)) -> Self {
        let mut meter = Self::default();
        for round in (0..count).step_by(if options.quick { 10 } else { 1 }) {
            if round % WEIGH_EVERY == 0 {
                meter.is_weighing = true;
                play(&mut meter, round);
                meter.is_weighing = false;
            }
            play(&mut meter, round);
        }
        meter
    }

    pub fn sample(&mut self, name: &str, process: Process) {
        self.sample_series(name, [process]);
    }

    /// One sample of several processes that run one after another.
    pub fn sample_series<'a>(&mut self, name: &str, series: impl IntoIterator<Item = Process<'a>>) {
        let at = self.rows.iter().position(|row| row.name == name).unwrap_or_else(|| {
            self.rows.push(Samples { name: name.into(), ..Samples::default() });
            self.rows.len() - 1
        });
        let (row, series) = (&mut self.rows[at], series.into_iter());
        if self.is_weighing {
            row.peak_bytes = series.map(Process::weigh).fold(row.peak_bytes, u64::max);
        } else {
            let times: Vec<_> = series.map(Process::time).collect();
            row.wall.push(times.iter().map(|time| time.0).sum());
            row.cpu.push(times.iter().map(|time| time.1).sum());
        }
    }

    /// One sample of each, in random order, since whichever runs first finds the caches colder.
    pub fn sample_each(&mut self, mut rivals: Vec<(String, Process)>) {
        fastrand::shuffle(&mut rivals);
        for (name, process) in rivals {
            self.sample(&name, process);
        }
    }

    pub fn figures(&self) -> impl Iterator<Item = Figure> {
        self.rows.iter().map(|row| Figure {
            name: row.name.clone(),
            wall: median(&row.wall),
            cpu: median(&row.cpu),
            peak_bytes: row.peak_bytes,
        })
    }

    pub fn figure(&self, name: &str) -> Figure {
        let found = self.figures().find(|figure| figure.name == name);
        found.unwrap_or_else(|| panic!("nothing was timed as {name:?}"))
    }
}

fn median(samples: &[Duration]) -> Duration {
    *samples.to_vec().select_nth_unstable(samples.len() / 2).1
}
